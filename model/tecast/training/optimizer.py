"""AdamW, with Muon for the hidden layers' matrices if the recipe asks for it."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn, optim

from tecast.network.members import Head, Linear
from tecast.training.recipe import Fitting

_MOMENTUM = 0.95
# Keller Jordan's Newton-Schulz iteration, as in `torch.optim.Muon`.
_COEFFICIENTS, _ITERATIONS = (3.4445, -4.775, 2.0315), 5


class MuonAndAdamW(optim.AdamW):
    """Muon for the last group of parameters, and AdamW for the rest.

    PyTorch's own Muon takes no stack of members' matrices, and always computes in bfloat16.
    """

    def step(self, closure: Callable[[], float] | None = None) -> Any:
        loss = closure() if closure else None
        group = self.param_groups[-1]
        with torch.no_grad():
            for weight in group["params"]:
                momentum = self.state[weight].setdefault("momentum", torch.zeros_like(weight))
                momentum.lerp_(weight.grad, 1 - _MOMENTUM)
                update = orthogonalised(weight.grad.lerp(momentum, _MOMENTUM))
                rate = group["lr"] * max(1, weight.shape[2] / weight.shape[1]) ** 0.5
                weight.mul_(1 - group["lr"] * group["weight_decay"]).sub_(update, alpha=rate)
                weight.grad = None  # AdamW now passes it over.
        super().step()
        return loss

    def __setstate__(self, state: dict[str, Any]) -> None:
        optim.Optimizer.__setstate__(self, state)  # Adam's expects its own state for every weight.


def orthogonalised(matrices: Tensor) -> Tensor:
    """(member, row, column): the same singular vectors, with every singular value near 1."""
    if matrices.shape[1] > matrices.shape[2]:
        return orthogonalised(matrices.mT).mT
    result: Tensor = matrices / torch.linalg.matrix_norm(matrices, keepdim=True).clamp(min=1e-7)
    a, b, c = _COEFFICIENTS
    for _ in range(_ITERATIONS):
        gram = result @ result.mT
        result = result.baddbmm(gram.baddbmm(gram, gram, beta=b, alpha=c), result, beta=a)
    return result


def make_optimizer(network: nn.Module, fitting: Fitting) -> optim.Optimizer:
    hidden = [
        layer.weight
        for layer in network.modules()
        if fitting.muon_rate and isinstance(layer, Linear) and not isinstance(layer, Head)
    ]
    others = [one for one in network.parameters() if not any(one is matrix for matrix in hidden)]
    groups: list[dict[str, Any]] = [{"params": others}]
    if hidden:
        groups.append({"params": hidden, "lr": fitting.muon_rate})
    return (MuonAndAdamW if hidden else optim.AdamW)(
        groups,
        fitting.learning_rate,
        (0.9, fitting.beta2),
        weight_decay=fitting.weight_decay,
    )
