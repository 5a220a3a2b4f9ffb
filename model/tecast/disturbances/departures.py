"""The median of each hour over the last 27 days, and how far maps depart from it."""

from collections.abc import Iterable
from datetime import date

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from tecast.maps.dataset import DIMS, LAT, LON, Floats, axis, field, make_maps, on_standard_grid
from tecast.maps.interpolation import interpolate, turned
from tecast.maps.joining import Maps
from tecast.times import DAY, HOUR, day_of, midnight

MEDIAN_DAYS = 27  # One rotation of the sun.
MIN_DAYS = 3
MIN_MEDIAN_TECU = 1.0  # Maps can be zero at night, and a share of that says nothing.
_STEP = 2 * HOUR  # Every centre has maps at least this often.


def median_maps(observed: Maps, day: date) -> xr.Dataset:
    """Two-hourly `vtec` for 00:00 to 24:00 of `day`: the median of that hour on the 27 days before.

    It is NaN where fewer than three have a value. The attribute `days` counts those at hand.
    """
    start, hours = midnight(day), DAY // _STEP
    epochs = np.arange(start - MEDIAN_DAYS * DAY, start, _STEP)
    values = np.full((len(epochs), len(LAT), len(LON)), np.nan, np.float32)
    offsets = np.full(len(epochs), HOUR, "timedelta64[s]")
    for maps in map(on_standard_grid, _each(observed)):
        times, vtec = axis(maps, "time"), field(maps)
        for index in np.flatnonzero((epochs[0] <= times) & (times < start)).tolist():
            apart = np.abs(epochs - times[index])
            for slot in np.flatnonzero(apart <= offsets).tolist():
                offsets[slot] = apart[slot]
                values[slot] = turned(maps, index, epochs[slot]) if apart[slot] else vtec[index]
    ranked = np.sort(values.reshape(MEDIAN_DAYS, -1).T.copy())  # Gaps come last.
    count = np.count_nonzero(~np.isnan(ranked), axis=1)
    middle = np.take_along_axis(ranked, np.column_stack([(count - 1) // 2, count // 2]), axis=1)
    median = np.where(count >= MIN_DAYS, middle.mean(axis=1, dtype=float), np.nan).round(2)
    by_hour = median.reshape(hours, len(LAT), len(LON))
    return make_maps(
        start + _STEP * np.arange(hours + 1),
        np.concatenate([by_hour, by_hour[:1]]),
        source=f"the median for {day}",
        days=int(count.max()),
    )


def with_departure(maps: xr.Dataset, median: xr.Dataset) -> xr.Dataset:
    """`maps` with `median` in TECU and `departure` in percent. One day's median serves any day."""
    times, lat, lon = (axis(maps, name) for name in DIMS)
    usual = median_at(median, times[:, None, None], lat[:, None], lon)
    return maps.assign(
        median=(DIMS, usual.round(2), {"units": "TECU"}),
        departure=(DIMS, departure(field(maps), usual).round(1), {"units": "percent"}),
    )


def median_at(median: xr.Dataset, times: np.ndarray, lat: ArrayLike, lon: ArrayLike) -> Floats:
    """The median at these places, and at the same time of day as `times`."""
    start = midnight(day_of(axis(median, "time")[0]))
    return interpolate(median, start + (times - start) % DAY, lat, lon)


def departure(vtec: Floats, median: Floats) -> Floats:
    """In percent of the median."""
    return 100 * (vtec - median) / np.maximum(median, MIN_MEDIAN_TECU)


def _each(maps: Maps) -> Iterable[xr.Dataset]:
    return [maps] if isinstance(maps, xr.Dataset) else maps
