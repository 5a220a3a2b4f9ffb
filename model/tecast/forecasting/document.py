"""A forecast as JSON: one time axis, parallel arrays, stated units, null for gaps."""

import json
from datetime import date
from typing import Any

import numpy as np
import orjson
import xarray as xr

from tecast.maps.dataset import axis, field, first_day
from tecast.times import iso_all


def forecast_document(maps: xr.Dataset, today: date) -> dict[str, Any]:
    """`maps` is one lead day of a run, or part of it."""
    attrs, day = maps.attrs, first_day(maps)
    return {
        "run_id": attrs["run_id"],
        "day": day,
        "lead_day": attrs["lead_day"],
        "issued_at": attrs["issued_at"],
        "stale": day < today,
        "live": bool(attrs.get("live")),
        "degraded": bool(attrs["degraded"]),
        "simulated": bool(attrs["simulated"]),
        "has_indices": bool(attrs["has_indices"]),
        "model": attrs["model"],
        "inputs": json.loads(attrs["inputs"]),
        "missing": attrs["missing"].split(),
        **grid_document(maps),
    }


def grid_document(maps: xr.Dataset) -> dict[str, Any]:
    return {
        "units": "TECU",
        "times": iso_all(axis(maps, "time")),
        **{name: axis(maps, name) for name in ("lat", "lon")},
        **{name: field(maps, name) for name in ("vtec", "rms") if name in maps},
    }


def format_json(document: dict[str, Any]) -> bytes:
    return orjson.dumps(document, _plain, orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_UTC_Z)


def _plain(value: object) -> object:
    """orjson takes arrays only if they lie in one piece."""
    if isinstance(value, np.ndarray):
        return value.tolist() if value.flags.c_contiguous else np.ascontiguousarray(value)
    raise TypeError(type(value))
