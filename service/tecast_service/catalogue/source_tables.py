"""The tables of what the sources gave, and of how they answered. migrations/ creates them."""

from datetime import date, datetime
from typing import Any

from sqlalchemy.orm import Mapped, mapped_column

from tecast_service.catalogue.base import Base


class IndexDay(Base):
    __tablename__ = "index_days"

    day: Mapped[date] = mapped_column(primary_key=True)
    kp: Mapped[list[Any]]
    flux: Mapped[float | None]
    storm: Mapped[bool | None]
    simulated: Mapped[bool]


class Source(Base):
    """How an archive or index feed has been answering."""

    __tablename__ = "sources"

    name: Mapped[str] = mapped_column(primary_key=True)
    kind: Mapped[str]
    in_use: Mapped[bool] = mapped_column(default=False)
    newest_day: Mapped[date | None]
    last_success_at: Mapped[datetime | None]
    last_error: Mapped[str | None]
    last_error_at: Mapped[datetime | None]
    failures: Mapped[int] = mapped_column(default=0)  # In a row.
    fault: Mapped[str | None]
    failing_since: Mapped[datetime | None]
    next_try_at: Mapped[datetime | None]
    credentials_expire_at: Mapped[datetime | None]
    stamp: Mapped[str | None]


class Attempt(Base):
    """The last time that an archive was asked for a file, and what came of it."""

    __tablename__ = "attempts"

    day: Mapped[date] = mapped_column(primary_key=True)
    archive: Mapped[str] = mapped_column(primary_key=True)
    key: Mapped[str] = mapped_column(primary_key=True)
    outcome: Mapped[str] = mapped_column(index=True)
    reason: Mapped[str | None]
    stamp: Mapped[str | None]
    checked_at: Mapped[datetime]
