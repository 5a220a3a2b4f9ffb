"""The input maps as a usual day and departures from it, and how restless those are."""

import torch
from torch import Tensor

from tecast.forecasting.inputs import INPUT_DAYS
from tecast.times import MAPS_PER_DAY

NIGHT_FLOOR = 0.3  # Added to the usual map, it keeps ratios to it tame at night.
UNREST = 9


def split_off_anomalies(maps: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The window's mean TEC; in units of that, each hour's mean, and each day's departure.

    One model can serve the whole solar cycle because it sees every map in those units.
    """
    scale = maps.mean(dim=(1, 2, 3), keepdim=True).clamp(min=0.1)
    days = (maps / scale).unflatten(1, (INPUT_DAYS, MAPS_PER_DAY))
    usual = days.mean(dim=1)
    return scale, usual, days - usual[:, None]


def as_ratios(usual: Tensor, anomalies: Tensor) -> Tensor:
    return anomalies / (usual + NIGHT_FLOOR)[:, None]


def local_unrest(usual: Tensor, anomalies: Tensor) -> Tensor:
    """(batch, 12, channel, lat, lon): which day stands out in each cell, and how long such lasts.

    A linear embedding of the maps could not tell either.
    """
    ratios = as_ratios(usual, anomalies)
    sizes, series = 10 * ratios.abs(), ratios.flatten(1, 2)

    def mean(values: Tensor) -> Tensor:
        return values.mean(dim=1, keepdim=True)

    variance = mean(series * series) + 1e-4
    channels = torch.broadcast_tensors(
        *sizes.unbind(1),
        0.7 * (100 * variance).log(),
        mean(sizes[:, -1, -2:]),
        2 * mean(series[:, 1:] * series[:, :-1]) / variance - 1,
        2 * mean(series[:, 3:] * series[:, :-3]) / variance,
        2 * mean(ratios[:, 0] * ratios[:, -1]) / variance + 0.7,
        (usual + 0.1).log(),
    )
    return torch.stack(channels, dim=2)
