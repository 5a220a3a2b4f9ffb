"""Runs keyed by time and kind, files with a status, updates, and scores as served."""

import re
from datetime import UTC, datetime, time, timedelta
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

_TIME = sa.DateTime(timezone=True)
_VIEWS = ("scores", "pairs", "sources", "runs", "service", "problems")
_SUMS = (
    *("cells", "error", "absolute_error", "squared_error", "truth", "squared_truth", "area"),
    *("area_squared_error", "sigma_cells", "within_1_sigma", "within_2_sigma"),
)
# Release 0.1.0 took these for observed maps.
_PRODUCT_BY_NAME = {
    "broadcast": re.compile(r"(ckmg|gpsg)\d{3}\w\.\d\di|\w{7}KLB_", re.I),
    "realtime": re.compile(r"(irtg|uadg|usrg|urtg)\d{3}\w\.\d\di|\w{7}(RTS|NRT)_", re.I),
}


def upgrade() -> None:
    if op.get_bind().dialect.name == "postgresql":
        op.execute(f"DROP VIEW {', '.join(f'grafana_{name}' for name in _VIEWS)}")
    # SQLite copies a table to alter it, and cannot while another refers to it.
    op.execute("CREATE TABLE old_contests AS SELECT * FROM contests")
    op.drop_table("contests")
    _alter_files()
    _alter_runs()
    op.add_column("models", _flag("damaged"))
    op.add_column("sources", sa.Column("fault", sa.Text()))
    op.add_column("sources", sa.Column("failing_since", _TIME))
    _create_tables()
    op.execute("INSERT INTO verifications SELECT * FROM old_contests")
    op.drop_table("old_contests")
    _reclassify_files()
    op.execute("UPDATE state SET key = 'reconciled_through' WHERE key = 'mended_through'")


def _alter_files() -> None:
    _add_before_maps(
        "source_files",
        sa.Column("status", sa.Text(), nullable=False, server_default="current"),
        sa.Column("quality", sa.Text()),
        *map(_flag, ("middle_day", "is_truth")),
    )
    for name, rows in (("withdrawn", "status = 'withdrawn'"), ("flawed", "quality > ''")):
        only = sa.text(rows)
        index = f"ix_source_files_{name}"
        op.create_index(index, "source_files", ["day"], sqlite_where=only, postgresql_where=only)
    op.execute(
        """
        UPDATE source_files SET status = 'superseded' WHERE EXISTS (
            SELECT 1 FROM source_files newer
            WHERE newer.day = source_files.day AND newer.centre = source_files.centre
              AND newer.product = source_files.product AND newer.version > source_files.version
        )
        """
    )


def _alter_runs() -> None:
    times = ("reference_time", "end_time", "known_at")
    _add_before_maps(
        "runs",
        sa.Column("kind", sa.Text(), nullable=False, server_default="daily"),
        *(sa.Column(name, _TIME) for name in times),
        _flag("middle_day"),
        sa.Column("flux_digest", sa.Text()),
        sa.Column("background_id", sa.Text()),
        sa.Column("serves_until", _TIME),
        *map(_flag, ("scored", "damaged")),
    )
    runs = sa.table("runs", sa.column("day", sa.Date()), *(sa.column(t, _TIME) for t in times))
    connection = op.get_bind()
    for day in connection.scalars(sa.select(runs.c.day).distinct()).all():
        start = datetime.combine(day, time(), UTC)
        values = {"reference_time": start, "end_time": start + timedelta(days=2)}
        values["known_at"] = start + timedelta(hours=6, minutes=20)
        connection.execute(runs.update().where(runs.c.day == day).values(values))
    op.execute("UPDATE runs SET known_at = issued_at WHERE live")
    op.execute("UPDATE runs SET scored = (number = 1)")
    with op.batch_alter_table("runs") as table:
        for name in times:
            table.alter_column(name, nullable=False)
        table.drop_constraint("uq_runs_day", type_="unique")
        table.create_unique_constraint("uq_runs_kind", ["kind", "reference_time", "number"])


def _create_tables() -> None:
    _create(
        "verifications",
        {"day": sa.Date(), "lead_day": sa.Integer()},
        _reference("truth_id", sa.Integer(), "source_files", nullable=False),
        _reference("reference_id", sa.Integer(), "source_files"),
        _reference("run_id", sa.Text(), "runs"),
        *_required(truth_centre=sa.Text(), truth=sa.Text()),
        sa.Column("mode", sa.Text()),
        sa.Column("input", sa.Text()),
    )
    _create(
        "scored_days",
        {"day": sa.Date()},
        *_required(digest=sa.Text(), scored_at=_TIME, updates_dropped=sa.Boolean()),
    )
    sums: dict[str, Any] = dict.fromkeys(_SUMS, sa.Double())
    _create(
        "served_sums",
        {"day": sa.Date(), "source": sa.Text()},
        *_required(mode=sa.Text(), input=sa.Text(), **sums),
    )
    _create(
        "update_sums",
        {"day": sa.Date(), "mode": sa.Text(), "lead_hours": sa.Integer(), "source": sa.Text()},
        *_required(**sums),
    )
    _create("kept_scoreboards", {"split": sa.Text()}, *_required(content=sa.Text()))
    _create(
        "analyses",
        {"time": _TIME},
        *_required(run_id=sa.Text(), issued_at=_TIME, simulated=sa.Boolean()),
        *_required(maps=sa.LargeBinary()),
    )
    _create(
        "studies",
        {"day": sa.Date()},
        *_required(digest=sa.Text()),
        sa.Column("statistics", sa.Text()),
    )
    _create(
        "damage",
        {"kind": sa.Text(), "key": sa.Text()},
        *_required(name=sa.Text(), found_at=_TIME),
        sa.Column("day", sa.Date()),
        sa.Column("repaired_at", _TIME),
    )


def _reclassify_files() -> None:
    """Scores against such a file go too. The scheduler or a backfill scores those days again."""
    connection = op.get_bind()
    observed = sa.text("SELECT id, name FROM source_files WHERE product IN ('final', 'rapid')")
    scored = "SELECT day FROM verifications WHERE truth_id = :id"
    for file_id, name in connection.execute(observed).all():
        for product in (kind for kind, named in _PRODUCT_BY_NAME.items() if named.match(name)):
            for statement in (
                "UPDATE source_files SET product = :product WHERE id = :id",
                f"DELETE FROM score_sums WHERE day IN ({scored})",
                "DELETE FROM verifications WHERE truth_id = :id",
            ):
                connection.execute(sa.text(statement), {"id": file_id, "product": product})


def _add_before_maps(name: str, *columns: sa.Column[Any]) -> None:
    in_order = op.get_bind().dialect.name == "sqlite"
    with op.batch_alter_table(name, recreate="always" if in_order else "never") as table:
        for column in columns:
            table.add_column(column, insert_before="code_biases" if in_order else None)


def _create(name: str, key: dict[str, Any], *columns: sa.Column[Any]) -> None:
    primary_key = sa.PrimaryKeyConstraint(*key, name=op.f(f"pk_{name}"))
    op.create_table(name, *_required(**key), *columns, primary_key)


def _required(**types: Any) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=False) for name, kind in types.items()]


def _reference(name: str, kind: Any, table: str, *, nullable: bool = True) -> sa.Column[Any]:
    key = sa.ForeignKey(f"{table}.id", name=op.f(f"fk_verifications_{name}"))
    return sa.Column(name, kind, key, nullable=nullable)


def _flag(name: str) -> sa.Column[bool]:
    return sa.Column(name, sa.Boolean(), nullable=False, server_default=sa.false())
