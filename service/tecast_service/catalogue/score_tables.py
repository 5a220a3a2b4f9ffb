"""The tables of scores. They hold error sums, so that any days pool exactly by addition."""

from datetime import date, datetime

from sqlalchemy import Column, Date, Double, ForeignKey, Integer, Table, Text
from sqlalchemy.orm import Mapped, mapped_column

from tecast.verification.scores import SUM_NAMES
from tecast_service.catalogue.base import Base


class ScoredDay(Base):
    """When a day was first scored, and from what it was last."""

    __tablename__ = "scored_days"

    day: Mapped[date] = mapped_column(primary_key=True)
    digest: Mapped[str]
    scored_at: Mapped[datetime]
    updates_dropped: Mapped[bool] = mapped_column(default=False)


class Verification(Base):
    """One day at one lead: the truth, the daily run, and CODE's own forecast as the reference."""

    __tablename__ = "verifications"

    day: Mapped[date] = mapped_column(primary_key=True)
    lead_day: Mapped[int] = mapped_column(primary_key=True)
    truth_id: Mapped[int] = mapped_column(ForeignKey("source_files.id"))
    reference_id: Mapped[int | None] = mapped_column(ForeignKey("source_files.id"))
    run_id: Mapped[str | None] = mapped_column(ForeignKey("runs.id"))
    truth_centre: Mapped[str]
    truth: Mapped[str]  # provisional or final
    mode: Mapped[str | None]  # live or hindcast
    input: Mapped[str | None]  # rapid, middle_day or final


class KeptScoreboard(Base):
    """The scoreboard of all days as JSON, so that reading it costs the same after ten years."""

    __tablename__ = "kept_scoreboards"

    split: Mapped[str] = mapped_column(primary_key=True)
    content: Mapped[str]


def _sums() -> list[Column[float]]:
    return [Column(name, Double, nullable=False) for name in SUM_NAMES]


# Of a verification: for the whole day, for each hour, and for each band of latitude.
score_sums = Table(
    "score_sums",
    Base.metadata,
    Column("split", Text, primary_key=True),
    Column("day", Date, primary_key=True),
    Column("lead_day", Integer, primary_key=True),
    Column("source", Text, primary_key=True),
    Column("part", Text, primary_key=True),
    *_sums(),
)

# Of what each source would have given at each hour of a day.
served_sums = Table(
    "served_sums",
    Base.metadata,
    Column("day", Date, primary_key=True),
    Column("source", Text, primary_key=True),
    Column("mode", Text, nullable=False),
    Column("input", Text, nullable=False),
    *_sums(),
)

# Of the updates for a day at each lead, and of the daily runs that would have served instead.
update_sums = Table(
    "update_sums",
    Base.metadata,
    Column("day", Date, primary_key=True),
    Column("mode", Text, primary_key=True),
    Column("lead_hours", Integer, primary_key=True),
    Column("source", Text, primary_key=True),
    *_sums(),
)
