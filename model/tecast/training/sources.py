"""Streams of maps to train on."""

import logging
from collections.abc import Iterable, Iterator
from datetime import date
from functools import lru_cache
from pathlib import Path

import xarray as xr

from tecast.errors import InputError
from tecast.forecasting.observations import Observations, ReadDay
from tecast.maps.products import Product
from tecast.maps.quality import quality_control

_MAPS_AT_ONCE = 600
_DAYS_AT_HAND = 10  # A file's neighbours, by which quality control judges it.
log = logging.getLogger(__name__)


def observed_maps(days: Iterable[date], read_day: ReadDay) -> Iterator[xr.Dataset]:
    """Each day's truth, and beside a final file the rapid one that a live run would have read."""
    files = lru_cache(_DAYS_AT_HAND)(lambda day: list(read_day(day)))
    best, rapid = Observations(files), Observations(files, [Product.RAPID])
    for day in days:
        if (truth := best.truth(day)) is None:
            continue
        yield truth
        early = rapid.truth(day) if truth.attrs["product"] == Product.FINAL else None
        if early is not None and early.attrs["centre"] == truth.attrs["centre"]:
            yield early
    for finding in dict.fromkeys(best.findings + rapid.findings):
        log.warning("warning: %s", finding)


def pretraining_maps(folder: Path | None) -> Iterator[xr.Dataset]:
    """The NetCDF files of a folder, each with `vtec(time, lat, lon)`."""
    if not folder:
        return
    if not (paths := sorted(folder.glob("*.nc"))):
        raise InputError(f"{folder}: holds no .nc file")
    for path in paths:
        try:
            maps = xr.open_dataset(path)
        except (OSError, ValueError):
            raise InputError(f"{path}: cannot be read as NetCDF") from None
        with maps:
            maps.attrs = {"source": str(path)}
            # Pieces overlap by a map, since one at midnight is dropped from a piece's end.
            for first in range(0, maps.sizes.get("time", 1), _MAPS_AT_ONCE):
                piece = {"time": slice(first, first + _MAPS_AT_ONCE + 1)}
                checked = quality_control(maps.isel(piece, missing_dims="ignore").load())
                if reason := checked.attrs["quality"]:
                    log.warning("warning: %s: %s", path, reason)
                yield checked
