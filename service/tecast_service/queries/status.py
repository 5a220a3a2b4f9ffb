"""What an operator needs to know: is the forecast current, and if not, why."""

from datetime import date, datetime, timedelta

from pydantic import BaseModel, Field
from sqlalchemy import select
from sqlalchemy.orm import Session

from tecast_service.catalogue import models, runs, state
from tecast_service.catalogue.database import Catalogue
from tecast_service.catalogue.files import newest_observed_day
from tecast_service.catalogue.sources import failed_attempts, no_network, sources_in_use
from tecast_service.catalogue.tables import Refusal, Source
from tecast_service.clock import start_of
from tecast_service.queries.forecasts import Choice, choose, waiting_for

TOKEN_WARNING = timedelta(days=14)
SILENT_WORKER = timedelta(hours=1)
_LISTED = 20


class SourceStatus(BaseModel):
    name: str
    kind: str = Field(description="`maps` or `indices`.")
    failing: bool
    failures: int = Field(description="In a row.")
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
    time: datetime
    ready: bool = Field(description="Some lead day covers now.")
    simulated: bool
    waiting_for: str | None = Field(description="Why today has no run of its own.")
    warnings: list[str]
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
    bad_files: list[DayReason] = Field(description="The newest that could not be taken in.")
    days_without_run: list[DayReason]


def status(catalogue: Catalogue, tick_seconds: float) -> Status:
    now = catalogue.clock.now()
    today = now.date()
    with catalogue.read() as session:
        span, sources = runs.run_span(session), sources_in_use(session)
        model, ticked = models.model_in_service(session), state.get(session, state.LAST_TICK)
        last_tick = datetime.fromisoformat(ticked) if ticked else None
        refusals = session.scalars(select(Refusal).order_by(Refusal.day.desc()).limit(_LISTED))
        return Status(
            time=now,
            ready=runs.run_covering(session, today) is not None,
            simulated=state.is_simulated(session),
            waiting_for=None if span and span[1] >= today else waiting_for(session, today),
            warnings=_warnings(session, sources, last_tick, now),
            forecast=_forecast(choose(session, "latest", None, today), now) if span else None,
            first_day=span[0] if span else None,
            last_day=span[1] + timedelta(1) if span else None,
            newest_observed_day=newest_observed_day(session),
            model=f"{model.card['name']} {model.id}" if model else None,
            provider=state.get(session, state.PROVIDER),
            last_tick_at=last_tick,
            sources=[
                _source(source, now, last_tick and last_tick + timedelta(seconds=tick_seconds))
                for source in sources
            ],
            days_without_run=[
                DayReason(day=refusal.day, reason=refusal.reason) for refusal in refusals
            ],
            bad_files=[
                DayReason(day=attempt.day, source=attempt.archive, reason=attempt.reason or "")
                for attempt in failed_attempts(session, _LISTED)
            ],
        )


def is_silent(last_tick: datetime | None, now: datetime) -> bool:
    return not last_tick or now - last_tick > SILENT_WORKER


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


def _warnings(
    session: Session, sources: list[Source], last_tick: datetime | None, now: datetime
) -> list[str]:
    warnings = [no_network(sources), state.get(session, state.WORKER_ERROR)]
    warnings += [
        f"{source.name} is failing: {source.last_error}" for source in sources if source.failures
    ]
    for source in sources:
        if (expiry := source.credentials_expire_at) and expiry - now < TOKEN_WARNING:
            verb = "expired" if expiry <= now else "expires"
            warnings.append(
                f"The Earthdata token for {source.name} {verb} on {expiry:%F}: renew it."
            )
    if last_tick and is_silent(last_tick, now):
        warnings.append(f"No worker has run since {last_tick:%F %R} UTC.")
    return [warning for warning in warnings if warning]


def _hours(span: timedelta) -> float:
    return round(span / timedelta(hours=1), 2)
