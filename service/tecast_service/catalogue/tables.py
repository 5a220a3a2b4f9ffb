"""The catalogue's tables. migrations/ creates them."""

from datetime import UTC, date, datetime
from typing import Any, ClassVar

from sqlalchemy import (
    JSON,
    Column,
    Date,
    DateTime,
    Dialect,
    Double,
    ForeignKey,
    Integer,
    MetaData,
    Table,
    Text,
    TypeDecorator,
    UniqueConstraint,
)
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column

from tecast.verification.scores import SUM_NAMES


class Utc(TypeDecorator[datetime]):
    """SQLite forgets a time's zone, and Postgres answers in the session's."""

    impl = DateTime(timezone=True)
    cache_ok = True

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and (value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC))


class Base(DeclarativeBase):
    metadata = MetaData(
        naming_convention={
            "pk": "pk_%(table_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "uq": "uq_%(table_name)s_%(column_0_name)s",
            "ix": "ix_%(table_name)s_%(column_0_name)s",
        }
    )
    type_annotation_map: ClassVar[dict[Any, Any]] = {
        str: Text,
        float: Double,
        datetime: Utc,
        list[Any]: JSON,
        dict[str, Any]: JSON,
    }


class SourceFile(Base):
    """One version of one day's product, with its maps."""

    __tablename__ = "source_files"
    __table_args__ = (UniqueConstraint("day", "centre", "product", "sha256"),)

    id: Mapped[int] = mapped_column(primary_key=True)
    day: Mapped[date]
    centre: Mapped[str]
    product: Mapped[str]
    version: Mapped[int]
    sha256: Mapped[str]
    name: Mapped[str]
    archive: Mapped[str]
    fetched_at: Mapped[datetime]
    simulated: Mapped[bool]
    code_biases: Mapped[str] = mapped_column(deferred=True)
    maps: Mapped[bytes] = mapped_column(deferred=True)


class StoredModel(Base):
    __tablename__ = "models"

    id: Mapped[str] = mapped_column(primary_key=True)
    added_at: Mapped[datetime]
    shipped: Mapped[bool]
    card: Mapped[dict[str, Any]]
    content: Mapped[bytes] = mapped_column(deferred=True)


class Deployment(Base):
    """The newest that is not rolled back names the model in service."""

    __tablename__ = "deployments"

    id: Mapped[int] = mapped_column(primary_key=True)
    model_id: Mapped[str] = mapped_column(ForeignKey("models.id"))
    deployed_at: Mapped[datetime]
    rolled_back_at: Mapped[datetime | None]


class Run(Base):
    """A published forecast. Never changed."""

    __tablename__ = "runs"
    __table_args__ = (UniqueConstraint("day", "number"),)

    id: Mapped[str] = mapped_column(primary_key=True)
    day: Mapped[date]
    number: Mapped[int]  # 1 for the day's first run.
    issued_at: Mapped[datetime]
    live: Mapped[bool]
    model_id: Mapped[str] = mapped_column(ForeignKey("models.id"))
    model: Mapped[str]
    input_product: Mapped[str]  # Rapid only if every input is.
    inputs: Mapped[list[Any]]
    missing: Mapped[list[Any]]
    has_indices: Mapped[bool]
    simulated: Mapped[bool]
    code_biases: Mapped[str] = mapped_column(deferred=True)
    maps: Mapped[bytes] = mapped_column(deferred=True)


class Refusal(Base):
    """Why a day has no run, or no newer one."""

    __tablename__ = "refusals"

    day: Mapped[date] = mapped_column(primary_key=True)
    reason: Mapped[str]
    checked_at: Mapped[datetime]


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


class Contest(Base):
    """One day at one lead: the truth, and the run that the rivals are set against."""

    __tablename__ = "contests"

    day: Mapped[date] = mapped_column(primary_key=True)
    lead_day: Mapped[int] = mapped_column(primary_key=True)
    truth_id: Mapped[int] = mapped_column(ForeignKey("source_files.id"))
    rival_id: Mapped[int | None] = mapped_column(ForeignKey("source_files.id"))
    run_id: Mapped[str | None] = mapped_column(ForeignKey("runs.id"))
    truth_centre: Mapped[str]
    truth: Mapped[str]  # provisional or final
    mode: Mapped[str | None]  # live or hindcast
    input: Mapped[str | None]  # rapid or final


class State(Base):
    __tablename__ = "state"

    key: Mapped[str] = mapped_column(primary_key=True)
    value: Mapped[str]


# A contest's error sums: for the whole day, for each hour, and for each band of latitude.
score_sums = Table(
    "score_sums",
    Base.metadata,
    Column("split", Text, primary_key=True),
    Column("day", Date, primary_key=True),
    Column("lead_day", Integer, primary_key=True),
    Column("source", Text, primary_key=True),
    Column("part", Text, primary_key=True),
    *(Column(name, Double, nullable=False) for name in SUM_NAMES),
)
