"""AdamW, with Muon for the hidden layers' matrices if the recipe asks for it."""

from collections.abc import Callable
from typing import Any

from torch import nn, optim

from tecast.network.forecaster import Forecaster
from tecast.training.recipe import Fitting


class Together(optim.Optimizer):
    """Optimizers of one group each as a single one, which is what Lightning steps by itself."""

    def __init__(self, *parts: optim.Optimizer) -> None:
        super().__init__([part.param_groups[0] for part in parts], {})
        self.parts = parts

    def step(self, closure: Callable[[], float] | None = None) -> Any:
        loss = closure() if closure else None
        for part, group in zip(self.parts, self.param_groups, strict=True):
            # Loading a checkpoint replaces both.
            part.param_groups, part.state = [group], self.state
            part.step()
        return loss


def make_optimizer(network: nn.Module, fitting: Fitting) -> optim.Optimizer:
    head = network.head if isinstance(network, Forecaster) else None
    hidden = [
        layer.weight
        for layer in network.modules()
        if fitting.muon_rate and isinstance(layer, nn.Linear) and layer is not head
    ]
    adam = optim.AdamW(
        [one for one in network.parameters() if not any(one is matrix for matrix in hidden)],
        fitting.learning_rate,
        (0.9, fitting.beta2),
        weight_decay=fitting.weight_decay,
    )
    if not hidden:
        return adam
    return Together(adam, optim.Muon(hidden, fitting.muon_rate, fitting.weight_decay))
