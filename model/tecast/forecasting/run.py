"""One run: both lead days, checked before anyone sees them."""

import hashlib
import json
import os
from collections.abc import Iterable
from datetime import UTC, date, datetime, timedelta
from typing import Any

import numpy as np
import xarray as xr

from tecast.drivers.index_files import read_indices
from tecast.drivers.indices import Indices
from tecast.errors import ForecastRejectedError, InputError
from tecast.forecasting.history import History, gather_history
from tecast.forecasting.inputs import LEAD_DAYS, OUTPUT_MAPS, network_inputs
from tecast.forecasting.model import Model, load_model
from tecast.maps.dataset import (
    Floats,
    axis,
    close_date_line,
    field,
    first_day,
    make_maps,
    one_day,
    source_of,
)
from tecast.maps.products import TECAST, Product
from tecast.times import epochs, iso, midnight

FLOOR_TECU = 0.1  # RTKLIB takes a zero for a missing node.
CEILING_TECU = 500.0
MAX_CHANGE_OF_MEAN = 3.0


def forecast(
    maps: xr.Dataset | Iterable[xr.Dataset],
    indices: Indices | str | os.PathLike[str] | None = None,
    *,
    day: date | None = None,
    model: Model | str | os.PathLike[str] | None = None,
) -> xr.Dataset:
    """Forecast the two days after three days of observed maps.

    `maps` is one dataset or several, in any order and at any cadence. `indices` is the path of a
    Kp and F10.7 file. `day` is the first day to forecast; nothing from its 00:00 on is read.
    Returns `vtec` and `rms` for 25 two-hourly maps, with the run's provenance in the attributes.
    """
    history = gather_history(maps, day)
    if indices is not None and not isinstance(indices, Indices):
        indices = read_indices(indices)
    model = model if isinstance(model, Model) else load_model(model)
    return make_run(history, indices, model, datetime.now(UTC))


def make_run(
    history: History, indices: Indices | None, model: Model, issued_at: datetime
) -> xr.Dataset:
    start = midnight(history.day)
    inputs = network_inputs(history.vtec, start, indices)
    prediction = model.predict(inputs)
    has_indices = bool(inputs["has_indices"][0])
    fingerprint = hashlib.sha256(
        b"".join([model.id.encode(), *(v.tobytes() for v in inputs.values())])
    )
    simulated = [source.attrs.get("simulated") for source in history.sources]
    simulated += [model.card.simulated, has_indices and indices and indices.simulated]
    run = make_maps(
        epochs(start, OUTPUT_MAPS),
        as_published(prediction.vtec),
        as_published(prediction.rms),
        **run_attributes(
            run_id=f"{history.day:%Y%m%d}-{fingerprint.hexdigest()[:8]}",
            day=history.day,
            issued_at=issued_at,
            model=model.label,
            inputs=[_describe(source) for source in history.sources],
            missing=[iso(time) for time in history.missing],
            has_indices=has_indices,
            simulated=any(simulated),
            code_biases=history.sources[-1].attrs.get("code_biases", ""),
        ),
    )
    check_run(run, history)
    return run


def run_attributes(
    *,
    run_id: str,
    day: date,
    issued_at: datetime,
    model: str,
    inputs: list[dict[str, str | None]],
    missing: list[str],
    has_indices: bool,
    simulated: bool,
    code_biases: str,
) -> dict[str, Any]:
    """A run's provenance, as text and numbers only, so that NetCDF can hold it."""
    return {
        "source": f"tecast's run for {day}",
        "centre": TECAST,
        "product": Product.PREDICTED.value,
        "run_id": run_id,
        "run_day": day.isoformat(),
        "issued_at": f"{issued_at:%Y-%m-%dT%H:%M:%SZ}",
        "model": model,
        "inputs": json.dumps(inputs),
        "has_indices": int(has_indices),
        "degraded": int(bool(missing)),
        "missing": " ".join(missing),
        "simulated": int(simulated),
        "code_biases": code_biases,
    }


def lead_day_of(run: xr.Dataset, lead_day: int) -> xr.Dataset:
    """The 13 maps from 00:00 to 24:00 of one lead day."""
    if not 1 <= lead_day <= LEAD_DAYS:
        raise InputError(f"the lead day must be 1 or 2, not {lead_day}")
    return one_day(run, date.fromisoformat(run.attrs["run_day"]) + timedelta(lead_day - 1))


def check_run(run: xr.Dataset, history: History) -> None:
    vtec, problems = field(run), []
    if not np.array_equal(axis(run, "time"), epochs(midnight(history.day), OUTPUT_MAPS)):
        problems.append("its epochs are wrong")
    for name in ("vtec", "rms"):
        values = field(run, name)
        if bad := np.count_nonzero(~((values >= FLOOR_TECU) & (values <= CEILING_TECU))):
            problems.append(
                f"{bad} cells of {name} are not finite or not within 0 to {CEILING_TECU:g} TECU"
            )
    before, after = max(float(np.nanmean(history.vtec)), FLOOR_TECU), float(vtec.mean())
    if max(after / before, before / after) > MAX_CHANGE_OF_MEAN:
        problems.append(f"mean TEC jumps from {before:.1f} to {after:.1f} TECU")
    if problems:
        raise ForecastRejectedError(f"the run for {history.day} is refused: {'; '.join(problems)}")


def as_published(values: Floats) -> Floats:
    return close_date_line(np.maximum(values.astype(np.float64), FLOOR_TECU).round(2))


def _describe(source: xr.Dataset) -> dict[str, str | None]:
    known = {name: source.attrs.get(name) for name in ("centre", "product", "sha256")}
    return {"name": source_of(source), "day": first_day(source).isoformat(), **known}
