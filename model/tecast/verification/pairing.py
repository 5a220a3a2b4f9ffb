"""Pairing forecasts with truth. Every score in tecast is made by `verify`."""

from collections.abc import Iterable, Mapping

import numpy as np
import xarray as xr

from tecast.forecasting.resampling import at_epochs
from tecast.maps.dataset import Floats, axis, close_date_line, field, make_maps
from tecast.maps.products import Product
from tecast.times import Times
from tecast.verification.scores import Sums, error_sums

MODEL, PERSISTENCE = "model", "persistence"
CODE_AS_SERVED = "code"  # C2PG, until C1PG is out.
REFERENCE_OF_LEAD_DAY = {1: Product.C1PG, 2: Product.C2PG}  # CODE forecasts no further.


def verify(truth: xr.Dataset, forecasts: Mapping[str, xr.Dataset], times: Times) -> dict[str, Sums]:
    """(time, lat, sum) for each forecast, all on the cells that the truth and every one have.

    Empty if there is no such cell. Coverage is counted for the forecasts that have an `rms`.
    """
    observed = at_epochs(truth, times)
    values = {name: at_epochs(maps, times) for name, maps in forecasts.items()}
    for one in values.values():
        observed[np.isnan(one)] = np.nan
    if np.isnan(observed).all():
        return {}
    return {
        name: error_sums(values[name], observed, _rms(maps, times))
        for name, maps in forecasts.items()
    }


def persistence(past: xr.Dataset, times: Times) -> xr.Dataset:
    """Each time's mean over the days of `past`, at its time of day. One day is simply repeated."""
    days = np.unique(axis(past, "time").astype("datetime64[D]"))
    time_of_day = times - times.astype("datetime64[D]")
    values = np.array([at_epochs(past, day + time_of_day) for day in days])
    with np.errstate(invalid="ignore"):
        mean = np.nansum(values, axis=0) / np.isfinite(values).sum(axis=0)
    return make_maps(times, close_date_line(mean))


def as_served(issues: Iterable[tuple[np.datetime64, xr.Dataset]], times: Times) -> xr.Dataset:
    """At each time, the forecast that had been issued last by then, of those that cover it.

    `issues` are one or more forecasts, each after its issue time.
    """
    issues = sorted(issues, key=lambda issue: issue[0])
    names = [name for name in ("vtec", "rms") if all(name in maps for _, maps in issues)]
    served = np.full((len(names), len(times), *field(issues[0][1]).shape[1:]), np.nan)
    for issued_at, maps in issues:
        own = axis(maps, "time")
        asked = (times >= max(issued_at, own[0])) & (times <= own[-1])
        for values, name in zip(served, names, strict=True):
            values[asked] = close_date_line(at_epochs(maps, times[asked], name))
    return make_maps(times, *served)


def _rms(maps: xr.Dataset, times: Times) -> Floats | None:
    return at_epochs(maps, times, "rms") if "rms" in maps else None
