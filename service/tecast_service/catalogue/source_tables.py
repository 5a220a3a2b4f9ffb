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


class RealtimeMap(Base):
    """One hour's real-time map, as it first came. It is never truth."""

    __tablename__ = "realtime_maps"

    time: Mapped[datetime] = mapped_column(primary_key=True)
    stream: Mapped[str]
    centre: Mapped[str]
    fetched_at: Mapped[datetime]
    simulated: Mapped[bool]
    maps: Mapped[bytes] = mapped_column(deferred=True)


class StreamDownload(Base):
    """What a real-time stream's host was asked for, so that its allowance outlasts a restart."""

    __tablename__ = "stream_downloads"

    id: Mapped[int] = mapped_column(primary_key=True)
    stream: Mapped[str]
    path: Mapped[str]
    live: Mapped[bool]  # For the newest hour, and not for past ones.
    asked_at: Mapped[datetime]
    size: Mapped[int]  # In bytes. 0 if nothing came.
    stamp: Mapped[str | None]  # Only if the file was read to its end.


class Notification(Base):
    """An event that one endpoint has been told of, or that it failed to take."""

    __tablename__ = "notifications"

    key: Mapped[str] = mapped_column(primary_key=True)
    endpoint: Mapped[int] = mapped_column(primary_key=True)  # Its place in the setting.
    tried_at: Mapped[datetime]
    failed: Mapped[bool]
