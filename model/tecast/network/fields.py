"""The full-resolution fields that a forecast is mixed from. Nothing here is learned.

Each is (batch, hour, lat, lon) in units of the window's mean TEC, or broadcasts to that. Factors
bring a field to the size of an anomaly, so that one learning rate and one ridge suit them all.
"""

import torch
from torch import Tensor

from tecast.network.anomalies import NIGHT_FLOOR, Anomalies, Channels
from tecast.network.globe import COLUMNS_PER_STEP, Globe, roll
from tecast.network.older_days import SPANS, OlderMeans

_EQUATOR_SHARPNESS = 8  # Poleward changes its sign within some 7 degrees of the dip equator.


def same_hour_fields(globe: Globe, anomalies: Anomalies) -> Channels:
    """The anomalies of the last two days at, and around, the hour to forecast."""
    last, before = anomalies.by_day[:, -1], anomalies.by_day[:, -2]
    magnetic = globe.to_magnetic(last)
    return {
        "last_day": last,
        "day_before": before,
        "last_day_blurred": globe.blur(last),
        "day_before_blurred": globe.blur(before),
        "last_day_zonal": _zonal_mean(globe, magnetic),
        "last_day_by_local_time": globe.to_geographic(globe.sun_fixed_mean(magnetic)),
        "last_day_adjacent_hours": globe.to_geographic(_adjacent_hours(magnetic, COLUMNS_PER_STEP)),
    }


def newest_fields(globe: Globe, anomalies: Anomalies) -> Channels:
    """The newest anomalies: held in place, carried west with the sun, and as ratios."""
    last_day, ratio = anomalies.by_day[:, -1], anomalies.ratios[:, -1]
    newest, previous, newest_ratio = last_day[:, -1:], last_day[:, -2:-1], ratio[:, -1:]
    magnetic = globe.to_magnetic(torch.cat([newest, previous, newest_ratio], dim=1))
    day_ratio = ratio.mean(dim=1, keepdim=True)

    def carried(one: Tensor, *, half_speed: bool = False) -> Tensor:
        moved: Tensor = globe.to_geographic(globe.follow_sun(one, half_speed=half_speed))
        return moved

    ratios = {
        "newest_ratio": newest_ratio,
        "newest_ratio_carried": carried(globe.blur(magnetic[:, 2])),
        "newest_ratio_zonal": _zonal_mean(globe, magnetic[:, 2:]),
        "newest_ratio_global": globe.mean(newest_ratio),
        "last_4_ratios_blurred": globe.blur(ratio[:, -4:].mean(dim=1, keepdim=True)),
        "last_day_ratio": day_ratio,
        "last_day_ratio_global": globe.mean(day_ratio),
    }
    level = anomalies.diurnal_mean + NIGHT_FLOOR
    return {
        "newest": newest,
        "previous": previous,
        "newest_carried": carried(magnetic[:, 0]),
        "newest_half_carried": carried(magnetic[:, 0], half_speed=True),
        "previous_carried": carried(roll(magnetic[:, 1], -COLUMNS_PER_STEP, -1)),
    } | {name: level * relative for name, relative in ratios.items()}


def shape_fields(globe: Globe, mean: Tensor) -> Channels:
    """Ways to scale, smooth and move the diurnal mean."""
    magnetic = globe.to_magnetic(mean)
    padded = torch.cat([mean[..., :1, :], mean, mean[..., -1:, :]], dim=-2)
    northward = padded[..., :-2, :] - padded[..., 2:, :]
    with_sun = _adjacent_hours(magnetic, COLUMNS_PER_STEP)
    return {
        "scaled": 0.15 * mean,
        "offset": torch.full_like(mean[:, :1], 0.1),
        "smoothed_in_space": globe.blur(mean) - mean,
        "smoothed_in_time": 0.5 * (_adjacent_hours(mean, 0) - mean),
        "smoothed_with_sun": globe.to_geographic(with_sun - magnetic),
        "toward_local_time": 0.5 * globe.to_geographic(globe.sun_fixed_mean(magnetic) - magnetic),
        "moved_equatorward": 0.5 * northward * torch.tanh(_EQUATOR_SHARPNESS * globe.dip),
        "moved_east": 0.5 * (roll(mean, 1, -1) - roll(mean, -1, -1)),
    }


def older_fields(globe: Globe, older: OlderMeans, mean: Tensor) -> Channels:
    """Ways back toward the weeks before."""
    kinds = {
        "departure": older.departure,
        "departure_blurred": globe.blur(older.departure),
        "level": older.level_change * mean[:, None],
    }
    departure, level = older.departure.sum(dim=1), mean + NIGHT_FLOOR
    magnetic, ratio = globe.to_magnetic(departure), departure / level
    return {
        f"{span}_{kind}": field
        for kind, by_span in kinds.items()
        for span, field in zip(SPANS, by_span.unbind(1), strict=True)
    } | {
        "departure_by_local_time": globe.to_geographic(globe.sun_fixed_mean(magnetic)),
        "departure_adjacent": globe.to_geographic(_adjacent_hours(magnetic, COLUMNS_PER_STEP)),
        # With these, the newest anomalies can be taken against the weeks before as well.
        "newest_departure_carried": globe.to_geographic(globe.follow_sun(magnetic[:, -1])),
        "newest_departure_ratio": level * ratio[:, -1:],
        "day_departure_ratio": level * ratio.mean(dim=1, keepdim=True),
    }


def spread_fields(globe: Globe, anomalies: Anomalies) -> Channels:
    """Positive fields, which the standard deviation is mixed from."""
    scatter = anomalies.by_day.abs().mean(dim=1)
    return {
        "floor": torch.full_like(anomalies.scale, 0.05),
        "share_of_mean": 0.1 * anomalies.diurnal_mean,
        "scatter_of_hour": globe.blur(scatter),
        "scatter_of_day": scatter.mean(dim=1, keepdim=True),
    }


def _zonal_mean(globe: Globe, magnetic: Tensor) -> Tensor:
    mean: Tensor = globe.to_geographic(magnetic.mean(dim=-1, keepdim=True).expand_as(magnetic))
    return mean


def _adjacent_hours(maps: Tensor, columns: int) -> Tensor:
    """The mean of the maps a step earlier and later, each moved `columns` toward this hour."""
    earlier, later = roll(maps, 1, 1), roll(maps, -1, 1)
    return (roll(earlier, -columns, -1) + roll(later, columns, -1)) / 2
