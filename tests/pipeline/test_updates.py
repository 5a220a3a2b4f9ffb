"""Hourly updates in the scheduler, from a simulated stream."""

from datetime import timedelta

import numpy as np
import pytest

from support.files import simulated_maps, write_days
from support.service import at, october, on_sqlite, pick
from support.streams import with_stream, write_stream
from tecast import simulation
from tecast.maps.products import Product
from tecast.times import DAY
from tecast_service.catalogue.tables import Analysis, Run

NOON = np.datetime64("2026-10-19T12")
BAD_STREAMS = {
    "five days off": lambda times: simulation.realtime(times - 5 * DAY),
    "frozen": lambda times: simulation.realtime(np.minimum(times, NOON)),
    "doubled": lambda times: simulation.realtime(times) * (1 + (times > NOON))[:, None, None],
    "noise": lambda times: np.random.default_rng(0).uniform(5, 60, (len(times), 71, 73)),
}


@pytest.fixture
def updating(service, tmp_path):
    one = service("2026-10-20 07:30", **with_stream(tmp_path))
    one.tick()
    return one


def updates_of(one):
    return [run for run in one.rows(Run) if run.kind == "update"]


def now(one):
    return one.json("/now?north=-87")


@pytest.mark.slow
def test_updates_serve_from_the_first_start_and_are_scored_and_later_dropped(
    updating, service, tmp_path
):
    assert pick(now(updating), "run_kind", "run_id") == ("update", updates_of(updating)[0].id)
    assert updating.json("/status")["updates"]["serving"] and len(updating.rows(Analysis)) == 8
    write_stream(tmp_path / "stream", october(20), october(20), 10)
    updating.tick("2026-10-20 09:30")
    restarted = service("2026-10-20 09:40", **updating.options)
    restarted.tick()
    assert [run.reference_time.hour for run in updates_of(updating)] == [7, 9]
    analysis = np.array(updating.json(f"/runs/{updates_of(updating)[1].id}")["vtec"])[0]

    write_days(tmp_path / "maps", october(20), october(20))
    updating.tick("2026-10-21 06:30")
    skill = updating.json("/skill?start=2026-10-20")
    by_lead = {row["lead_hours"]: row for row in skill["updates"] if row["mode"] == "live"}
    assert set(by_lead) == {0, 2, 4, 6, 8, 12} and by_lead[0]["gain"] > 0.2
    first = np.array(updating.json(f"/runs/{updates_of(updating)[0].id}")["vtec"])[0]
    truth = simulated_maps(october(20), october(20), Product.RAPID)[0].vtec.values[[7, 9]]
    errors = (np.array([first, analysis]) - truth)[..., :72]
    assert by_lead[0]["model_rmse"] == pytest.approx(np.sqrt(np.mean(errors**2)))
    served = {row["source"]: row["model_rmse"] for row in skill["as_served"]}
    assert served["model"] < served["daily"]

    updating.tick("2026-11-20 06:00")
    assert len(updates_of(updating)) == 2
    updating.tick("2026-11-20 07:00")
    assert not updates_of(updating) and not updating.rows(Analysis)
    write_days(tmp_path / "maps", october(20), october(20), [Product.FINAL])
    updating.tick()
    later = updating.json("/skill?start=2026-10-20")
    assert pick(later, "updates", "as_served") == pick(skill, "updates", "as_served")


@on_sqlite
def test_a_stream_that_stops_gives_way_to_the_daily_run_even_with_no_scheduler(updating):
    updating.tick("2026-10-20 12:59")
    assert now(updating)["run_kind"] == "update"
    updating.clock.time = at("2026-10-20 13:01")
    assert now(updating)["run_kind"] == "daily"
    updating.tick()
    assert "that of 2026-10-20 07:00" in updating.conditions()["unused_stream"]


@pytest.mark.slow
@on_sqlite
def test_updates_carry_on_while_code_is_late_as_far_as_the_daily_run_reaches(updating, tmp_path):
    end = max(run.end_time for run in updating.rows(Run) if run.kind == "daily")
    write_stream(tmp_path / "stream", october(20), end.date(), 3)
    updating.tick("2026-10-21 15:30")
    assert updating.json("/status")["updates"]["carrying_on"]
    assert now(updating)["run_id"].startswith("20261021T15") and "late" in now(updating)["reason"]
    assert updating.json("/best/2026-10-20?north=-87")["kind"][:24] == ["analysis"] * 24
    updating.clock.time = end + timedelta(hours=2, minutes=30)
    updating.tick()
    assert "no daily run covers this hour" in updating.conditions()["unused_stream"]


@on_sqlite
def test_a_damaged_update_is_made_again(updating, service):
    maps = now(updating)["vtec"]
    updating.flip_a_byte(Run, kind="update")
    assert now(service("2026-10-20 07:30"))["run_kind"] == "daily"
    updating.tick()
    assert pick(now(updating), "run_kind", "vtec") == ("update", maps)
    assert "damage" not in updating.conditions()


@pytest.mark.slow
@on_sqlite
@pytest.mark.parametrize("fault", BAD_STREAMS)
def test_a_bad_stream_is_not_used(service, tmp_path, fault):
    one = service("2026-10-20 07:30", **with_stream(tmp_path, BAD_STREAMS[fault]))
    one.tick()
    assert "is not being used" in one.conditions()["unused_stream"]
    assert now(one)["run_kind"] == "daily" and not updates_of(one)
