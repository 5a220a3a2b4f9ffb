"""Scored days, pooled into the rows that `tecast evaluate` prints."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from itertools import groupby
from typing import Self

import numpy as np
from pydantic import BaseModel

from tecast.forecasting.card import as_periods
from tecast.verification.gains import Gain, gain
from tecast.verification.pairing import PERSISTENCE
from tecast.verification.scores import LATITUDE_BANDS, Scores, Sums, pool, rmse, scores

AS_SERVED = 0  # In place of a lead day: each hour has the run that was the newest then.


@dataclass(frozen=True, eq=False)
class ScoredDay:
    run_day: date
    day: date
    lead_day: int
    centre: str
    seen: bool
    by_hour: dict[str, Sums]  # (hour, sum) for each source.
    by_latitude: dict[str, Sums]  # (band, sum)

    @classmethod
    def of(
        cls, sums: dict[str, Sums], run_day: date, day: date, lead_day: int, centre: str, seen: bool
    ) -> Self:
        by_hour = {source: one.sum(axis=1) for source, one in sums.items()}
        by_latitude = {
            source: np.array([pool(one[:, rows]) for rows in LATITUDE_BANDS.values()])
            for source, one in sums.items()
        }
        return cls(run_day, day, lead_day, centre, seen, by_hour, by_latitude)


class PooledScores(Scores):
    source: str
    days: int
    rmse_by_hour: list[float | None]
    rmse_by_latitude: dict[str, float | None]
    over_persistence: Gain


class SourceScores(PooledScores):
    lead_day: int


class DayScores(Scores):
    day: date
    source: str
    lead_day: int
    seen_in_training: bool


class Summary(BaseModel):
    scores: list[SourceScores]
    as_served: list[PooledScores]

    @staticmethod
    def rows(scored: list[ScoredDay]) -> dict[str, list[PooledScores]]:
        by_lead = [
            SourceScores(**dict(row), lead_day=lead_day)
            for lead_day in sorted({day.lead_day for day in scored} - {AS_SERVED})
            for row in _pooled(scored, lead_day)
        ]
        return {"scores": [*by_lead], "as_served": list(_pooled(scored, AS_SERVED))}


class PeriodScores(Summary):
    first_day: date
    last_day: date
    truth: list[str]
    seen_in_training: bool


def by_period(scored: list[ScoredDay]) -> Iterator[PeriodScores]:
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
                **Summary.rows(days),
            )


def by_day(scored: list[ScoredDay]) -> Iterator[DayScores]:
    for one in sorted(scored, key=lambda one: (one.day, one.lead_day)):
        labels = {"day": one.day, "lead_day": one.lead_day, "seen_in_training": one.seen}
        if one.lead_day != AS_SERVED:
            for source, sums in one.by_hour.items():
                yield DayScores(source=source, **labels, **dict(scores(sums)))


def _pooled(scored: list[ScoredDay], lead_day: int) -> Iterator[PooledScores]:
    at_lead = [day for day in scored if day.lead_day == lead_day]
    for source in dict.fromkeys(name for day in at_lead for name in day.by_hour):
        days = [day for day in at_lead if source in day.by_hour]
        own, base = (
            np.array([day.by_hour[name] for day in days]) for name in (source, PERSISTENCE)
        )
        bands = _rmse_or_none(np.sum([day.by_latitude[source] for day in days], axis=0))
        yield PooledScores(
            source=source,
            days=len(days),
            rmse_by_hour=_rmse_or_none(own.sum(axis=0)),
            rmse_by_latitude=dict(zip(LATITUDE_BANDS, bands, strict=True)),
            over_persistence=gain(own.sum(axis=1), base.sum(axis=1)),
            **dict(scores(own)),
        )


def _rmse_or_none(sums: Sums) -> list[float | None]:
    with np.errstate(invalid="ignore"):
        return [None if np.isnan(value) else value for value in rmse(sums).tolist()]
