"""Maps as a user hands them over: datasets, files and folders, joined or apart, in any order."""

import os
from collections import defaultdict
from collections.abc import Iterable
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import xarray as xr

from tecast.errors import InputError
from tecast.forecasting.history import names_of
from tecast.forecasting.layout import Layout
from tecast.forecasting.observations import INPUT_ORDER, Observations
from tecast.maps.dataset import (
    axis,
    field,
    first_day,
    on_standard_grid,
    source_of,
    without_closing_map,
)
from tecast.maps.folders import Folder
from tecast.maps.ionex.reader import read_ionex
from tecast.maps.origins import split_by_origin
from tecast.maps.products import Product
from tecast.times import days_from

Source = xr.Dataset | str | os.PathLike[str]
Maps = Source | Iterable[Source]
_NOT_INPUT = {Product.BROADCAST: "the broadcast model", Product.REALTIME: "a real-time product"}


class GivenMaps:
    """What is wrong with a dataset or a named file is an error. A folder only offers good files."""

    def __init__(self, maps: Maps) -> None:
        self._named: defaultdict[date, list[xr.Dataset]] = defaultdict(list)
        self._folders: list[Folder] = []
        for one in one_or_several(maps):
            if isinstance(one, xr.Dataset):
                self._add(one)
            elif not isinstance(one, str | os.PathLike):
                raise InputError(f"maps must be datasets, files or folders, not {one!r:.60}")
            elif Path(one).is_dir():
                self._folders.append(Folder(Path(one)))
            else:
                self._add(read_ionex(one))
        self.days = sorted(set(self._named).union(*(one.observed_days for one in self._folders)))
        if not self.days:
            raise InputError("too few days: there are no observed maps")
        self.observations = Observations(self._read_day, INPUT_ORDER)

    def require_one_centre(self, day: date, layout: Layout) -> None:
        """Named files that make up the required days only together are a mistake, not a choice."""
        required = days_from(day - timedelta(layout.input_days), day - timedelta(1))
        files = [file for one in required for file in self._named.get(one, [])]
        by_centre: defaultdict[str, list[xr.Dataset]] = defaultdict(list)
        for file in files:
            by_centre[file.attrs.get("centre", "unknown")].append(file)
        all_days = set(map(first_day, files))
        if files and not any(set(map(first_day, own)) == all_days for own in by_centre.values()):
            mixed = ", ".join(f"{source_of(own[-1])} is from {c}" for c, own in by_centre.items())
            raise InputError(f"mixed centres: {mixed}; a forecast reads one centre's maps")

    def _read_day(self, day: date) -> list[xr.Dataset]:
        offered = [file for folder in self._folders for file in folder.read(day)]
        known = [file for file in offered if file.attrs["product"] != Product.UNKNOWN]
        return known + self._named.get(day, [])

    def _add(self, given: xr.Dataset) -> None:
        field(given)
        for file in split_by_origin(given):
            if (product := file.attrs.get("product", Product.UNKNOWN)) not in INPUT_ORDER:
                kind = _NOT_INPUT.get(product, "a prediction")
                raise InputError(
                    f"{source_of(file)}: is {kind} ({product}), and input must be final or rapid"
                )
            for maps in _by_day(on_standard_grid(file)):
                self._add_day(maps)

    def _add_day(self, maps: xr.Dataset) -> None:
        held = self._named[day := first_day(maps)]
        for other in held:
            if all(maps.attrs.get(key) == other.attrs.get(key) for key in ("centre", "product")):
                if np.array_equal(field(maps), field(other), equal_nan=True):
                    return
                raise InputError(f"{names_of([other, maps])}: differ, yet both are for {day}")
        held.append(maps)


def one_or_several(maps: Maps) -> list[Source]:
    return [maps] if isinstance(maps, xr.Dataset | str | os.PathLike) else list(maps)


def _by_day(maps: xr.Dataset) -> list[xr.Dataset]:
    times = axis(maps, "time")
    if times.dtype.kind != "M":
        raise InputError(f"{source_of(maps)}: its times must be datetime64")
    if not (times[1:] > times[:-1]).all():
        maps = maps.drop_duplicates("time", keep="last").sortby("time")
    maps = without_closing_map(maps)
    days = axis(maps, "time").astype("datetime64[D]")
    return [maps.isel(time=days == day) for day in np.unique(days)]
