"""A model beside the baselines, on past days."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import timedelta
from typing import NamedTuple

import numpy as np
import xarray as xr
from pydantic import ConfigDict, Field

from tecast.drivers.indices import Indices
from tecast.errors import InputError
from tecast.forecasting.history import History
from tecast.forecasting.inputs import network_inputs
from tecast.forecasting.model import Model
from tecast.forecasting.run import as_published
from tecast.maps.dataset import make_maps
from tecast.times import DAY, Times
from tecast.verification.error_maps import ErrorMaps
from tecast.verification.hindcasts import Hindcast, Target
from tecast.verification.pairing import (
    CODE_AS_SERVED,
    MODEL,
    PERSISTENCE,
    as_served,
    persistence,
    verify,
)
from tecast.verification.summary import (
    AS_SERVED,
    DayScores,
    PeriodScores,
    ScoredDay,
    Summary,
    by_day,
    by_period,
)

FROM_MIDNIGHT = "model_from_midnight"  # With nothing from the reference time on, as in the paper.
WITHOUT_INDICES, WITHOUT_OLDEST_DAY = "model_without_indices", "model_without_oldest_day"
THREE_DAYS_ALONE = "model_three_days_no_indices"
THREE_DAY_MEAN, REGRESSION = "three_day_mean", "regression"


class Evaluation(Summary):
    """`scores` and `as_served` are over all the days that the model has not seen."""

    model_config = ConfigDict(arbitrary_types_allowed=True)

    model: str
    simulated: bool
    runs_with_indices: int
    periods: list[PeriodScores]
    days: list[DayScores]
    error_maps: ErrorMaps = Field(exclude=True)


class _Issued(NamedTuple):
    hindcast: Hindcast
    forecasts: dict[str, xr.Dataset]


def evaluate(model: Model, hindcasts: Iterable[Hindcast], indices: Indices | None) -> Evaluation:
    scored: list[ScoredDay] = []
    simulated, with_indices, error_maps, before = model.card.simulated, 0, ErrorMaps(), None
    for hindcast in hindcasts:
        issued, first = _Issued(hindcast, _forecasts(model, hindcast, indices)), hindcast.targets[0]
        for target, lead_day, forecasts in _comparisons(issued, before):
            if sums := verify(target.truth, forecasts, target.times):
                centre, seen = target.truth.attrs["centre"], target.day in model.card.days
                scored.append(ScoredDay.of(sums, first.day, target.day, lead_day, centre, seen))
        error_maps.add(issued.forecasts[MODEL], first.truth, first.times)
        simulated |= hindcast.simulated
        with_indices += issued.forecasts[MODEL].attrs["has_indices"]
        before = issued
    if not scored:
        raise InputError("too few days: scoring needs four days in a row, three from one centre")
    return Evaluation(
        model=model.label,
        simulated=simulated,
        runs_with_indices=with_indices,
        periods=list(by_period(scored)),
        days=list(by_day(scored)),
        error_maps=error_maps,
        **Summary.rows([day for day in scored if not day.seen]),
    )


def baselines(history: History, times: Times) -> dict[str, xr.Dataset]:
    """The forecasts that need no model."""
    days = {PERSISTENCE: 1, THREE_DAY_MEAN: history.layout.input_days}
    return {name: persistence(history.last_days(count), times) for name, count in days.items()}


def _comparisons(
    issued: _Issued, before: _Issued | None
) -> Iterator[tuple[Target, int, dict[str, xr.Dataset]]]:
    first = issued.hindcast.targets[0]
    for target in issued.hindcast.targets:
        yield target, target.lead_day, issued.forecasts | target.references
    if not before or before.hindcast.history.day != first.day - timedelta(1):
        return
    candidates = {
        name: [(one.hindcast.issued_at, one.forecasts[name]) for one in (before, issued)]
        for name in (MODEL, PERSISTENCE)
    }
    # CODE's forecasts come out at about the same hour as ours.
    code = [
        (one.hindcast.issued_at, maps)
        for one in (before, issued)
        for target in one.hindcast.targets
        for maps in target.references.values()
        if target.day == first.day
    ]
    candidates |= {CODE_AS_SERVED: code} if len(code) > 1 else {}
    yield first, AS_SERVED, {name: as_served(one, first.times) for name, one in candidates.items()}


def _forecasts(model: Model, hindcast: Hindcast, indices: Indices | None) -> dict[str, xr.Dataset]:
    """The model as it runs, the same with less to go on, and the baselines."""
    history, issued_at = hindcast.history, hindcast.issued_at
    start, layout = history.reference_time, history.layout
    times = layout.output_times(start)

    def predict(past: History, drivers: Indices | None, known_at: np.datetime64) -> xr.Dataset:
        inputs = network_inputs(past.vtec, start, drivers, layout, known_at)
        vtec, rms, regression = map(as_published, model.predict(inputs))
        maps = make_maps(times, vtec, rms, has_indices=int(inputs["has_indices"][0]))
        return maps.assign(regression=(maps["vtec"].dims, regression))

    def without(chosen: np.ndarray) -> History:
        return replace(history, vtec=np.where(chosen[:, None, None], np.nan, history.vtec))

    forecasts, age = {MODEL: predict(history, indices, issued_at)}, start - history.times
    if forecasts[MODEL].attrs["has_indices"]:
        forecasts[FROM_MIDNIGHT] = predict(history, indices, start)
        forecasts[WITHOUT_INDICES] = predict(history, None, start)
    required = layout.input_days * DAY
    forecasts[THREE_DAYS_ALONE] = predict(without(age > required), None, start)
    if not len(history.missing):
        oldest_day = (age > required - DAY) & (age <= required)
        forecasts[WITHOUT_OLDEST_DAY] = predict(without(oldest_day), indices, issued_at)
    forecasts[REGRESSION] = make_maps(times, forecasts[MODEL][REGRESSION].to_numpy())
    return forecasts | baselines(history, times)
