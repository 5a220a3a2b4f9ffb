"""LSTM cells over a grid of tokens. They differ only in how they come by their gates."""

from abc import ABC, abstractmethod

import torch
from torch import Tensor, nn

from tecast.network.architecture import Architecture
from tecast.network.attention import WindowAttention
from tecast.network.members import Linear, mlp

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
        input_gate, forget_gate, candidate, output_gate = gates.chunk(4, dim=-1)
        memory = forget_gate.sigmoid() * memory + input_gate.sigmoid() * candidate.tanh()
        return output_gate.sigmoid() * memory.tanh(), memory


class SwinBlock(nn.Module):
    def __init__(self, shape: Architecture, members: int = 1, periodic: bool = True) -> None:
        super().__init__()
        # A linear layer follows each norm, and does the work of its scale and shift.
        self.norm = nn.LayerNorm(shape.width, elementwise_affine=False)
        self.attention = WindowAttention(shape, members, periodic)
        self.mlp = mlp(Linear(members, shape.width, shape.width))

    def forward(self, tokens: Tensor, bias: Tensor) -> Tensor:
        tokens = tokens + self.attention(self.norm(tokens), bias)
        mixed: Tensor = tokens + self.mlp(self.norm(tokens))
        return mixed


class SwinLSTMCell(Cell):
    """1 x 1 convolution -> Swin block -> 1 x 1 convolution. If `periodic`, this is iSwinLSTM."""

    def __init__(self, shape: Architecture, members: int = 1, periodic: bool = True) -> None:
        super().__init__()
        self.join = Linear(members, 2 * shape.width, shape.width)
        self.block = SwinBlock(shape, members, periodic)
        self.gates = Linear(members, shape.width, 4 * shape.width)
        _open_forget_gate(self.gates.bias)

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
        _open_forget_gate(self.gates.bias)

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
        _open_forget_gate(self.bias)

    def gate_inputs(self, joined: Tensor, constants: Tensor) -> Tensor:
        return torch.baddbmm(self.bias, joined.transpose(0, 1), self.weight).transpose(0, 1)


@torch.no_grad()
def _open_forget_gate(bias: Tensor | None) -> None:
    assert bias is not None
    bias.chunk(4, dim=-1)[1].add_(1)
