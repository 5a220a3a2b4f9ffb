"""Streams of maps to train on."""

from collections.abc import Iterable, Iterator
from datetime import date
from pathlib import Path

import xarray as xr

from tecast.errors import InputError
from tecast.verification.cases import ReadDay, truth_for

_MAPS_AT_ONCE = 600


def observed_maps(days: Iterable[date], read_day: ReadDay) -> Iterator[xr.Dataset]:
    """Each day's truth."""
    for day in days:
        if (maps := truth_for(day, read_day)) is not None:
            yield maps


def pretraining_maps(folder: Path | None) -> Iterator[xr.Dataset]:
    """The NetCDF files of a folder, each with `vtec(time, lat, lon)`."""
    if not folder:
        return
    if not (paths := sorted(folder.glob("*.nc"))):
        raise InputError(f"{folder}: holds no .nc file")
    for path in paths:
        try:
            maps = xr.open_dataset(path, engine="netcdf4")
        except (OSError, ValueError) as error:
            raise InputError(f"{path}: cannot be read as NetCDF ({error})") from None
        with maps:
            maps.attrs = {"source": str(path)}
            # Pieces overlap by a map, since one at midnight is dropped from a piece's end.
            for first in range(0, maps.sizes.get("time", 1), _MAPS_AT_ONCE):
                piece = {"time": slice(first, first + _MAPS_AT_ONCE + 1)}
                yield maps.isel(piece, missing_dims="ignore").load()
