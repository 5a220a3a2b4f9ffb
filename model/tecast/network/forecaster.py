"""ED-iSwinLSTM-ND: 36 maps in, 25 maps and their standard deviations out."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from tecast.forecasting.inputs import INPUT_DAYS, OUTPUT_MAPS
from tecast.network import features as f
from tecast.network.anomalies import UNREST
from tecast.network.architecture import Architecture
from tecast.network.cell import SwinLSTMCell
from tecast.network.encoder_decoder import EncoderDecoder
from tecast.network.kp_estimate import KpEstimator, with_estimated_kp
from tecast.network.token_grid import ROWS_PER_TOKEN, UPRIGHT, TokenGrid, View
from tecast.times import MAPS_PER_DAY


class Forecaster(nn.Module):
    """The forecast is the usual map of each hour plus a weighted sum of full-resolution fields.

    The encoder and decoder work on coarse tokens and give only the weights, so no detail is lost.
    """

    hours: Tensor

    def __init__(self, shape: Architecture) -> None:
        super().__init__()
        self.shape = shape
        width, cells, mixed = shape.width, shape.patch**2, f.FIELDS + f.SPREADS
        local = f.GEOMETRY + UNREST * shape.local_unrest
        self.features, self.grid = f.FeatureMaker(), TokenGrid(shape)
        self.kp_estimator = KpEstimator(self.features.globe) if shape.estimate_kp else None
        self.embed_past = nn.Linear(2 * cells * shape.maps_per_step, width)
        self.embed_past_context = _mlp(
            ROWS_PER_TOKEN * f.GEOMETRY + f.PAST_DRIVERS * shape.maps_per_step, width
        )
        self.embed_day_before = nn.Linear(2 * cells + ROWS_PER_TOKEN * f.FIELDS, width)
        self.embed_future_context = _mlp(ROWS_PER_TOKEN * local + f.FUTURE_DRIVERS, width)
        self.embed_lead = nn.Parameter(torch.zeros(OUTPUT_MAPS, 1, 1, width))
        self.core = EncoderDecoder(lambda: SwinLSTMCell(shape), shape.layers)
        self.dropout = nn.Dropout(shape.dropout)
        self.head = nn.Linear(shape.layers * width, ROWS_PER_TOKEN * mixed, bias=False)
        nn.init.zeros_(self.head.weight)
        self.lead_weights = nn.Parameter(torch.zeros(OUTPUT_MAPS, mixed, 1, 1))
        self.register_buffer("hours", torch.arange(OUTPUT_MAPS) % MAPS_PER_DAY, persistent=False)

    def forward(self, **inputs: Tensor) -> tuple[Tensor, Tensor]:
        """`network_inputs`, batched -> TEC and its standard deviation, (batch, 25, 71, 72)."""
        features, _ = shared_features([self], inputs)
        vtec, rms = self.mix(features, self.weights(self.tokens(features)))
        return vtec.clamp(min=0) * features.scale, rms * features.scale

    def tokens(self, features: f.Features, view: View = UPRIGHT) -> tuple[Tensor, ...]:
        """The features, as each of the four embeddings reads them. Nothing in this is learned."""
        grid, stride = self.grid, self.shape.maps_per_step
        patches, local = grid.patches(features.past, view), grid.halves(features.geometry, view)
        past = patches.unflatten(1, (-1, stride)).transpose(2, 3).flatten(3)
        past_context = _beside(
            local.repeat(1, INPUT_DAYS, 1, 1)[:, stride - 1 :: stride],
            features.past_drivers.unflatten(1, (-1, stride)).flatten(2),
        )
        # The next-day decoder: each step is fed the newest observed map of its own hour.
        day_before = [patches[:, -MAPS_PER_DAY:], 5 * grid.halves(features.fields, view)]
        if self.shape.local_unrest:
            local = torch.cat([local, grid.halves(features.unrest, view)], dim=-1)
        return (
            past,
            past_context,
            torch.cat(day_before, dim=-1),
            _beside(local, features.future_drivers),
        )

    def weights(self, tokens: tuple[Tensor, ...], leads: int = OUTPUT_MAPS) -> Tensor:
        """(batch, lead, field or spread, row, column)."""
        maps, past_context, day_before, future_context = tokens
        past = self.embed_past(maps) + self.embed_past_context(past_context)
        future = self.embed_day_before(day_before) + self.embed_future_context(future_context)
        future = (
            future.transpose(0, 1).index_select(0, self.hours[:leads]) + self.embed_lead[:leads]
        )
        hidden = self.core(past.transpose(0, 1).contiguous(), future.to(past.dtype))
        weights = self.head(self.dropout(torch.cat(hidden, dim=-1)))
        return self.grid.as_coarse_maps(weights) + self.lead_weights[:leads]

    def mix(
        self, features: f.Features, weights: Tensor, view: View = UPRIGHT
    ) -> tuple[Tensor, Tensor]:
        """TEC and its standard deviation, in units of the features' scale."""
        of_fields, of_spreads = weights.split([f.FIELDS, f.SPREADS], dim=2)
        usual = features.usual[:, :, 0].index_select(1, self.hours[: weights.shape[1]])
        rms = self._weighted_sum(functional.softplus(of_spreads - 1), features.spreads, view)
        return usual + self._weighted_sum(of_fields, features.fields, view), rms

    def _weighted_sum(self, weights: Tensor, fields: Tensor, view: View) -> Tensor:
        """Spread each lead's coarse weights over the map, and sum its hour's fields with them."""
        sums = [
            (self.grid.spread(day, view) * fields[:, : day.shape[1]]).sum(dim=2)
            for day in weights.split(MAPS_PER_DAY, dim=1)
        ]
        return torch.cat(sums, dim=1)


def shared_features(
    networks: list[Forecaster], inputs: dict[str, Tensor]
) -> tuple[f.Features, Tensor | None]:
    """The features for networks of one shape, and their mean estimate of Kp if they make one."""
    estimate = None
    if estimators := [network.kp_estimator for network in networks if network.kp_estimator]:
        summary = estimators[0].summarise(inputs["maps"], inputs["present"], inputs["sun"])
        estimate = torch.stack([estimator(summary) for estimator in estimators]).mean(dim=0)
        inputs = with_estimated_kp(inputs, estimate.detach())
    return networks[0].features(**inputs), estimate


def _mlp(channels: int, width: int) -> nn.Module:
    return nn.Sequential(nn.Linear(channels, width), nn.ReLU(), nn.Linear(width, width))


def _beside(tokens: Tensor, drivers: Tensor) -> Tensor:
    """Give every token its step's global values as further channels."""
    return torch.cat([tokens, drivers[:, :, None].expand(-1, -1, tokens.shape[2], -1)], dim=-1)
