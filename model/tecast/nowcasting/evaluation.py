"""Updates beside the daily runs that would have served, with all fitted on earlier days only."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import date
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import xarray as xr
from pydantic import BaseModel, Field

from tecast.errors import InputError
from tecast.forecasting.resampling import even_hours
from tecast.maps.dataset import axis, first_day, without_closing_map
from tecast.nowcasting.calibration import LEAD_HOURS
from tecast.nowcasting.replay import Replay
from tecast.nowcasting.study import STREAM_DELAY, hours_of, serving_run
from tecast.nowcasting.update import MAX_AGE, Updater
from tecast.times import HOUR, as_datetime, day_of
from tecast.verification.gains import Gain, gain
from tecast.verification.pairing import verify
from tecast.verification.scores import Scores, Sums, pool, scores

_ByDay = defaultdict[date, list[list[Sums]]]  # For each case: what served, and the daily run.


class UpdateScores(BaseModel):
    lead_hours: int | None = Field(description="After the newest real-time map; null as served.")
    cases: int
    update: Scores = Field(description="Where no update served, the daily run stands in.")
    daily_run: Scores
    gain: Gain


class UpdateEvaluation(BaseModel):
    hours: int = Field(description="With a real-time map, once a first day had been verified.")
    hours_served: int = Field(description="Those whose update served.")
    objection: str | None = Field(description="Why the last of them did not.")
    simulated: bool
    by_lead: list[UpdateScores]
    as_served: UpdateScores | None = Field(description="At each even hour, what was out by then.")


class _Issue(NamedTuple):
    hour: np.datetime64
    daily: xr.Dataset
    served: xr.Dataset  # The update, or the daily run in its place.
    objection: str | None


def evaluate_updates(updater: Updater, days: Iterable[date]) -> UpdateEvaluation:
    """Each real-time map of `days` makes an update, once one day before it has been verified."""
    replay, layout = Replay(updater), updater.model.card.layout
    truth_of = lru_cache(3)(updater.observations.truth)
    cases: defaultdict[int | None, _ByDay] = defaultdict(lambda: defaultdict(list))

    def score(lead: int | None, time: np.datetime64, served: xr.Dataset, daily: xr.Dataset) -> None:
        if (day := day_of(time)) in updater.model.card.days or (truth := truth_of(day)) is None:
            return
        pair = {"served": served, "daily": daily}
        if sums := verify(without_closing_map(truth), pair, np.array([time])):
            cases[lead][day].append([pool(one) for one in sums.values()])

    objections: list[str | None] = []
    newest: _Issue | None = None
    for hour, issue in _issues(replay, sorted(days)):
        # Whoever asks on the hour gets the update before this one.
        daily = serving_run(replay.daily_run, hour, layout.lead_days)
        if daily is not None and hour in even_hours(day_of(hour)):
            fresh = newest and not newest.objection and hour - newest.hour <= MAX_AGE
            score(None, hour, newest.served if newest and fresh else daily, daily)
        if issue:
            newest = issue
            objections.append(issue.objection)
            for lead in LEAD_HOURS:
                score(lead, hour + lead * HOUR, issue.served, issue.daily)
    rows = {lead: _row(lead, by_day) for lead, by_day in cases.items()}
    return UpdateEvaluation(
        hours=len(objections),
        hours_served=objections.count(None),
        objection=objections[-1] if objections else "no two days have a run, a stream and truth",
        simulated=bool(updater.stream.attrs.get("simulated")),
        by_lead=[rows[lead] for lead in LEAD_HOURS if lead in rows],
        as_served=rows.get(None),
    )


def _issues(replay: Replay, days: list[date]) -> Iterator[tuple[np.datetime64, _Issue | None]]:
    """Every hour that has a fit behind it, with what its real-time map led to, if it has one."""
    updater, calibration_of = replay.updater, lru_cache(1)(replay.calibration)
    for hour in (hour for day in days for hour in hours_of(day)):
        issued_at = hour + STREAM_DELAY
        daily = serving_run(replay.daily_run, issued_at, updater.model.card.layout.lead_days)
        if daily is None or (calibration := calibration_of(first_day(daily))).gain is None:
            continue
        if hour not in axis(updater.stream, "time"):
            yield hour, None
            continue
        try:
            update = updater.gated_update(daily, hour, calibration, as_datetime(issued_at))
            yield hour, _Issue(hour, daily, update, None)
        except InputError as error:
            yield hour, _Issue(hour, daily, daily, str(error))


def _row(lead: int | None, by_day: _ByDay) -> UpdateScores:
    served, daily = np.array([np.sum(day, axis=0) for day in by_day.values()]).swapaxes(0, 1)
    return UpdateScores(
        lead_hours=lead,
        cases=sum(map(len, by_day.values())),
        update=scores(served),
        daily_run=scores(daily),
        gain=gain(served, daily),
    )
