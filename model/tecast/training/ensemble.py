"""What goes into a model file: the networks averaged, their error bars, and the linear baseline."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor, nn
from torch.utils.data import DataLoader, Dataset

from tecast.forecasting.inputs import OUTPUT_MAPS
from tecast.network.features import FIELDS, FeatureMaker, Features
from tecast.network.forecaster import Forecaster
from tecast.times import MAPS_PER_DAY
from tecast.training.samples import Sample

_RIDGE = 1e-3


class Ensemble(nn.Module):
    sigma_factor: Tensor
    coefficients: Tensor

    def __init__(self, members: list[Forecaster]) -> None:
        super().__init__()
        self.features = FeatureMaker()
        self.members = nn.ModuleList(members)
        self.register_buffer("sigma_factor", torch.ones(OUTPUT_MAPS, 1, 1))
        self.register_buffer("coefficients", torch.zeros(OUTPUT_MAPS, FIELDS))

    def forward(self, **inputs: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """`network_inputs`, batched -> TEC, its standard deviation, and the regression's TEC."""
        features = self.features(**inputs)
        members = [member for member in self.members if isinstance(member, Forecaster)]
        # The forecast is linear in the weights, so averaging them averages the forecasts.
        weights = torch.stack([member.weights(features) for member in members]).mean(dim=0)
        vtec, rms = members[0].mix(features, weights)
        outputs = (
            vtec.clamp(min=0),
            rms * self.sigma_factor,
            self._regression(features).clamp(min=0),
        )
        return outputs[0] * features.scale, outputs[1] * features.scale, outputs[2] * features.scale

    def _regression(self, features: Features) -> Tensor:
        days = []
        for day in self.coefficients.split(MAPS_PER_DAY):
            fields, usual = features.fields[:, : len(day)], features.usual[:, : len(day), 0]
            days.append(usual + (day[:, None] @ fields.flatten(3)).reshape(usual.shape))
        return torch.cat(days, dim=1)

    @torch.no_grad()
    def fit_regression(self, samples: Dataset[Sample]) -> None:
        """Ridge regression on the network's own fields: one weight for each field and lead."""
        gram = torch.zeros(OUTPUT_MAPS, FIELDS, FIELDS, dtype=torch.float64)
        moment = torch.zeros(OUTPUT_MAPS, FIELDS, dtype=torch.float64)
        hours = torch.arange(OUTPUT_MAPS) % MAPS_PER_DAY
        for inputs, truth in _one_by_one(samples):
            features = self.features(**inputs)
            wanted = ((truth / features.scale)[0] - features.usual[0, hours, 0]).flatten(1)
            fields = features.fields[0, hours].flatten(2) * wanted.isfinite()[:, None]
            gram += fields @ fields.mT
            moment += (fields @ wanted.nan_to_num()[..., None])[..., 0]
        size = gram.diagonal(dim1=1, dim2=2).mean(dim=1).clamp(min=1e-9)
        ridge = _RIDGE * size[:, None, None] * torch.eye(FIELDS)
        self.coefficients.copy_(torch.linalg.solve(gram + ridge, moment))

    @torch.no_grad()
    def calibrate(self, periods: list[Dataset[Sample]]) -> None:
        """Scale sigma, for each lead day, so that it covers errors as a normal one would.

        Errors have longer tails than that, so this splits the difference between 1 and 2 sigma.
        Periods differ too, so it takes the factor that misses the worst of them by least.
        """
        self.sigma_factor.fill_(1)
        ratios = [np.stack(list(self._error_ratios(period))) for period in periods]
        factor = 1.0
        for leads in (slice(MAPS_PER_DAY), slice(MAPS_PER_DAY, None)):
            parts = [part[np.isfinite(part)] for part in (ratio[:, leads] for ratio in ratios)]
            quantiles = [np.quantile(part, [0.683, 0.954]) for part in parts if len(part)]
            if wanted := [(one * two / 2) ** 0.5 for one, two in quantiles]:
                factor = float(min(wanted) * max(wanted)) ** 0.5
            self.sigma_factor[leads] = factor

    def _error_ratios(self, period: Dataset[Sample]) -> Iterator[np.ndarray]:
        for inputs, truth in _one_by_one(period):
            vtec, rms, _ = self(**inputs)
            yield ((vtec - truth).abs() / rms)[0, :, ::2, ::2].numpy()


def _one_by_one(samples: Dataset[Sample]) -> DataLoader[Sample]:
    return DataLoader(samples, batch_size=1)
