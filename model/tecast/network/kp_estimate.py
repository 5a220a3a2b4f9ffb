"""Kp as the maps betray it, for runs that have no indices."""

import math

import torch
from torch import Tensor, nn

from tecast.network.anomalies import ANOMALY_GAIN, Anomalies
from tecast.network.globe import Globe

_BANDS = (0, 12, 24, 36, 48, 60, 75)  # Degrees of dip latitude.
_BAND_WIDTH = 0.11  # Radians: half their spacing, so that neighbours just overlap.
_WIDTH = 32
_TYPICAL_KP = 2


class KpEstimator(nn.Module):
    """Convolves in time the anomalies of each magnetic band, in both hemispheres alike."""

    bands: Tensor

    def __init__(self, globe: Globe) -> None:
        super().__init__()
        centres = torch.tensor([[math.radians(side * band) for band in _BANDS] for side in (1, -1)])
        nearness = (-0.5 * ((globe.dip - centres.reshape(-1, 1, 1)) / _BAND_WIDTH) ** 2).exp()
        weights = (nearness.clamp(min=1e-6) * globe.area).flatten(1)
        self.register_buffer("bands", (weights / weights.sum(1, keepdim=True)).T, persistent=False)
        self.near = nn.LazyConv1d(_WIDTH, 5, padding=2)
        self.far = nn.Conv1d(3 * _WIDTH, _WIDTH, 5, padding=4, dilation=2)
        self.out = nn.Conv1d(3 * _WIDTH, 1, 1)

    def forward(self, maps: Tensor, present: Tensor, sun: Tensor, anomalies: Anomalies) -> Tensor:
        """(batch, input step)."""
        hidden = self.near(self._summary(maps, present, sun, anomalies)).relu()
        hidden = hidden + self.far(_with_context(hidden)).relu()
        kp: Tensor = self.out(_with_context(hidden)).reshape(len(maps), 2, -1).mean(dim=1)
        return kp + _TYPICAL_KP

    def _summary(self, maps: Tensor, present: Tensor, sun: Tensor, anomalies: Anomalies) -> Tensor:
        """(batch x hemisphere, channel, input step)."""
        ratio = anomalies.ratios.flatten(1, 2).flatten(2)
        change = ratio - torch.cat([ratio[:, :1], ratio[:, :-1]], dim=1)
        by_band = [ANOMALY_GAIN * (one @ self.bands) for one in (ratio, ratio.abs(), change.abs())]
        by_band.append((maps.flatten(2) @ self.bands / anomalies.scale[..., 0] + 0.1).log())
        banded = torch.stack(by_band, dim=1).unflatten(-1, (2, -1)).permute(0, 3, 1, 4, 2)
        summer = 3 * torch.stack([sun[:, 0], -sun[:, 0]], dim=1)[:, :, None, None]
        others = (summer, anomalies.log_level[:, None, None], present[:, None, None])
        channels = [banded.flatten(2, 3), *(one.expand(-1, 2, 1, maps.shape[1]) for one in others)]
        return torch.cat(channels, dim=2).flatten(0, 1)


def _with_context(hidden: Tensor) -> Tensor:
    """Beside each hemisphere's channels, the other's, and their mean over the input days."""
    north, south = hidden.unflatten(0, (-1, 2)).unbind(1)
    other = torch.stack([south, north], dim=1).flatten(0, 1)
    overall = (hidden + other).mean(dim=-1, keepdim=True) / 2
    return torch.cat([hidden, other, overall.expand_as(hidden)], dim=1)
