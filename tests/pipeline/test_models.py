"""Which model is in service."""

from datetime import timedelta

import pytest

from support.files import write_days
from support.models import altered_model
from support.service import october, on_sqlite, pick
from tecast.errors import ModelError
from tecast.forecasting.model import load_model
from tecast.verification.comparison import Comparison
from tecast.verification.gains import Gain
from tecast.verification.scores import Scores
from tecast_service.catalogue import state
from tecast_service.pipeline.deployment import roll_back
from tecast_service.pipeline.promotion import Trial, promote
from tecast_service.pipeline.scheduler import Scheduler
from tecast_service.pipeline.worker import Worker


def compared(rmse=4, coverage=0.68, interval=(0.1, 0.3)):
    """With an incumbent whose RMSE is 5 and whose error bars hold 70%."""
    candidate, incumbent = (
        Scores.model_construct(rmse=error, within_1_sigma=share)
        for error, share in ((rmse, coverage), (5, 0.7))
    )
    return Comparison(candidate, incumbent, Gain(days=9, gain=0.2, interval=interval, days_won=1))


@pytest.mark.parametrize(
    ("first_day", "third_day", "objection"),
    [
        (compared(), compared(interval=(-0.1, 0.3)), "None"),
        (compared(interval=(-0.01, 0.4)), compared(), "no better, beyond what chance allows"),
        (compared(), compared(rmse=5.1), "worse on lead day 3"),
        (compared(coverage=0.6), compared(), "hold 60% of the truth on lead day 1"),
        (compared(), compared(coverage=0.8), "hold 80% of the truth on lead day 3"),
    ],
)
def test_a_promotion_needs_a_sure_gain_and_no_loss_elsewhere(first_day, third_day, objection):
    assert objection in str(Trial({1: first_day, 2: compared(), 3: third_day}).objection())


@on_sqlite
def test_a_failed_run_leaves_the_last_good_one_in_service(live, tmp_path):
    served = live.get("/forecast/today").content
    live.deploy(altered_model(tmp_path / "wild.onnx", factor=50))
    live.tick()
    assert live.get("/forecast/today").content == served
    assert "is refused" in live.json("/status")["days_without_run"][0]["reason"]


@on_sqlite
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


@on_sqlite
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
    live.deploy(own := altered_model(tmp_path / "own.onnx", factor=1.2))
    upgrade(1.3)
    assert live.json("/forecast/today")["model"] == load_model(own).label


@pytest.mark.slow
def test_a_worse_model_is_refused_a_better_one_goes_live_and_can_be_rolled_back(
    live, folder, tmp_path
):
    old, better, worse = (altered_model(tmp_path / f"{f}.onnx", factor=f) for f in (1.2, 1.1, 1.3))
    live.deploy(old)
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
