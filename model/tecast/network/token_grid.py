"""How the coarse tokens lie over the map."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from tecast.network.anomalies import ANOMALY_GAIN
from tecast.network.architecture import COLUMNS, DAY_STEPS, INPUT_DAYS, ROWS, Architecture
from tecast.network.features import Basis, Features
from tecast.network.globe import interpolation
from tecast.network.patches import to_patches

# TEC changes faster with latitude than with longitude, so each token stands for two rows.
ROWS_PER_TOKEN = 2


class View(NamedTuple):
    """Where each row and column of the maps lies under the tokens.

    Training mirrors and turns the globe by moving the tokens, since moving every field is slow.
    """

    rows: Tensor
    columns: Tensor


class Tokens(NamedTuple):
    """(batch, step, token, channel): the features, as each embedding reads them."""

    past: Tensor
    past_context: Tensor
    day_before: Tensor  # The next-day decoder is fed the newest observed map of each hour.
    hour_context: Tensor
    lead_context: Tensor  # One token, which stands for all.


class TokenGrid(nn.Module):
    """Nothing here is learned. A view of None is the globe as it is."""

    rows: Tensor
    columns: Tensor

    def __init__(self, shape: Architecture) -> None:
        super().__init__()
        self.shape = shape
        rows = _upsampling(shape.side * ROWS_PER_TOKEN, period=None)[:ROWS]
        self.register_buffer("rows", rows, persistent=False)
        self.register_buffer("columns", _upsampling(shape.side, COLUMNS).T, persistent=False)

    def tokens(self, features: Features, view: View | None = None) -> Tokens:
        stride = self.shape.maps_per_step
        patches, local = self.patches(features.past, view), self.halves(features.geometry, view)
        past_context = _beside(
            local.repeat(1, INPUT_DAYS, 1, 1)[:, stride - 1 :: stride],
            features.past_drivers.unflatten(1, (-1, stride)).flatten(2),
        )
        if self.shape.local_unrest:
            local = torch.cat([local, self.halves(features.variability, view)], dim=-1)
        fields = ANOMALY_GAIN / 2 * self.halves(features.basis.fields, view)
        return Tokens(
            past=patches.unflatten(1, (-1, stride)).transpose(2, 3).flatten(3),
            past_context=past_context,
            day_before=torch.cat([patches[:, -DAY_STEPS:], fields], dim=-1),
            hour_context=_beside(local, features.hour_drivers),
            lead_context=features.lead_drivers[:, :, None],
        )

    def mix(self, basis: Basis, weights: Tensor, view: View | None = None) -> tuple[Tensor, Tensor]:
        """TEC and its standard deviation, (..., batch, lead, lat, lon), in the basis's units.

        `weights` is (..., batch, lead, token, half x field or spread), for the basis's hours.
        """
        side = self.shape.side
        grid = weights.unflatten(-1, (ROWS_PER_TOKEN, -1)).unflatten(-3, (side, side))
        coarse = grid.movedim(-1, -4).transpose(-1, -2).flatten(-3, -2)
        of_fields, of_spreads = coarse.split([basis.fields.shape[2], basis.spreads.shape[2]], -3)
        correction = (self.spread(of_fields, view) * basis.fields).sum(dim=-3)
        # The offset starts each spread at a share of 0.3, and so their sum near a typical error.
        shares = self.spread(nn.functional.softplus(of_spreads - 1), view)
        return basis.diurnal_mean[:, :, 0] + correction, (shares * basis.spreads).sum(dim=-3)

    def patches(self, maps: Tensor, view: View | None) -> Tensor:
        """(batch, step, channel, lat, lon) -> (batch, step, token, channel x cell)."""
        if view:
            maps = maps.index_select(-2, view.rows.argsort())[..., view.columns.argsort()]
        return to_patches(maps, self.shape.patch)

    def halves(self, maps: Tensor, view: View | None) -> Tensor:
        """Like `patches`, but with only the mean of each token's northern and southern half."""
        rows, columns = self._weights(view)
        pooled = (rows / rows.sum(dim=0)).T @ (maps @ (columns.T / columns.sum(dim=1)))
        pooled = pooled.unflatten(-2, (self.shape.side, ROWS_PER_TOKEN))
        return pooled.permute(0, 1, 3, 5, 2, 4).flatten(4).flatten(2, 3)

    def spread(self, coarse: Tensor, view: View | None) -> Tensor:
        """Coarse maps, smoothly over the map's own cells."""
        rows, columns = self._weights(view)
        return (rows @ coarse) @ columns

    def _weights(self, view: View | None) -> tuple[Tensor, Tensor]:
        if not view:
            return self.rows, self.columns
        return self.rows[view.rows], self.columns[:, view.columns]


def _beside(tokens: Tensor, drivers: Tensor) -> Tensor:
    """Give every token its step's global values as further channels."""
    return torch.cat([tokens, drivers[:, :, None].expand(-1, -1, tokens.shape[2], -1)], dim=-1)


def _upsampling(count: int, period: int | None) -> Tensor:
    """(column, count): linear interpolation from `count` evenly spaced centres to every cell."""
    centres = (np.arange(count) + 0.5) * COLUMNS / count - 0.5
    cells = np.arange(COLUMNS, dtype=float)
    return torch.tensor(interpolation(centres, cells, period), dtype=torch.float32)
