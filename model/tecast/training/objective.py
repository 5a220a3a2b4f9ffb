"""What training minimises."""

import torch
from torch import Tensor

from tecast.forecasting.inputs import OUTPUT_MAPS
from tecast.network.forecaster import Forecaster, shared_features
from tecast.network.globe import COLUMNS
from tecast.network.published import PublishedNetwork
from tecast.network.token_grid import UPRIGHT, View
from tecast.times import MAPS_PER_DAY
from tecast.training.recipe import Sampling

_LEAD_DAY_2_SHARE = 0.45  # Of the steps. The rest stop after lead day 1, in two thirds of the time.
_LEAD_DAY_2_WEIGHT = 0.8
_SIGMA_WEIGHT = 0.02
_KP_WEIGHT = 0.01


def forecast_loss(
    network: Forecaster, inputs: dict[str, Tensor], truth: Tensor, sampling: Sampling
) -> Tensor:
    """Each window's RMSE by lead day, so a storm counts but does not drown out the rest."""
    with torch.autocast(truth.device.type, enabled=False):
        features, kp_estimate = shared_features([network], inputs)
    # Exact drivers would name the day, and let the network learn its outcome by heart.
    noise = sampling.driver_noise * torch.randn_like(features.future_drivers[:, :1])
    features = features._replace(future_drivers=features.future_drivers + noise)
    view = _random_view() if sampling.mirror else UPRIGHT
    leads = OUTPUT_MAPS if torch.rand(()) < _LEAD_DAY_2_SHARE else MAPS_PER_DAY
    vtec, rms = network.mix(features, network.weights(network.tokens(features, view), leads), view)

    truth = truth[:, :leads] / features.scale
    known = truth.isfinite()
    error = (vtec - truth.nan_to_num()) * known
    squares, cells = error.square().sum(dim=(2, 3)), known.sum(dim=(2, 3))
    first, second = (
        (squares[:, day].sum(dim=1) / cells[:, day].sum(dim=1).clamp(min=1) + 1e-8).sqrt().mean()
        for day in (slice(MAPS_PER_DAY), slice(MAPS_PER_DAY, None))
    )
    # Errors have long tails, so sigma is fitted by Laplace's likelihood and calibrated afterwards.
    surprise = ((error.detach().abs() / rms + rms.log()) * known).sum() / cells.sum()
    loss = first + _LEAD_DAY_2_WEIGHT * second + _SIGMA_WEIGHT * surprise
    if kp_estimate is not None:
        misses = (kp_estimate - inputs["kp"]) * inputs["has_indices"]
        loss = loss + _KP_WEIGHT * misses.square().mean()
    return loss


def published_loss(network: PublishedNetwork, inputs: dict[str, Tensor], truth: Tensor) -> Tensor:
    """The paper's: mean absolute error of the scaled maps."""
    day = truth[:, :MAPS_PER_DAY]
    error: Tensor = (network(**inputs)[0] - day.nan_to_num()) / network.span
    return error[day.isfinite()].abs().mean()


def _random_view() -> View:
    return View(mirrored=bool(torch.randint(2, ())), turn=int(torch.randint(COLUMNS, ())))
