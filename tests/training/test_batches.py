from dataclasses import replace
from datetime import date

import numpy as np
import pytest
import torch

from support.training import data, indices, maps, pool_of, tiny_recipe
from tecast.forecasting.inputs import kp_hours, map_inputs, network_inputs
from tecast.network.architecture import LAYOUT
from tecast.network.forecaster import Forecaster
from tecast.times import HOUR
from tecast.training.batches import draw_batch, fill_gaps
from tecast.training.corpus import TRUTH
from tecast.training.recipe import DataSplit, Sampling
from tecast.training.split import split_data
from tecast.training.steps import training_loss

NO_PRETRAINING = torch.tensor(0.0)


def draw(parts, size, seeds=(0,), **settings):
    torch.manual_seed(0)
    sampling = Sampling(**settings)
    return draw_batch(pool_of(parts, sampling, seeds), sampling, size, NO_PRETRAINING)


@pytest.mark.parametrize("window", [0, 49, 96])
def test_a_plain_draw_is_what_a_served_run_would_read(window):
    one = data().training[window : window + 1]
    batch = draw(replace(data(), training=one), 1, with_less_history=0, issued_on_time=1)
    start, stored = one.starts[0], one.maps(0)
    served = network_inputs(stored[: TRUTH.start], start, indices(), LAYOUT, start + 6 * HOUR)
    known = kp_hours(LAYOUT) < served["kp_until"]
    assert batch.inputs.keys() == served.keys()
    for name, values in served.items():
        part = known if name == "kp" else ...
        assert np.allclose(batch.inputs[name][0].numpy()[part], values[part], 1e-4, 0.01), name
    np.testing.assert_allclose(batch.truth[0], stored[TRUTH], rtol=1e-5)


def test_gaps_are_filled_as_in_a_served_run():
    recent = np.random.default_rng(0).uniform(1, 50, (36, 71, 72)).astype(np.float32)
    recent[:12], recent[20, 3:5], recent[5::12, 7, 9] = np.nan, np.nan, np.nan
    filled = fill_gaps(torch.from_numpy(recent)[None])[0]
    np.testing.assert_allclose(filled, map_inputs(recent, LAYOUT)["maps"], rtol=1e-5)


def test_a_blend_keeps_the_sun_in_place_and_its_past_and_future_alike():
    # Every day repeats the one before, so any blend must too.
    day = maps()[0].isel(time=slice(24))
    days = [day.assign_coords(time=day.time + np.timedelta64(n, "D")) for n in range(10)]
    inputs, truth, _ = draw(split_data(days, [], None, DataSplit()), 12, real_blends=1)
    hours = ((180 - inputs["sun"][:, 1].rad2deg()) / 15).round().int() % 24
    np.testing.assert_allclose(truth[:, 0], day.vtec[hours.numpy(), :, :72], rtol=1e-4)
    np.testing.assert_allclose(truth[:, :12], inputs["maps"][:, -12:], rtol=1e-4)


def test_draws_cover_late_and_early_kp_short_histories_gaps_and_no_indices():
    late = replace(data(), training=data().training[-24:])
    inputs = draw(late, 48, issued_on_time=0, without_indices=0.2, with_gaps=0.3).inputs
    given, older_days = inputs["has_indices"] > 0, inputs["older_present"].sum(dim=1) / 12
    assert inputs["kp_until"][given].min() < 0 and inputs["kp_until"][given].max() > 30
    assert not given.all() and not inputs["kp"][~given[:, 0]].any()
    assert older_days.min() == 0 and older_days.max() > 3
    assert inputs["present"].sum(dim=1).min() == 24 and inputs["maps"].isfinite().all()


def test_a_member_learns_nothing_from_a_blend_with_the_period_that_it_holds_out():
    periods = [(date(2026, 3, 1), date(2026, 3, 5)), (date(2026, 3, 10), date(2026, 3, 14))]
    # Two separate records, and only the first is flat.
    files = [day.assign(vtec=day.vtec * 0 + 20) for day in maps()[:5]] + maps()[9:]
    parts = split_data(files, [], None, DataSplit(validation=periods, rotate=True))
    inputs, _, trains = draw(parts, 24, seeds=(0, 1), real_blends=1)
    flat = inputs["maps"].std(dim=(1, 2, 3)) < 1e-3
    assert torch.equal(trains[:, 1], flat) and not (trains[:, 0] & flat).any()
    assert trains.any(dim=0).all() and not trains.any(dim=1).all()


@pytest.mark.slow
def test_a_step_traces_as_one_graph_that_draws_anew_each_time():
    recipe, graphs = tiny_recipe(), []
    network, pool = Forecaster(recipe.network, 2), pool_of(data(), recipe.sampling, recipe.seeds)

    def record(graph, inputs):
        graphs.append(graph)
        return graph

    step = torch.compile(training_loss, fullgraph=True, backend=record)
    losses = [step(network, pool, recipe, torch.tensor(0.0)) for _ in range(3)]
    losses[-1].backward()
    assert len(graphs) == 1 and len({loss.item() for loss in losses}) == 3
    assert all(weight.grad is not None for weight in network.parameters())
    # Each of these would make the host wait for the device.
    assert not {"item", "tolist", "nonzero"} & {str(node.target) for node in graphs[0].graph.nodes}
