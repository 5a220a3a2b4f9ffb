"""One run: every lead day, checked before anyone sees it."""

import hashlib
import logging
import os
from datetime import UTC, date, datetime, timedelta

import numpy as np
import xarray as xr

from tecast.drivers.index_files import read_indices
from tecast.drivers.indices import Indices
from tecast.errors import ForecastRejectedError, InputError
from tecast.forecasting.given import GivenMaps, Maps
from tecast.forecasting.history import History
from tecast.forecasting.inputs import network_inputs
from tecast.forecasting.model import Model, load_model
from tecast.forecasting.provenance import RunKind, describe_input, provenance, run_name
from tecast.maps.dataset import Floats, axis, close_date_line, field, first_day, make_maps, one_day
from tecast.times import DAY, as_datetime, as_time, day_of, iso, midnight

FLOOR_TECU = 0.1  # RTKLIB takes a zero for a missing node.
CEILING_TECU = 500.0
MAX_CHANGE_OF_MEAN = 3.0
# After the reference time. CODE's rapid maps of the day before come out then.
USUAL_ISSUE_DELAY = np.timedelta64(6 * 60 + 20, "m")
log = logging.getLogger(__name__)

GivenIndices = Indices | str | os.PathLike[str] | None
GivenModel = Model | str | os.PathLike[str] | None
GivenTime = date | np.datetime64 | str | None


def forecast(
    maps: Maps,
    indices: GivenIndices = None,
    *,
    day: GivenTime = None,
    issued_at: GivenTime = None,
    model: GivenModel = None,
) -> xr.Dataset:
    """Forecast the days after three or more days of observed maps.

    `maps` is one or several datasets, files or folders, in any order and at any cadence. `indices`
    is the path of a Kp and F10.7 file. `day` is the first day to forecast, by default the one after
    the newest map. Nothing from its 00:00 on is read, except that `issued_at` lets in the Kp that
    had been measured by then. Returns `vtec` and `rms`, with the run's provenance as attributes.
    """
    given, model = GivenMaps(maps), as_model(model)
    day = given.days[-1] + timedelta(1) if day is None else day_of(as_time(day))
    known_at = midnight(day) if issued_at is None else as_time(issued_at)
    if known_at < midnight(day):
        raise InputError(f"a run for {day} cannot be issued before that day, at {iso(known_at)}")
    given.require_one_centre(day, model.card.layout)
    history = given.observations.history(day, model.card.layout)
    issued = datetime.now(UTC) if issued_at is None else as_datetime(known_at)
    run = make_run(history, as_indices(indices), model, issued, known_at)
    for finding in given.observations.findings:
        log.warning("warning: %s", finding)
    return run


def as_model(model: GivenModel) -> Model:
    return model if isinstance(model, Model) else load_model(model)


def as_indices(indices: GivenIndices) -> Indices | None:
    return indices if indices is None or isinstance(indices, Indices) else read_indices(indices)


def make_run(
    history: History,
    indices: Indices | None,
    model: Model,
    issued_at: datetime,
    known_at: np.datetime64 | None = None,
) -> xr.Dataset:
    """Indices count as far as they were known at `known_at`, which is by default the issue time.

    A hindcast gives the time at which it would have been issued.
    """
    start, layout = history.reference_time, history.layout
    known_at = as_time(issued_at) if known_at is None else known_at
    inputs = network_inputs(history.vtec, start, indices, layout, known_at)
    prediction = model.predict(inputs)
    has_indices = bool(inputs["has_indices"][0])
    fingerprint = hashlib.sha256(model.id.encode())
    for values in inputs.values():
        fingerprint.update(np.ascontiguousarray(values).data)
    simulated = [source.attrs.get("simulated") for source in history.sources]
    simulated += [model.card.simulated, has_indices and indices and indices.simulated]
    run = make_maps(
        layout.output_times(start),
        as_published(prediction.vtec),
        as_published(prediction.rms),
        **provenance(
            run_id=run_name(RunKind.DAILY, start, fingerprint.hexdigest()[:8]),
            kind=RunKind.DAILY,
            reference_time=start,
            issued_at=issued_at,
            model=model.label,
            inputs=[describe_input(source) for source in history.sources],
            missing=[iso(time) for time in history.missing],
            has_indices=has_indices,
            simulated=any(simulated),
            code_biases=history.sources[-1].attrs.get("code_biases", ""),
        ),
    )
    check_run(run, history)
    return run


def lead_day_of(run: xr.Dataset, lead_day: int) -> xr.Dataset:
    """The maps from 00:00 to 24:00 of one lead day."""
    times = axis(run, "time")
    if not 1 <= lead_day <= (lead_days := (times[-1] - times[0]) // DAY):
        raise InputError(f"the lead day must be from 1 to {lead_days}, not {lead_day}")
    return one_day(run, first_day(run) + timedelta(lead_day - 1))


def check_run(run: xr.Dataset, history: History) -> None:
    problems = []
    for name in ("vtec", "rms"):
        values = field(run, name)
        if bad := np.count_nonzero(~((values >= FLOOR_TECU) & (values <= CEILING_TECU))):
            problems.append(
                f"{bad} cells of {name} are not finite or not within 0 to {CEILING_TECU:g} TECU"
            )
    recent = field(history.last_days(history.layout.input_days))
    before, after = max(float(np.nanmean(recent)), FLOOR_TECU), float(field(run).mean())
    if max(after / before, before / after) > MAX_CHANGE_OF_MEAN:
        problems.append(f"mean TEC jumps from {before:.1f} to {after:.1f} TECU")
    if problems:
        raise ForecastRejectedError(f"the run for {history.day} is refused: {'; '.join(problems)}")


def as_published(values: Floats) -> Floats:
    return close_date_line(np.maximum(values.astype(np.float64), FLOOR_TECU).round(2))
