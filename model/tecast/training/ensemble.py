"""What goes into a model file: the members averaged, their error bars, and the linear baseline."""

import torch
from torch import Tensor, nn

from tecast.network.architecture import DAY_STEPS, LAYOUT
from tecast.network.features import Basis
from tecast.network.forecaster import Forecaster

QUIET_TECU, ACTIVE_TECU = 12, 25  # Mean TEC near solar minimum, and well away from it.


class Ensemble(nn.Module):
    sigma_factors: Tensor  # For quiet and for active days.
    coefficients: Tensor  # (lead, field), of the regression.

    def __init__(self, network: Forecaster, regression_share: tuple[float, float]) -> None:
        super().__init__()
        self.network, self.regression_share = network, regression_share
        self.register_buffer("sigma_factors", torch.ones(2))
        self.register_buffer("coefficients", torch.zeros(LAYOUT.output_maps, network.field_count))

    def forward(self, **inputs: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """`network_inputs`, batched -> TEC, its standard deviation, and the regression's TEC."""
        features = self.network.features(inputs)
        vtec, rms = self.network.mean_forecast(features)
        linear, scale = self._regression(features.basis), features.scale
        activity = ((scale - QUIET_TECU) / (ACTIVE_TECU - QUIET_TECU)).clamp(0, 1)

        def by_activity(quiet: Tensor | float, active: Tensor | float) -> Tensor:
            return torch.add((active - quiet) * activity, quiet)

        # The networks have seen fewest quiet days, so there the regression may count for more.
        vtec = vtec + by_activity(*self.regression_share) * (linear - vtec)
        rms = rms * (by_activity(*self.sigma_factors.unbind()) * scale)
        return vtec.clamp(min=0) * scale, rms, linear.clamp(min=0) * scale

    def _regression(self, basis: Basis) -> Tensor:
        days = []
        for day in self.coefficients.split(DAY_STEPS):
            fields, mean = basis.fields[:, : len(day)], basis.diurnal_mean[:, : len(day), 0]
            days.append(mean + (day[:, None] @ fields.flatten(3)).reshape(mean.shape))
        return torch.cat(days, dim=1)
