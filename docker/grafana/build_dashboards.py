"""Builds dashboards/*.json with Grafana's Foundation SDK. Run it with `make dashboards`."""

import json
from pathlib import Path
from typing import Any

from grafana_foundation_sdk.builders import barchart, dashboard, stat, table, timeseries
from grafana_foundation_sdk.cog.builder import Builder
from grafana_foundation_sdk.cog.encoder import JSONEncoder
from grafana_foundation_sdk.cog.runtime import UnknownDataquery
from grafana_foundation_sdk.models.dashboard import DataSourceRef, VariableOption

CATALOGUE = DataSourceRef(type_val="grafana-postgresql-datasource", uid="tecast")
IN_MODE = "$__timeFilter(time) AND mode = '$mode'"  # Live runs and hindcasts are never pooled.
CHOSEN = f"{IN_MODE} AND lead_day = $lead_day"
RMSE = "sqrt(sum(squared_error) {only} / sum(cells) {only})"
RMSE_BY_SOURCE = ", ".join(
    f"{RMSE.format(only=f'FILTER (WHERE source = {source!r})')} AS {source}"
    for source in ("model", "c1pg", "c2pg", "persistence")
)
GAIN = "1 - sqrt(sum(model_squared_error) {over} / nullif(sum(rival_squared_error) {over}, 0))"


class Sql(Builder[Any]):
    """The SDK has no builder for Postgres queries."""

    def __init__(self, text: str, form: str) -> None:
        self.query = {"refId": "A", "editorMode": "code", "rawQuery": True, "format": form}
        self.query["rawSql"] = " ".join(text.split())

    def build(self) -> UnknownDataquery:
        return UnknownDataquery(self.query)


def panel(kind: Any, title: str, sql: str, span: int = 12, height: int = 8) -> Any:
    query = Sql(sql, "time_series" if kind is timeseries else "table")
    built = kind.Panel().title(title).datasource(CATALOGUE).with_target(query)
    return built.span(span).height(height).no_value("no days" if "$mode" in sql else "none")


def data_panel(span: int) -> Any:
    return panel(table, "Data", 'SELECT data AS "the maps are" FROM grafana_service', span, 4)


def as_served() -> list[Any]:
    served = panel(
        table,
        "As served: RMSE (TECU) and gain",
        f"""SELECT reference, count(*) AS days,
                   sqrt(sum(model_squared_error) / sum(cells)) AS model_rmse,
                   sqrt(sum(reference_squared_error) / sum(cells)) AS reference_rmse,
                   1 - sqrt(sum(model_squared_error) / nullif(sum(reference_squared_error), 0))
                       AS gain
            FROM grafana_served WHERE {IN_MODE} GROUP BY reference ORDER BY reference""",
        span=20,
        height=5,
    )
    meaning = (
        "At each hour, what a user was given, against what the daily run alone, CODE's own "
        "forecasts or persistence could have given then. It covers all lead days."
    )
    return [served.description(meaning)]


def updates() -> list[Any]:
    of = {source: f"FILTER (WHERE source = '{source}')" for source in ("update", "daily")}
    ours, theirs = (RMSE.format(only=only) for only in of.values())
    by_lead = f"FROM grafana_updates WHERE {IN_MODE} GROUP BY 1 ORDER BY min(lead_hours)"
    errors = panel(
        barchart,
        "Updates by lead, in hours: RMSE (TECU)",
        f'SELECT lead_hours::text, {ours} AS "update", {theirs} AS daily {by_lead}',
    )
    gains = panel(
        table,
        "Updates by lead: gain over the daily run",
        f"""SELECT lead_hours, count(*) {of["update"]} AS days,
                   1 - {ours} / nullif({theirs}, 0) AS gain,
                   sum(within_1_sigma) {of["update"]} / nullif(sum(sigma_cells) {of["update"]}, 0)
                       AS within_1_sigma
            {by_lead}""",
    )
    return [errors, gains]


