"""What is wrong shows in /status and in /metrics alike."""

import re
import shutil
from datetime import date
from types import SimpleNamespace

import pytest
from sqlalchemy import event, update

import tecast
from support.service import Service, at
from tecast.maps.products import CODE_NAMES, Product
from tecast_service.archives.simulated import simulated_file, simulated_indices
from tecast_service.catalogue.tables import Run


def put_day(folder, day):
    day = date(2026, 10, day)
    path = folder / CODE_NAMES[Product.RAPID].long(day)
    path.write_bytes(simulated_file(Product.RAPID, day))
    return path


@pytest.fixture
def one(tmp_path):
    """A healthy service, just after the run of 2026-10-20."""
    (maps := tmp_path / "maps").mkdir()
    for day in (17, 18, 19):
        put_day(maps, day)
    (table := tmp_path / "indices.csv").write_bytes(simulated_indices(at("2026-10-21"), 40))
    one = Service(
        f"sqlite:///{tmp_path}/tecast.db",
        at("2026-10-20 07:00"),
        archive=[str(maps)],
        indices=str(table),
    )
    one.maps, one.table = maps, table
    one.tick()
    yield one
    one.close()


def raised(one):
    status, metrics = one.json("/status"), one.get("/metrics").text
    by_kind = {condition["kind"]: condition["message"] for condition in status["conditions"]}
    assert set(re.findall(r'tecast_condition\{kind="(\w+)"\} 1', metrics)) == set(by_kind)
    assert status["warnings"] == [condition["message"] for condition in status["conditions"]]
    return by_kind


def test_a_healthy_service_warns_of_nothing_and_gives_its_version(one):
    status, metrics = one.json("/status"), one.get("/metrics").text
    assert raised(one) == {} and status["next_run_expected_at"] == "2026-10-21T06:20:00Z"
    assert status["version"] == tecast.__version__
    assert f'tecast_build_info{{version="{tecast.__version__}"}} 1' in metrics
    expected = re.search(r"^tecast_next_run_expected_timestamp_seconds (.*)", metrics, re.M)[1]
    assert float(expected) == at("2026-10-21 06:20").timestamp()


def test_a_run_is_late_two_hours_after_its_time_until_it_comes(one):
    one.table.write_bytes(simulated_indices(at("2026-10-22"), 40))
    one.tick("2026-10-21 08:19")
    assert raised(one) == {}
    one.tick("2026-10-21 13:46")
    assert re.match(
        "The run of 2026-10-21 is late.*06:20.*maps of 2026-10-20", raised(one)["late_run"]
    )
    assert one.json("/status")["next_run_expected_at"] == "2026-10-21T06:20:00Z"
    one.tick("2026-10-22 00:30")
    assert "2026-10-21 is late" in raised(one)["late_run"]
    for day in (20, 21):
        put_day(one.maps, day)
    one.table.write_bytes(simulated_indices(at("2026-10-22"), 41))
    one.tick()
    assert raised(one) == {}


def test_indices_that_no_longer_reach_yesterday_are_stale(one):
    put_day(one.maps, 20)
    one.tick("2026-10-21 09:00")
    assert raised(one) == {
        "stale_indices": "The indices are stale: Kp ends on 2026-10-19, and F10.7 on 2026-10-19."
    }


def test_a_full_disk_shows_until_there_is_room_again(one):
    def allow_no_growth(connection, _):
        connection.execute("PRAGMA max_page_count = 1")

    event.listen(one.catalogue.engine, "connect", allow_no_growth)
    one.catalogue.engine.dispose()
    put_day(one.maps, 16)
    one.tick()
    assert "full" in raised(one)["full_disk"]
    replica = Service(one.url, one.clock.now())
    assert "full_disk" in raised(replica)
    replica.close()
    event.remove(one.catalogue.engine, "connect", allow_no_growth)
    one.catalogue.engine.dispose()
    one.tick()
    assert raised(one) == {}


def test_a_disk_that_is_almost_full_shows_before_a_write_fails(one, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: SimpleNamespace(free=9_000_000))
    assert "9 MB are free" in raised(one)["full_disk"]


def test_a_damaged_run_is_not_ready_and_is_named(one):
    run_id = one.json("/status")["forecast"]["run_id"]
    with one.catalogue.write() as session:
        session.execute(update(Run).values(maps=b"damaged"))
    assert one.get("/ready").status_code == 503
    assert run_id in raised(one)["damage"] and "tecast_ready 0" in one.get("/metrics").text
    one.tick()
    assert one.get("/ready").is_success and raised(one) == {}
    listed = [file for file in one.json("/status")["bad_files"] if run_id in file["reason"]]
    assert [file["state"] for file in listed] == ["repaired"]


def test_each_bad_file_is_named_with_its_reason(one):
    cut, wrong = put_day(one.maps, 16), put_day(one.maps, 19)
    cut.write_bytes(cut.read_bytes()[:50_000])
    wrong.write_bytes(re.sub(rb"-1( +EXPONENT)", rb" 0\1", wrong.read_bytes()))
    one.tick()
    reasons = {file["state"]: file["reason"] for file in one.json("/status")["bad_files"]}
    assert reasons["refused"].startswith(f"{cut.name}: ")
    assert reasons["flawed"].startswith(f"{wrong.name}: ")
    assert reasons["flawed"] in raised(one)["flawed_input"]


@pytest.mark.parametrize(("archive", "times"), [([], 1), (["http://127.0.0.1:1"], 0)])
def test_no_network_is_said_once_and_never_of_a_mirrors_closed_port(tmp_path, archive, times):
    one = Service(f"sqlite:///{tmp_path}/tecast.db", at("2026-10-20 12:00"), archive=archive)
    one.tick()
    assert one.get("/status").text.count("no network") == times
    assert "cannot connect" in raised(one)["failing_source"]
    assert ("no_network" in raised(one)) == bool(times)
    one.close()
