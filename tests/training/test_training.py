import csv
from datetime import UTC, date, datetime
from pathlib import Path
from typing import get_args

import numpy as np
import pytest
import torch

from support.files import simulated_maps, write_days
from support.processes import BIN, TECAST, free_port, running, tecast_command
from tecast import forecast
from tecast.errors import InputError
from tecast.forecasting.model import load_model
from tecast.maps.products import Product
from tecast.network.architecture import PaperKind
from tecast.training import fitting
from tecast.training.experiments.plan import PLANS, Plan
from tecast.training.recipe import Recipe, Split, read_config
from tecast.training.samples import EpochSamples
from tecast.training.split import split_data
from tecast_service.archives.simulated import simulated_indices

FIRST, LAST = date(2026, 3, 1), date(2026, 3, 10)
TINY = {
    "network": {"layers": 1, "width": 6, "patch": 18, "window": 2},
    "fitting": {"epochs": 3, "windows_per_epoch": 8},
}
TINY_TOML = """
network = { layers = 1, width = 6, patch = 18, window = 2 }
fitting = { epochs = 2, windows_per_epoch = 16 }
"""


@pytest.fixture(scope="module")
def data():
    two_hourly = [day.isel(time=slice(None, None, 2)) for day in simulated_maps(FIRST, LAST)]
    return split_data(two_hourly, [], None, Split())


def weights(network):
    return torch.cat([parameter.flatten() for parameter in network.parameters()])


def test_no_window_comes_within_a_week_of_a_test_or_touches_validation():
    maps = simulated_maps(FIRST, date(2026, 3, 24))
    split = Split(
        test=[(date(2026, 3, 24),) * 2], validation=[(date(2026, 3, 6), date(2026, 3, 9))]
    )
    data = split_data(maps, maps, None, split)
    for windows in (data.training, data.pretraining):
        assert [day.day for day in windows.days()] == [1, 2, 3, 4, 5, 10, 11, 12, 13, 14, 15, 16]
    assert [day.day for day in data.validation[0].days()] == [6, 7, 8, 9]
    np.testing.assert_allclose(data.training.maps(0)[36], maps[3].vtec[0, :, :72], rtol=1e-6)


def test_rotating_seeds_each_hold_out_one_period_and_train_on_the_other():
    periods = [(date(2026, 3, 1), date(2026, 3, 4)), (date(2026, 3, 9), date(2026, 3, 12))]
    maps = simulated_maps(FIRST, date(2026, 3, 12))
    data = split_data(maps, maps, None, Split(validation=periods, rotate=True))
    for seed, held_out in [(0, {1, 2, 3, 4}), (1, {9, 10, 11, 12}), (2, {1, 2, 3, 4})]:
        share = data.for_seed(seed)
        assert [{day.day for day in one.days()} for one in share.validation] == [held_out]
        assert {day.day for day in share.training.days()} == set(range(1, 13)) - held_out
        assert not held_out & {day.day for day in share.pretraining.days()}


def test_a_blend_keeps_the_sun_in_place_and_its_past_and_future_alike():
    # Every day repeats the one before, so any blend must too.
    day = simulated_maps(FIRST, FIRST)[0].isel(time=slice(24))
    days = [day.assign_coords(time=day.time + np.timedelta64(n, "D")) for n in range(10)]
    data = split_data(days, [], None, Split())
    samples = EpochSamples(data, Recipe(sampling={"real_blends": 1}), seed=0, epoch=0)
    for index in range(20):
        inputs, truth = samples[index]
        hour = round((180 - np.degrees(inputs["sun"][1])) / 15) % 24
        np.testing.assert_allclose(truth[0], day.vtec[hour, :, :72], rtol=1e-4)
        np.testing.assert_allclose(truth[:12], inputs["maps"][-12:], rtol=1e-4)


def test_too_few_days_are_refused():
    with pytest.raises(InputError, match="too few days to train"):
        split_data(simulated_maps(FIRST, date(2026, 3, 5)), [], None, Split())


def test_an_interrupted_run_ends_as_an_unbroken_one(data, tmp_path, monkeypatch):
    shipped = read_config(Path("shipped"), Recipe)
    recipe = Recipe(
        network=shipped.network.model_dump() | TINY["network"],
        sampling=shipped.sampling,
        fitting=shipped.fitting.model_dump() | TINY["fitting"] | {"precision": "32-true"},
    )
    unbroken = fitting.fit(data, recipe, 0, tmp_path / "a")
    real_loss, calls = fitting.forecast_loss, []

    def failing_once(*arguments, **options):
        calls.append(1)
        if len(calls) == 4:
            raise MemoryError
        return real_loss(*arguments, **options)

    monkeypatch.setattr(fitting, "forecast_loss", failing_once)
    with pytest.raises(MemoryError):
        fitting.fit(data, recipe, 0, tmp_path / "b")
    resumed = fitting.fit(data, recipe, 0, tmp_path / "b")
    assert len(calls) == 4 + 4  # Only the second and third epoch ran again.
    assert torch.allclose(weights(resumed), weights(unbroken), atol=1e-6)
    assert not torch.equal(weights(fitting.fit(data, recipe, 1, tmp_path / "a")), weights(unbroken))


