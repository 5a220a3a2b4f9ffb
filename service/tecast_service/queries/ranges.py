"""Several days of maps as one dataset."""

from typing import Any

import numpy as np
import xarray as xr

from tecast.errors import InputError
from tecast.maps.dataset import axis, field, make_maps, without_closing_map
from tecast.times import day_of, days_from, iso
from tecast_service.queries.places import MapsOfDay, require_range

MAX_DAYS = 31
_PER_DAY = ("run_id", "lead_day", "issued_at", "model", "source", "centre", "sha256")


def maps_between(maps_of: MapsOfDay, start: np.datetime64, end: np.datetime64) -> xr.Dataset:
    """The whole days from `start` to `end`. Attributes list each day's provenance in order."""
    require_range(start, end, MAX_DAYS)
    days = [without_closing_map(maps_of(day)) for day in days_from(day_of(start), day_of(end))]
    attrs: dict[str, Any] = {"product": days[-1].attrs["product"]}
    for name in _PER_DAY:
        if name in days[0].attrs:
            attrs[name] = " | ".join(str(day.attrs[name]) for day in days)
    for flag in ("degraded", "simulated"):
        attrs[flag] = int(any(day.attrs.get(flag) for day in days))
    fields = [
        np.concatenate([field(day, str(name)) for day in days], dtype=np.float32)
        for name in days[0]
    ]
    return make_maps(np.concatenate([axis(day, "time") for day in days]), *fields, **attrs)


def cut_times(
    maps: xr.Dataset, start: np.datetime64 | None, end: np.datetime64 | None
) -> xr.Dataset:
    times = axis(maps, "time")
    start, end = times[0] if start is None else start, times[-1] if end is None else end
    chosen = (start <= times) & (times <= end)
    if not chosen.any():
        raise InputError(
            f"no map lies from start {iso(start)} to end {iso(end)}; they are at even hours"
        )
    return maps.isel(time=chosen)
