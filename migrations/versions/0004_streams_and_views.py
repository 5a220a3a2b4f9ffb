"""Real-time maps, notifications, and the views that Grafana reads on Postgres."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

SUMS = "cells, error, absolute_error, squared_error, sigma_cells, within_1_sigma, within_2_sigma"
DAY = "day::timestamp AT TIME ZONE 'UTC' AS time"
VIEWS = {
    # Sums, so that a panel can pool any range exactly. `split` is all, hour or latitude.
    "grafana_scores": f"""
        SELECT {DAY}, lead_day, source, split, part, {SUMS}, v.input, v.mode, v.truth
        FROM score_sums JOIN verifications v USING (day, lead_day)
    """,
    # The model and a reference on a day that both have. Against CODE, only runs from rapid maps.
    "grafana_pairs": f"""
        SELECT {DAY}, lead_day, r.source AS rival, m.squared_error AS model_squared_error,
               r.squared_error AS rival_squared_error, v.mode
        FROM score_sums m
        JOIN score_sums r USING (split, day, lead_day)
        JOIN verifications v USING (day, lead_day)
        WHERE split = 'all' AND m.source = 'model' AND r.source <> 'model'
          AND (r.source = 'persistence' OR v.input = 'rapid')
    """,
    # The same pairs, for what a user would have been given at each hour.
    "grafana_served": f"""
        SELECT {DAY}, m.mode, r.source AS reference, m.cells,
               m.squared_error AS model_squared_error, r.squared_error AS reference_squared_error
        FROM served_sums m JOIN served_sums r USING (day)
        WHERE m.source = 'model' AND r.source <> 'model'
          AND (r.source <> 'code' OR m.input = 'rapid')
    """,
    "grafana_updates": f"SELECT {DAY}, mode, lead_hours, source, {SUMS} FROM update_sums",
    "grafana_sources": """
        SELECT name, kind, newest_day, failures, last_error, last_error_at, next_try_at,
               credentials_expire_at,
               extract(epoch FROM (now() AT TIME ZONE 'UTC') - (newest_day + 1))::float8 / 3600
                   AS age_hours
        FROM sources WHERE in_use
    """,
    "grafana_runs": """
        SELECT issued_at AS time, id AS run_id, day, live, input_product, has_indices,
               json_array_length(missing) > 0 AS degraded, model
        FROM runs WHERE kind = 'daily' AND NOT damaged
    """,
    # Always one row, so that an alert on it fires for an empty catalogue too. It works out what
    # queries/conditions.py does, because Grafana must see it while no tecast process runs.
    "grafana_service": """
        WITH clock AS (
            SELECT (now() AT TIME ZONE 'UTC')::date AS today,
                   (now() AT TIME ZONE 'UTC' - interval '8 hours 20 minutes')::date AS due_day
        ), newest AS (
            SELECT day, issued_at, end_time FROM runs WHERE kind = 'daily' AND NOT damaged
            ORDER BY reference_time DESC, number DESC LIMIT 1
        ), facts AS (
            SELECT coalesce(jsonb_object_agg(key, value), '{}') AS fact FROM state
        )
        SELECT coalesce(end_time <= now(), true) AS stale,
               extract(epoch FROM now() - issued_at)::float8 / 3600 AS forecast_age_hours,
               extract(epoch FROM now() - (fact ->> 'last_tick')::timestamptz)::float8 / 60
                   AS minutes_since_tick,
               coalesce(fact ->> 'data', 'none yet') AS data,
               coalesce(day < due_day, fact ->> 'last_tick' IS NOT NULL) AS late_run,
               (today + coalesce(day >= today, false)::int + time '06:20') AT TIME ZONE 'UTC'
                   AS next_run_expected_at,
               EXISTS (
                   SELECT FROM sources WHERE in_use AND kind = 'indices'
                       AND (last_success_at IS NOT NULL OR failures > 0)
               ) AND NOT (
                   EXISTS (
                       SELECT FROM index_days i WHERE storm IS NOT NULL AND i.day >= due_day - 1
                   ) AND EXISTS (
                       SELECT FROM index_days i WHERE flux IS NOT NULL AND i.day >= due_day - 2
                   )
               ) AS stale_indices,
               coalesce(fact ->> 'disk', '') <> '' AS full_disk,
               EXISTS (SELECT FROM damage WHERE repaired_at IS NULL) AS damage,
               EXISTS (
                   SELECT FROM runs WHERE kind = 'update' AND NOT damaged AND serves_until > now()
                       AND reference_time BETWEEN now() - interval '1 day' AND now()
               ) AS updates_serving,
               (fact ->> 'updates')::jsonb ->> 'reason' AS updates_reason,
               (SELECT max(time) FROM realtime_maps) AS newest_realtime_map
        FROM clock CROSS JOIN facts LEFT JOIN newest ON true
    """,
    "grafana_problems": """
        SELECT checked_at AS time, day, archive AS source, reason
        FROM attempts WHERE outcome IN ('rejected', 'failed')
        UNION ALL
        SELECT fetched_at, day, archive, name || ': ' || quality
        FROM source_files WHERE quality > '' AND status = 'current'
        UNION ALL
        SELECT found_at, day, 'catalogue', name || ' was damaged' FROM damage
        UNION ALL
        SELECT checked_at, day, 'run', reason FROM refusals
    """,
}


def upgrade() -> None:
    moment = sa.DateTime(timezone=True)
    op.create_table(
        "realtime_maps",
        sa.Column("time", moment, nullable=False),
        sa.Column("stream", sa.Text(), nullable=False),
        sa.Column("centre", sa.Text(), nullable=False),
        sa.Column("fetched_at", moment, nullable=False),
        sa.Column("simulated", sa.Boolean(), nullable=False),
        sa.Column("maps", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("time", name=op.f("pk_realtime_maps")),
    )
    op.create_table(
        "stream_downloads",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("stream", sa.Text(), nullable=False),
        sa.Column("path", sa.Text(), nullable=False),
        sa.Column("live", sa.Boolean(), nullable=False),
        sa.Column("asked_at", moment, nullable=False),
        sa.Column("size", sa.Integer(), nullable=False),
        sa.Column("stamp", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_stream_downloads")),
    )
    op.create_table(
        "notifications",
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("endpoint", sa.Integer(), nullable=False),
        sa.Column("tried_at", moment, nullable=False),
        sa.Column("failed", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("key", "endpoint", name=op.f("pk_notifications")),
    )
    connection = op.get_bind()
    if connection.dialect.name == "postgresql":
        for name, query in VIEWS.items():
            connection.exec_driver_sql(f"CREATE VIEW {name} AS {query}")
        if connection.scalar(sa.text("SELECT to_regrole('tecast_grafana') IS NOT NULL")):
            op.execute(f"GRANT SELECT ON {', '.join(VIEWS)} TO tecast_grafana")
