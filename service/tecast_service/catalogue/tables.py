"""The tables of maps, models and runs. migrations/ creates them.

Maps come last in a row, since SQLite reads through them to reach any column behind.
"""

from datetime import date, datetime, timedelta
from enum import StrEnum
from typing import Any

from sqlalchemy import ForeignKey, Index, UniqueConstraint, text
from sqlalchemy.orm import Mapped, mapped_column

from tecast.forecasting.provenance import RunKind as RunKind
from tecast_service.catalogue.base import Base

# Each has an index of its own, so that listing them does not read ten years of files.
_RARE_FILES = {"withdrawn": text("status = 'withdrawn'"), "flawed": text("quality > ''")}


class FileStatus(StrEnum):
    CURRENT = "current"
    SUPERSEDED = "superseded"  # A newer version came. This one steps in if that is bad.
    DELETED = "deleted"  # Gone from its folder. It gives way to the files that are still there.
    WITHDRAWN = "withdrawn"  # By an operator. It is never read, even if it comes again.
    DAMAGED = "damaged"  # In the catalogue. It is set aside until it has been fetched again.


class SourceFile(Base):
    """One version of one day's product, with its maps."""

    __tablename__ = "source_files"
    __table_args__ = (
        UniqueConstraint("day", "centre", "product", "sha256"),
        *(
            Index(f"ix_source_files_{name}", "day", sqlite_where=rows, postgresql_where=rows)
            for name, rows in _RARE_FILES.items()
        ),
    )

    id: Mapped[int] = mapped_column(primary_key=True)
    day: Mapped[date]
    centre: Mapped[str]
    product: Mapped[str]
    version: Mapped[int]  # Rises with each arrival, so a file that is put back is the newest.
    sha256: Mapped[str]
    name: Mapped[str]
    archive: Mapped[str]
    fetched_at: Mapped[datetime]
    simulated: Mapped[bool]
    status: Mapped[str] = mapped_column(default=FileStatus.CURRENT)
    quality: Mapped[str | None]  # What quality control found wrong.
    middle_day: Mapped[bool] = mapped_column(default=False)  # It has seen the day after it.
    is_truth: Mapped[bool] = mapped_column(default=False)  # Of its day, when that was scored.
    code_biases: Mapped[str] = mapped_column(deferred=True)
    maps: Mapped[bytes] = mapped_column(deferred=True)


class StoredModel(Base):
    __tablename__ = "models"

    id: Mapped[str] = mapped_column(primary_key=True)
    added_at: Mapped[datetime]
    shipped: Mapped[bool]
    card: Mapped[dict[str, Any]]
    damaged: Mapped[bool] = mapped_column(default=False)
    content: Mapped[bytes] = mapped_column(deferred=True)


class Deployment(Base):
    """The newest that is not rolled back names the model in service."""

    __tablename__ = "deployments"

    id: Mapped[int] = mapped_column(primary_key=True)
    model_id: Mapped[str] = mapped_column(ForeignKey("models.id"))
    deployed_at: Mapped[datetime]
    rolled_back_at: Mapped[datetime | None]


class Run(Base):
    """A daily run or an update. Its maps never change."""

    __tablename__ = "runs"
    __table_args__ = (UniqueConstraint("kind", "reference_time", "number"),)

    id: Mapped[str] = mapped_column(primary_key=True)
    day: Mapped[date]  # Of the reference time.
    number: Mapped[int]  # 1 for the first run of its kind and reference time.
    issued_at: Mapped[datetime]
    live: Mapped[bool]
    model_id: Mapped[str] = mapped_column(ForeignKey("models.id"))
    model: Mapped[str]
    input_product: Mapped[str]  # Rapid only if every required input is.
    inputs: Mapped[list[Any]]
    missing: Mapped[list[Any]]
    has_indices: Mapped[bool]
    simulated: Mapped[bool]
    kind: Mapped[str]
    reference_time: Mapped[datetime]  # The first epoch.
    end_time: Mapped[datetime]  # The last.
    known_at: Mapped[datetime]  # It read nothing later: the issue time, or a hindcast's 06:20.
    middle_day: Mapped[bool] = mapped_column(default=False)  # Some required input is one.
    flux_digest: Mapped[str | None]  # Of the F10.7 that it read.
    scored: Mapped[bool] = mapped_column(default=False)  # The one run of its day that counts.
    background_id: Mapped[str | None]  # The daily run that an update corrects.
    serves_until: Mapped[datetime | None]  # An update, unless a newer one comes first.
    damaged: Mapped[bool] = mapped_column(default=False)
    code_biases: Mapped[str] = mapped_column(deferred=True)
    maps: Mapped[bytes] = mapped_column(deferred=True)

    @property
    def lead_days(self) -> int:
        return (self.end_time - self.reference_time).days

    @property
    def last_day(self) -> date:
        """The last day that it covers to the end."""
        return self.end_time.date() - timedelta(1)


class Refusal(Base):
    """Why a day has no run, or no newer one."""

    __tablename__ = "refusals"

    day: Mapped[date] = mapped_column(primary_key=True)
    reason: Mapped[str]
    checked_at: Mapped[datetime]


class Analysis(Base):
    """One hour's map, from the newest update that served and analysed that hour."""

    __tablename__ = "analyses"

    time: Mapped[datetime] = mapped_column(primary_key=True)
    run_id: Mapped[str]
    issued_at: Mapped[datetime]
    simulated: Mapped[bool]
    maps: Mapped[bytes] = mapped_column(deferred=True)


class Study(Base):
    """What a day with real-time maps and truth taught about weights, error bars and the gate."""

    __tablename__ = "studies"

    day: Mapped[date] = mapped_column(primary_key=True)
    digest: Mapped[str]  # Of what it was made from.
    statistics: Mapped[str | None] = mapped_column(deferred=True)  # As JSON, if it taught anything.


class Damage(Base):
    """Something stored that could not be read back."""

    __tablename__ = "damage"

    kind: Mapped[str] = mapped_column(primary_key=True)  # file, run, model or map
    key: Mapped[str] = mapped_column(primary_key=True)
    name: Mapped[str]
    day: Mapped[date | None]
    found_at: Mapped[datetime]
    repaired_at: Mapped[datetime | None]


class State(Base):
    __tablename__ = "state"

    key: Mapped[str] = mapped_column(primary_key=True)
    value: Mapped[str]
