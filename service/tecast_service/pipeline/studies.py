"""Replaying each day whose truth has come, for the weights, error bars and gate of updates."""

import hashlib
from collections import Counter
from collections.abc import Callable
from datetime import date, datetime, timedelta
from itertools import groupby

import numpy as np
from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from tecast import __version__
from tecast.forecasting.model import Model
from tecast.forecasting.observations import Observations
from tecast.nowcasting.calibration import CALIBRATION_DAYS, Calibration, DayStatistics, calibrate
from tecast.nowcasting.innovations import COMMON_DAYS
from tecast.nowcasting.study import study_day
from tecast.nowcasting.update import Updater
from tecast_service.catalogue import scores
from tecast_service.catalogue.database import Catalogue
from tecast_service.catalogue.files import observed_days, withdrawn_hashes
from tecast_service.catalogue.observations import compact
from tecast_service.catalogue.realtime import load_realtime, realtime_hours
from tecast_service.catalogue.runs import indices_for, run_maps, runs_between, scored_run
from tecast_service.catalogue.score_tables import update_sums
from tecast_service.catalogue.tables import Study
from tecast_service.clock import start_of


def study_new_days(
    catalogue: Catalogue, model: Model, stream: str, history: Callable[[], Observations]
) -> bool:
    """Oldest first, each with what the days before it taught. Says whether anything changed."""
    today = catalogue.clock.today()
    with catalogue.read() as session:
        wanted = _digests(session, stream, today)
        held = dict(session.execute(select(Study.day, Study.digest)).all())
    if wanted == held:
        return False
    with catalogue.write() as session:
        stale = [day for day in held if held[day] != wanted.get(day)]
        session.execute(delete(Study).where(Study.day.in_(stale)))
    observations = history()
    for day in (day for day in wanted if held.get(day) != wanted[day]):
        catalogue.clock.check()
        found = _study(catalogue, model, observations, day)
        with catalogue.write(publish=True) as session:
            text = found.model_dump_json() if found else None
            session.add(Study(day=day, digest=wanted[day], statistics=text))
            rows = _score_rows(found) if found and day not in model.card.days else []
            scores.replace_rows(session, update_sums, day, rows, scores.HINDCAST)
    return True


def calibration_before(catalogue: Catalogue, day: date) -> Calibration:
    recent = Study.day.between(day - timedelta(CALIBRATION_DAYS), day - timedelta(1))
    with catalogue.read() as session:
        texts = session.scalars(select(Study.statistics).where(recent).order_by(Study.day))
        return calibrate([DayStatistics.model_validate_json(text) for text in texts if text])


def updater_for(
    catalogue: Catalogue, model: Model, observations: Observations, until: datetime
) -> Updater:
    """For the hours of one day up to `until`, of which the catalogue must hold some."""
    layout = model.card.layout
    earliest_run = until.date() - timedelta(layout.lead_days)
    with catalogue.read() as session:
        indices = indices_for(session, earliest_run, until.date(), layout)
        stream = load_realtime(session, start_of(earliest_run - timedelta(COMMON_DAYS)), until)
    assert stream is not None
    return Updater(model, indices, observations, compact(stream))


def _study(
    catalogue: Catalogue, model: Model, observations: Observations, day: date
) -> DayStatistics | None:
    updater = updater_for(catalogue, model, observations, start_of(day) + timedelta(hours=23))
    with catalogue.read() as session:
        runs = runs_between(session, day - timedelta(model.card.layout.lead_days), day)
        # The day's own run, and the one that served until it came.
        eve = max((run.day for run in runs if run.day < day), default=day)
        by_day = groupby((run for run in runs if run.day >= eve), lambda run: run.day)
        daily_runs = {one: run_maps(session, scored_run(list(same))) for one, same in by_day}
    return study_day(updater, daily_runs.get, day, calibration_before(catalogue, day))


def _digests(session: Session, stream: str, today: date) -> dict[date, str]:
    """A day is studied again if it gains real-time maps or runs, loses a file, or on an upgrade."""
    first, last = today - timedelta(CALIBRATION_DAYS), today - timedelta(1)
    hours = Counter(hour.date() for hour in realtime_hours(session, start_of(first)))
    run_days = {run.day for run in runs_between(session, first - timedelta(1), last)}
    digests = {}
    for day in filter(hours.get, observed_days(session, first, last)):
        runs = day in run_days, day - timedelta(1) in run_days
        basis = __version__, stream, hours[day], runs, sorted(withdrawn_hashes(session, day, day))
        digests[day] = hashlib.sha256(repr(basis).encode()).hexdigest()[:16]
    return digests


def _score_rows(found: DayStatistics) -> list[scores.SumsRow]:
    return [
        row
        for lead, (update, daily) in found.scores.items()
        for row in scores.sums_rows(
            {scores.UPDATE: np.array(update), scores.DAILY: np.array(daily)},
            mode=scores.HINDCAST,
            lead_hours=lead,
        )
    ]
