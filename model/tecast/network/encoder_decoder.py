"""Stacked cells that read the past, and as many that go on from their last states."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from tecast.network.cell import Cell, State


class EncoderDecoder(nn.Module):
    def __init__(self, make_cell: Callable[[], Cell], layers: int) -> None:
        super().__init__()
        self.encoder, self.decoder = (
            nn.ModuleList(make_cell() for _ in range(layers)) for _ in range(2)
        )

    def forward(self, past: Tensor, future: Tensor) -> list[Tensor]:
        """All are (step, batch, token, width). Returns each decoder layer's hidden states."""
        outputs = []
        for encoder, decoder in zip(self.encoder, self.decoder, strict=True):
            state, past = _run(
                encoder, past, (torch.zeros_like(past[0]), torch.zeros_like(past[0]))
            )
            _, future = _run(decoder, future, state)
            outputs.append(future)
        return outputs


def _run(cell: nn.Module, sequence: Tensor, state: State) -> tuple[State, Tensor]:
    assert isinstance(cell, Cell)
    constants, hidden = cell.constants(), []
    for tokens in sequence.unbind():
        state = cell(tokens, state, constants)
        hidden.append(state[0])
    return state, torch.stack(hidden)
