"""What the scheduler issues from a folder, and what the API then gives."""

import gzip

import tecast
from support.files import LOGIN_PAGE, plain_file, simulated_maps, write_days
from support.service import october, on_sqlite, pick
from tecast.forecasting.model import load_model
from tecast.maps.products import Product
from tecast_service.catalogue.indices import load_indices
from tecast_service.catalogue.tables import Run, SourceFile

LAYOUT = load_model().card.layout


@on_sqlite
def test_with_no_forecast_the_api_says_what_it_waits_for(service, tmp_path):
    write_days(tmp_path, october(18), october(19))
    one = service("2026-10-20 06:30", archive=[str(tmp_path)])
    assert "three days in a row" in one.get("/forecast/latest").json()["detail"]
    one.tick()
    answer = one.get("/forecast/latest")
    assert answer.status_code == one.get("/ready").status_code == 503
    assert "2026-10-17 is not in" in answer.json()["detail"] and one.get("/health").is_success


def test_latest_moves_to_lead_day_2_at_midnight_and_goes_stale_after_the_last(live):
    keys = "day", "lead_day", "stale", "live"
    assert pick(live.json("/forecast/latest"), *keys) == ("2026-10-20", 1, False, True)
    assert pick(live.json("/forecast/tomorrow"), *keys) == ("2026-10-21", 2, False, True)
    assert pick(live.json("/forecast/2026-10-19"), *keys) == ("2026-10-19", 1, True, False)
    live.tick("2026-10-21 00:00")
    assert pick(live.json("/forecast/latest"), *keys) == ("2026-10-21", 2, False, True)
    assert live.get("/ready").is_success
    assert live.get("/forecast/tomorrow/ionex").is_success == (LAYOUT.lead_days > 2)
    live.tick(f"{october(20 + LAYOUT.lead_days)} 00:00")
    assert pick(live.json("/forecast/latest"), *keys) == ("2026-10-20", 1, True, True)
    assert live.get("/forecast/latest/ionex").headers["x-tecast-stale"] == "true"
    assert (live.get("/forecast/today").status_code, live.get("/ready").status_code) == (404, 503)
    assert (
        live.json("/status")["waiting_for"]
        == f"waiting for the maps of {october(19 + LAYOUT.lead_days)}"
    )


@on_sqlite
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


@on_sqlite
def test_input_that_is_a_day_late_still_makes_a_live_run(live, folder):
    live.tick("2026-10-21 23:58")
    write_days(folder, october(20), october(20))
    live.tick("2026-10-22 00:02")
    assert pick(live.json("/forecast/today"), "lead_day", "live") == (2, True)


@on_sqlite
def test_a_gap_degrades_a_run_and_a_longer_one_prevents_it(live, folder):
    write_days(folder, october(21), october(21))
    live.tick("2026-10-22 06:30")
    assert (
        live.json("/forecast/today")["degraded"]
        and b"DEGRADED" in live.get("/forecast/today/ionex").content
    )
    write_days(folder, october(24), october(24))
    live.tick("2026-10-25 06:30")
    assert october(25) not in [run.day for run in live.rows(Run)]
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


@on_sqlite
def test_real_and_simulated_maps_never_share_a_catalogue(live, folder):
    unmarked = plain_file(Product.FINAL, october(15)).replace(b"SIMULATED DATA", b"              ")
    (folder / "other.gz").write_bytes(gzip.compress(unmarked, 1))
    live.tick()
    assert "holds simulated maps" in live.json("/status")["bad_files"][0]["reason"]


@on_sqlite
def test_a_first_start_issues_at_once_and_scores_the_run_with_all_its_history(service, folder):
    write_days(folder, october(14), october(15))
    one = service("2026-10-20 06:30", archive=[str(folder)])
    one.tick()
    runs = sorted((run for run in one.rows(Run) if run.live), key=lambda run: run.number)
    assert len(runs[0].inputs) <= 4 and [run for run in runs if run.scored] == runs[-1:]
    assert len(runs[-1].inputs) == min(6, LAYOUT.history_days)
    write_days(folder, october(13), october(13))
    one.tick("2026-10-20 09:00")
    assert [run.id for run in one.rows(Run) if run.live and run.scored] == [runs[-1].id]


@on_sqlite
def test_an_idle_tick_reads_no_source_file_and_publishes_nothing(live, monkeypatch):
    revision = live.catalogue.revision
    monkeypatch.delattr("tecast_service.catalogue.files.stored_maps")
    live.tick("2026-10-20 06:31")
    assert live.catalogue.revision == revision and "failing_worker" not in live.conditions()


@on_sqlite
def test_a_live_run_reads_kp_up_to_its_issue_and_a_hindcast_up_to_the_usual_time(service, folder):
    one = service("2026-10-20 13:00", archive=[str(folder)], indices="simulated")
    one.tick()
    maps = simulated_maps(october(16), october(19), Product.RAPID)
    with one.catalogue.read() as session:
        indices = load_indices(session)
    for day, issued_at in (("2026-10-20", "13:00"), ("2026-10-19", "06:20")):
        alike = tecast.forecast(maps, indices, day=day, issued_at=f"{day}T{issued_at}")
        assert one.json(f"/forecast/{day}")["run_id"] == alike.attrs["run_id"]
