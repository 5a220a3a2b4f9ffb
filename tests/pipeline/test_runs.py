"""What the scheduler issues from a folder, and what the API then gives."""

import gzip
from datetime import date, timedelta

import pytest

from support.files import LOGIN_PAGE, plain_file, write_days
from support.models import altered_model
from tecast.errors import ModelError
from tecast.forecasting.model import load_model
from tecast.maps.products import Product
from tecast_service.archives.simulated import simulated_indices
from tecast_service.catalogue import models, state
from tecast_service.catalogue.tables import Run, SourceFile
from tecast_service.pipeline.deployment import roll_back
from tecast_service.pipeline.promotion import promote
from tecast_service.pipeline.scheduler import Scheduler
from tecast_service.pipeline.worker import Worker


def october(day):
    return date(2026, 10, day)


@pytest.fixture
def folder(tmp_path):
    write_days(tmp_path / "maps", october(16), october(19))
    return tmp_path / "maps"


@pytest.fixture
def live(service, folder):
    one = service("2026-10-20 06:30", archive=[str(folder)])
    one.tick()
    return one


def pick(document, *keys):
    return tuple(document[key] for key in keys)


def deploy(one, path):
    model = load_model(path)
    with one.catalogue.write() as session:
        models.add_model(session, model, one.clock.now())
        models.deploy(session, model.id, one.clock.now())


def test_with_no_forecast_the_api_says_what_it_waits_for(service, tmp_path):
    write_days(tmp_path, october(18), october(19))
    one = service("2026-10-20 06:30", archive=[str(tmp_path)])
    assert "three days in a row" in one.get("/forecast/latest").json()["detail"]
    one.tick()
    answer = one.get("/forecast/latest")
    assert answer.status_code == one.get("/ready").status_code == 503
    assert "2026-10-17 is not in" in answer.json()["detail"] and one.get("/health").is_success


def test_latest_moves_to_lead_day_2_at_midnight_and_goes_stale_after_it(live):
    keys = "day", "lead_day", "stale", "live"
    assert pick(live.json("/forecast/latest"), *keys) == ("2026-10-20", 1, False, True)
    assert pick(live.json("/forecast/tomorrow"), *keys) == ("2026-10-21", 2, False, True)
    assert pick(live.json("/forecast/2026-10-19"), *keys) == ("2026-10-19", 1, True, False)
    live.tick("2026-10-21 00:00")
    assert pick(live.json("/forecast/latest"), *keys) == ("2026-10-21", 2, False, True)
    assert live.get("/ready").is_success and live.get("/forecast/tomorrow/ionex").status_code == 404
    live.tick("2026-10-22 00:00")
    assert pick(live.json("/forecast/latest"), *keys) == ("2026-10-20", 1, True, True)
    assert live.get("/forecast/latest/ionex").headers["x-tecast-stale"] == "true"
    assert (live.get("/forecast/today").status_code, live.get("/ready").status_code) == (404, 503)
    assert live.json("/status")["waiting_for"] == "waiting for the maps of 2026-10-21"


def test_ingesting_and_issuing_again_changes_nothing(live, service, folder):
    before = live.json("/runs")
    write_days(folder / "copy", october(19), october(19))
    restarted = service("2026-10-20 09:00", archive=[str(folder)])
    restarted.tick()
    assert restarted.json("/runs") == before and len(restarted.rows(SourceFile)) == 4


def test_better_input_makes_a_new_run_only_while_its_day_lasts(live, folder):
    first = live.json("/forecast/today")["run_id"]
    issued = live.get(f"/runs/{first}").content
    write_days(folder, october(18), october(18), version=2)
    live.tick("2026-10-20 07:00")
    assert live.json("/forecast/today")["run_id"] != first
    assert live.get(f"/runs/{first}").content == issued
    assert sorted((run.day.day, run.number) for run in live.rows(Run)) == [
        (19, 1),
        (20, 1),
        (20, 2),
    ]
    live.backfill(october(18), october(18), reissue=True)
    assert len(live.rows(Run)) == 4


def test_a_live_lead_day_2_comes_before_a_later_hindcast(live, folder):
    write_days(folder, october(20), october(20))
    live.tick("2026-10-24 12:00")
    assert pick(live.json("/forecast/2026-10-21"), "lead_day", "live") == (2, True)
    assert pick(live.json("/forecast/2026-10-21?lead_day=1"), "lead_day", "live") == (1, False)


def test_input_that_is_a_day_late_still_makes_a_live_run(live, folder):
    live.tick("2026-10-21 23:58")
    write_days(folder, october(20), october(20))
    live.tick("2026-10-22 00:02")
    assert pick(live.json("/forecast/today"), "lead_day", "live") == (2, True)


def test_a_gap_degrades_a_run_and_a_longer_one_prevents_it(live, folder):
    write_days(folder, october(21), october(21))
    live.tick("2026-10-22 06:30")
    assert (
        live.json("/forecast/today")["degraded"]
        and b"DEGRADED" in live.get("/forecast/today/ionex").content
    )
    write_days(folder, october(24), october(24))
    live.tick("2026-10-25 06:30")
    assert live.get("/forecast/today").status_code == 404
    assert "24 of the 36 input maps are missing" in live.json("/status")["waiting_for"]


