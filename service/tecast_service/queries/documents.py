"""The best estimate as JSON: for a day, and from now on."""

import json
from datetime import date
from typing import Any

import xarray as xr

from tecast.disturbances.departures import MEDIAN_DAYS, MIN_DAYS, with_departure
from tecast.forecasting.document import grid_document
from tecast.maps.dataset import DIMS, axis, field, first_day
from tecast.times import DAY, midnight
from tecast_service.catalogue import updates
from tecast_service.clock import as_datetime64
from tecast_service.queries.coverage import NotFoundError, require_variable
from tecast_service.queries.estimates import Estimates
from tecast_service.queries.forecasts import choose, waiting_for
from tecast_service.queries.layers import Kind, merge_layers
from tecast_service.queries.origins import is_stale
from tecast_service.queries.ranges import cut_times, maps_between


def best_document(maps: xr.Dataset, today: date) -> dict[str, Any]:
    """What `best` says of a day, apart from its maps."""
    return {
        "day": first_day(maps),
        "stale": is_stale(maps, today),
        **_flags(maps),
        "sources": json.loads(maps.attrs["sources"]),
    }


def maps_document(maps: xr.Dataset, variable: str | None = None) -> dict[str, Any]:
    """`vtec` and `rms`, or only `variable`."""
    kinds = {"kind": [kind or None for kind in axis(maps, "kind").tolist()]}
    if not variable:
        return kinds | grid_document(maps)
    values = {variable: maps[variable].to_numpy(), "units": maps[variable].attrs["units"]}
    return kinds | grid_document(maps.drop_vars(maps.data_vars)) | values


def with_variable(estimates: Estimates, maps: xr.Dataset, variable: str | None) -> xr.Dataset:
    """A day's best estimate, with a variable that may first have to be worked out."""
    day = first_day(maps)
    if variable == "departure":
        if (days := (median := estimates.median(day)).attrs["days"]) < MIN_DAYS:
            raise NotFoundError(
                f"a median needs {MIN_DAYS} observed days of the {MEDIAN_DAYS} before {day}, "
                f"and there are {days}"
            )
        return with_departure(maps, median)
    if variable == "error":
        truth = estimates.observed(day)
        run = merge_layers(day, [(Kind.FORECAST, estimates.forecasts.day(day))])
        assert run is not None
        return maps.assign(error=(DIMS, (field(run) - field(truth)).round(2), {"units": "TECU"}))
    require_variable(maps, variable or "vtec")
    return maps


def from_now(estimates: Estimates) -> tuple[dict[str, Any], xr.Dataset]:
    """Which run serves now and why, and the maps from this hour to the same hour tomorrow.

    If nothing covers now, they are those of the latest forecast's day, and stale.
    """
    now = estimates.catalogue.clock.now()
    day = estimates.latest_day()
    start = as_datetime64(now).astype("datetime64[h]") if day == now.date() else midnight(day)
    try:
        maps = maps_between(estimates.best, start, start + DAY, now.date())
    except LookupError:  # Nothing covers tomorrow.
        maps = maps_between(estimates.best, start, None, now.date())
    with estimates.catalogue.read() as session:  # After the maps, which may prove a run damaged.
        update, reason = (
            updates.serving_update(session, now),
            updates.update_state(session, now).reason,
        )
        run = update or choose(session, day, None, now.date()).run
        if stale := day < now.date():
            reason = f"no run covers now: {waiting_for(session, now.date())}"
    serving = {
        "time": now.replace(second=0, microsecond=0),
        "run_kind": run.kind,
        "reason": reason,
        "run_id": run.id,
        "reference_time": run.reference_time,
        "issued_at": run.issued_at,
        "stale": stale,
    }
    return serving | _flags(maps), cut_times(maps, start, start + DAY)


def _flags(maps: xr.Dataset) -> dict[str, bool]:
    return {flag: bool(maps.attrs[flag]) for flag in ("degraded", "simulated")}
