"""What the weeks before the newest maps say of the normal state of each hour."""

from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor, nn

from tecast.network.anomalies import Anomalies
from tecast.network.architecture import DAY_STEPS, INPUT_DAYS, LAYOUT

SPANS = {"week": 7, "month": LAYOUT.history_days}  # Each reaches back to this many days.
_STORM_HOURS = 36  # How long a storm shows in the maps.
_PEAK_HOURS = 9  # The three highest values of Kp.
_HALF_WEIGHT_KP = 4.5  # Just under a minor storm.
_HALF_TRUSTED_DAYS = 1.5  # A mean of few days is noisy, so it is shrunk toward the diurnal mean.


class OlderMeans(NamedTuple):
    """Each is (batch, span, hour, ...), and is zero where no older map is present."""

    departure: Tensor  # The span's mean map, at the window's level, less the diurnal mean.
    level_change: Tensor  # The logarithm of the span's mean TEC over the window's.
    trust: Tensor  # From 0 with no days toward 1 with many.


class OlderDays(nn.Module):
    belongs: Tensor  # (span x hour, older map)
    hours_before: Tensor  # (older map, hour): places in the hourly Kp.

    def __init__(self) -> None:
        super().__init__()
        step = torch.arange((LAYOUT.history_days - INPUT_DAYS) * DAY_STEPS)
        age, at_hour = (
            LAYOUT.history_days - step // DAY_STEPS,
            torch.eye(DAY_STEPS)[:, step % DAY_STEPS],
        )
        limits = pairwise([INPUT_DAYS, *SPANS.values()])
        belongs = torch.cat([at_hour * ((near < age) & (age <= far)) for near, far in limits])
        before = step[:, None] * LAYOUT.cadence_hours - torch.arange(1, _STORM_HOURS + 1)
        self.register_buffer("belongs", belongs, persistent=False)
        self.register_buffer("hours_before", before.clamp(min=0), persistent=False)

    def forward(
        self, maps: Tensor, present: Tensor, hourly_kp: Tensor, anomalies: Anomalies
    ) -> OlderMeans:
        peak_kp = hourly_kp[:, self.hours_before].topk(_PEAK_HOURS).values.mean(dim=-1)
        weights = self.belongs * (present / (1 + (peak_kp / _HALF_WEIGHT_KP) ** 6))[:, None]
        diurnal_mean = anomalies.diurnal_mean[:, None]
        shape = (len(maps), len(SPANS), *diurnal_mean.shape[2:])
        sums = ((weights / anomalies.scale[..., 0]) @ maps.flatten(2)).reshape(shape)
        days = weights.sum(dim=-1).reshape(*shape[:3], 1, 1)

        def total(values: Tensor) -> Tensor:
            return values.mean(dim=(3, 4), keepdim=True).sum(dim=2, keepdim=True) + 1e-3

        expected = days * diurnal_mean
        level, share = total(sums) / total(expected), 1 / (days + _HALF_TRUSTED_DAYS)
        trust = days * share
        return OlderMeans((sums / level - expected) * share, level.log() * trust, trust)
