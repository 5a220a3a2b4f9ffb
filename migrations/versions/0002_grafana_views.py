"""The views that Grafana reads. Postgres only."""

from alembic import op

revision = "0002"
down_revision = "0001"

VIEWS = {
    # Sums, so that a panel can pool any range exactly. `split` is all, hour or latitude.
    "grafana_scores": """
        SELECT day::timestamp AT TIME ZONE 'UTC' AS time, lead_day, source, split, part,
               cells, error, absolute_error, squared_error,
               sigma_cells, within_1_sigma, within_2_sigma, c.input, c.mode, c.truth
        FROM score_sums JOIN contests c USING (day, lead_day)
    """,
    # The model and a rival on a day that both have. Against CODE, only runs from rapid maps.
    "grafana_pairs": """
        SELECT m.day::timestamp AT TIME ZONE 'UTC' AS time, m.lead_day, r.source AS rival,
               m.squared_error AS model_squared_error, r.squared_error AS rival_squared_error
        FROM score_sums m
        JOIN score_sums r USING (split, day, lead_day)
        JOIN contests c USING (day, lead_day)
        WHERE split = 'all' AND m.source = 'model' AND r.source <> 'model'
          AND (r.source = 'persistence' OR c.input = 'rapid')
    """,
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
        FROM runs
    """,
    # Always one row, so that an alert on it fires for an empty catalogue too.
    "grafana_service": """
        SELECT NOT EXISTS (
                   SELECT FROM runs WHERE day >= (now() AT TIME ZONE 'UTC')::date - 1
               ) AS stale,
               (SELECT extract(epoch FROM now() - issued_at)::float8 / 3600
                FROM runs ORDER BY day DESC, number DESC LIMIT 1) AS forecast_age_hours,
               (SELECT extract(epoch FROM now() - value::timestamptz)::float8 / 60
                FROM state WHERE key = 'last_tick') AS minutes_since_tick,
               coalesce((SELECT value FROM state WHERE key = 'data'), 'none yet') AS data
    """,
    "grafana_problems": """
        SELECT checked_at AS time, day, archive AS source, reason
        FROM attempts WHERE outcome IN ('rejected', 'failed')
        UNION ALL
        SELECT checked_at, day, 'run', reason FROM refusals
    """,
}


def upgrade() -> None:
    if op.get_bind().dialect.name == "postgresql":
        for name, query in VIEWS.items():
            op.execute(f"CREATE VIEW {name} AS {query}")
