"""Several days of maps as one dataset."""

from typing import Any

import numpy as np
import xarray as xr

from tecast.errors import InputError
from tecast.maps.dataset import LAT, LON, Floats, axis, field, make_maps
from tecast.times import MAPS_PER_DAY, day_of, days_from, epochs, iso, midnight
from tecast_service.queries.places import MapsOfDay, require_range

MAX_DAYS = 31
_DAY_SHAPE = MAPS_PER_DAY, len(LAT), len(LON)
_PER_DAY = ("run_id", "lead_day", "issued_at", "model", "source", "centre", "sha256")


def maps_between(maps_of: MapsOfDay, start: np.datetime64, end: np.datetime64) -> xr.Dataset:
    """The whole days from `start` to `end`. Attributes list each day's provenance in order."""
    require_range(start, end, MAX_DAYS)
    days = days_from(day_of(start), day_of(end))
    fields: dict[str, Floats] = {}
    origins = []
    # Filled in a day at a time, so that a month is held only once.
    for index, maps in enumerate(map(maps_of, days)):
        origins.append(maps.attrs)
        for name in map(str, maps):
            whole = fields.setdefault(name, np.empty((len(days), *_DAY_SHAPE), np.float32))
            whole[index] = field(maps, name)[:MAPS_PER_DAY]
    attrs = {
        name: " | ".join(str(one[name]) for one in origins)
        for name in _PER_DAY
        if name in origins[0]
    }
    flags = {flag: int(any(one.get(flag) for one in origins)) for flag in ("degraded", "simulated")}
    described: dict[str, Any] = {"product": origins[-1]["product"], **attrs, **flags}
    times = epochs(midnight(days[0]), len(days) * MAPS_PER_DAY)
    return make_maps(
        times, *(whole.reshape(-1, *_DAY_SHAPE[1:]) for whole in fields.values()), **described
    )


def cut_times(
    maps: xr.Dataset, start: np.datetime64 | None, end: np.datetime64 | None
) -> xr.Dataset:
    times = axis(maps, "time")
    start, end = times[0] if start is None else start, times[-1] if end is None else end
    chosen = np.flatnonzero((start <= times) & (times <= end))
    if not len(chosen):
        raise InputError(
            f"no map lies from start {iso(start)} to end {iso(end)}; they are at even hours"
        )
    return maps.isel(time=slice(chosen[0], chosen[-1] + 1))
