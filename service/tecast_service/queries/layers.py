"""One day's hourly maps, each from the best of several layers that has it."""

import json
from collections.abc import Iterable
from datetime import date
from enum import StrEnum
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from tecast.forecasting.resampling import at_epochs
from tecast.maps.dataset import LAT, LON, Floats, axis, close_date_line, field, make_maps
from tecast.maps.interpolation import turned
from tecast.maps.products import TECAST, Product
from tecast.times import DAY, HOUR, Times, midnight


class Kind(StrEnum):
    """From the best to the least."""

    FINAL = "final"
    RAPID = "rapid"
    ANALYSIS = "analysis"
    FORECAST = "forecast"


Layer = tuple[Kind, xr.Dataset]
_NAMES = np.array([*Kind, ""])  # The last is for an hour that has no map.
_OBSERVED = Kind.FINAL, Kind.RAPID
_CLOSING_REACH = 2 * HOUR


def merge_layers(day: date, layers: Iterable[Layer]) -> xr.Dataset | None:
    """The maps of 00:00 to 24:00, with a `kind` for each. Layers are read only while gaps remain.

    A map whose gaps were filled from a lesser layer has that layer's kind.
    """
    times = np.arange(midnight(day), midnight(day) + DAY + HOUR, HOUR)
    vtec, rms = np.full((2, len(times), len(LAT), len(LON)), np.nan)
    kinds, used = np.full(len(times), "", _NAMES.dtype), []
    for kind, maps in layers:
        hours = np.flatnonzero(np.isnan(vtec).any(axis=(1, 2)))
        offered = _at_hours(maps, times[hours], "vtec", kind)
        if (taken := np.isnan(vtec[hours]) & np.isfinite(offered)).any():
            vtec[hours] = np.where(taken, offered, vtec[hours])
            if "rms" in maps:
                rms[hours] = np.where(taken, _at_hours(maps, times[hours], "rms", kind), rms[hours])
            kinds[hours[taken.any(axis=(1, 2))]] = kind
            used.append((kind, maps.attrs))
        if not np.isnan(vtec).any():
            break
    if not any(kinds[1:-1]):  # The midnights belong to the days on either side as well.
        return None
    spread = rms.round(2) if np.isfinite(rms).any() else None
    merged = make_maps(times, vtec.round(2), spread, **_described(day, used))
    return merged.assign_coords(kind=("time", kinds))


def kinds_at(maps: xr.Dataset, times: Times) -> NDArray[np.str_]:
    """For each time, the lesser kind of the two maps that its value is read from."""
    if "kind" not in maps.coords:
        product = maps.attrs.get("product", Product.UNKNOWN)
        predicted = product in (Product.PREDICTED, Product.C1PG, Product.C2PG)
        return np.full(len(times), Kind.FORECAST.value if predicted else str(product))
    epochs, ranks = axis(maps, "time"), (axis(maps, "kind")[:, None] == _NAMES).argmax(axis=1)
    around = epochs.searchsorted(times, "right") - 1, epochs.searchsorted(times)
    return np.asarray(_NAMES[ranks.take(around, mode="clip").max(axis=0)])


def _at_hours(maps: xr.Dataset, times: Times, name: str, kind: Kind) -> Floats:
    has_map = np.isfinite(field(maps)).any(axis=(1, 2))
    own = axis(maps, "time")[has_map]
    if np.isin(times, own).all():  # Hourly files, which need no resampling.
        return np.asarray(field(maps, name)[axis(maps, "time").searchsorted(times)])
    alone = make_maps(own, field(maps, name)[has_map])
    values = close_date_line(at_epochs(alone, times))
    if not len(own):
        return values
    if kind not in _OBSERVED:
        values[(times < own[0]) | (times > own[-1])] = np.nan
    elif own[-1] < times[-1] <= own[-1] + _CLOSING_REACH:  # The file has no map of 24:00.
        values[-1] = turned(alone, -1, times[-1])
    return values


def _described(day: date, used: list[tuple[Kind, dict[str, Any]]]) -> dict[str, Any]:
    least, last = used[-1]
    sources = [
        {"kind": kind, "name": attrs["source"], "centre": attrs["centre"]}
        | {name: attrs.get(name) for name in ("run_id", "issued_at")}
        for kind, attrs in used
    ]
    biases = (attrs.get("code_biases") for _, attrs in used)
    described = {
        "source": " | ".join(attrs["source"] for _, attrs in used),
        "centre": last["centre"] if least in _OBSERVED else TECAST,
        "product": str(least if least in _OBSERVED else Product.PREDICTED),
        "sources": json.dumps(sources),
        "issued_at": max(attrs["issued_at"] for _, attrs in used),
        "code_biases": next(filter(None, biases), ""),
    }
    for flag in ("degraded", "simulated"):
        described[flag] = int(any(attrs.get(flag) for _, attrs in used))
    if run := next((attrs for kind, attrs in used if kind == Kind.FORECAST), None):
        lead_day = (day - date.fromisoformat(run["run_day"])).days + 1
        return described | {"run_id": run["run_id"], "model": run["model"], "lead_day": lead_day}
    return described | ({"sha256": last["sha256"]} if len(used) == 1 and "sha256" in last else {})
