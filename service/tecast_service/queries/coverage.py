"""Which days have maps, told from the catalogue's records without unpacking any."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator
from datetime import date, datetime, timedelta

import xarray as xr
from sqlalchemy import select
from sqlalchemy.orm import Session

from tecast import __version__
from tecast.errors import TecastError
from tecast.maps.dataset import first_day
from tecast.maps.products import OBSERVED
from tecast.times import FIRST_DAY, LAST_DAY, days_from
from tecast_service.catalogue import runs
from tecast_service.catalogue.files import first_observed_day, newest_observed_day, observed_days
from tecast_service.catalogue.tables import Analysis, Run, RunKind, SourceFile
from tecast_service.catalogue.updates import serving_update
from tecast_service.clock import start_of

_DAY = timedelta(1)


class NotFoundError(TecastError, LookupError):
    """The catalogue has nothing for what was asked."""


def require_variable(maps: xr.Dataset, name: str) -> None:
    if name not in maps:
        raise NotFoundError(f"the maps of {first_day(maps)} came without {name}")


def nearest_observed(session: Session, day: date) -> list[date | None]:
    return [newest_observed_day(session, day - _DAY), first_observed_day(session, day + _DAY)]


def nearest_forecast(session: Session, day: date, lead_day: int | None = None) -> list[date | None]:
    lead = timedelta((lead_day or 1) - 1)
    before = runs.run_span(session, last=day - lead - _DAY)
    after = runs.run_span(session, first=day - lead + _DAY)
    run = runs.run_covering(session, before[1], 1) if before else None
    days = [run and min(run.last_day, run.day + lead if lead_day else day - _DAY)]
    days += [after and after[0] + lead]
    return [one if one and runs.run_covering(session, one, lead_day) else None for one in days]


def naming_nearest(message: str, day: date, candidates: list[date | None]) -> NotFoundError:
    earlier = max((one for one in candidates if one and one < day), default=None)
    later = min((one for one in candidates if one and one > day), default=None)
    if nearest := " and ".join(str(one) for one in (earlier, later) if one):
        days = "days that have maps are" if earlier and later else "day that has maps is"
        message += f"; the nearest {days} {nearest}"
    return NotFoundError(message)


def years(session: Session, *, with_observed: bool) -> list[int]:
    """Those that have a forecast, or else observed maps. Found by stepping along the indexes."""
    found: list[int] = []
    since = FIRST_DAY
    while since <= LAST_DAY:
        span = runs.run_span(session, first=since)
        days = [since if runs.run_covering(session, since) else span and span[0]]
        days += [first_observed_day(session, since)] if with_observed else []
        if not (first := min(filter(None, days), default=None)):
            break
        found.append(first.year)
        since = date(first.year + 1, 1, 1)
    return found


def forecast_days(session: Session, first: date = FIRST_DAY, last: date = LAST_DAY) -> list[date]:
    return sorted({day for day, _ in _runs_by_day(session, first, last) if first <= day <= last})


def best_days(
    session: Session, now: datetime, first: date = FIRST_DAY, last: date = LAST_DAY
) -> dict[date, str]:
    """The days that have a best estimate, each with a version that changes whenever it may have."""
    parts: dict[date, list[object]] = defaultdict(list)
    for day, part in _parts(session, now, first, last):
        parts[day].append(part)
    held = set(observed_days(session, first, last))
    held |= {day for day in parts if any(isinstance(part, str) for part in parts[day])}
    return {
        day: hashlib.sha256(repr((__version__, parts[day])).encode()).hexdigest()[:16]
        for day in sorted(held)
        if first <= day <= last
    }


def _parts(
    session: Session, now: datetime, first: date, last: date
) -> Iterator[tuple[date, object]]:
    """What each day's estimate may be made of: files as tuples, and runs by their ids."""
    file = SourceFile
    files = select(file.day, file.sha256, file.status, file.quality).order_by(file.id)
    for day, *state in session.execute(
        files.where(file.day.between(first, last), file.product.in_(OBSERVED))
    ):
        yield day, tuple(state)
    yield from _runs_by_day(session, first, last)
    hours = Analysis.time.between(start_of(first), start_of(last) + _DAY)
    analyses = select(Analysis.time, Analysis.run_id).where(hours).order_by(Analysis.time)
    for time, run_id in session.execute(analyses):
        yield time.date(), run_id
        if not time.hour:
            yield time.date() - _DAY, (run_id,)  # It closes the day before.
    if update := serving_update(session, now):
        yield from ((day, update.id) for day in days_from(update.day, update.last_day))
        yield from ((day, (update.id,)) for day in (update.day - _DAY, update.end_time.date()))


def _runs_by_day(session: Session, first: date, last: date) -> Iterator[tuple[date, str]]:
    covering = Run.reference_time.between(start_of(first) - runs.LONGEST_HORIZON, start_of(last))
    daily = select(Run.id, Run.day, Run.end_time).filter_by(kind=RunKind.DAILY, damaged=False)
    for run_id, day, end in session.execute(daily.where(covering).order_by(Run.id)):
        yield from ((covered, run_id) for covered in days_from(day, end.date() - _DAY))