def test_training_stops_early_when_it_stops_helping(data, tmp_path):
    stuck = {"epochs": 20, "windows_per_epoch": 4, "learning_rate": 1e-30, "patience": 2}
    fitting.fit(data, Recipe(**TINY | {"fitting": stuck}), 0, tmp_path)
    with next(tmp_path.rglob("metrics.csv")).open() as log:
        assert {row["epoch"] for row in csv.DictReader(log)} == {"0", "1", "2"}


def test_two_processes_under_torchrun_train_from_the_catalogue(tmp_path):
    write_days(tmp_path / "maps", FIRST, LAST)
    (tmp_path / "tiny.toml").write_text(TINY_TOML)
    assert (
        tecast_command("backfill", FIRST, LAST, "--archive", "maps", cwd=tmp_path).returncode == 0
    )
    torchrun = [
        BIN / "torchrun",
        "--nproc-per-node=2",
        "--master-addr=127.0.0.1",
        f"--master-port={free_port()}",
        "--no-python",
    ]
    command = [*torchrun, TECAST, "train", "--config", "tiny.toml"]
    with running(command, tmp_path / "log", {"GLOO_SOCKET_IFNAME": "lo"}, tmp_path) as process:
        assert process.wait(900) == 0, (tmp_path / "log").read_text()
    checkpoint = torch.load(next(tmp_path.rglob("latest.ckpt")), weights_only=True)
    assert checkpoint["global_step"] == 4  # One process alone would have taken 8.
    model = load_model(tmp_path / "model.onnx")
    assert model.card.days.training == [(FIRST, date(2026, 3, 6))] and model.card.simulated
    maps, indices = simulated_maps(FIRST, date(2026, 3, 3)), tmp_path / "indices.csv"
    assert forecast(maps, model=model).model == model.label
    # The catalogue had no indices, so the network has never learned what they mean.
    indices.write_bytes(simulated_indices(datetime(2026, 3, 10, tzinfo=UTC), 60))
    with_indices = forecast(maps, indices, model=model)
    assert with_indices.has_indices and with_indices.vtec.equals(forecast(maps, model=model).vtec)
    assert with_indices.rms.equals(forecast(maps, model=model).rms)


def test_training_can_go_on_from_the_model_in_service(tmp_path):
    write_days(tmp_path / "maps", FIRST, date(2026, 3, 8))
    (tmp_path / "nudge.toml").write_text(
        "fitting = { epochs = 1, windows_per_epoch = 4, learning_rate = 1e-6 }"
    )
    tecast_command("migrate", cwd=tmp_path)
    done = tecast_command(
        "train", "maps", "--from", "service", "--config", "nudge.toml", cwd=tmp_path
    )
    assert done.returncode == 0, done.stderr
    tuned, maps = load_model(tmp_path / "model.onnx"), simulated_maps(FIRST, date(2026, 3, 3))
    assert FIRST in tuned.card.days and date(2021, 3, 19) in tuned.card.days
    assert abs(forecast(maps, model=tuned).vtec - forecast(maps).vtec).mean() < 0.3


def test_an_experiment_writes_its_report_and_resumes(tmp_path):
    write_days(tmp_path / "maps", FIRST, date(2026, 3, 8), [Product.FINAL])
    write_days(tmp_path / "maps", date(2026, 4, 1), date(2026, 4, 5), [Product.FINAL, Product.C1PG])
    (tmp_path / "plan.toml").write_text(
        f"""title = "Tiny"
        storm_day = 2026-04-04
        entrants = {{ SwinLSTM = {{ seeds = [0, 1] }}, ED-ConvLSTM-ND = {{}} }}
        training.march = {{ level = "high", training = [[2026-03-01, 2026-03-08]] }}
        tests.april = {{ level = "low", days = [2026-04-04, 2026-04-05] }}
        [overrides]{TINY_TOML}"""
    )
    first, again = (
        tecast_command("experiment", "plan.toml", "--archive", "maps", cwd=tmp_path)
        for _ in range(2)
    )
    assert (first.returncode, again.returncode) == (0, 0), first.stderr
    assert "training seed" in first.stderr and "training seed" not in again.stderr
    report = (tmp_path / "reports/plan/report.md").read_text()
    across = report.partition("## Across levels")[2]
    assert report.startswith("# SIMULATED")
    assert all(
        f"| {name} " in across
        for name in ("SwinLSTM", "ED-ConvLSTM-ND", "C1PG", "persistence", "shipped model")
    )
    assert len(list(tmp_path.glob("reports/plan/*.png"))) == report.count("![") == 3


def test_the_papers_plan_has_all_seven_networks_at_the_published_recipe():
    plan = read_config(Path("paper"), Plan, PLANS)
    recipes = [plan.recipe(name) for name in plan.entrants]
    assert [recipe.network.kind for recipe in recipes] == list(get_args(PaperKind))
    assert {(r.network.patch, r.fitting.batch, r.fitting.learning_rate) for r in recipes} == {
        (1, 2, 1e-4)
    }
