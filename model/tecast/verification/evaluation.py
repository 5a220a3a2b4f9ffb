"""A model beside the baselines, on past days."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date
from itertools import groupby

import numpy as np
from pydantic import BaseModel

from tecast.drivers.indices import Indices
from tecast.errors import InputError
from tecast.forecasting.card import as_periods
from tecast.forecasting.inputs import INPUT_DAYS, LEAD_DAYS, network_inputs
from tecast.forecasting.model import Model
from tecast.forecasting.run import as_published
from tecast.maps.dataset import Floats, distinct_nodes
from tecast.times import MAPS_PER_DAY, midnight
from tecast.verification.cases import Case
from tecast.verification.contest import MODEL, PERSISTENCE, score_entries
from tecast.verification.gains import Gain, gain
from tecast.verification.scores import Scores, Sums, rmse, scores

WITHOUT_INDICES, WITHOUT_OLDEST_DAY = "model_without_indices", "model_without_oldest_day"
THREE_DAY_MEAN, REGRESSION = "three_day_mean", "regression"


class SourceScores(Scores):
    source: str
    lead_day: int
    days: int
    rmse_by_hour: list[float | None]
    over_persistence: Gain


class PeriodScores(BaseModel):
    first_day: date
    last_day: date
    truth: list[str]
    seen_in_training: bool
    scores: list[SourceScores]


class Evaluation(BaseModel):
    model: str
    simulated: bool
    runs_with_indices: int
    scores: list[SourceScores]  # Over all the days that the model has not seen.
    periods: list[PeriodScores]


@dataclass(frozen=True, eq=False)
class ScoredDay:
    run_day: date
    lead_day: int
    centre: str
    seen: bool
    sums: dict[str, Sums]  # (hour, sum) for each source.


def evaluate(model: Model, cases: Iterable[Case], indices: Indices | None) -> Evaluation:
    scored: list[ScoredDay] = []
    simulated, with_indices = model.card.simulated, 0
    for case in cases:
        scored += _score_case(model, case, indices)
        simulated |= case.simulated
        with_indices += bool(indices and indices.history(midnight(case.history.day)))
    if not scored:
        raise InputError("too few days: scoring needs four days in a row, three from one centre")
    return Evaluation(
        model=model.label,
        simulated=simulated,
        runs_with_indices=with_indices,
        scores=summarise([day for day in scored if not day.seen]),
        periods=list(_periods(scored)),
    )


def baselines(maps: Floats) -> dict[str, Floats]:
    """The forecasts that need no model, for any lead day, from the 36 input maps."""
    days = maps.reshape(INPUT_DAYS, MAPS_PER_DAY, *maps.shape[1:])
    return {PERSISTENCE: days[-1], THREE_DAY_MEAN: days.mean(axis=0)}


def of_lead_day(values: Floats, lead_day: int) -> Floats:
    return values[(lead_day - 1) * MAPS_PER_DAY : lead_day * MAPS_PER_DAY]


def summarise(scored: list[ScoredDay]) -> list[SourceScores]:
    rows = []
    for lead_day in range(1, LEAD_DAYS + 1):
        days = [day.sums for day in scored if day.lead_day == lead_day]
        for source in dict.fromkeys(name for day in days for name in day):
            own, rival = (
                np.array([d[s] for d in days if source in d]) for s in (source, PERSISTENCE)
            )
            with np.errstate(invalid="ignore"):
                by_hour = rmse(own.sum(axis=0)).tolist()
            rows.append(
                SourceScores(
                    source=source,
                    lead_day=lead_day,
                    days=len(own),
                    rmse_by_hour=by_hour,
                    over_persistence=gain(own.sum(axis=1), rival.sum(axis=1)),
                    **scores(own).model_dump(),
                )
            )
    return rows


def _score_case(model: Model, case: Case, indices: Indices | None) -> Iterator[ScoredDay]:
    history, start = case.history, midnight(case.history.day)
    inputs = network_inputs(history.vtec, start, indices)
    prediction = model.predict(inputs)
    runs = {MODEL: prediction.vtec}
    if inputs["has_indices"][0]:
        runs[WITHOUT_INDICES] = model.predict(network_inputs(history.vtec, start, None)).vtec
    if not len(history.missing):
        shorter = history.vtec.copy()
        shorter[:MAPS_PER_DAY] = np.nan
        runs[WITHOUT_OLDEST_DAY] = model.predict(network_inputs(shorter, start, indices)).vtec
    runs[REGRESSION] = prediction.regression
    for outcome in case.outcomes:
        lead = outcome.lead_day
        entries = {name: _served(run, lead) for name, run in runs.items()}
        entries |= baselines(inputs["maps"]) | outcome.rivals
        if sums := score_entries(outcome.truth, entries, _served(prediction.rms, lead)):
            by_hour = {name: values.sum(axis=1) for name, values in sums.items()}
            yield ScoredDay(
                history.day, lead, outcome.centre, outcome.day in model.card.days, by_hour
            )


def _served(run: Floats, lead_day: int) -> Floats:
    return distinct_nodes(as_published(of_lead_day(run, lead_day)))


def _periods(scored: list[ScoredDay]) -> Iterator[PeriodScores]:
    """Each stretch of consecutive runs, parted where the model's own days begin or end."""
    for first, last in as_periods([day.run_day for day in scored]):
        inside = [day for day in scored if first <= day.run_day <= last]
        for seen, group in groupby(sorted(inside, key=lambda d: d.seen), key=lambda d: d.seen):
            days = list(group)
            yield PeriodScores(
                first_day=days[0].run_day,
                last_day=days[-1].run_day,
                truth=sorted({day.centre for day in days}),
                seen_in_training=seen,
                scores=summarise(days),
            )
