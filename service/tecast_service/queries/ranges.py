"""Several days of maps as one dataset."""

from datetime import date
from typing import Any

import numpy as np
import xarray as xr

from tecast.errors import InputError
from tecast.forecasting.resampling import even_hours
from tecast.maps.dataset import axis, field, first_day, make_maps
from tecast.maps.products import Product
from tecast.times import DAY, day_of, days_from, iso, midnight
from tecast_service.queries.origins import is_stale
from tecast_service.queries.places import MapsOfDay, maps_until, require_range

MAX_DAYS = 31
_PER_DAY = ("run_id", "lead_day", "issued_at", "model", "source", "centre", "sha256")


def maps_between(
    maps_of: MapsOfDay, start: np.datetime64, end: np.datetime64 | None, today: date
) -> xr.Dataset:
    """The days from `start` to `end`, or else `start`'s day with its own closing map.

    Attributes list each day's provenance in order.
    """
    if end is not None:
        require_range(start, end, MAX_DAYS)
    parts: list[xr.Dataset] = []
    for day in days_from(day_of(start), day_of(start if end is None else end)):
        maps = (
            maps_until(maps_of, midnight(day)) if end == midnight(day) and parts else maps_of(day)
        )
        if parts and first_day(maps) == first_day(parts[-1]):
            break
        parts.append(maps.astype(np.float32))  # As the file will hold them.
    return _joined(parts, today)


def _joined(days: list[xr.Dataset], today: date) -> xr.Dataset:
    """Each day's 24:00 gives way to the next day's 00:00."""
    parts = [maps.isel(time=slice(-1)) for maps in days[:-1]] + days[-1:]
    attrs: dict[str, Any] = {
        name: " | ".join(str(one.attrs.get(name, "")) for one in days)
        for name in _PER_DAY
        if any(name in one.attrs for one in days)
    }
    for flag in ("degraded", "simulated"):
        attrs[flag] = int(any(one.attrs.get(flag) for one in days))
    attrs["stale"] = int(any(is_stale(one, today) for one in days))
    products = [one.attrs["product"] for one in days]
    attrs["product"] = Product.PREDICTED.value if Product.PREDICTED in products else products[-1]
    names = ["vtec", "rms"] if any("rms" in one for one in parts) else ["vtec"]
    fields = (
        np.concatenate([field(one, name) if name in one else field(one) * np.nan for one in parts])
        for name in names
    )
    maps = make_maps(np.concatenate([axis(one, "time") for one in parts]), *fields, **attrs)
    if "kind" not in parts[0].coords:
        return maps
    return maps.assign_coords(kind=("time", np.concatenate([axis(one, "kind") for one in parts])))


def at_scored_hours(maps: xr.Dataset) -> xr.Dataset:
    """A day's hourly maps at the epochs at which it is scored, and at 24:00."""
    day = first_day(maps)
    wanted = np.append(even_hours(day), midnight(day) + DAY)
    return maps.isel(time=np.isin(axis(maps, "time"), wanted))


def cut_times(
    maps: xr.Dataset, start: np.datetime64 | None, end: np.datetime64 | None
) -> xr.Dataset:
    times = axis(maps, "time")
    start, end = times[0] if start is None else start, times[-1] if end is None else end
    chosen = np.flatnonzero((start <= times) & (times <= end))
    if not len(chosen):
        raise InputError(
            f"no map lies from start {iso(start)} to end {iso(end)}; they are on the hour, "
            f"from {iso(times[0])} to {iso(times[-1])}"
        )
    return maps.isel(time=slice(chosen[0], chosen[-1] + 1))
