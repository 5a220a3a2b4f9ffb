"""What is wrong, decided once for /status, the page, the metrics and the notifications."""

from collections.abc import Iterator
from datetime import date, datetime, timedelta
from enum import StrEnum

from pydantic import BaseModel, Field
from sqlalchemy.orm import Session

from tecast.maps.products import Product
from tecast_service.archives import timetable
from tecast_service.catalogue import runs, state
from tecast_service.catalogue.damage import recent_damage
from tecast_service.catalogue.database import Catalogue
from tecast_service.catalogue.disk import disk_problem
from tecast_service.catalogue.files import flawed_files, newest_observed_day
from tecast_service.catalogue.indices import newest_index_days
from tecast_service.catalogue.source_tables import Source
from tecast_service.catalogue.sources import no_network, sources_in_use
from tecast_service.catalogue.updates import update_state
from tecast_service.queries.forecasts import waiting_for

TOKEN_WARNING = timedelta(days=14)
SILENT_WORKER = timedelta(hours=1)
LATE_AFTER = timedelta(hours=2)  # CODE's files come up to an hour after their usual time.
_DAY = timedelta(days=1)
_REQUIRED_INPUT = timedelta(days=3)
_NAMED = 3  # `bad_files` has the rest.


class ConditionKind(StrEnum):
    NO_NETWORK = "no_network"
    FULL_DISK = "full_disk"
    FAILING_WORKER = "failing_worker"
    SILENT_WORKER = "silent_worker"
    FAILING_SOURCE = "failing_source"
    EXPIRING_TOKEN = "expiring_token"
    LATE_RUN = "late_run"
    STALE_INDICES = "stale_indices"
    DAMAGE = "damage"
    FLAWED_INPUT = "flawed_input"
    UNUSED_STREAM = "unused_stream"
    LEFT_TO_BACKFILL = "left_to_backfill"


class Condition(BaseModel):
    kind: ConditionKind
    message: str
    source: str | None = Field(default=None, description="The source that it is about.")


def conditions(catalogue: Catalogue, session: Session, now: datetime) -> list[Condition]:
    """Causes come before their effects."""
    sources = sources_in_use(session)
    general = {
        # The advice that goes with this is in `waiting_for`.
        ConditionKind.NO_NETWORK: no_network(sources) and "No archive can be reached.",
        ConditionKind.FULL_DISK: disk_problem(catalogue, session),
        ConditionKind.FAILING_WORKER: state.get(session, state.WORKER_ERROR),
    }
    effects = {
        ConditionKind.SILENT_WORKER: _silence(session, now),
        ConditionKind.LATE_RUN: _lateness(session, now),
        ConditionKind.STALE_INDICES: _stale_indices(session, sources, now),
        ConditionKind.DAMAGE: _damage(session, now),
        ConditionKind.FLAWED_INPUT: _flawed_input(session),
        ConditionKind.UNUSED_STREAM: _unused_stream(session, now),
        ConditionKind.LEFT_TO_BACKFILL: _left_to_backfill(session),
    }
    return [*_raised(general), *_of_sources(sources, now), *_raised(effects)]


def last_tick(session: Session) -> datetime | None:
    ticked = state.get(session, state.LAST_TICK)
    return datetime.fromisoformat(ticked) if ticked else None


def is_silent(last_tick: datetime | None, now: datetime) -> bool:
    return not last_tick or now - last_tick > SILENT_WORKER


def expected_at(day: date) -> datetime:
    """A day's run follows the rapid maps of the day before."""
    return timetable.usual_time(Product.RAPID, day - _DAY)


def due_day(now: datetime) -> date:
    """The newest day whose run is late if it has not come."""
    today = now.date()
    return today if now >= expected_at(today) + LATE_AFTER else today - _DAY


def _raised(messages: dict[ConditionKind, str | None]) -> list[Condition]:
    return [Condition(kind=kind, message=text) for kind, text in messages.items() if text]


def _of_sources(sources: list[Source], now: datetime) -> Iterator[Condition]:
    for source in sources:
        if source.failures:
            message = f"{source.name} is failing: {source.last_error}"
            yield Condition(kind=ConditionKind.FAILING_SOURCE, message=message, source=source.name)
    for source in sources:
        if (expiry := source.credentials_expire_at) and expiry - now < TOKEN_WARNING:
            verb = "expired" if expiry <= now else "expires"
            message = f"The Earthdata token for {source.name} {verb} on {expiry:%F}: renew it."
            yield Condition(kind=ConditionKind.EXPIRING_TOKEN, message=message, source=source.name)


def _silence(session: Session, now: datetime) -> str | None:
    ticked = last_tick(session)
    return (
        f"No worker has run since {ticked:%F %R} UTC."
        if ticked and is_silent(ticked, now)
        else None
    )


def _lateness(session: Session, now: datetime) -> str | None:
    span, day = runs.run_span(session), due_day(now)
    if span[1] >= day if span else not last_tick(session):
        return None
    late = f"The run of {day} is late. It was expected at {expected_at(day):%R} UTC"
    if no_network(sources_in_use(session)):
        return f"{late}."
    return f"{late}: {waiting_for(session, now.date())}"


def _stale_indices(session: Session, sources: list[Source], now: datetime) -> str | None:
    """A run needs yesterday's Kp, and can do without one day of F10.7."""
    if not any(s.kind == "indices" and (s.last_success_at or s.failures) for s in sources):
        return None
    kp, flux = newest_index_days(session)
    if not kp or not flux:
        return "The indices are stale: no feed has given Kp and F10.7, so runs are made without."
    if min(kp, flux + _DAY) >= due_day(now) - _DAY:
        return None
    return f"The indices are stale: Kp ends on {kp}, and F10.7 on {flux}."


def _damage(session: Session, now: datetime) -> str | None:
    names = [one.name for one in recent_damage(session, now) if not one.repaired_at]
    return (
        f"Damaged in the catalogue, and set aside: {', '.join(names[:_NAMED])}." if names else None
    )


def _flawed_input(session: Session) -> str | None:
    newest, flawed = newest_observed_day(session) or date.min, flawed_files(session, _NAMED)
    named = [f"{one.name}: {one.quality}" for one in flawed if newest - one.day < _REQUIRED_INPUT]
    return f"Quality control left out maps of {'; '.join(named)}" if named else None


def _unused_stream(session: Session, now: datetime) -> str | None:
    updates = update_state(session, now)
    if updates.serving or not updates.stream:
        return None
    return f"The real-time stream is not being used: {updates.reason}"


def _left_to_backfill(session: Session) -> str | None:
    commands = [f"`tecast backfill {a} {b}`" for a, b in state.left_to_backfill(session)]
    return (
        f"Some days are too far back to catch up on: run {', '.join(commands)}."
        if commands
        else None
    )
