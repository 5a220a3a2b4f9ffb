"""What a run says of itself, as text and numbers only, so that NetCDF can hold it."""

import json
from datetime import datetime
from enum import StrEnum
from typing import Any

import numpy as np
import xarray as xr

from tecast.maps.dataset import first_day, source_of
from tecast.maps.products import TECAST, Product
from tecast.times import day_of, iso


class RunKind(StrEnum):
    DAILY = "daily"
    UPDATE = "update"


def provenance(
    *,
    run_id: str,
    kind: RunKind,
    reference_time: np.datetime64,
    issued_at: datetime,
    model: str,
    inputs: list[dict[str, Any]],
    missing: list[str],
    has_indices: bool,
    simulated: bool,
    code_biases: str,
) -> dict[str, Any]:
    return identity(run_id, kind, reference_time) | {
        "centre": TECAST,
        "product": Product.PREDICTED.value,
        "issued_at": f"{issued_at:%Y-%m-%dT%H:%M:%SZ}",
        "model": model,
        "inputs": json.dumps(inputs),
        "has_indices": int(has_indices),
        "degraded": int(bool(missing)),
        "missing": " ".join(missing),
        "simulated": int(simulated),
        "code_biases": code_biases,
    }


def identity(run_id: str, kind: RunKind, reference_time: np.datetime64) -> dict[str, Any]:
    day, start = day_of(reference_time), iso(reference_time)
    return {
        "source": f"tecast's {f'run for {day}' if kind == RunKind.DAILY else f'update of {start}'}",
        "run_id": run_id,
        "run_kind": str(kind),
        "run_day": day.isoformat(),
        "reference_time": start,
    }


def run_name(kind: RunKind, reference_time: np.datetime64, fingerprint: str) -> str:
    when = datetime.fromisoformat(iso(reference_time))
    return f"{when:{'%Y%m%d' if kind == RunKind.DAILY else '%Y%m%dT%H'}}-{fingerprint}"


def describe_input(source: xr.Dataset) -> dict[str, Any]:
    known = {name: source.attrs.get(name) for name in ("centre", "product", "sha256")}
    return {"name": source_of(source), "day": first_day(source).isoformat(), **known}
