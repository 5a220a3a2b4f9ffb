"""Stored maps and models that cannot be read back: named, set aside, and later repaired."""

import logging
from datetime import datetime, timedelta
from typing import Any
from zipfile import BadZipFile

import tenacity
import xarray as xr
from sqlalchemy import delete, func, select, update
from sqlalchemy.orm import Session

from tecast.errors import TecastError
from tecast_service.catalogue.encoding import decode_maps
from tecast_service.catalogue.source_tables import Attempt, RealtimeMap
from tecast_service.catalogue.tables import (
    Analysis,
    Damage,
    FileStatus,
    Run,
    SourceFile,
    StoredModel,
)

Stored = SourceFile | Run | StoredModel | Analysis | RealtimeMap
LISTED_FOR = timedelta(days=7)
_MOST_IN_ONE_READ = 100
log = logging.getLogger(__name__)


class DamagedError(TecastError):
    """`Catalogue.read` has set the item aside, so the same read goes past it when tried again."""

    def __init__(self, item: Stored, name: str) -> None:
        super().__init__(f"{name} is damaged in the catalogue, and has been set aside")
        self.item, self.name = item, name


# For functions that open their own `Catalogue.read`, and choose again what to read.
retry_if_damaged = tenacity.retry(
    retry=tenacity.retry_if_exception_type(DamagedError),
    stop=tenacity.stop_after_attempt(_MOST_IN_ONE_READ),
    reraise=True,
)


def stored_maps(item: Stored, name: str, encoded: bytes, /, **attrs: Any) -> xr.Dataset:
    try:
        return decode_maps(encoded, **attrs)
    except (ValueError, EOFError, BadZipFile):
        raise DamagedError(item, name) from None


def set_aside(session: Session, error: DamagedError, now: datetime) -> None:
    log.error("%s", error)
    item, day = error.item, None
    if isinstance(item, SourceFile):
        session.execute(update(SourceFile).filter_by(id=item.id).values(status=FileStatus.DAMAGED))
        session.execute(delete(Attempt).filter_by(day=item.day))  # So it is asked for again.
        day = item.day
    elif isinstance(item, Run | StoredModel):
        session.execute(update(type(item)).filter_by(id=item.id).values(damaged=True))
        day = item.day if isinstance(item, Run) else None
    else:
        session.execute(delete(type(item)).filter_by(time=item.time))
        day = item.time.date()
    # The next update analyses the hour again. Until then the daily run stands in.
    repaired = now if isinstance(item, Analysis) else None
    damage = Damage(**_key(item), name=error.name, day=day, found_at=now, repaired_at=repaired)
    session.merge(damage)


def note_repair(session: Session, item: Stored, now: datetime) -> None:
    still_open = update(Damage).filter_by(**_key(item), repaired_at=None)
    session.execute(still_open.values(repaired_at=now))


def recent_damage(session: Session, now: datetime) -> list[Damage]:
    """What was found or repaired in the last week, the newest first."""
    listed = func.coalesce(Damage.repaired_at, Damage.found_at) > now - LISTED_FOR
    chosen = select(Damage).where(listed).order_by(Damage.found_at.desc(), Damage.key)
    return list(session.scalars(chosen))


def _key(item: Stored) -> dict[str, str]:
    if isinstance(item, Analysis | RealtimeMap):
        return {"kind": "map", "key": f"{item.__tablename__} {item.time:%FT%R}"}
    kind = {SourceFile: "file", Run: "run", StoredModel: "model"}[type(item)]
    return {"kind": kind, "key": str(item.id)}
