"""The paper's seven networks as published: maps only, min-max scaling and a 1 x 1 head."""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor, nn

from tecast.network.architecture import DAY_STEPS, SIDE, Architecture
from tecast.network.cell import Cell, ConvLSTMCell, PointLSTMCell, SwinLSTMCell
from tecast.network.encoder_decoder import EncoderDecoder
from tecast.network.patches import from_patches, to_patches

POINT_WIDTH = 8  # Each of the 5,184 cells has an LSTM of its own.


class PublishedNetwork(nn.Module):
    low: Tensor
    span: Tensor

    def __init__(self, shape: Architecture, extremes: tuple[float, float]) -> None:
        super().__init__()
        self.register_buffer("low", torch.tensor(extremes[0]))
        self.register_buffer("span", torch.tensor(max(extremes[1] - extremes[0], 0.1)))
        self.patch = 1 if shape.kind == "LSTM" else shape.patch
        self.body = _body(shape)

    def forward(self, maps: Tensor, **_: Tensor) -> tuple[Tensor, None]:
        """(batch, step, lat, lon) -> the next day's maps, in TECU, with no standard deviation."""
        scaled = to_patches(((maps - self.low) / self.span)[:, :, None], self.patch)
        forecast = self.body(scaled.transpose(0, 1)).transpose(0, 1)
        return from_patches(forecast, self.patch) * self.span + self.low, None


class _NextDay(nn.Module):
    """ED-...-ND: the decoder is fed the observed map of 24 hours earlier."""

    def __init__(self, make_cell: Callable[[], Cell], shape: Architecture) -> None:
        super().__init__()
        self.embed, self.head = _embedding_and_head(shape)
        self.core = EncoderDecoder(make_cell, shape.layers)

    def forward(self, past: Tensor) -> Tensor:
        tokens = self.embed(past)
        forecast: Tensor = self.head(self.core(tokens, tokens[-DAY_STEPS:])[-1])
        return forecast


class _Recursive(nn.Module):
    """A plain stack of cells, which reads the past and is then fed its own forecasts."""

    def __init__(self, cells: list[Cell], embed: nn.Module, head: nn.Module, width: int) -> None:
        super().__init__()
        self.cells, self.embed, self.head, self.width = nn.ModuleList(cells), embed, head, width

    def forward(self, past: Tensor) -> Tensor:
        cells = [(cell, cell.constants()) for cell in self.cells if isinstance(cell, Cell)]
        empty = past.new_zeros(*past.shape[1:3], self.width)
        states, known = [(empty, empty)] * len(cells), list(past.unbind())
        for step in range(len(past) + DAY_STEPS - 1):
            tokens = self.embed(known[step])
            for layer, (cell, constants) in enumerate(cells):
                states[layer] = cell(tokens, states[layer], constants)
                tokens = states[layer][0]
            if step >= len(past) - 1:
                known.append(self.head(tokens))
        return torch.stack(known[len(past) :])


class _PointHead(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.weight = nn.Parameter((2 * torch.rand(SIDE**2, POINT_WIDTH) - 1) / POINT_WIDTH**0.5)
        self.bias = nn.Parameter(torch.zeros(SIDE**2, 1))

    def forward(self, hidden: Tensor) -> Tensor:
        return (hidden * self.weight).sum(dim=-1, keepdim=True) + self.bias


def _body(shape: Architecture) -> nn.Module:
    if shape.kind == "LSTM":
        return _Recursive(
            [PointLSTMCell(SIDE**2, 1, POINT_WIDTH)], nn.Identity(), _PointHead(), POINT_WIDTH
        )
    make_cell: Callable[[], Cell] = (
        partial(ConvLSTMCell, shape)
        if "Conv" in shape.kind
        else partial(SwinLSTMCell, shape, periodic="iSwin" in shape.kind)
    )
    if shape.kind.startswith("ED-"):
        return _NextDay(make_cell, shape)
    return _Recursive(
        [make_cell() for _ in range(shape.layers)], *_embedding_and_head(shape), shape.width
    )


def _embedding_and_head(shape: Architecture) -> tuple[nn.Module, nn.Module]:
    return nn.Linear(shape.patch**2, shape.width), nn.Linear(shape.width, shape.patch**2)