def skill() -> list[Any]:
    days = f"FROM grafana_scores WHERE split = 'all' AND {CHOSEN}"
    gains = panel(
        table,
        "RMSE gain, on the days that both have",
        f"""SELECT rival, count(*) AS days, {GAIN.format(over="")} AS gain
            FROM grafana_pairs WHERE {CHOSEN} GROUP BY rival ORDER BY rival""",
        span=12,
        height=5,
    )
    totals = panel(
        table,
        "Scores (TECU)",
        f"""SELECT source, count(*) AS days, sum(absolute_error) / sum(cells) AS mae,
                   {RMSE.format(only="")} AS rmse, sum(error) / sum(cells) AS bias
            {days} GROUP BY source ORDER BY source""",
        span=12,
        height=5,
    )
    daily = panel(
        timeseries,
        "Daily RMSE (TECU)",
        f"SELECT time, source AS metric, sqrt(squared_error / cells) AS rmse {days} ORDER BY time",
    )
    rolling = panel(
        timeseries,
        "RMSE gain over the last 14 days",
        f"""SELECT * FROM (
                SELECT time, rival AS metric, {GAIN.format(over="OVER recent")} AS gain
                FROM grafana_pairs WHERE lead_day = $lead_day AND mode = '$mode'
                WINDOW recent AS (PARTITION BY rival ORDER BY time RANGE '312 hours' PRECEDING)
            ) rolling WHERE $__timeFilter(time) ORDER BY time""",
    )
    by_part = [
        panel(
            barchart,
            title,
            f"""SELECT part, {RMSE_BY_SOURCE} FROM grafana_scores
                WHERE split = '{split}' AND {CHOSEN} GROUP BY part ORDER BY {order}""",
        )
        for title, split, order in [
            ("RMSE by lead, as UTC hour (TECU)", "hour", "part"),
            ("RMSE by latitude (TECU)", "latitude", "strpos('90S60S30S30N60N', left(part, 3))"),
        ]
    ]
    coverage = panel(
        timeseries,
        "Coverage of the error bars",
        f"""SELECT time, within_1_sigma / sigma_cells AS within_1_sigma,
                   within_2_sigma / sigma_cells AS within_2_sigma
            {days} AND sigma_cells > 0 ORDER BY time""",
        span=24,
    )
    fair = "Against C1PG and C2PG, only first runs from rapid maps count."
    return [
        data_panel(4).height(5),
        *as_served(),
        gains.description(f"{fair} 0.2 is 20% lower RMSE."),
        totals,
        daily.min(0),
        rolling.unit("percentunit").description(fair),
        *by_part,
        coverage.unit("percentunit").description("Normal errors would give 68% and 95%."),
        *updates(),
    ]


def operations() -> list[Any]:
    figures = {
        "Age of the latest run (hours)": "forecast_age_hours",
        "Stale (1 if no run covers today)": "stale::int",
        "Since the worker's last tick (minutes)": "minutes_since_tick",
    }
    newest = "WHERE $__timeFilter(time) ORDER BY time DESC LIMIT 200"
    return [
        data_panel(6),
        *(
            panel(stat, title, f"SELECT {value} FROM grafana_service", 6, 4)
            for title, value in figures.items()
        ),
        panel(
            table,
            "Health",
            """SELECT next_run_expected_at, late_run, stale_indices, full_disk, damage
               FROM grafana_service""",
            height=4,
        ),
        panel(
            table,
            "Hourly updates",
            "SELECT updates_serving, updates_reason, newest_realtime_map FROM grafana_service",
            height=4,
        ),
        panel(
            barchart,
            "Age of each source (hours)",
            "SELECT name, age_hours FROM grafana_sources ORDER BY name",
            8,
        ),
        panel(
            table, "Sources and their failures", "SELECT * FROM grafana_sources ORDER BY name", 16
        ),
        panel(table, "Runs", f"SELECT * FROM grafana_runs {newest}"),
        panel(table, "Bad files and missing runs", f"SELECT * FROM grafana_problems {newest}"),
    ]


def choice(name: str, label: str, *values: str) -> Any:
    first = VariableOption(text=values[0], value=values[0])
    return dashboard.CustomVariable(name).label(label).values(",".join(values)).current(first)


def dashboards() -> dict[str, str]:
    built = {}
    for name, panels in {"skill": skill(), "operations": operations()}.items():
        board = dashboard.Dashboard(f"tecast {name}").uid(f"tecast-{name}").timezone("utc")
        board.time("now-30d", "now").refresh("5m")
        if name == "skill":
            board.with_variable(choice("mode", "Runs", "live", "hindcast"))
            board.with_variable(choice("lead_day", "Lead day", "1", "2", "3"))
        for number, one in enumerate(panels, 1):
            board.with_panel(one.id(number))
        plain = json.loads(JSONEncoder().encode(board.build()))
        built[f"{name}.json"] = json.dumps(plain, indent=2, sort_keys=True) + "\n"
    return built


if __name__ == "__main__":
    for file_name, text in dashboards().items():
        (Path(__file__).with_name("dashboards") / file_name).write_text(text, "utf-8")
