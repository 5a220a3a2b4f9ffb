import csv

import numpy as np
import pytest
import torch

from support.training import data, tiny_recipe
from tecast.network.forecaster import Forecaster, batch_of_one
from tecast.training import steps
from tecast.training.calibration import sigma_factors
from tecast.training.ensemble import Ensemble
from tecast.training.fitting import fit
from tecast.training.optimizer import orthogonalised
from tecast.training.regression import fit_regressions
from tecast.training.samples import samples


def weights(network):
    return torch.cat([parameter.flatten() for parameter in network.parameters()])


@pytest.mark.slow
def test_an_interrupted_run_ends_as_an_unbroken_one(tmp_path, monkeypatch):
    unbroken = fit(data(), tiny_recipe(), tmp_path / "a")
    real_loss, calls = steps.forecast_loss, []

    def failing_once(*arguments):
        calls.append(1)
        if len(calls) == 4:
            raise MemoryError
        return real_loss(*arguments)

    monkeypatch.setattr(steps, "forecast_loss", failing_once)
    with pytest.raises(MemoryError):
        fit(data(), tiny_recipe(), tmp_path / "b")
    resumed = fit(data(), tiny_recipe(), tmp_path / "b")
    assert len(calls) == 4 + 4  # Only the second and third epoch ran again.
    assert torch.allclose(weights(resumed), weights(unbroken), atol=1e-6)
    other_seeds = fit(data(), tiny_recipe(seeds=(2, 3)), tmp_path / "a")
    assert not torch.equal(weights(other_seeds), weights(unbroken))


def test_training_stops_early_when_it_stops_helping(tmp_path, monkeypatch):
    monkeypatch.setattr(steps, "_WINDOWS_TO_DECIDE", 2)
    stuck = {"learning_rate": 1e-30, "muon_rate": 0, "early_stopping": True, "patience": 2}
    fit(data(), tiny_recipe(epochs=20, **stuck), tmp_path)
    with next(tmp_path.rglob("metrics.csv")).open() as log:
        assert {row["epoch"] for row in csv.DictReader(log)} == {"0", "1", "2"}


@pytest.mark.slow
def test_a_recipe_in_sixteen_bits_trains(tmp_path):
    network = fit(data(), tiny_recipe(epochs=1, precision="bf16-mixed"), tmp_path)
    assert weights(network).isfinite().all() and network.members.head.weight.any()


@pytest.mark.parametrize("shape", [(3, 8, 20), (3, 20, 8)])
def test_muon_evens_out_each_members_update_by_itself(shape):
    torch.manual_seed(0)
    gradients = torch.randn(shape) * torch.tensor([1e-3, 1, 1e3])[:, None, None]
    updates = orthogonalised(gradients)
    left, _, right = torch.linalg.svd(gradients, full_matrices=False)
    assert torch.linalg.matrix_norm(updates - left @ right, 2).max() < 0.35


def test_the_regression_finds_the_weights_that_made_the_truth():
    torch.manual_seed(0)
    ensemble = Ensemble(Forecaster(tiny_recipe().network), (1, 1)).eval().requires_grad_(False)
    ensemble.coefficients.copy_(0.1 * torch.randn_like(ensemble.coefficients))

    def regression(sample):
        return ensemble(**batch_of_one(sample.inputs))[2][0].numpy()

    made = [
        one._replace(truth=regression(one)) for one in samples(data().training, data().indices, 6)
    ]
    made[0].truth[5:] = np.nan
    spoiled = made[-1]._replace(truth=made[-1].truth + 30)
    fits = fit_regressions(
        ensemble.network, [*((one, [True, True]) for one in made), (spoiled, [False, True])]
    )
    errors = []
    for coefficients in (torch.zeros_like(fits[0]), *fits):
        ensemble.coefficients.copy_(coefficients)
        errors.append(np.abs(regression(made[1]) - made[1].truth).mean())
    unfitted, clean, with_spoiled = errors
    assert clean < 0.05 * unfitted < with_spoiled


def normal_errors(size):
    errors = size * abs(np.random.default_rng(0).normal(size=(8, 12, 20, 20)))
    errors[0] = np.nan
    return errors


@pytest.mark.parametrize(
    ("sizes", "mean_tec", "factors"),
    [
        ([0.5, 2], [8, 40], [0.5, 2]),
        ([1, 1.1, 4, 0.7], [30, 40, 50, 11], [0.7, 2]),
        ([1.5], [30], [1.5, 1.5]),
        ([1.5], [5], [1.5, 1.5]),
    ],
    ids=["by level", "between the extremes", "no quiet period", "no active period"],
)
def test_sigma_factors_are_the_size_of_normal_errors(sizes, mean_tec, factors):
    found = sigma_factors([normal_errors(size) for size in sizes], mean_tec)
    np.testing.assert_allclose(found, factors, rtol=0.02)
