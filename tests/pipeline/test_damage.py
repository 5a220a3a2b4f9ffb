"""One flipped byte in a stored run, map or model."""

from datetime import date

from support.files import write_days
from support.models import altered_model
from support.service import october, on_sqlite, pick
from tecast.forecasting.model import load_model
from tecast_service.catalogue import state
from tecast_service.catalogue.tables import Damage, Run, SourceFile, StoredModel


def test_the_api_goes_past_a_damaged_run_and_the_scheduler_makes_it_again(live, service):
    good = live.json("/forecast/today")
    live.flip_a_byte(Run, day=october(20))
    replica = service("2026-10-20 07:00")
    assert pick(replica.json("/forecast/latest"), "day", "lead_day") == ("2026-10-20", 2)
    assert good["run_id"] in replica.conditions()["damage"]
    live.tick("2026-10-20 07:01")
    assert live.json("/forecast/today") == good and "damage" not in live.conditions()


@on_sqlite
def test_it_is_not_ready_on_damaged_runs_alone(live):
    for day in (19, 20):
        live.flip_a_byte(Run, day=october(day))
    assert live.get("/ready").status_code == 503
    live.tick()
    assert live.get("/ready").is_success and not any(run.damaged for run in live.rows(Run))


def test_a_damaged_map_is_fetched_again_before_the_next_run(live, folder):
    live.flip_a_byte(SourceFile, day=october(18))
    write_days(folder, october(20), october(20))
    live.tick("2026-10-21 06:30")
    assert pick(live.json("/forecast/today"), "lead_day", "degraded") == (1, False)
    (damage,) = live.rows(Damage)
    assert "2026291" in damage.name and damage.repaired_at and len(live.rows(Run)) == 3


@on_sqlite
def test_a_damaged_map_that_cannot_be_fetched_is_named_and_stops_nothing(live, folder):
    live.flip_a_byte(SourceFile, day=october(18))
    next(folder.glob("*2026291*")).unlink()
    write_days(folder, october(20), october(20))
    live.tick("2026-10-21 06:30")
    assert pick(live.json("/forecast/today"), "lead_day", "degraded") == (1, True)
    assert "2026291" in live.conditions()["damage"]


@on_sqlite
def test_a_damaged_model_gives_way_to_the_shipped_one_which_is_restored(
    live, service, folder, tmp_path
):
    own = live.deploy(altered_model(tmp_path / "own.onnx", factor=1.1))
    for model in (own, load_model()):
        live.flip_a_byte(StoredModel, "content", id=model.id)
    write_days(folder, october(20), october(20))
    restarted = service("2026-10-21 06:30", archive=[str(folder)])
    restarted.tick()
    assert pick(restarted.json("/forecast/today"), "lead_day", "model") == (1, load_model().label)
    assert own.id in restarted.conditions()["damage"]


@on_sqlite
def test_a_failing_tick_shows_until_one_succeeds(live, monkeypatch):
    with monkeypatch.context() as patched:
        patched.setattr(live.worker, "tick", lambda: open("/dev/null/x"))  # noqa: SIM115
        live.tick()
    assert "Not a directory" in live.conditions()["failing_worker"]
    live.tick()
    assert "failing_worker" not in live.conditions()


@on_sqlite
def test_catching_up_is_bounded_and_says_what_it_left(live, service, tmp_path):
    def left():
        with later.catalogue.read() as session:
            return state.left_to_backfill(session)

    write_days(tmp_path / "new", date(2027, 3, 31), date(2027, 3, 31))
    write_days(tmp_path / "new", date(2027, 1, 1), date(2027, 1, 1))
    later = service("2027-04-01 06:30", archive=[str(tmp_path / "new")])
    later.tick()
    assert [file.day for file in later.rows(SourceFile)][4:] == [date(2027, 3, 31)]
    assert "tecast backfill 2026-10-20 2027-03-01" in later.conditions()["left_to_backfill"]
    later.backfill(date(2027, 1, 1), date(2027, 3, 1))
    later.tick()
    assert left() == [(october(20), date(2026, 12, 31))]
