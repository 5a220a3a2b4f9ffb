"""Finding the IONEX files in a folder, whatever they are called and whatever lies among them."""

import logging
import os
from collections import defaultdict
from collections.abc import Iterator
from datetime import date
from functools import lru_cache
from pathlib import Path

import xarray as xr

from tecast.errors import InputError, IonexError, NotIonexError
from tecast.maps.dataset import (
    first_day,
    on_standard_grid,
    source_of,
)
from tecast.maps.ionex.reader import read_ionex
from tecast.maps.products import OBSERVED, Product, day_in_name, product_in_name

log = logging.getLogger(__name__)


class Folder:
    """A listing by day. Only files whose names say nothing are opened to make it."""

    def __init__(self, root: Path) -> None:
        if not root.is_dir():
            raise InputError(f"{root}: is not a folder")
        self.by_day: dict[date, list[Path]] = defaultdict(list)
        self.observed_days: set[date] = set()
        for path in _walk(root):
            if found := _day_and_product(path):
                day, product = found
                self.by_day[day].append(path)
                if product in OBSERVED:
                    self.observed_days.add(day)

    def read(self, day: date) -> Iterator[xr.Dataset]:
        """The day's files, before quality control. An unreadable one is logged and skipped."""
        for path in self.by_day.get(day, []):
            try:
                maps = read_ionex(path)
                require_day(maps, day)
                yield on_standard_grid(maps)
            except (IonexError, InputError) as error:
                log.warning("skipped %s", error)


def require_day(maps: xr.Dataset, day: date) -> None:
    if (held := first_day(maps)) != day:
        raise InputError(f"{source_of(maps)}: holds the maps of {held}, not of {day}")


def _walk(root: Path) -> Iterator[Path]:
    seen = set()
    for parent, folders, names in os.walk(root, followlinks=True):
        if (real := os.path.realpath(parent)) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        yield from (Path(parent, name) for name in sorted(names) if not name.startswith("."))


def _day_and_product(path: Path) -> tuple[date, Product] | None:
    day, product = day_in_name(path.name), product_in_name(path.name)
    if day and product != Product.UNKNOWN:
        return day, product
    # Downloads in progress would be taken in half written, or vanish.
    if path.suffix in (".part", ".tmp", ".crdownload") or not path.is_file():
        return None
    return _look_inside(path, stamp(path))


def stamp(path: Path) -> str:
    """Changes when the file does."""
    try:
        status = path.stat()
    except OSError:
        return "unreadable"
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"


@lru_cache(maxsize=65536)
def _look_inside(path: Path, stamp: str) -> tuple[date, Product] | None:
    try:
        maps = read_ionex(path)
    except NotIonexError:
        return None
    except IonexError as error:
        log.warning("skipped %s", error)
        return None
    return first_day(maps), Product(maps.attrs["product"])
