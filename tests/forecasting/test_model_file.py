import lzma
import pickle
from datetime import date

import numpy as np
import onnx
import onnxruntime
import pytest

from support import ROOT
from support.files import simulated_maps
from support.models import altered_model
from tecast.errors import ModelError
from tecast.forecasting.history import gather_history
from tecast.forecasting.inputs import network_inputs
from tecast.forecasting.model import SHIPPED_MODEL, Model, load_model
from tecast.times import days_from
from tecast.training.export import largest_difference, restore
from tecast.training.recipe import Recipe, read_config

CONTENT = SHIPPED_MODEL.read_bytes()
# A tiny network that version 0.1.0 trained on simulated maps.
FROM_0_1_0 = lzma.decompress((ROOT / "tests/forecasting/model-0.1.0.onnx.xz").read_bytes())


def test_the_shipped_file_is_small_valid_and_made_by_the_committed_recipe():
    onnx.checker.check_model(onnx.load(SHIPPED_MODEL))
    assert len(CONTENT) < 10_000_000 and b"site-packages" not in CONTENT
    recipe = read_config(ROOT / "model/tecast/training/presets/shipped.toml", Recipe)
    assert Recipe(**load_model().card.recipe) == recipe


def test_it_has_seen_no_day_within_a_week_of_a_test_set():
    margins = [
        ((2019, 11, 23), (2019, 12, 28)),
        ((2024, 5, 1), (2024, 6, 13)),
        ((2025, 3, 6), (2025, 4, 6)),
    ]
    seen = load_model().card.days
    assert date(2021, 3, 19) in seen
    assert not [day for a, b in margins for day in days_from(date(*a), date(*b)) if day in seen]


@pytest.mark.parametrize("content", [CONTENT, FROM_0_1_0], ids=["shipped", "0.1.0"])
def test_onnx_runtime_agrees_with_the_restored_networks(content):
    history = gather_history(simulated_maps(date(2026, 7, 1), date(2026, 7, 3)))
    inputs = network_inputs(history.vtec, np.datetime64("2026-07-04"), None)
    model = Model(content, "x", "cpu")
    assert largest_difference(restore(model), model, [inputs]) < 0.01


@pytest.mark.parametrize(
    "content",
    [
        b"",
        CONTENT[:100_000],
        CONTENT[:500_000] + bytes([CONTENT[500_000] ^ 1]) + CONTENT[500_001:],
        pickle.dumps(print),
    ],
    ids=["empty", "cut off", "one bit", "pickle"],
)
def test_a_damaged_file_is_refused(content):
    with pytest.raises(ModelError, match=r"^model\.onnx: is damaged"):
        Model(content, "model.onnx")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 3}, "has format 3"),
        ({"layout": {"lat": (85, -85, -5)}}, "is for other maps than tecast"),
        ({"layout": {"output_maps": 13}}, "is for other maps than its card says"),
        ({"days": 3}, "no valid"),
    ],
)
def test_a_mismatched_file_is_refused(tmp_path, change, message):
    with pytest.raises(ModelError, match=message):
        load_model(altered_model(tmp_path / "model.onnx", **change))


@pytest.mark.filterwarnings("ignore:Specified provider")
def test_cuda_that_is_listed_but_does_not_load_fails_loudly(monkeypatch):
    if Model(CONTENT, "x", "auto").provider != "CPUExecutionProvider":
        assert Model(CONTENT, "x", "cuda").provider == "CUDAExecutionProvider"
        return
    with pytest.raises(ModelError, match="TECAST_DEVICE is cuda"):
        Model(CONTENT, "x", "cuda")
    # What the GPU wheel reports on a machine whose driver is missing.
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: ["CUDAExecutionProvider"])
    with pytest.raises(ModelError, match="CUDA did not load"):
        Model(CONTENT, "x", "cuda")
    assert Model(CONTENT, "x", "auto").provider == "CPUExecutionProvider"
