"""Finding the maps in a folder, whatever they are called and whatever lies among them."""

import logging
from collections import defaultdict
from collections.abc import Iterator
from datetime import date
from functools import lru_cache
from pathlib import Path

import numpy as np
import xarray as xr

from tecast.errors import InputError
from tecast.files import files_in
from tecast.maps.dataset import (
    axis,
    on_standard_grid,
    product_of,
    source_of,
    without_closing_map,
)
from tecast.maps.ionex.reader import read_or_skip
from tecast.maps.products import OBSERVED, Product, day_in_name, product_in_name
from tecast.times import DAY, midnight

log = logging.getLogger(__name__)


class Folder:
    """A listing by day. Only files whose names say too little are opened to make it."""

    def __init__(self, root: Path) -> None:
        self.by_day: dict[date, list[Path]] = defaultdict(list)
        self.observed_days: set[date] = set()
        for path in files_in(root):
            for day, product in _contents(path).items():
                self.by_day[day].append(path)
                if product in OBSERVED:
                    self.observed_days.add(day)

    def read(self, day: date) -> Iterator[xr.Dataset]:
        """The day's files, before quality control. An unreadable one is logged and skipped."""
        for path in self.by_day.get(day, []):
            if (maps := read_or_skip(path)) is not None:
                try:
                    yield on_standard_grid(part_of_day(maps, day))
                except InputError as error:
                    log.warning("skipped %s", error)


def part_of_day(maps: xr.Dataset, day: date) -> xr.Dataset:
    """What a file, which may span several days, holds of `day`."""
    if day not in (days := _days(maps)):
        raise InputError(f"{source_of(maps)}: holds the maps of {days[0]}, not of {day}")
    if len(days) == 1:
        return maps
    part = maps.sel(time=slice(midnight(day), midnight(day) + DAY))
    return part.assign_attrs(product=product_of(part).value)


def stamp(path: Path) -> str:
    """Changes when the file does."""
    try:
        status = path.stat()
    except OSError:
        return "unreadable"
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"


def _days(maps: xr.Dataset) -> list[date]:
    days: list[date] = np.unique(axis(without_closing_map(maps), "time").astype("M8[D]")).tolist()
    return days


def _contents(path: Path) -> dict[date, Product]:
    day, product = day_in_name(path.name), product_in_name(path.name)
    return {day: product} if day and product != Product.UNKNOWN else _look_inside(path, stamp(path))


@lru_cache(maxsize=65536)
def _look_inside(path: Path, stamp: str) -> dict[date, Product]:
    if (maps := read_or_skip(path)) is None:
        return {}
    return {day: product_of(part_of_day(maps, day)) for day in _days(maps)}
