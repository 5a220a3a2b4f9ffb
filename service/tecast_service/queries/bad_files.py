"""Every file that is not used as it came, with the reason."""

from datetime import date, datetime
from typing import Literal

from pydantic import BaseModel, Field
from sqlalchemy import select
from sqlalchemy.orm import Session

from tecast_service.catalogue.damage import recent_damage
from tecast_service.catalogue.files import flawed_files
from tecast_service.catalogue.sources import failed_attempts
from tecast_service.catalogue.tables import Damage, FileStatus, SourceFile


class BadFile(BaseModel):
    day: date | None
    source: str | None = Field(default=None, description="The archive that it came from.")
    state: Literal["refused", "flawed", "withdrawn", "damaged", "repaired"] = Field(
        description="It could not be taken in; quality control made gaps in it; an operator "
        "withdrew it; its stored copy is damaged and set aside; or that has been made good."
    )
    reason: str = Field(description="Names the file.")


def bad_files(session: Session, now: datetime, limit: int) -> list[BadFile]:
    """Up to `limit` of each state, so that a flood of one hides no other."""
    withdrawn = select(SourceFile).filter_by(status=FileStatus.WITHDRAWN)
    newest_withdrawn = withdrawn.order_by(SourceFile.day.desc(), SourceFile.id).limit(limit)
    return [
        *map(_damaged, recent_damage(session, now)[:limit]),
        *(
            BadFile(day=one.day, source=one.archive, state="refused", reason=one.reason or "")
            for one in failed_attempts(session, limit)
        ),
        *(
            BadFile(day=f.day, source=f.archive, state="flawed", reason=f"{f.name}: {f.quality}")
            for f in flawed_files(session, limit)
        ),
        *(
            BadFile(
                day=f.day, source=f.archive, state="withdrawn", reason=f"{f.name}: was withdrawn"
            )
            for f in session.scalars(newest_withdrawn)
        ),
    ]


def _damaged(damage: Damage) -> BadFile:
    found = f"{damage.name}: was damaged in the catalogue"
    if damage.repaired_at:
        reason = f"{found}, and was replaced at {damage.repaired_at:%F %R} UTC"
        return BadFile(day=damage.day, state="repaired", reason=reason)
    reason = f"{found}, and is set aside until it has been fetched or made again"
    return BadFile(day=damage.day, state="damaged", reason=reason)
