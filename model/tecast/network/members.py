"""Layers that hold one set of weights for each member of an ensemble, so that all run as a batch.

The first axis of their input runs over the members, or over each member's whole batch in turn.
"""

import torch
from torch import Tensor, nn


class Linear(nn.Module):
    def __init__(self, members: int, inputs: int, outputs: int) -> None:
        super().__init__()
        bound = inputs**-0.5  # As in `nn.Linear`.
        self.weight = nn.Parameter(torch.empty(members, inputs, outputs).uniform_(-bound, bound))
        self.bias = nn.Parameter(torch.empty(members, 1, outputs).uniform_(-bound, bound))

    def forward(self, values: Tensor) -> Tensor:
        members, inputs, _ = self.weight.shape
        rows = values.reshape(members, -1, inputs)
        return torch.baddbmm(self.bias, rows, self.weight).reshape(*values.shape[:-1], -1)


class Embedding(Linear):
    """For an input that all members share: (..., channel) -> (member, ..., width)."""

    def forward(self, values: Tensor) -> Tensor:
        rows = values.flatten(0, -2).expand(len(self.weight), -1, -1)
        return torch.baddbmm(self.bias, rows, self.weight).unflatten(1, values.shape[:-1])


class Head(Linear):
    """Starts at zero, so that an untrained network forecasts the diurnal mean."""

    def __init__(self, members: int, inputs: int, outputs: int) -> None:
        super().__init__(members, inputs, outputs)
        nn.init.zeros_(self.weight)
        nn.init.zeros_(self.bias)


def mlp(first: Linear) -> nn.Sequential:
    members, _, width = first.weight.shape
    return nn.Sequential(first, nn.ReLU(), Linear(members, width, width))
