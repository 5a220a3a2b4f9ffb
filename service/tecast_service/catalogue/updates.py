"""Updates, the analysis that they leave behind, and whether they are serving."""

from datetime import datetime
from typing import Any

import numpy as np
import xarray as xr
from pydantic import BaseModel, Field
from sqlalchemy import select
from sqlalchemy.orm import Session

from tecast.maps.dataset import axis, field, make_maps
from tecast.maps.products import TECAST
from tecast_service.catalogue import state
from tecast_service.catalogue.damage import stored_maps
from tecast_service.catalogue.tables import Analysis, Run, RunKind

_UPDATES = select(Run).filter_by(kind=RunKind.UPDATE, damaged=False)


class UpdateState(BaseModel):
    serving: bool = Field(False, description="Whether updates are used. If not, daily runs serve.")
    reason: str = Field("no real-time source is set", description="Why they are, or are not.")
    stream: str | None = Field(None, description="Where the real-time maps come from.")
    newest_map: datetime | None = Field(None, description="The hour of the newest real-time map.")
    newest_update: datetime | None = Field(None, description="The newest update's reference time.")
    gain: float | None = Field(None, description="Of recent updates over the daily run, in RMSE.")
    carrying_on: bool = Field(False, description="CODE is late, and the analysis stands in for it.")


def update_state(session: Session) -> UpdateState:
    return UpdateState.model_validate_json(state.get(session, state.UPDATES) or "{}")


def serving_update(session: Session, now: datetime) -> Run | None:
    """The newest update, unless the daily run serves in its place."""
    if not update_state(session).serving:
        return None
    covering = _UPDATES.where(Run.reference_time <= now, Run.end_time > now, ~Run.withheld)
    newest_first = covering.order_by(Run.reference_time.desc(), Run.number.desc())
    return session.scalar(newest_first.limit(1))


def updates_between(session: Session, start: datetime, end: datetime) -> list[Run]:
    """By reference time, oldest first, with those that were withheld."""
    chosen = _UPDATES.where(Run.reference_time.between(start, end))
    return list(session.scalars(chosen.order_by(Run.reference_time, Run.number)))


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
