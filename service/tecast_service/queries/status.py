"""What an operator needs to know: is the forecast current, and if not, why."""

from datetime import date, datetime, timedelta

from pydantic import BaseModel, Field
from sqlalchemy import select

import tecast
from tecast_service.catalogue import models, runs, state
from tecast_service.catalogue.database import Catalogue
from tecast_service.catalogue.files import newest_observed_day
from tecast_service.catalogue.source_tables import Source
from tecast_service.catalogue.sources import sources_in_use
from tecast_service.catalogue.tables import Refusal
from tecast_service.catalogue.updates import UpdateState, update_state
from tecast_service.clock import start_of
from tecast_service.queries.bad_files import BadFile, bad_files
from tecast_service.queries.conditions import Condition, conditions, expected_at, last_tick
from tecast_service.queries.forecasts import Choice, choose, waiting_for

_LISTED = 20


class SourceStatus(BaseModel):
    name: str
    kind: str = Field(description="`maps`, `indices` or `realtime`.")
    failing: bool
    failures: int = Field(description="In a row.")
    failing_since: datetime | None
    newest_day: date | None = Field(description="The newest observed day taken from it.")
    age_hours: float | None = Field(description="Since the end of that day.")
    last_success_at: datetime | None
    last_error: str | None
    last_error_at: datetime | None
    next_try_at: datetime | None
    credentials_expire_at: datetime | None


class ForecastStatus(BaseModel):
    run_id: str
    day: date
    lead_day: int
    issued_at: datetime
    age_hours: float
    stale: bool
    degraded: bool
    has_indices: bool


class DayReason(BaseModel):
    day: date
    source: str | None = None
    reason: str


class Status(BaseModel):
    version: str
    time: datetime
    ready: bool = Field(description="Some lead day covers now.")
    simulated: bool
    waiting_for: str | None = Field(description="Why today has no run of its own.")
    next_run_expected_at: datetime = Field(description="In the past while that run is awaited.")
    warnings: list[str] = Field(description="The messages of `conditions`.")
    conditions: list[Condition] = Field(description="What is wrong. Empty when all is well.")
    forecast: ForecastStatus | None = Field(description="What /forecast/latest gives.")
    first_day: date | None = Field(description="The first day with a forecast.")
    last_day: date | None
    newest_observed_day: date | None
    model: str | None
    provider: str | None = Field(
        description="The ONNX Runtime provider that the worker's model runs on."
    )
    last_tick_at: datetime | None
    sources: list[SourceStatus]
    updates: UpdateState = Field(description="Whether hourly updates serve, and if not, why.")
    bad_files: list[BadFile] = Field(description="The newest that are not used as they came.")
    left_to_backfill: list[tuple[date, date]] = Field(
        description="First and last days that lie too far back to be caught up on unasked."
    )
    days_without_run: list[DayReason]


def status(catalogue: Catalogue, tick_seconds: float) -> Status:
    now = catalogue.clock.now()
    today = now.date()
    covering = runs.whole_run_covering(catalogue, today)  # First, since it may find damage.
    with catalogue.read() as session:
        span, sources = runs.run_span(session), sources_in_use(session)
        model, ticked = models.model_in_service(session), last_tick(session)
        next_tick = ticked and ticked + timedelta(seconds=tick_seconds)
        is_current, wrong = span and span[1] >= today, conditions(catalogue, session, now)
        newest = span and runs.run_covering(session, span[1], 1)
        refusals = session.scalars(select(Refusal).order_by(Refusal.day.desc()).limit(_LISTED))
        return Status(
            version=tecast.__version__,
            time=now,
            ready=covering is not None,
            simulated=state.is_simulated(session),
            waiting_for=None if is_current else waiting_for(session, today),
            next_run_expected_at=expected_at(today + timedelta(1) if is_current else today),
            warnings=[condition.message for condition in wrong],
            conditions=wrong,
            forecast=_forecast(choose(session, "latest", None, today), now) if span else None,
            first_day=span[0] if span else None,
            last_day=newest.last_day if newest else None,
            newest_observed_day=newest_observed_day(session),
            model=f"{model.card['name']} {model.id}" if model else None,
            provider=state.get(session, state.PROVIDER),
            last_tick_at=ticked,
            sources=[_source(source, now, next_tick) for source in sources],
            days_without_run=[
                DayReason(day=refusal.day, reason=refusal.reason) for refusal in refusals
            ],
            updates=update_state(session, now),
            bad_files=bad_files(session, now, _LISTED),
            left_to_backfill=state.left_to_backfill(session),
        )


def _forecast(latest: Choice, now: datetime) -> ForecastStatus:
    return ForecastStatus(
        run_id=latest.run.id,
        day=latest.day,
        lead_day=latest.lead_day,
        issued_at=latest.run.issued_at,
        age_hours=_hours(now - latest.run.issued_at),
        stale=latest.day < now.date(),
        degraded=bool(latest.run.missing),
        has_indices=latest.run.has_indices,
    )


def _source(source: Source, now: datetime, next_tick: datetime | None) -> SourceStatus:
    stored = {
        name: getattr(source, name) for name in SourceStatus.model_fields if hasattr(source, name)
    }
    age = now - start_of(source.newest_day + timedelta(1)) if source.newest_day else None
    return SourceStatus(
        **stored
        | {"next_try_at": max(filter(None, [source.next_try_at, next_tick]), default=None)},
        failing=source.failures > 0,
        age_hours=None if age is None else max(_hours(age), 0),
    )


def _hours(span: timedelta) -> float:
    return round(span / timedelta(hours=1), 2)
