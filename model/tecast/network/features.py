"""What the network sees, and the fields that its forecast is mixed from. Nothing here is learned.

Every feature looks the same in a mirrored hemisphere and at any longitude, so training can flip
and turn them all alike.
"""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn

from tecast.forecasting.inputs import INPUT_DAYS
from tecast.network.anomalies import NIGHT_FLOOR, local_unrest, split_off_anomalies
from tecast.network.globe import COLUMNS_PER_STEP, Globe, roll
from tecast.times import MAPS_PER_DAY

FIELDS, SPREADS, GEOMETRY, PAST_DRIVERS, FUTURE_DRIVERS = 30, 4, 9, 8, 27


class Features(NamedTuple):
    """Maps are (batch, step, channel, lat, lon), in units of `scale`.

    Whatever concerns the future has 12 steps, one for each hour of the day: both lead days use it.
    """

    past: Tensor  # Each input map, and its anomaly from `usual`.
    usual: Tensor  # The three-day mean of each hour.
    fields: Tensor  # Candidate corrections to `usual`.
    spreads: Tensor  # Positive fields that the standard deviation is mixed from.
    geometry: Tensor  # Sun and magnetic field.
    unrest: Tensor  # How large and how lasting the anomalies are in each cell.
    past_drivers: Tensor  # (batch, 36, channel)
    future_drivers: Tensor  # (batch, 12, channel)
    scale: Tensor  # (batch, 1, 1, 1): the window's mean TEC.


