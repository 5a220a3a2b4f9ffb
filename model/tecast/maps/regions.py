"""Cutting a region out of global maps."""

import numpy as np
import xarray as xr

from tecast.errors import InputError
from tecast.maps.dataset import axis


def cut_region(
    maps: xr.Dataset, south: float = -90, north: float = 90, west: float = -180, east: float = 180
) -> xr.Dataset:
    """The nodes from `west` eastward to `east`.

    Across the date line, longitudes run on past 180 so that the axis keeps rising.
    """
    lat, lon = axis(maps, "lat"), axis(maps, "lon")
    span = 360 if east - west >= 360 else (east - west) % 360
    west = (west + 180) % 360 - 180
    laps = np.concatenate([lon[:-1], lon[:-1] + 360, lon[-1:] + 360])
    columns = np.flatnonzero((west <= laps) & (laps <= west + span))
    rows = np.flatnonzero((south <= lat) & (lat <= north))
    if not len(rows) or not len(columns):
        raise InputError(
            f"no node lies from south {south:g} to north {north:g} and west {west:g} to east "
            f"{east:g}; nodes are {abs(lat[1] - lat[0]):g} by {lon[1] - lon[0]:g} degrees apart"
        )
    if len(rows) == len(lat) and np.array_equal(laps[columns], lon):
        return maps
    return maps.isel(lat=rows, lon=columns % (len(lon) - 1)).assign_coords(lon=laps[columns])
