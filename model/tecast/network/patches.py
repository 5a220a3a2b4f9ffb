"""Maps as tokens, and back."""

import torch
from torch import Tensor

from tecast.network.architecture import SIDE


def to_patches(maps: Tensor, patch: int) -> Tensor:
    """(batch, step, channel, lat, lon) -> (batch, step, token, channel x cell)."""
    square = torch.cat([maps, maps[..., -1:, :]], dim=-2)
    cut = square.unflatten(-1, (-1, patch)).unflatten(-3, (-1, patch))
    return cut.permute(0, 1, 3, 5, 2, 4, 6).flatten(4).flatten(2, 3)


def from_patches(tokens: Tensor, patch: int) -> Tensor:
    """(batch, step, token, cell) -> (batch, step, lat, lon)."""
    cut = tokens.unflatten(3, (patch, patch)).unflatten(2, (SIDE // patch, SIDE // patch))
    return cut.transpose(3, 4).flatten(4).flatten(2, 3)[..., :-1, :]
