"""What is worth telling at this moment. Whether it has been told is another matter."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta

from apprise import NotifyType

from tecast.times import days_from
from tecast_service.queries.conditions import ConditionKind, due_day
from tecast_service.queries.disturbances import Alerts
from tecast_service.queries.status import SourceStatus, Status

NEWS_FOR_HOURS = 24
# A source is failing in earnest after either. A single fault is not worth a message.
FAULTS_IN_A_ROW, FAILING_FOR = 3, timedelta(minutes=10)


@dataclass(frozen=True)
class Event:
    keys: list[str]  # Events that share a key are the same event.
    level: NotifyType
    title: str
    body: str


def service_events(status: Status) -> Iterator[Event]:
    if (run := status.forecast) and run.age_hours < NEWS_FOR_HOURS:
        flaws = " It is degraded, since input maps were missing." if run.degraded else ""
        body = f"Run {run.run_id} was issued at {run.issued_at:%F %R} UTC.{flaws}"
        # A run is made again as older input arrives. That is news only if it was degraded.
        key = f"run {run.day - timedelta(run.lead_day - 1)}{' degraded' * run.degraded}"
        yield Event([key], NotifyType.SUCCESS, "New daily run", body)
    sources, day = {source.name: source for source in status.sources}, due_day(status.time)
    for condition in status.conditions:
        source = sources.get(condition.source or "")
        if condition.kind in (ConditionKind.LATE_RUN, ConditionKind.FULL_DISK):
            key = f"{condition.kind} {day}"
        elif (
            condition.kind == ConditionKind.FAILING_SOURCE and source and _persists(source, status)
        ):
            key = f"{condition.kind} {source.name} {source.failing_since}"
        else:
            continue
        title = condition.kind.replace("_", " ").capitalize()
        yield Event([key], NotifyType.FAILURE, title, condition.message)


def disturbance_events(found: Alerts) -> Iterator[Event]:
    """One has a key for each day that it touches, so it stays the same as its hours shift."""
    for alert in [] if found.stale else found.alerts:
        days = days_from(alert.start.date(), alert.end.date())
        keys = [f"{alert.condition} {alert.zone} {day}" for day in days]
        yield Event(keys, NotifyType.WARNING, "Disturbance", f"{alert.message} {found.notice}")


def _persists(source: SourceStatus, status: Status) -> bool:
    since = source.failing_since or status.time
    return source.failures >= FAULTS_IN_A_ROW or status.time - since >= FAILING_FOR
