import json
import pickle
from dataclasses import replace
from datetime import UTC, date, datetime

import numpy as np
import onnx
import onnxruntime
import pytest

from support import ROOT
from support.files import simulated_maps
from support.models import PINNED, altered_model, format_1_model, pinned_values
from tecast import forecast
from tecast.drivers.index_files import parse_indices
from tecast.errors import ModelError
from tecast.forecasting.inputs import kp_hours, network_inputs
from tecast.forecasting.model import SHIPPED_MODEL, Model, load_model
from tecast.times import DAY, HOUR, days_from
from tecast.training.export import largest_difference, restore
from tecast.training.recipe import Recipe, read_config
from tecast_service.archives.simulated import simulated_indices

CONTENT = SHIPPED_MODEL.read_bytes()
INDICES = parse_indices(simulated_indices(datetime(2026, 7, 20, tzinfo=UTC), 60), "simulated")
START, MINUTE = np.datetime64("2026-07-11T00:00"), np.timedelta64(1, "m")


def inputs_at(start, issued_at, indices=INDICES):
    layout = load_model().card.layout
    history = np.random.default_rng(0).uniform(10, 20, (len(layout.history_times(start)), 71, 72))
    return network_inputs(history, start, indices, layout, issued_at)


def test_the_shipped_file_is_small_valid_and_made_by_the_committed_recipe():
    onnx.checker.check_model(onnx.load(SHIPPED_MODEL))
    assert len(CONTENT) < 10_000_000 and b"site-packages" not in CONTENT
    recipe = read_config(ROOT / "model/tecast/training/presets/shipped.toml", Recipe)
    assert Recipe(**load_model().card.recipe) == recipe


def test_a_forecast_is_a_few_operations_with_no_loop():
    nodes = onnx.load(SHIPPED_MODEL).graph.node
    assert len(nodes) <= 4000 and not {"Scan", "Loop", "If"} & {node.op_type for node in nodes}


def test_it_has_seen_no_day_within_a_week_of_a_test_set():
    margins = [
        ((2019, 11, 23), (2019, 12, 28)),
        ((2024, 5, 1), (2024, 6, 13)),
        ((2024, 8, 6), (2024, 9, 3)),
        ((2025, 3, 6), (2025, 4, 6)),
    ]
    seen = load_model().card.days
    assert date(2021, 3, 19) in seen
    assert not [day for a, b in margins for day in days_from(date(*a), date(*b)) if day in seen]


def test_the_shipped_model_gives_its_pinned_forecast():
    found = pinned_values(indices=INDICES, issued_at="2026-07-11T06:20")
    np.testing.assert_allclose(found, json.loads(PINNED.read_text())["shipped"], atol=0.021)


def test_a_file_of_format_1_forecasts_as_it_did_under_version_0_1_0():
    model = Model(format_1_model(), "old", "cpu")
    assert (model.card.layout.history_days, model.card.layout.lead_days) == (3, 2)
    np.testing.assert_allclose(
        pinned_values(model), json.loads(PINNED.read_text())["0.1.0"], atol=0.011
    )


def test_onnx_runtime_agrees_with_the_restored_networks():
    examples = [inputs_at(START, START + 9 * HOUR), inputs_at(START, START, None)]
    assert largest_difference(restore(load_model()), load_model(), examples) < 0.01


@pytest.mark.parametrize("issue_minutes", [0, 179, 380, 2400])
def test_no_map_of_the_day_and_no_unfinished_index_reaches_the_forecast(issue_minutes):
    issued_at, maps = (
        START + issue_minutes * MINUTE,
        simulated_maps(date(2026, 7, 6), date(2026, 7, 12)),
    )
    slot_ends = INDICES.days[:, None] + 3 * HOUR * np.arange(1, 9)

    def run(change, unfinished):
        changed = [day.assign(vtec=day.vtec * (1 + change * (day.time >= START))) for day in maps]
        kp = np.where(unfinished, (INDICES.kp + 8 * change) % 9, INDICES.kp)
        flux = INDICES.flux * (1 + change * (INDICES.days + 20 * HOUR > issued_at))
        indices = replace(INDICES, kp=kp, flux=flux)
        return forecast(changed, indices, day=date(2026, 7, 11), issued_at=issued_at)

    usual = run(0, False)
    assert run(0.5, slot_ends > issued_at).equals(usual)
    assert not run(0.5, slot_ends > issued_at - 3 * HOUR).vtec.equals(usual.vtec)


@pytest.mark.parametrize(
    ("hour", "issue_minutes", "until"),
    [(0, 380, 6), (0, 0, 0), (7, -100, -4), (8, -100, -2), (5, -130, -5), (0, 5000, 38)],
)
def test_kp_is_read_up_to_its_last_finished_value(hour, issue_minutes, until):
    start = START + hour * HOUR
    inputs = inputs_at(start, start + issue_minutes * MINUTE)
    assert inputs["has_indices"] == 1 and inputs["kp_until"] == until
    last = start + (until - 1) * HOUR
    day = np.flatnonzero((INDICES.days <= last) & (last < INDICES.days + DAY))[0]
    wanted = INDICES.kp[day, (last - INDICES.days[day]) // (3 * HOUR)]
    assert inputs["kp"][kp_hours(load_model().card.layout) == until - 1] == pytest.approx(wanted)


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
