"""How the coarse tokens lie over the map."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from tecast.network.architecture import Architecture
from tecast.network.globe import COLUMNS, ROWS, interpolation, roll
from tecast.network.patches import to_patches

# TEC changes faster with latitude than with longitude, so each token stands for two rows.
ROWS_PER_TOKEN = 2


class View(NamedTuple):
    """A mirrored and turned globe, for training. The tokens move, since moving maps is slow."""

    mirrored: bool = False
    turn: int = 0  # Columns eastward.


UPRIGHT = View()


class TokenGrid(nn.Module):
    rows: Tensor
    columns: Tensor

    def __init__(self, shape: Architecture) -> None:
        super().__init__()
        self.patch, self.side = shape.patch, shape.side
        rows = _upsampling(self.side * ROWS_PER_TOKEN, period=None)[:ROWS]
        self.register_buffer("rows", rows, persistent=False)
        self.register_buffer("columns", _upsampling(self.side, COLUMNS).T, persistent=False)

    def patches(self, maps: Tensor, view: View) -> Tensor:
        """(batch, step, channel, lat, lon) -> (batch, step, token, channel x cell)."""
        return to_patches(roll(maps.flip(-2) if view.mirrored else maps, view.turn, -1), self.patch)

    def halves(self, maps: Tensor, view: View) -> Tensor:
        """Like `patches`, but with only the mean of each token's northern and southern half."""
        rows, columns = self._weights(view)
        pooled = (rows / rows.sum(dim=0)).T @ (maps @ (columns.T / columns.sum(dim=1)))
        pooled = pooled.unflatten(-2, (self.side, ROWS_PER_TOKEN))
        return pooled.permute(0, 1, 3, 5, 2, 4).flatten(4).flatten(2, 3)

    def as_coarse_maps(self, tokens: Tensor) -> Tensor:
        """(step, batch, token, half x channel) -> (batch, step, channel, row, column)."""
        grid = tokens.unflatten(3, (ROWS_PER_TOKEN, -1)).unflatten(2, (self.side, self.side))
        return grid.permute(1, 0, 5, 2, 4, 3).flatten(3, 4)

    def spread(self, coarse: Tensor, view: View) -> Tensor:
        """Coarse maps, smoothly over the map's own cells."""
        rows, columns = self._weights(view)
        return (rows @ coarse) @ columns

    def _weights(self, view: View) -> tuple[Tensor, Tensor]:
        return self.rows.flip(0) if view.mirrored else self.rows, roll(self.columns, -view.turn, 1)


def _upsampling(count: int, period: int | None) -> Tensor:
    """(72, count): linear interpolation from `count` evenly spaced centres to 72 cells."""
    centres = (np.arange(count) + 0.5) * COLUMNS / count - 0.5
    cells = np.arange(COLUMNS, dtype=float)
    return torch.tensor(interpolation(centres, cells, period), dtype=torch.float32)
