"""Simulated IONEX files, and ways to spoil them."""

import gzip
from functools import lru_cache

from tecast.maps.ionex.reader import parse_ionex
from tecast.maps.products import CODE_NAMES, Product
from tecast.times import days_from
from tecast_service.archives.simulated import simulated_file

LOGIN_PAGE = b"<!DOCTYPE html>\n<html><body>Earthdata Login</body></html>"
plain_file = lru_cache(maxsize=32)(simulated_file)


def simulated_maps(first, last, product=Product.FINAL):
    return [
        parse_ionex(plain_file(product, day), CODE_NAMES[product].long(day))
        for day in days_from(first, last)
    ]


def write_days(folder, first, last, products=(Product.RAPID,), version=1):
    folder.mkdir(parents=True, exist_ok=True)
    paths = []
    for day in days_from(first, last):
        for product in products:
            paths.append(folder / f"{CODE_NAMES[product].long(day)}.gz")
            paths[-1].write_bytes(gzip.compress(plain_file(product, day, version), 1))
    return paths


def record(text, label):
    return f"{text:60}{label:20}\n".encode()
