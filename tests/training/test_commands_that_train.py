import re
from datetime import UTC, date, datetime
from pathlib import Path
from typing import get_args

import pytest
import torch

from support.files import simulated_maps, write_days
from support.models import format_1_model
from support.processes import BIN, TECAST, free_port, running, tecast_command
from tecast import forecast
from tecast.forecasting.model import load_model
from tecast.maps.products import Product
from tecast.network.architecture import PaperKind
from tecast.training.experiments.plan import PLANS, Plan
from tecast.training.export import restore
from tecast.training.recipe import PRESETS, read_config
from tecast_service.archives.simulated import simulated_indices

FIRST, LAST = date(2026, 3, 1), date(2026, 3, 10)
TINY_TOML = """
network = { layers = 1, width = 6, patch = 18, window = 2 }
fitting = { epochs = 2, windows_per_epoch = 16 }
"""


@pytest.mark.slow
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


@pytest.mark.slow
def test_backfill_finetune_and_promote_work_as_the_manual_types_them(tmp_path):
    first, last = date(2026, 3, 1), date(2026, 3, 28)
    write_days(tmp_path / "maps", first, last)
    tecast_command("backfill", first, last, "--archive", "maps", cwd=tmp_path)
    preset = (PRESETS / "finetune.toml").read_text()
    (tmp_path / "short.toml").write_text(preset.replace("per_epoch = 1000", "per_epoch = 4"))
    done = tecast_command(
        "train", "--from", "service", "--config", "short.toml", "--epochs", 1, cwd=tmp_path
    )
    assert done.returncode == 0, done.stderr
    tuned, maps = load_model(tmp_path / "model.onnx"), simulated_maps(FIRST, date(2026, 3, 3))
    assert tuned.card.recipe["split"]["test"] == [["2026-03-19", "2026-03-28"]]
    assert FIRST in tuned.card.days and date(2021, 3, 19) in tuned.card.days
    assert date(2026, 3, 12) not in tuned.card.days
    # It is the parent after one step: not another network, nor one that is surely better.
    network = [restore(model).network.members.head.weight for model in (tuned, load_model())]
    assert 0 < (network[0] - network[1]).abs().max() < 0.01
    assert forecast(maps, model=tuned).model == tuned.label
    judged = tecast_command("models", "promote", "model.onnx", cwd=tmp_path)
    # The ten test days, and the week of margin.
    trial = re.search(r"RMSE (\S+) against (\S+) TECU on 17 days", judged.stdout + judged.stderr)
    assert trial and float(trial[1]) < 1.01 * float(trial[2]), judged.stderr


@pytest.mark.slow
@pytest.mark.parametrize(
    ("parent", "message"),
    [("shipped", "too few days.*the recipe finetune"), ("old.onnx", "format 1.*--from shipped")],
)
def test_a_start_that_cannot_work_says_why(tmp_path, parent, message):
    write_days(tmp_path / "maps", FIRST, date(2026, 3, 2))
    (tmp_path / "old.onnx").write_bytes(format_1_model())
    done = tecast_command("train", "maps", "--from", parent, "--config", "finetune", cwd=tmp_path)
    assert done.returncode == 1 and re.search(message, done.stderr), done.stderr


@pytest.mark.slow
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
