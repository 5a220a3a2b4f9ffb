import math

import numpy as np
import pytest
import torch

from support.training import TINY_NETWORK, data, indices
from tecast.drivers.index_files import read_indices
from tecast.drivers.magnetic import dip_latitude, geomagnetic_latitude, modified_dip
from tecast.forecasting.inputs import kp_hours, lunar_tide, network_inputs, no_indices, sun_position
from tecast.forecasting.model import load_model
from tecast.forecasting.observations import Observations
from tecast.maps.folders import Folder
from tecast.network import globe
from tecast.network.architecture import LAYOUT, Architecture
from tecast.network.drivers import tidal_waves
from tecast.network.features import FeatureMaker
from tecast.network.forecaster import Forecaster, batch_of_one
from tecast.network.older_days import SPANS
from tecast.training.export import restore
from tecast.training.objective import kp_loss
from tecast.training.samples import samples

SHAPE = Architecture(**TINY_NETWORK, local_unrest=True, estimate_kp=True)


@pytest.fixture
def inputs():
    """Of a window that has four older days."""
    return batch_of_one(next(samples(data().training[-1:], indices())).inputs)


def scrambled(shape, count):
    torch.manual_seed(0)
    network = Forecaster(shape, count).eval().requires_grad_(False)
    for weight in network.members.parameters():
        weight += 0.05 * torch.randn_like(weight)
    return network


def test_members_in_one_batch_forecast_as_they_do_alone(inputs):
    network = scrambled(SHAPE.model_copy(update={"layers": 2}), 3)
    two = {
        name: torch.cat([values, values * (0.5 if "maps" in name else 1)])
        for name, values in inputs.items()
    }

    def unclipped(one, batch):
        return one.mean_forecast(one.features(batch))[0]

    alone = torch.stack([unclipped(network.select([member]), inputs) for member in range(3)])
    assert alone.std(dim=0).mean() > 0.01
    assert torch.allclose(unclipped(network, two)[:1], alone.mean(dim=0), atol=1e-4)


@pytest.mark.parametrize(("mirrored", "turn"), [(True, 0), (False, 19), (True, 40)])
@torch.no_grad()
def test_features_move_with_a_mirrored_and_turned_world(inputs, monkeypatch, mirrored, turn):
    def move(maps):
        return (maps.flip(-2) if mirrored else maps).roll(turn, -1)

    def features(given):
        torch.manual_seed(0)
        return FeatureMaker(SHAPE)(given)

    sign, upright = -1 if mirrored else 1, features(inputs)
    for field in (dip_latitude, geomagnetic_latitude, modified_dip):
        moved_field = sign * move(torch.from_numpy(field(*LAYOUT.nodes()))).numpy()
        monkeypatch.setattr(globe, field.__name__, lambda *nodes, values=moved_field: values)
    sun = inputs["sun"] * torch.tensor([sign, 1, sign]) + torch.tensor(
        [0, math.radians(5 * turn), 0]
    )
    moved = features(
        inputs | {name: move(inputs[name]) for name in ("maps", "older_maps")} | {"sun": sun}
    )
    for name in ("past", "geometry", "variability"):
        assert torch.allclose(getattr(moved, name), move(getattr(upright, name)), atol=2e-3), name
    for after, before in zip(moved.basis, upright.basis, strict=True):
        assert (after - move(before)).abs().mean(dim=(0, 1, 3, 4)).max() < 1e-4
    assert torch.allclose(moved.kp_estimate, upright.kp_estimate, atol=1e-4)


def test_the_lunar_tide_of_an_hour_is_the_same_from_any_reference_time():
    starts = np.array(["2023-02-10T00", "2023-02-10T22"], "datetime64[s]")
    sun, tide = (torch.tensor(one(starts)).float() for one in (sun_position, lunar_tide))
    waves = tidal_waves(globe.Globe(), sun, tide)
    assert len(waves) == 4
    for early, late in waves.values():
        assert torch.allclose(early[-1], late[0], atol=0.005) and early.max() > 0.99


def test_kp_past_its_end_is_not_read(inputs):
    network, hours = scrambled(SHAPE, 1), torch.from_numpy(kp_hours(LAYOUT))
    for until in (-5, 0, 6):
        cut = inputs | {"kp_until": torch.tensor([[float(until)]])}
        usual, later, last = (
            network(**cut | {"kp": cut["kp"] + 3 * changed})[0]
            for changed in (0, hours >= until, hours == until - 1)
        )
        assert torch.equal(later, usual) and not torch.equal(last, usual)


@torch.no_grad()
def test_older_days_count_at_the_windows_level_and_less_after_a_storm(inputs):
    maker, seen = FeatureMaker(SHAPE), []
    maker.older_days.register_forward_hook(lambda module, given, result: seen.append(result))
    mean = inputs["maps"].unflatten(1, (3, 12)).mean(dim=1)
    same = inputs | {
        "older_maps": 2 * mean.repeat(1, 24, 1, 1),
        "older_present": torch.ones(1, 288),
    }
    for change in (
        {"kp": 0 * same["kp"]},
        {"kp": 0 * same["kp"] + 8},
        {"older_present": torch.zeros(1, 288)},
    ):
        maker(same | change)
    quiet, stormy, absent = seen
    assert quiet.departure.abs().max() < 1e-3
    assert torch.allclose(quiet.level_change, math.log(2) * quiet.trust, atol=1e-3)
    assert quiet.trust.shape[1] == len(SPANS) and (stormy.trust < quiet.trust / 3).all()
    assert not any(part.any() for part in absent)


def test_the_estimate_of_kp_stands_in_only_where_there_are_no_indices(inputs):
    network, without = scrambled(SHAPE, 1), inputs | batch_of_one(no_indices(LAYOUT))
    before = [network(**given)[0] for given in (inputs, without)]
    network.features.kp_estimator.out.bias += 3
    assert torch.equal(network(**inputs)[0], before[0])
    assert not torch.equal(network(**without)[0], before[1])


@torch.no_grad()
def test_the_shipped_estimate_of_kp_beats_a_constant_in_a_real_storm(shared, index_file):
    layout, start = load_model().card.layout, np.datetime64("2000-11-28")
    history = Observations(Folder(shared / "gim/2000").read).history(start.item(), layout)
    real = batch_of_one(network_inputs(history.vtec, start, read_indices(index_file), layout))
    estimate = restore(load_model()).network.features(real).kp_estimate
    mean_kp = real["kp"][:, (kp_hours(layout) >= -72) & (kp_hours(layout) < 0)].mean()
    assert kp_loss(estimate, real) < kp_loss(mean_kp.expand_as(estimate), real)
