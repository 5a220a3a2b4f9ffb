"""What training minimises."""

import torch
from torch import Tensor

from tecast.network.features import Features
from tecast.network.forecaster import Forecaster
from tecast.network.globe import COLUMNS
from tecast.network.published import PublishedNetwork
from tecast.times import MAPS_PER_DAY

_LEAD_DAY_2_WEIGHT = 0.5
_SIGMA_WEIGHT = 0.02


def forecast_loss(
    network: Forecaster, inputs: dict[str, Tensor], truth: Tensor, mirror: bool
) -> Tensor:
    """Each window's RMSE by lead day, so a storm counts but does not drown out the rest."""
    with torch.no_grad(), torch.autocast(truth.device.type, enabled=False):
        features = network.features(**inputs)
        truth = truth / features.scale
        if mirror:
            features, truth = _mirror_and_turn(features, truth)
    vtec, rms = network.predict(features)
    known = truth.isfinite()
    error = (vtec - truth.nan_to_num()) * known
    squares, cells = error.square().sum(dim=(2, 3)), known.sum(dim=(2, 3))
    first, second = (
        (squares[:, leads].sum(dim=1) / cells[:, leads].sum(dim=1).clamp(min=1) + 1e-8)
        .sqrt()
        .mean()
        for leads in (slice(MAPS_PER_DAY), slice(MAPS_PER_DAY, None))
    )
    # Errors have long tails, so sigma is fitted by Laplace's likelihood and calibrated afterwards.
    surprise = ((error.detach().abs() / rms + rms.log()) * known).sum() / cells.sum()
    return first + _LEAD_DAY_2_WEIGHT * second + _SIGMA_WEIGHT * surprise


def published_loss(network: PublishedNetwork, inputs: dict[str, Tensor], truth: Tensor) -> Tensor:
    """The paper's: mean absolute error of the scaled maps."""
    day = truth[:, :MAPS_PER_DAY]
    error: Tensor = (network(**inputs)[0] - day.nan_to_num()) / network.span
    return error[day.isfinite()].abs().mean()


def _mirror_and_turn(features: Features, truth: Tensor) -> tuple[Features, Tensor]:
    """The same weather with the hemispheres swapped half the time, at a random longitude."""
    columns, swap = int(torch.randint(COLUMNS, ())), bool(torch.randint(2, ()))

    def move(maps: Tensor) -> Tensor:
        return (maps.flip(-2) if swap else maps).roll(columns, -1)

    return Features(*(move(part) if part.dim() == 5 else part for part in features)), move(truth)
