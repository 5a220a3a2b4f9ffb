import json
import runpy
import subprocess
from datetime import UTC, date, datetime, timedelta

import psycopg
import pytest
import yaml
from alembic import command
from psycopg.rows import dict_row
from sqlalchemy import create_engine
from sqlalchemy.exc import OperationalError

from support import ROOT
from support.service import Service, at
from support.streams import with_stream
from tecast.maps.products import Product
from tecast_service.archives.simulated import simulated_file, simulated_indices
from tecast_service.catalogue.database import Catalogue, migration_config
from tecast_service.catalogue.disk import note_disk
from tecast_service.catalogue.grafana import grant_grafana

GRAFANA = ROOT / "docker/grafana"
PANELS = {
    p["title"]: p
    for path in GRAFANA.glob("dashboards/*.json")
    for p in json.loads(path.read_text())["panels"]
}
RULES = yaml.safe_load((GRAFANA / "provisioning/alerting/tecast.yml").read_text())["groups"][0][
    "rules"
]
(SOURCE,) = yaml.safe_load((GRAFANA / "provisioning/datasources/catalogue.yml").read_text())[
    "datasources"
]
PASSWORD, RANGE = "it's 100% secret", "start=2026-09-08&end=2026-09-19"


@pytest.fixture(scope="module")
def scored(postgres):
    one = Service(
        postgres.new_database(), at("2026-09-20 12:00"), archive=["simulated"], indices="simulated"
    )
    one.backfill(date(2026, 9, 1), date(2026, 9, 19))
    for _ in range(2):
        grant_grafana(one.catalogue, PASSWORD)
    yield one
    one.close()


@pytest.fixture
def grafana(scored):
    with psycopg.connect(
        scored.url, user=SOURCE["user"], password=PASSWORD, autocommit=True, row_factory=dict_row
    ) as connection:
        yield connection


def show(grafana, title, lead_day=1, until="2026-09-19T23:00:00Z", mode="hindcast"):
    sql = PANELS[title]["targets"][0]["rawSql"].replace("$lead_day", str(lead_day))
    sql = sql.replace("$mode", mode)
    return grafana.execute(
        sql.replace("$__timeFilter(time)", f"time BETWEEN '2026-09-08T00:00:00Z' AND '{until}'")
    ).fetchall()


def test_the_dashboards_are_what_grafanas_sdk_builds():
    built = runpy.run_path(str(GRAFANA / "build_dashboards.py"))["dashboards"]()
    assert built == {path.name: path.read_text() for path in GRAFANA.glob("dashboards/*")}
    assert {panel["datasource"]["uid"] for panel in PANELS.values()} == {SOURCE["uid"]}


@pytest.mark.parametrize("title", PANELS)
def test_every_panel_has_rows_as_the_grafana_role(grafana, title):
    assert show(grafana, title, until="2026-09-30") or title.startswith(("Bad files", "Updates by"))


@pytest.mark.parametrize("lead_day", [1, 2, 3])
def test_the_skill_panels_give_what_the_api_does(scored, grafana, lead_day):
    def api(by=None, table="scores", query=RANGE):
        rows = scored.json(f"/skill?{query}" + (f"&by={by}" if by else ""))[table]
        return [row for row in rows if row["lead_day"] == lead_day and row["days"]]

    def panel(title):
        return show(grafana, title, lead_day)

    for figure in ("days", "mae", "rmse", "bias"):
        assert {r["source"]: r[figure] for r in panel("Scores (TECU)")} == pytest.approx(
            {r["source"]: r[figure] for r in api()}
        )
    gains = {r["rival"]: r["gain"] for r in panel("RMSE gain, on the days that both have")}
    assert gains == pytest.approx({r["rival"]: r["gain"] for r in api(table="gains")}) and len(
        gains
    ) == (1 if lead_day == 3 else 2)
    rolling = {r["metric"]: r["gain"] for r in panel("RMSE gain over the last 14 days")}
    assert rolling == pytest.approx(
        {r["rival"]: r["gain"] for r in api(table="gains", query="start=2026-09-06")}
    )
    daily = {
        (f"{r['time'].astimezone(UTC):%F}", r["metric"]): r["rmse"]
        for r in panel("Daily RMSE (TECU)")
    }
    assert daily == pytest.approx({(r["day"], r["source"]): r["rmse"] for r in api("day")})
    for by, title in {
        "hour": "RMSE by lead, as UTC hour (TECU)",
        "latitude": "RMSE by latitude (TECU)",
    }.items():
        bars = {row["part"]: row for row in panel(title)}
        assert [bars[str(r[by]).zfill(2)][r["source"]] for r in api(by)] == pytest.approx(
            [r["rmse"] for r in api(by)]
        )
    for figure in ("within_1_sigma", "within_2_sigma"):
        covered = [row[figure] for row in panel("Coverage of the error bars")]
        assert covered == pytest.approx([r[figure] for r in api("day") if r["source"] == "model"])


def test_the_panel_of_scores_as_served_gives_what_the_api_does(scored, grafana):
    panel = {row["reference"]: row for row in show(grafana, "As served: RMSE (TECU) and gain")}
    served = scored.json(f"/skill?{RANGE}")["as_served"]
    api = {row["rival"]: row for row in served if row["source"] == "model" and row["days"]}
    assert set(api) == {"code", "persistence"}
    for reference, row in api.items():
        for figure in ("days", "model_rmse", "gain"):
            assert panel[reference][figure] == pytest.approx(row[figure])