class FeatureMaker(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.globe = Globe()

    def forward(
        self,
        maps: Tensor,
        present: Tensor,
        sun: Tensor,
        kp: Tensor,
        flux: Tensor,
        has_indices: Tensor,
    ) -> Features:
        scale, usual, anomalies = split_off_anomalies(maps)
        anomaly = anomalies.flatten(1, 2)
        trend = self.globe.mean(anomaly)[..., 0, 0]
        changes = _driver_changes(kp, flux)
        fields = [
            *self._same_hour_fields(usual, anomalies),
            *self._recent_fields(usual, anomaly),
            *self._shape_fields(usual),
            *(usual * changes[:, i, None, None, None] for i in range(3)),
        ]
        clock = _clock(sun)
        past_drivers = _channels(
            present, 5 * trend, kp / 3, (kp / 5) ** 2, _anomaly(kp), has_indices
        )
        future_drivers = _future_drivers(anomaly, present, kp, changes, has_indices, scale)
        return Features(
            past=torch.stack([maps / scale - 1, 5 * anomaly], dim=2),
            usual=usual[:, :, None],
            fields=torch.stack(fields, dim=2),
            spreads=self._spreads(usual, anomalies),
            geometry=self._geometry(sun),
            unrest=local_unrest(usual, anomalies),
            past_drivers=torch.cat([past_drivers, clock[..., :2].repeat(1, INPUT_DAYS, 1)], dim=-1),
            future_drivers=torch.cat([future_drivers, clock], dim=-1),
            scale=scale,
        )

    def _same_hour_fields(self, usual: Tensor, anomalies: Tensor) -> list[Tensor]:
        """How the last two days departed from `usual` at, and around, the hour to forecast."""
        globe = self.globe
        last, before = anomalies[:, -1], anomalies[:, -2]
        magnetic = globe.to_magnetic(last)
        return [
            last,
            before,
            globe.blur(last),
            globe.blur(before),
            globe.to_geographic(magnetic.mean(dim=-1, keepdim=True).expand_as(last)),
            globe.to_geographic(globe.sun_fixed_mean(magnetic)),
            globe.to_geographic(_adjacent_hours(magnetic, COLUMNS_PER_STEP)),
        ]

    def _recent_fields(self, usual: Tensor, anomaly: Tensor) -> list[Tensor]:
        """The newest anomalies: held in place, carried west with the sun, and as ratios."""
        globe = self.globe
        level = usual + NIGHT_FLOOR
        ratio = anomaly[:, -MAPS_PER_DAY:] / level
        newest, earlier, newest_ratio = anomaly[:, -1], anomaly[:, -2], ratio[:, -1]
        magnetic = globe.to_magnetic(torch.stack([newest, earlier, newest_ratio], dim=1))
        carried = [
            globe.follow_sun(magnetic[:, 0]),
            globe.follow_sun(roll(magnetic[:, 1], -COLUMNS_PER_STEP, -1)),
            globe.follow_sun(globe.blur(magnetic[:, 2])),
            globe.follow_sun(magnetic[:, 0], half_speed=True),
        ]
        sunward = globe.to_geographic(torch.stack(carried, dim=1))
        zonal = globe.to_geographic(
            magnetic[:, 2:].mean(dim=-1, keepdim=True).expand_as(ratio[:, :1])
        )
        ratios = [
            newest_ratio[:, None],
            sunward[:, 2],
            zonal,
            globe.blur(ratio[:, -4:].mean(dim=1, keepdim=True)),
            ratio.mean(dim=1, keepdim=True),
            globe.mean(newest_ratio)[:, None],
            globe.mean(ratio.mean(dim=1, keepdim=True)),
        ]
        return [
            newest[:, None].expand_as(usual),
            earlier[:, None].expand_as(usual),
            sunward[:, 0],
            sunward[:, 1],
            sunward[:, 3],
            *(level * relative for relative in ratios),
        ]

    def _shape_fields(self, usual: Tensor) -> list[Tensor]:
        """Ways to scale, smooth and move `usual`. The factors bring them to an anomaly's size."""
        globe = self.globe
        magnetic = globe.to_magnetic(usual)
        padded = torch.cat([usual[..., :1, :], usual, usual[..., -1:, :]], dim=-2)
        return [
            0.15 * usual,
            torch.full_like(usual, 0.1),
            globe.blur(usual) - usual,
            0.5 * (_adjacent_hours(usual, 0) - usual),
            globe.to_geographic(_adjacent_hours(magnetic, COLUMNS_PER_STEP) - magnetic),
            0.5 * globe.to_geographic(globe.sun_fixed_mean(magnetic) - magnetic),
            0.5 * (padded[..., :-2, :] - padded[..., 2:, :]) * torch.tanh(8 * globe.dip),
            0.5 * (roll(usual, 1, -1) - roll(usual, -1, -1)),
        ]

    def _spreads(self, usual: Tensor, anomalies: Tensor) -> Tensor:
        scatter = anomalies.abs().mean(dim=1)
        return torch.stack(
            [
                torch.full_like(usual, 0.05),
                0.1 * usual,
                self.globe.blur(scatter),
                scatter.mean(dim=1, keepdim=True).expand_as(usual),
            ],
            dim=2,
        )

    def _geometry(self, sun: Tensor) -> Tensor:
        lat, dip = self.globe.lat, self.globe.dip
        declination, sun_lon = sun[:, 0, None, None, None], sun[:, 1, None, None, None]
        turned = torch.arange(MAPS_PER_DAY, device=sun.device) * (2 * math.pi / MAPS_PER_DAY)
        hour_angle = self.globe.lon - sun_lon + turned[:, None, None]
        summer = lat.sin() * declination.sin()
        channels = torch.broadcast_tensors(
            summer + lat.cos() * declination.cos() * hour_angle.cos(),
            hour_angle.sin(),
            hour_angle.cos(),
            3 * summer,
            100 * lat.sin() * sun[:, 2, None, None, None],  # Positive as summer nears.
            (2 * lat).cos(),
            (2 * dip).cos(),
            (6 * dip).cos(),
            4 * (dip.abs() - lat.abs()),
        )
        return torch.stack(channels, dim=2)


def _adjacent_hours(maps: Tensor, columns: int) -> Tensor:
    """The mean of the maps a step earlier and later, each moved `columns` toward this hour."""
    earlier, later = roll(maps, 1, 1), roll(maps, -1, 1)
    if columns:
        earlier, later = roll(earlier, -columns, -1), roll(later, columns, -1)
    return (earlier + later) / 2


def _clock(sun: Tensor) -> Tensor:
    """(batch, 12, 3): each step's time of day, and whether the newest map is of the same day.

    Centres fit each day apart, so a map's own error lasts until midnight and no longer.
    """
    first_hour = ((math.pi - sun[:, 1:2]) * (12 / math.pi)).round()
    hours = first_hour + 2 * torch.arange(MAPS_PER_DAY, device=sun.device)
    angle = hours * (math.pi / 12)
    return _channels(angle.sin(), angle.cos(), ((first_hour > 1.5) & (hours < 23.5)).float())


def _channels(*series: Tensor) -> Tensor:
    return torch.stack(torch.broadcast_tensors(*series), dim=-1)


def _anomaly(kp: Tensor) -> Tensor:
    return (kp - kp.mean(dim=1, keepdim=True)) / 2


def _driver_changes(kp: Tensor, flux: Tensor) -> Tensor:
    """(batch, 8): Kp and F10.7 against the days that `usual` stands for."""
    excess = _anomaly(kp)
    log_flux = flux.log()
    # Flares inflate single readings, so a jump counts only so far.
    flux_excess = (log_flux - log_flux[:, -4:-1].mean(dim=1, keepdim=True)).clamp(-0.2, 0.2)
    changes = [
        0.15 * excess[:, -3:].mean(dim=1),
        0.15 * excess[:, -MAPS_PER_DAY:].mean(dim=1),
        flux_excess[:, -1],
        flux_excess[:, -2],
        flux_excess[:, -4],
        0.5 * flux_excess.mean(dim=1),
        0.15 * excess[:, -1],
        0.15 * excess[:, -6:].mean(dim=1),
    ]
    return torch.stack(changes, dim=1)


def _future_drivers(
    anomaly: Tensor,
    present: Tensor,
    kp: Tensor,
    changes: Tensor,
    has_indices: Tensor,
    scale: Tensor,
) -> Tensor:
    by_day = (INPUT_DAYS, MAPS_PER_DAY)
    unrest = anomaly.abs().mean(dim=(2, 3))
    # The ionosphere answers Kp within hours, so the step before counts as well.
    felt = _anomaly((kp + torch.cat([kp[:, :1], kp[:, :-1]], dim=1)) / 2)
    return _channels(
        *present.unflatten(1, by_day).unbind(1),
        *felt.unflatten(1, by_day).unbind(1),
        *(10 * unrest).unflatten(1, by_day).unbind(1),
        *(8 * changes).split(1, dim=1),
        10 * unrest[:, -1:],
        10 * unrest.mean(dim=1, keepdim=True),
        present[:, -1:],
        kp.mean(dim=1, keepdim=True) / 2,
        (kp[:, -3:].mean(dim=1, keepdim=True) / 4) ** 2,
        has_indices,
        0.5 * (scale[..., 0, 0] / 20).log(),
    )
