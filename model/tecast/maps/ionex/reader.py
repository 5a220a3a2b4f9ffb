"""IONEX files, packed or plain, as map datasets."""

import hashlib
import os
import re
from pathlib import Path

import xarray as xr

from tecast.errors import IonexError, NotIonexError
from tecast.files import read_capped
from tecast.maps.dataset import make_maps
from tecast.maps.ionex.body import parse_maps
from tecast.maps.ionex.header import LABEL_COLUMN, SIMULATED_MARK, parse_header
from tecast.maps.ionex.identity import identify
from tecast.maps.ionex.packing import MAX_BYTES, unpack
from tecast.maps.origins import origin_label

MAX_HEADER_BYTES = 2**21


def read_ionex(path: str | os.PathLike[str]) -> xr.Dataset:
    """Read an IONEX file: plain, gzip or Unix compress.

    Returns `vtec(time, lat, lon)` in TECU with NaN for gaps, and `rms` if the file has it. The
    attributes give `source`, `centre`, `product` and the `sha256` of the unpacked bytes.
    """
    return parse_ionex(read_capped(path, MAX_BYTES, IonexError), os.fspath(path))


def parse_ionex(packed: bytes, location: str) -> xr.Dataset:
    try:
        return _parse(unpack(packed), Path(location).name)
    except IonexError as error:
        raise type(error)(f"{location}: {error}") from None


def _parse(plain: bytes, name: str) -> xr.Dataset:
    text = plain.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in plain else plain
    header_end = _find_header_end(text)
    header = parse_header(text[:header_end].decode("latin-1").split("\n")[:-1])
    epochs, vtec, rms = parse_maps(text, header_end, header)
    centre, product = identify(name, header.run_by, header.prose)
    return make_maps(
        epochs,
        vtec,
        rms,
        lat=header.lat,
        lon=header.lon,
        origin=origin_label(epochs[0].date(), centre, product, name),
        source=name,
        sha256=hashlib.sha256(plain).hexdigest(),
        centre=centre,
        product=product.value,
        simulated=int(SIMULATED_MARK in header.prose),
        middle_day=int("middle day" in " ".join(header.prose.lower().split())),
        height_km=header.height_km,
        radius_km=header.radius_km,
        code_biases="\n".join(header.code_biases),
    )


def _find_header_end(text: bytes) -> int:
    opening = text[:4096]
    if b"IONEX VERSION / TYPE" not in opening:
        if not text.strip():
            raise NotIonexError("is empty")
        if re.search(rb"<!doctype html|<html|<head|<body", opening, re.I):
            raise NotIonexError("is an HTML page (a login or error page?), not IONEX")
        raise NotIonexError("is not IONEX: it does not begin with IONEX VERSION / TYPE")
    end = -1
    while (end := text.find(b"END OF HEADER", end + 1, MAX_HEADER_BYTES)) >= 0:
        if b"\n" not in text[end - LABEL_COLUMN : end]:
            return end
    raise IonexError("is cut off: its header has no END OF HEADER")
