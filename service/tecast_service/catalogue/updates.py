"""Updates, the analysis that they leave behind, and whether they are serving."""

from datetime import date, datetime, timedelta
from typing import Any

import numpy as np
import xarray as xr
from pydantic import BaseModel, Field
from sqlalchemy import delete, func, select, update
from sqlalchemy.orm import Session

from tecast.forecasting.provenance import RunKind
from tecast.maps.dataset import axis, field, make_maps
from tecast.maps.products import TECAST
from tecast.times import as_datetime
from tecast_service.catalogue import state
from tecast_service.catalogue.damage import stored_maps
from tecast_service.catalogue.encoding import encode_maps
from tecast_service.catalogue.score_tables import ScoredDay
from tecast_service.catalogue.tables import Analysis, Run
from tecast_service.clock import start_of

KEPT_AFTER_SCORING = timedelta(days=30)
KEPT_UNSCORED = timedelta(days=60)  # For a day whose truth never comes.
_DAY = timedelta(days=1)
_UPDATES = select(Run).filter_by(kind=RunKind.UPDATE, damaged=False)


class UpdateState(BaseModel):
    serving: bool = Field(False, description="Whether updates are used. If not, daily runs serve.")
    reason: str = Field("no real-time source is set", description="Why they are, or are not.")
    stream: str | None = Field(None, description="Where the real-time maps come from.")
    newest_map: datetime | None = Field(None, description="The hour of the newest real-time map.")
    newest_update: datetime | None = Field(None, description="The newest update's reference time.")
    gain: float | None = Field(None, description="Of recent updates over the daily run, in RMSE.")
    carrying_on: bool = Field(False, description="CODE is late, and the analysis stands in for it.")


def update_state(session: Session, now: datetime | None = None) -> UpdateState:
    """As the scheduler left it. With `now`, an update that has aged since then does not count."""
    stored = UpdateState.model_validate_json(state.get(session, state.UPDATES) or "{}")
    if now and stored.serving and not serving_update(session, now):
        reason = f"there has been no update since that of {stored.newest_update:%F %R} UTC"
        return stored.model_copy(update={"serving": False, "carrying_on": False, "reason": reason})
    return stored


def serving_update(session: Session, now: datetime) -> Run | None:
    """The newest update, unless the daily run serves in its place."""
    recent = _UPDATES.where(Run.reference_time.between(now - _DAY, now), Run.serves_until > now)
    newest_first = recent.order_by(Run.reference_time.desc(), Run.number.desc())
    return session.scalar(newest_first.limit(1))


def stop_serving(session: Session, now: datetime) -> None:
    serving = update(Run).filter_by(kind=RunKind.UPDATE).where(Run.reference_time > now - _DAY)
    session.execute(serving.where(Run.serves_until > now).values(serves_until=now))


def updates_between(session: Session, start: datetime, end: datetime) -> list[Run]:
    """By reference time, oldest first."""
    chosen = _UPDATES.where(Run.reference_time.between(start, end))
    return list(session.scalars(chosen.order_by(Run.reference_time, Run.number)))


def replace_analysis(session: Session, run: Run, maps: xr.Dataset) -> None:
    times = [as_datetime(time) for time in axis(maps, "time")]
    session.execute(delete(Analysis).where(Analysis.time.between(times[0], times[-1])))
    origin = {"run_id": run.id, "issued_at": run.issued_at, "simulated": run.simulated}
    session.add_all(
        Analysis(time=time, maps=encode_maps(maps.isel(time=[index])), **origin)
        for index, time in enumerate(times)
    )


def day_to_drop(session: Session, now: datetime) -> date | None:
    """The oldest day that has updates, if they have been kept long enough."""
    oldest = session.scalar(select(func.min(Run.reference_time)).filter_by(kind=RunKind.UPDATE))
    if not oldest:
        return None
    scored = session.get(ScoredDay, oldest.date())
    due = scored.scored_at + KEPT_AFTER_SCORING if scored else oldest + KEPT_UNSCORED
    return oldest.date() if due <= now else None


def drop_updates(session: Session, day: date) -> None:
    """With their analysis. Their scores stay."""
    end = start_of(day) + _DAY
    session.execute(delete(Run).filter_by(kind=RunKind.UPDATE).where(Run.reference_time < end))
    session.execute(delete(Analysis).where(Analysis.time < end))
    scored_with_them = update(ScoredDay).where(ScoredDay.day.between(day, end.date()))
    session.execute(scored_with_them.values(updates_dropped=True))


def analysis_maps(session: Session, start: datetime, end: datetime) -> xr.Dataset | None:
    """`vtec` and `rms` for the analysed hours from `start` to `end`, which may have gaps."""
    chosen = select(Analysis, Analysis.maps).where(Analysis.time.between(start, end))
    if not (rows := session.execute(chosen.order_by(Analysis.time)).all()):
        return None
    newest = max((row for row, _ in rows), key=lambda row: row.issued_at)
    return joined(
        [stored_maps(row, f"the analysis of {row.time:%F %R}", maps) for row, maps in rows],
        source="tecast's analysis",
        centre=TECAST,
        run_id=newest.run_id,
        issued_at=f"{newest.issued_at:%FT%TZ}",
        simulated=int(newest.simulated),
    )


def joined(hours: list[xr.Dataset], **attrs: Any) -> xr.Dataset:
    """Like `xr.concat`, which takes a millisecond for each map."""
    times = np.concatenate([axis(hour, "time") for hour in hours])
    fields = (np.concatenate([field(hour, str(name)) for hour in hours]) for name in hours[0])
    return make_maps(times, *fields, lat=axis(hours[0], "lat"), lon=axis(hours[0], "lon"), **attrs)