@pytest.mark.slow
def test_the_panels_and_metrics_of_updates_give_what_the_api_does(postgres, tmp_path):
    one = Service(postgres.new_database(), at("2026-10-20 07:30"), **with_stream(tmp_path))
    one.tick()
    api = {row["lead_hours"]: row for row in one.json("/skill")["updates"] if row["days"]}
    titles = [title for title in PANELS if title.startswith("Updates by lead")]
    with psycopg.connect(one.url, row_factory=dict_row) as connection:
        bars, gains = (show(connection, title, until="2026-10-21") for title in titles)
    assert [row["lead_hours"] for row in gains] == sorted(api) and len(api) > 1
    for row, bar in zip(gains, bars, strict=True):
        told = api[row["lead_hours"]]
        assert row == pytest.approx({figure: told[figure] for figure in row})
        assert (bar["update"], bar["daily"]) == pytest.approx(
            (told["model_rmse"], told["rival_rmse"])
        )
    metrics = one.get("/metrics").text
    assert "tecast_updates_serving 1" in metrics and "tecast_update_gain_ratio 0." in metrics
    one.clock.time += timedelta(hours=9)
    assert 'tecast_condition{kind="unused_stream"} 1' in one.get("/metrics").text
    one.close()


def test_live_runs_and_hindcasts_are_never_pooled(grafana):
    assert show(grafana, "Scores (TECU)") and show(grafana, "Scores (TECU)", mode="live") == []
    scores = [panel for panel in PANELS.values() if "squared_error" in str(panel["targets"])]
    assert scores and all("mode = '$mode'" in panel["targets"][0]["rawSql"] for panel in scores)


def firing(one):
    """The alerts that fire, which /status must agree with. Postgres reads the real clock."""
    with psycopg.connect(one.url, row_factory=dict_row) as connection:
        titles = {
            rule["title"]
            for rule in RULES
            if any(row["value"] for row in connection.execute(rule["data"][0]["model"]["rawSql"]))
        }
        (service,) = connection.execute("SELECT * FROM grafana_service")
    one.clock.time = datetime.now(UTC)
    status = one.json("/status")
    told = {condition["kind"].replace("_", " ").capitalize() for condition in status["conditions"]}
    assert titles - {"Stale forecast"} == told and ("Stale forecast" in titles) != status["ready"]
    assert service["next_run_expected_at"] == datetime.fromisoformat(status["next_run_expected_at"])
    return titles


def test_the_alerts_fire_when_status_warns(postgres, tmp_path):
    def publish(days_ago):
        day = now.date() - timedelta(days_ago)
        (tmp_path / f"{day}.inx").write_bytes(simulated_file(Product.RAPID, day))
        table.write_bytes(simulated_indices(now - timedelta(days_ago - 1), 40))

    now, table = datetime.now(UTC), tmp_path / "indices.csv"
    for days_ago in (5, 4, 3):
        publish(days_ago)
    one = Service(postgres.new_database(), now, archive=[str(tmp_path)], indices=str(table))
    assert firing(one) == {"Stale forecast"}
    table.write_bytes(simulated_indices(now - timedelta(9), 40))
    one.tick()
    assert firing(one) - {"Stale forecast"} == {"Late run", "Stale indices"}
    for days_ago in (2, 1):
        publish(days_ago)
    one.tick()
    assert firing(one) == set()
    note_disk(one.catalogue, OperationalError("", None, psycopg.errors.DiskFull("No space left")))
    assert firing(one) == {"Full disk"}
    one.close()


def test_an_upgrade_gives_grafanas_role_the_new_views(scored, postgres):
    engine = create_engine((url := postgres.new_database()).replace(":", "+psycopg:", 1))
    with engine.begin() as connection:
        command.upgrade(migration_config(connection), "0002")
    engine.dispose()
    Catalogue(url).close()
    with psycopg.connect(url, user=SOURCE["user"], password=PASSWORD) as connection:
        assert connection.execute("SELECT data FROM grafana_service").fetchall() == [("none yet",)]


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT * FROM runs",
        "DELETE FROM grafana_runs",
        "UPDATE grafana_sources SET failures = 0",
        "CREATE TABLE t ()",
        "CREATE TEMP TABLE t ()",
        "DROP VIEW grafana_runs",
    ],
)
def test_the_role_can_read_the_views_and_nothing_more(grafana, sql):
    grafana.execute("SET default_transaction_read_only = off")
    with pytest.raises(psycopg.errors.InsufficientPrivilege):
        grafana.execute(sql)


def test_a_dump_restored_into_an_empty_database_serves_the_same_bytes(scored, postgres):
    dump = subprocess.check_output(
        [postgres.bin / "pg_dump", "--format=custom", "--no-acl", scored.url]
    )
    subprocess.run(
        [postgres.bin / "pg_restore", "--no-owner", "--dbname", url := postgres.new_database()],
        input=dump,
        check=True,
    )
    restored = Service(url, scored.clock.now())
    for path in (
        "/runs",
        "/skill?by=day",
        "/observed/latest",
        *(f"/forecast/latest{tail}" for tail in ("", "/ionex", "/netcdf", "/map.png")),
    ):
        assert restored.get(path).raise_for_status().content == scored.get(path).content, path
    restored.close()
