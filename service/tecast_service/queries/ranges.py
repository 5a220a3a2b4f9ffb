"""Several days of maps as one dataset."""

import numpy as np
import xarray as xr

from tecast.errors import InputError
from tecast.maps.dataset import axis, field, make_maps
from tecast.times import MAPS_PER_DAY, day_of, days_from, iso
from tecast_service.queries.places import MapsOfDay, require_range

MAX_DAYS = 31
_PER_DAY = ("run_id", "lead_day", "issued_at", "model", "source", "centre", "sha256")


def maps_between(maps_of: MapsOfDay, start: np.datetime64, end: np.datetime64) -> xr.Dataset:
    """The two-hourly maps from `start` to `end`. Attributes list each day's provenance in order."""
    require_range(start, end, MAX_DAYS)
    days = days_from(day_of(start), day_of(end))
    parts = [
        cut_times(maps_of(day).isel(time=slice(MAPS_PER_DAY)), start, end, may_be_empty=True)
        for day in days
    ]
    parts = [part for part in parts if part.sizes["time"]] or [cut_times(parts[0], start, end)]
    attrs = {
        **{
            name: " | ".join(str(p.attrs[name]) for p in parts)
            for name in _PER_DAY
            if name in parts[0].attrs
        },
        **{flag: int(any(p.attrs.get(flag) for p in parts)) for flag in ("degraded", "simulated")},
        "product": parts[-1].attrs["product"],
    }
    fields = (
        np.concatenate([field(p, name) for p in parts], dtype=np.float32)
        for name in map(str, parts[0])
    )
    return make_maps(np.concatenate([axis(part, "time") for part in parts]), *fields, **attrs)


def cut_times(
    maps: xr.Dataset,
    start: np.datetime64 | None,
    end: np.datetime64 | None,
    *,
    may_be_empty: bool = False,
) -> xr.Dataset:
    times = axis(maps, "time")
    start, end = times[0] if start is None else start, times[-1] if end is None else end
    chosen = (start <= times) & (times <= end)
    if not (chosen.any() or may_be_empty):
        raise InputError(
            f"no map lies from start {iso(start)} to end {iso(end)}; they are at even hours"
        )
    return maps.isel(time=chosen)