def test_bad_and_stray_files_do_not_stop_the_good_ones(service, folder):
    good = plain_file(Product.FINAL, october(15))
    bad = {"codg2860.26i": good, "codg2870.26i.Z": LOGIN_PAGE, "CODG2880.26I": good[:99_999]}
    for name, content in (
        bad | {"README": b"hello", ".DS_Store": b"\0", "caf\udce9 (1).txt": good}
    ).items():
        (folder / name).write_bytes(content)
    one = service("2026-10-20 06:30", archive=[str(folder)])
    one.tick()
    reasons = [problem["reason"] for problem in one.json("/status")["bad_files"]]
    assert [reason.partition(":")[0] for reason in reasons] == list(bad)[::-1]
    assert [run.day.day for run in one.rows(Run)].count(18) == 1 and one.get("/ready").is_success


def test_real_and_simulated_maps_never_share_a_catalogue(live, folder):
    unmarked = plain_file(Product.FINAL, october(15)).replace(b"SIMULATED DATA", b"              ")
    (folder / "other.gz").write_bytes(gzip.compress(unmarked, 1))
    live.tick()
    assert "holds simulated maps" in live.json("/status")["bad_files"][0]["reason"]


def test_indices_that_arrive_late_make_a_better_run(service, folder, tmp_path):
    (table := tmp_path / "indices.csv").write_bytes(LOGIN_PAGE)
    one = service("2026-10-20 06:30", archive=[str(folder)], indices=str(table))
    one.tick()
    assert (
        not one.json("/forecast/today")["has_indices"]
        and "indices.csv" in one.json("/status")["warnings"][0]
    )
    table.write_bytes(simulated_indices(one.clock.now(), 40))
    one.tick()
    assert one.json("/forecast/today")["has_indices"] and not one.json("/status")["warnings"]


def test_a_failed_run_leaves_the_last_good_one_in_service(live, tmp_path):
    served = live.get("/forecast/today").content
    deploy(live, altered_model(tmp_path / "wild.onnx", factor=50))
    live.tick()
    assert live.get("/forecast/today").content == served
    assert "is refused" in live.json("/status")["days_without_run"][0]["reason"]


def test_status_shows_the_provider_of_the_service_and_no_other(live):
    with live.catalogue.write() as session:
        state.put(session, state.PROVIDER, "CUDAExecutionProvider")
    with pytest.raises(ModelError, match="in service already"):
        promote(live.catalogue, load_model(), "cpu")
    backfill = Worker(live.settings, live.catalogue)
    backfill.introduce_sources(only=False)
    backfill.backfill(october(16), october(17), progress=lambda _: None)
    assert live.json("/status")["provider"] == "CUDAExecutionProvider"
    Scheduler(Worker(live.settings, live.catalogue), 60).tick()
    assert live.json("/status")["provider"] == load_model().provider


def test_a_new_releases_model_replaces_the_shipped_one_but_not_an_operators(
    live, tmp_path, monkeypatch
):
    def upgrade(factor):
        shipped = altered_model(tmp_path / f"{factor}.onnx", factor=factor)
        monkeypatch.setattr("tecast_service.pipeline.deployment.SHIPPED_MODEL", shipped)
        Worker(live.settings, live.catalogue).tick()
        return load_model(shipped).label

    before = live.json("/forecast/today")
    assert upgrade(1.1) == live.json("/forecast/today")["model"] != before["model"]
    assert live.json(f"/runs/{before['run_id']}")["model"] == before["model"]
    deploy(live, own := altered_model(tmp_path / "own.onnx", factor=1.2))
    upgrade(1.3)
    assert live.json("/forecast/today")["model"] == load_model(own).label


def test_a_worse_model_is_refused_a_better_one_goes_live_and_can_be_rolled_back(
    live, folder, tmp_path
):
    old, better, worse = (altered_model(tmp_path / f"{f}.onnx", factor=f) for f in (1.2, 1.1, 1.3))
    deploy(live, old)
    with pytest.raises(ModelError, match="needs 7"):
        promote(live.catalogue, load_model(better), "cpu")
    write_days(folder, october(9), october(15))
    live.tick()
    before = live.json("/forecast/today")
    with pytest.raises(ModelError, match="is no better"):
        promote(live.catalogue, load_model(worse), "cpu")
    seen = {"training": [["2026-10-01", "2026-10-15"]]}
    with pytest.raises(ModelError, match="only 4 days"):
        promote(live.catalogue, load_model(altered_model(tmp_path / "seen.onnx", days=seen)), "cpu")
    assert promote(live.catalogue, load_model(better), "cpu").gain.days == 8
    live.tick()
    assert live.json("/forecast/today")["model"] == load_model(better).label
    assert (
        live.json(f"/runs/{before['run_id']}")["model"] == before["model"] == load_model(old).label
    )
    roll_back(live.catalogue)
    live.clock.time += timedelta(minutes=1)
    live.tick()
    assert pick(live.json("/forecast/today"), "model", "vtec") == pick(before, "model", "vtec")
