"""The newest maps as a diurnal mean and anomalies from it, and how variable those are."""

from typing import NamedTuple

import torch
from torch import Tensor

from tecast.network.architecture import DAY_STEPS, INPUT_DAYS

NIGHT_FLOOR = 0.3  # Added to the diurnal mean, it keeps ratios to it tame at night.
TYPICAL_TECU = 20
# An anomaly is about a tenth of the mean TEC. This brings it to about 1, where networks learn best.
ANOMALY_GAIN = 10

Channels = dict[str, Tensor]  # By name. They broadcast to one shape.


class Anomalies(NamedTuple):
    """One model can serve the whole solar cycle because it sees every map in units of `scale`."""

    scale: Tensor  # (batch, 1, 1, 1): the window's mean TEC.
    diurnal_mean: Tensor  # (batch, hour, lat, lon): each hour's mean over the input days.
    by_day: Tensor  # (batch, day, hour, lat, lon): each map less that mean.
    ratios: Tensor  # The same, relative to it.

    @property
    def log_level(self) -> Tensor:
        """(batch, 1): about -0.7 at solar minimum and 0.5 at maximum."""
        return 0.5 * (self.scale[..., 0, 0] / TYPICAL_TECU).log()


def split_off_anomalies(maps: Tensor) -> Anomalies:
    scale = maps.mean(dim=(1, 2, 3), keepdim=True).clamp(min=0.1)
    days = (maps / scale).unflatten(1, (INPUT_DAYS, DAY_STEPS))
    diurnal_mean = days.mean(dim=1)
    by_day = days - diurnal_mean[:, None]
    return Anomalies(scale, diurnal_mean, by_day, by_day / (diurnal_mean + NIGHT_FLOOR)[:, None])


def local_variability(anomalies: Anomalies) -> Channels:
    """Which day stands out in each cell, and how long such lasts.

    A linear embedding of the maps could not tell either. The factors and offsets give each channel
    a mean near 0 and a spread near 1 on real maps.
    """
    ratios = anomalies.ratios
    sizes, series = ANOMALY_GAIN * ratios.abs(), ratios.flatten(1, 2)

    def mean(values: Tensor) -> Tensor:
        return values.mean(dim=1, keepdim=True)

    variance = mean(series * series) + 1e-4
    return {f"size_on_day_{day}": size for day, size in enumerate(sizes.unbind(1))} | {
        "log_variance": 0.7 * (ANOMALY_GAIN**2 * variance).log(),
        "newest_size": mean(sizes[:, -1, -2:]),
        "autocorrelation_1_step": 2 * mean(series[:, 1:] * series[:, :-1]) / variance - 1,
        "autocorrelation_3_steps": 2 * mean(series[:, 3:] * series[:, :-3]) / variance,
        "first_with_last_day": 2 * mean(ratios[:, 0] * ratios[:, -1]) / variance + 0.7,
        "log_diurnal_mean": (anomalies.diurnal_mean + 0.1).log(),
    }


def stacked(channels: Channels) -> Tensor:
    """Each is (batch, step, ...) -> (batch, step, channel, ...)."""
    return torch.stack(torch.broadcast_tensors(*channels.values()), dim=2)
