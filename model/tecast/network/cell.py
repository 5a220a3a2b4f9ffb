"""LSTM cells over a grid of tokens. They differ only in how they come by their gates."""

from abc import ABC, abstractmethod

import torch
from torch import Tensor, nn

from tecast.network.architecture import Architecture
from tecast.network.attention import WindowAttention

State = tuple[Tensor, Tensor]


class Cell(nn.Module, ABC):
    """Tokens and states are (batch, token, width), where a 1 x 1 convolution is a linear layer."""

    def constants(self) -> Tensor:
        """Whatever is the same at every step, for the caller to compute once."""
        return torch.empty(0)

    @abstractmethod
    def gate_inputs(self, joined: Tensor, constants: Tensor) -> Tensor: ...

    def forward(self, tokens: Tensor, state: State, constants: Tensor) -> State:
        hidden, memory = state
        gates = self.gate_inputs(torch.cat([tokens, hidden], dim=-1), constants)
        admit, keep, candidate, emit = gates.chunk(4, dim=-1)
        memory = keep.sigmoid() * memory + admit.sigmoid() * candidate.tanh()
        return emit.sigmoid() * memory.tanh(), memory


class SwinBlock(nn.Module):
    def __init__(self, shape: Architecture, periodic: bool = True) -> None:
        super().__init__()
        width = shape.width
        self.norm = nn.LayerNorm(width)
        self.attention = WindowAttention(width, shape.heads, shape.side, shape.window, periodic)
        self.mlp = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, width), nn.ReLU(), nn.Linear(width, width)
        )

    def forward(self, tokens: Tensor, bias: Tensor) -> Tensor:
        tokens = tokens + self.attention(self.norm(tokens), bias)
        mixed: Tensor = tokens + self.mlp(tokens)
        return mixed


class SwinLSTMCell(Cell):
    """1 x 1 convolution -> Swin block -> 1 x 1 convolution. If `periodic`, this is iSwinLSTM."""

    def __init__(self, shape: Architecture, periodic: bool = True) -> None:
        super().__init__()
        self.join = nn.Linear(2 * shape.width, shape.width)
        self.block = SwinBlock(shape, periodic)
        self.gates = nn.Linear(shape.width, 4 * shape.width)
        _remember_by_default(self.gates.bias)

    def constants(self) -> Tensor:
        return self.block.attention.bias()

    def gate_inputs(self, joined: Tensor, constants: Tensor) -> Tensor:
        gates: Tensor = self.gates(self.block(self.join(joined), constants))
        return gates


class ConvLSTMCell(Cell):
    def __init__(self, shape: Architecture) -> None:
        super().__init__()
        self.side = shape.side
        self.gates = nn.Conv2d(2 * shape.width, 4 * shape.width, 3, padding=1)
        _remember_by_default(self.gates.bias)

    def gate_inputs(self, joined: Tensor, constants: Tensor) -> Tensor:
        gates: Tensor = self.gates(joined.unflatten(1, (self.side, self.side)).permute(0, 3, 1, 2))
        return gates.permute(0, 2, 3, 1).flatten(1, 2)


class PointLSTMCell(Cell):
    """A separate LSTM for every token."""

    def __init__(self, tokens: int, inputs: int, width: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(
            (2 * torch.rand(tokens, inputs + width, 4 * width) - 1) / width**0.5
        )
        self.bias = nn.Parameter(torch.zeros(tokens, 1, 4 * width))
        _remember_by_default(self.bias)

    def gate_inputs(self, joined: Tensor, constants: Tensor) -> Tensor:
        return torch.baddbmm(self.bias, joined.transpose(0, 1), self.weight).transpose(0, 1)


@torch.no_grad()
def _remember_by_default(bias: Tensor | None) -> None:
    assert bias is not None
    bias.chunk(4, dim=-1)[1].add_(1)
