"""ED-iSwinLSTM-ND: 36 maps in, 25 maps and their standard deviations out."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from tecast.forecasting.inputs import INPUT_DAYS, OUTPUT_MAPS
from tecast.network import features as f
from tecast.network.architecture import Architecture
from tecast.network.cell import SwinLSTMCell
from tecast.network.encoder_decoder import EncoderDecoder
from tecast.network.globe import COLUMNS, ROWS, interpolation
from tecast.network.patches import to_patches
from tecast.times import MAPS_PER_DAY

# TEC changes faster with latitude than with longitude, so each token gives two rows of weights.
_ROWS_PER_TOKEN = 2


class Forecaster(nn.Module):
    """The forecast is the usual map of each hour plus a weighted sum of full-resolution fields.

    The encoder and decoder work on coarse tokens and give only the weights, so no detail is lost.
    """

    spread_rows: Tensor
    spread_columns: Tensor
    hours: Tensor

    def __init__(self, shape: Architecture) -> None:
        super().__init__()
        self.patch, self.side = shape.patch, shape.side
        width, cells, mixed = shape.width, shape.patch**2, f.FIELDS + f.SPREADS
        self.features = f.FeatureMaker()
        self.embed_past = nn.Linear(2 * cells, width)
        self.embed_past_context = _mlp(2 * f.GEOMETRY + f.PAST_DRIVERS, width)
        self.embed_day_before = nn.Linear(2 * cells + 2 * f.FIELDS, width)
        self.embed_future_context = _mlp(2 * f.GEOMETRY + f.FUTURE_DRIVERS, width)
        self.embed_lead = nn.Parameter(torch.zeros(OUTPUT_MAPS, 1, 1, width))
        self.core = EncoderDecoder(lambda: SwinLSTMCell(shape), shape.layers)
        self.dropout = nn.Dropout(shape.dropout)
        self.head = nn.Linear(shape.layers * width, _ROWS_PER_TOKEN * mixed, bias=False)
        nn.init.zeros_(self.head.weight)
        self.lead_weights = nn.Parameter(torch.zeros(OUTPUT_MAPS, mixed, 1, 1))

        rows = _upsampling(self.side * _ROWS_PER_TOKEN, period=None)[:ROWS]
        self.register_buffer("spread_rows", rows, persistent=False)
        self.register_buffer("spread_columns", _upsampling(self.side, COLUMNS).T, persistent=False)
        self.register_buffer("hours", torch.arange(OUTPUT_MAPS) % MAPS_PER_DAY, persistent=False)

    def forward(self, **inputs: Tensor) -> tuple[Tensor, Tensor]:
        """`network_inputs`, batched -> TEC and its standard deviation, (batch, 25, 71, 72)."""
        features = self.features(**inputs)
        vtec, rms = self.predict(features)
        return vtec.clamp(min=0) * features.scale, rms * features.scale

    def predict(self, features: f.Features) -> tuple[Tensor, Tensor]:
        """The same from features, in units of their scale."""
        return self.mix(features, self.weights(features))

    def _embed(self, features: f.Features) -> tuple[Tensor, Tensor]:
        """The encoder's and the decoder's inputs, each (step, batch, token, width)."""
        patches, geometry = to_patches(features.past, self.patch), self._halves(features.geometry)
        past = self.embed_past(patches) + self.embed_past_context(
            _beside(geometry.repeat(1, INPUT_DAYS, 1, 1), features.past_drivers)
        )
        # The next-day decoder: each step is fed the newest observed map of its own hour.
        day_before = torch.cat([patches[:, -MAPS_PER_DAY:], 5 * self._halves(features.fields)], -1)
        future = self.embed_day_before(day_before) + self.embed_future_context(
            _beside(geometry, features.future_drivers)
        )
        future = future.transpose(0, 1).index_select(0, self.hours) + self.embed_lead
        return past.transpose(0, 1).contiguous(), future.to(past.dtype)

    def weights(self, features: f.Features) -> Tensor:
        """(batch, lead, field or spread, row, column)."""
        weights = self.head(self.dropout(torch.cat(self.core(*self._embed(features)), dim=-1)))
        weights = weights.reshape(OUTPUT_MAPS, -1, self.side, self.side, self.head.out_features)
        weights = (
            weights.unflatten(-1, (_ROWS_PER_TOKEN, -1)).permute(1, 0, 5, 2, 4, 3).flatten(3, 4)
        )
        coarse: Tensor = weights + self.lead_weights
        return coarse

    def mix(self, features: f.Features, weights: Tensor) -> tuple[Tensor, Tensor]:
        of_fields, of_spreads = weights.split([f.FIELDS, f.SPREADS], dim=2)
        correction = self._weighted_sum(of_fields, features.fields)
        rms = self._weighted_sum(functional.softplus(of_spreads - 1), features.spreads)
        return features.usual[:, :, 0].index_select(1, self.hours) + correction, rms

    def _weighted_sum(self, weights: Tensor, fields: Tensor) -> Tensor:
        """Spread each lead's coarse weights over the map, and sum its hour's fields with them."""
        sums = []
        for day in weights.split(MAPS_PER_DAY, dim=1):
            spread = (self.spread_rows @ day) @ self.spread_columns
            sums.append((spread * fields[:, : day.shape[1]]).sum(dim=2))
        return torch.cat(sums, dim=1)

    def _halves(self, maps: Tensor) -> Tensor:
        """Like `to_patches`, but with only the mean of each token's northern and southern half."""
        columns = self.spread_columns.T / self.spread_columns.sum(dim=1)
        rows = (self.spread_rows / self.spread_rows.sum(dim=0)).T
        pooled = (rows @ (maps @ columns)).unflatten(-2, (self.side, _ROWS_PER_TOKEN))
        return pooled.permute(0, 1, 3, 5, 2, 4).flatten(4).flatten(2, 3)


def _mlp(channels: int, width: int) -> nn.Module:
    return nn.Sequential(nn.Linear(channels, width), nn.ReLU(), nn.Linear(width, width))


def _beside(tokens: Tensor, drivers: Tensor) -> Tensor:
    """Give every token its step's global values as further channels."""
    return torch.cat([tokens, drivers[:, :, None].expand(-1, -1, tokens.shape[2], -1)], dim=-1)


def _upsampling(count: int, period: int | None) -> Tensor:
    """(72, count): linear interpolation from `count` evenly spaced centres to 72 cells."""
    centres = (np.arange(count) + 0.5) * COLUMNS / count - 0.5
    cells = np.arange(COLUMNS, dtype=float)
    return torch.tensor(interpolation(centres, cells, period), dtype=torch.float32)
