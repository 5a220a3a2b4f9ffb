"""All that the members of an ensemble see and mix. They share it, so it is made once.

Every feature looks the same in a mirrored hemisphere and at any longitude, so training can flip
and turn them all alike.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from tecast.network import drivers, fields
from tecast.network.anomalies import (
    ANOMALY_GAIN,
    Anomalies,
    Channels,
    local_variability,
    split_off_anomalies,
    stacked,
)
from tecast.network.architecture import DAY_STEPS, INPUT_DAYS, LAYOUT, Architecture
from tecast.network.globe import Globe
from tecast.network.kp_estimate import KpEstimator
from tecast.network.older_days import SPANS, OlderDays, OlderMeans

_SCALING_INDICES = ("kp_last_3_steps", "kp_last_day", "flux_newest")  # Each is also a field.
_TIDE_SHARE = 0.1  # Of the diurnal mean, which is the size of an anomaly.
_INDEX_GAIN = 8  # From a share of TEC to a size near 1.


class Basis(NamedTuple):
    """What a forecast is mixed from: each is (batch, hour, channel, lat, lon)."""

    diurnal_mean: Tensor
    fields: Tensor  # Candidate corrections to it.
    spreads: Tensor  # Positive fields, for the standard deviation.


class Features(NamedTuple):
    """Maps are (batch, step, channel, lat, lon), in units of `scale`.

    What concerns the future has one step for each hour of the day, and serves every lead day.
    """

    scale: Tensor  # (batch, 1, 1, 1): the window's mean TEC.
    basis: Basis
    past: Tensor  # Each input map, and its anomaly.
    geometry: Tensor
    variability: Tensor
    past_drivers: Tensor  # (batch, input step, channel)
    hour_drivers: Tensor  # (batch, hour, channel)
    lead_drivers: Tensor  # (batch, lead, channel)
    kp_estimate: Tensor | None  # (batch, input step)


class FeatureMaker(nn.Module):
    """Only its estimate of Kp is learned."""

    def __init__(self, shape: Architecture) -> None:
        super().__init__()
        self.globe, self.older_days = Globe(), OlderDays()
        self.kp_estimator = KpEstimator(self.globe) if shape.estimate_kp else None

    def forward(self, inputs: dict[str, Tensor]) -> Features:
        """From `network_inputs`, batched."""
        maps, present, sun = inputs["maps"], inputs["present"], inputs["sun"]
        given, until = inputs["has_indices"], inputs["kp_until"]
        anomalies = split_off_anomalies(maps)
        older = self.older_days(
            inputs["older_maps"], inputs["older_present"], inputs["kp"], anomalies
        )
        estimate = self.kp_estimator(maps, present, sun, anomalies) if self.kp_estimator else None
        stand_in = None if estimate is None else estimate.detach()
        kp = drivers.kp_by_step(inputs["kp"], until, stand_in, given)
        past_kp, anomaly = kp[:, : LAYOUT.input_maps], anomalies.by_day.flatten(1, 2)
        changes, clock = drivers.index_changes(past_kp, inputs["flux"]), drivers.clock(sun)
        scalings = {name: changes[name][..., None, None] for name in _SCALING_INDICES}
        waves = drivers.tidal_waves(self.globe, sun, inputs["tide"])
        scalings |= {name: _TIDE_SHARE * wave for name, wave in waves.items()}
        past_drivers = {
            "present": present,
            "global_anomaly": ANOMALY_GAIN / 2 * self.globe.mean(anomaly)[..., 0, 0],
            "kp": past_kp / 3,
            "kp_power": (past_kp / 5) ** 2,
            "kp_anomaly": drivers.kp_anomaly(past_kp),
            "has_indices": given,
        } | {name: clock[name].repeat(1, INPUT_DAYS) for name in ("sin_time", "cos_time")}
        hour_drivers = _history_by_hour(anomalies, older, present, past_kp) | clock
        hour_drivers |= {name: _INDEX_GAIN * change for name, change in changes.items()}
        return Features(
            scale=anomalies.scale,
            basis=self._basis(anomalies, older, scalings),
            past=torch.stack([maps / anomalies.scale - 1, ANOMALY_GAIN / 2 * anomaly], dim=2),
            geometry=stacked(drivers.geometry(self.globe, sun)),
            variability=stacked(local_variability(anomalies)),
            past_drivers=stacked(past_drivers),
            hour_drivers=stacked(hour_drivers | {"has_indices": given}),
            lead_drivers=stacked(drivers.kp_at_leads(kp, until, given)),
            kp_estimate=estimate,
        )

    def _basis(self, anomalies: Anomalies, older: OlderMeans, scalings: Channels) -> Basis:
        globe, mean = self.globe, anomalies.diurnal_mean
        corrections = (
            fields.same_hour_fields(globe, anomalies)
            | fields.newest_fields(globe, anomalies)
            | fields.shape_fields(globe, mean)
            | fields.older_fields(globe, older, mean)
            | {name: mean * share for name, share in scalings.items()}
        )
        spreads = fields.spread_fields(globe, anomalies)
        return Basis(mean[:, :, None], stacked(corrections), stacked(spreads))


def _history_by_hour(
    anomalies: Anomalies, older: OlderMeans, present: Tensor, kp: Tensor
) -> Channels:
    """(batch, hour): how disturbed and how complete the maps of each hour have been."""
    size = ANOMALY_GAIN * anomalies.by_day.abs().mean(dim=(3, 4)).flatten(1)
    # The ionosphere answers Kp within hours, so the step before counts as well.
    felt_kp = drivers.kp_anomaly((kp + torch.cat([kp[:, :1], kp[:, :-1]], dim=1)) / 2)
    channels = {
        "newest_anomaly_size": size[:, -1:],
        "mean_anomaly_size": size.mean(dim=1, keepdim=True),
        "newest_present": present[:, -1:],
        "mean_kp": kp.mean(dim=1, keepdim=True) / 2,
        "newest_kp_power": (kp[:, -3:].mean(dim=1, keepdim=True) / 4) ** 2,
        "log_level": anomalies.log_level,
    }
    for name, series in {"present": present, "felt_kp": felt_kp, "anomaly_size": size}.items():
        days = series.split(DAY_STEPS, dim=1)
        channels |= {f"{name}_on_day_{day}": values for day, values in enumerate(days)}
    for place, span in enumerate(SPANS):
        channels[f"{span}_trust"] = 2 * older.trust[:, place, :, 0, 0]
        channels[f"{span}_level"] = ANOMALY_GAIN * older.level_change[:, place, :, 0, 0]
    return channels
