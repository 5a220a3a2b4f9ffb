"""What training minimises. As in drawing a batch, all randomness is in tensors."""

import torch
from torch import Tensor

from tecast.forecasting.inputs import kp_hours
from tecast.network.architecture import COLUMNS, DAY_STEPS, LAYOUT, ROWS
from tecast.network.features import Basis
from tecast.network.forecaster import Forecaster
from tecast.network.published import PublishedNetwork
from tecast.network.token_grid import View
from tecast.training.batches import Batch
from tecast.training.recipe import Sampling

# Neighbouring cells and leads have nearly the same errors, so a step scores only every so many.
_CELL_STRIDE, _LATER_LEADS = 4, 5
_LATER_WEIGHT = 0.4  # Lead day 1 is what most users are served.
_SIGMA_WEIGHT = 0.02  # Small, so that the error bars do not bend the forecast.
_KP_WEIGHT = 0.01  # It only has to stay out of the way when gradients are clipped.
_INPUT_HOURS = slice(
    *kp_hours(LAYOUT).searchsorted([-LAYOUT.input_maps * LAYOUT.cadence_hours, 0]).tolist()
)


def forecast_loss(network: Forecaster, batch: Batch, sampling: Sampling) -> Tensor:
    """The sum over members of each window's RMSE, so a storm counts but does not drown the rest."""
    device = batch.truth.device
    with torch.autocast(device.type, enabled=False):
        features = network.features(batch.inputs)
    # Exact drivers would name the day, and let the network learn its outcome by heart.
    noise = sampling.driver_noise * torch.randn_like(features.hour_drivers[:, :1])
    features = features._replace(hour_drivers=features.hour_drivers + noise)
    view = random_view(device) if sampling.mirror else View(*_all_cells(device))
    later = DAY_STEPS + _some_of(LAYOUT.output_maps - DAY_STEPS, _LATER_LEADS, device)
    weights = network.members(network.grid.tokens(features, view), later)

    leads = torch.cat([torch.arange(DAY_STEPS, device=device), later])
    rows, columns = (_some_of(n, -(-n // _CELL_STRIDE), device) for n in (ROWS, COLUMNS))

    def scored(maps: Tensor, steps: Tensor) -> Tensor:
        return maps.index_select(-2, rows)[..., columns].index_select(1, steps)

    basis = Basis(*(scored(part, leads % DAY_STEPS) for part in features.basis))
    vtec, rms = network.grid.mix(basis, weights, View(view.rows[rows], view.columns[columns]))
    truth = scored(batch.truth, leads) / features.scale
    known = truth.isfinite() & batch.trains.T[..., None, None, None]
    error = (vtec - truth.nan_to_num()) * known
    squares, cells = error.square().sum(dim=(-2, -1)), known.sum(dim=(-2, -1))
    first_day, later_days = (
        (squares[..., part].sum(dim=-1) / cells[..., part].sum(dim=-1).clamp(min=1) + 1e-8).sqrt()
        for part in (slice(DAY_STEPS), slice(DAY_STEPS, None))
    )
    # Errors have long tails, so sigma is fitted by Laplace's likelihood and calibrated afterwards.
    negative_log_likelihood = ((error.detach().abs() / rms + rms.log()) * known).mean(dim=(2, 3, 4))
    losses = first_day + _LATER_WEIGHT * later_days + _SIGMA_WEIGHT * negative_log_likelihood
    loss: Tensor = losses.mean(dim=1).sum()
    if features.kp_estimate is not None:
        loss = loss + _KP_WEIGHT * kp_loss(features.kp_estimate, batch.inputs)
    return loss


def kp_loss(estimate: Tensor, inputs: dict[str, Tensor]) -> Tensor:
    observed = inputs["kp"][:, _INPUT_HOURS].unflatten(1, (LAYOUT.input_maps, -1)).mean(dim=-1)
    return torch.square((estimate - observed) * inputs["has_indices"]).mean()


def published_loss(network: PublishedNetwork, batch: Batch) -> Tensor:
    """The paper's: mean absolute error of the scaled maps."""
    day = batch.truth[:, :DAY_STEPS]
    error: Tensor = (network(**batch.inputs)[0] - day.nan_to_num()) / network.span
    return (error.abs() * day.isfinite()).sum() / day.isfinite().sum()


def random_view(device: torch.device) -> View:
    """The globe mirrored at the equator or not, and turned by any number of columns."""
    rows, columns = _all_cells(device)
    mirrored, turn = torch.rand((), device=device) < 0.5, torch.randint(COLUMNS, (), device=device)
    return View(torch.where(mirrored, rows.flip(0), rows), (columns + turn) % COLUMNS)


def _all_cells(device: torch.device) -> tuple[Tensor, Tensor]:
    return torch.arange(ROWS, device=device), torch.arange(COLUMNS, device=device)


def _some_of(total: int, count: int, device: torch.device) -> Tensor:
    """Evenly spaced places from a random first one, so that each is as likely as any other."""
    first = torch.randint(total, (), device=device)
    return (first + total * torch.arange(count, device=device)) // count
