"""Window attention on a globe: windows wrap around the date line and never join the poles."""

import torch
from torch import Tensor, nn

from tecast.network.architecture import Architecture
from tecast.network.members import Linear

_MASKED = -1e4  # Nothing after the softmax, yet finite in sixteen bits.


class WindowAttention(nn.Module):
    """Attention within square windows of a `side` x `side` grid of tokens.

    The heads take turns over three layouts: plain windows, and the paper's two cyclic shifts by a
    quarter of the map, down-right and up-right. Unless `periodic`, the date line is masked too.
    """

    order: Tensor
    inverse: Tensor
    offsets: Tensor
    mask: Tensor

    def __init__(self, shape: Architecture, members: int, periodic: bool) -> None:
        super().__init__()
        width, heads, side, window = shape.width, shape.heads, shape.side, shape.window
        self.heads, self.area = heads, window * window
        self.qkv = Linear(members, width, 3 * width)
        self.out = Linear(members, width, width)
        self.position_bias = nn.Parameter(torch.zeros(members, heads, (2 * window - 1) ** 2))

        shift = side // 4
        layouts = [(0, 0), (shift, shift), (-shift, shift)]
        tokens = torch.stack([_windows(side, window, layouts[head % 3]) for head in range(heads)])
        # One gather sorts every head's tokens into its windows, and another puts them back.
        order = (tokens * heads + torch.arange(heads)[:, None, None]).flatten()
        self.register_buffer("order", order, persistent=False)
        self.register_buffer("inverse", order.argsort(), persistent=False)
        self.register_buffer("offsets", _relative_positions(window), persistent=False)
        place = torch.arange(self.area)
        apart = _wrapped_apart(tokens // side, place // window)
        if not periodic:
            apart |= _wrapped_apart(tokens % side, place % window)
        self.register_buffer("mask", apart * _MASKED, persistent=False)

    def bias(self) -> Tensor:
        """(member, 1, head x window, token, token). Callers compute it once for all steps."""
        return (self.position_bias[:, :, None, self.offsets] + self.mask).flatten(1, 2)[:, None]

    def forward(self, tokens: Tensor, bias: Tensor) -> Tensor:
        """(member x batch, token, width) -> the same."""
        batch, count, width = tokens.shape
        depth = width // self.heads
        qkv = self.qkv(tokens).reshape(batch, count * self.heads, 3 * depth)
        windows = qkv.index_select(1, self.order)
        windows = windows.reshape(len(bias), -1, bias.shape[2], self.area, 3 * depth)
        query, key, value = windows.split(depth, dim=-1)
        weights = ((query * depth**-0.5) @ key.mT + bias).softmax(dim=-1)
        mixed = (weights @ value).reshape(batch, count * self.heads, depth)
        result: Tensor = self.out(mixed.index_select(1, self.inverse).reshape(tokens.shape))
        return result


def _windows(side: int, window: int, shift: tuple[int, int]) -> Tensor:
    """(window, place): the token at each place once the grid is shifted."""
    grid = torch.arange(side * side).reshape(side, side).roll(shift, dims=(0, 1))
    across = side // window
    return grid.reshape(across, window, across, window).transpose(1, 2).reshape(-1, window**2)


def _relative_positions(window: int) -> Tensor:
    place = torch.arange(window * window)
    row, column = place // window, place % window
    down, right = row[:, None] - row + window - 1, column[:, None] - column + window - 1
    return down * (2 * window - 1) + right


def _wrapped_apart(on_map: Tensor, in_window: Tensor) -> Tensor:
    """The pairs that only the shift brought together, from opposite edges of the map."""
    moved = on_map - in_window
    return moved[..., :, None] != moved[..., None, :]
