"""What goes into a model file: the networks averaged, their error bars, and the linear baseline."""

import torch
from torch import Tensor, nn
from torch.utils.data import DataLoader, Dataset

from tecast.forecasting.inputs import OUTPUT_MAPS, NetworkInputs
from tecast.network.features import FIELDS, Features
from tecast.network.forecaster import Forecaster, shared_features
from tecast.times import MAPS_PER_DAY
from tecast.training.samples import Sample

_RIDGE = 1e-3
_QUIET_TECU, _ACTIVE_TECU = 12, 25


class Ensemble(nn.Module):
    sigma_factor: Tensor
    coefficients: Tensor

    def __init__(self, members: list[Forecaster], regression_share: tuple[float, float]) -> None:
        super().__init__()
        self.regression_share = regression_share
        self.members = nn.ModuleList(members)
        self.register_buffer("sigma_factor", torch.ones(OUTPUT_MAPS, 1, 1))
        self.register_buffer("coefficients", torch.zeros(OUTPUT_MAPS, FIELDS))

    def networks(self) -> list[Forecaster]:
        return [member for member in self.members if isinstance(member, Forecaster)]

    def forward(self, **inputs: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """`network_inputs`, batched -> TEC, its standard deviation, and the regression's TEC."""
        members = self.networks()
        features, _ = shared_features(members, inputs)
        tokens = members[0].tokens(features)
        # The forecast is linear in the weights, so averaging them averages the forecasts.
        weights = torch.stack([member.weights(tokens) for member in members]).mean(dim=0)
        vtec, rms = members[0].mix(features, weights)
        linear = self._regression(features)
        vtec = vtec + self._regression_share(features.scale) * (linear - vtec)
        scale = features.scale
        return (
            vtec.clamp(min=0) * scale,
            rms * self.sigma_factor * scale,
            linear.clamp(min=0) * scale,
        )

    def _regression_share(self, level: Tensor) -> Tensor:
        """The networks have seen fewest quiet days, so there the regression may count for more."""
        quiet, active = self.regression_share
        activity = ((level - _QUIET_TECU) / (_ACTIVE_TECU - _QUIET_TECU)).clamp(0, 1)
        return quiet + (active - quiet) * activity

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
        for inputs, truth in DataLoader(samples, batch_size=1):
            features, _ = shared_features(self.networks(), inputs)
            wanted = ((truth / features.scale)[0] - features.usual[0, hours, 0]).flatten(1)
            fields = features.fields[0, hours].flatten(2) * wanted.isfinite()[:, None]
            gram += fields @ fields.mT
            moment += (fields @ wanted.nan_to_num()[..., None])[..., 0]
        size = gram.diagonal(dim1=1, dim2=2).mean(dim=1).clamp(min=1e-9)
        ridge = _RIDGE * size[:, None, None] * torch.eye(FIELDS)
        self.coefficients.copy_(torch.linalg.solve(gram + ridge, moment))


def batch_of_one(inputs: NetworkInputs) -> dict[str, Tensor]:
    return {name: torch.from_numpy(values)[None] for name, values in inputs.items()}
