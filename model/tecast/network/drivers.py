"""Sun, moon, Kp and F10.7 as the network sees them. Factors bring a channel to a size near 1."""

import math

import torch
from torch import Tensor
from torch.nn import functional

from tecast.drivers.moon import SYNODIC_MONTH_DAYS
from tecast.network.anomalies import Channels
from tecast.network.architecture import DAY_STEPS, INPUT_DAYS, LAYOUT
from tecast.network.globe import Globe

_HOURS_PER_DAY = 24
_INPUT_HOURS = LAYOUT.input_maps * LAYOUT.cadence_hours
_OUTPUT_HOURS = LAYOUT.output_maps * LAYOUT.cadence_hours
_KP_FADE_HOURS = 6  # Its autocorrelation is mostly gone within half a day.
_KP_LAGS = 9  # In steps. A storm takes this long to reach low latitudes.
_FLARE_LIMIT = 0.2  # Flares inflate single readings of F10.7, so a jump counts only so far.


def geometry(globe: Globe, sun: Tensor) -> Channels:
    """(batch, hour, lat, lon): the sun and the magnetic field, alike in both hemispheres."""
    lat, dip, geomagnetic = globe.lat, globe.dip, globe.geomagnetic
    declination, _, northward = sun[:, :, None, None, None].unbind(1)
    hour_angle = _hour_angle(globe, sun)
    summer = lat.sin() * declination.sin()
    return {
        "cos_zenith": summer + lat.cos() * declination.cos() * hour_angle.cos(),
        "sin_hour_angle": hour_angle.sin(),
        "cos_hour_angle": hour_angle.cos(),
        "summer": 3 * summer,
        "summer_nearing": 100 * lat.sin() * northward,
        "near_equator": (2 * lat).cos(),
        "near_dip_equator": (2 * dip).cos(),
        "dip_bands": (6 * dip).cos(),
        "dip_over_latitude": 4 * (dip.abs() - lat.abs()),
        "near_geomagnetic_equator": (2 * geomagnetic).cos(),
        "auroral": 2 * geomagnetic.sin() ** 8,
        "geomagnetic_over_latitude": 4 * (geomagnetic.abs() - lat.abs()),
    }


def tidal_waves(globe: Globe, sun: Tensor, tide: Tensor) -> Channels:
    """(batch, hour, 1, lon): the lunar tide, which moves the equatorial crests by a few percent.

    It has two waves around the globe. It acts by daylight, which turns part of it into one wave.
    """
    cos_phase, sin_phase = tide[:, :, None, None, None].unbind(1)
    advance = _steps(DAY_STEPS, sun)[:, None, None] * (4 * math.pi / SYNODIC_MONTH_DAYS / DAY_STEPS)
    waves = {}
    for count in (1, 2):
        angle = count * _hour_angle(globe, sun) - advance
        waves[f"cos_tide_{count}"] = angle.cos() * cos_phase + angle.sin() * sin_phase
        waves[f"sin_tide_{count}"] = angle.sin() * cos_phase - angle.cos() * sin_phase
    return waves


def clock(sun: Tensor) -> Channels:
    """(batch, hour): the time of day, and whether the newest map is of the same day.

    Centres fit each day apart, so a map's own error lasts until midnight and no longer.
    """
    radians_an_hour = 2 * math.pi / _HOURS_PER_DAY
    first_hour = ((math.pi - sun[:, 1:2]) / radians_an_hour).round()
    hours = first_hour + LAYOUT.cadence_hours * _steps(DAY_STEPS, sun)
    return {
        "sin_time": (hours * radians_an_hour).sin(),
        "cos_time": (hours * radians_an_hour).cos(),
        "same_day": ((first_hour >= LAYOUT.cadence_hours) & (hours < _HOURS_PER_DAY)).float(),
    }


def kp_by_step(hourly: Tensor, until: Tensor, estimate: Tensor | None, given: Tensor) -> Tensor:
    """(batch, input and output step). From hour `until` on, Kp fades to its mean before."""
    series = hourly[:, -_INPUT_HOURS - LAYOUT.kp_ahead_hours :]
    series = functional.pad(series, (0, _OUTPUT_HOURS - LAYOUT.kp_ahead_hours))
    if estimate is not None:
        by_hour = estimate.clamp(0, 9)[..., None].expand(-1, -1, LAYOUT.cadence_hours).flatten(1)
        series = torch.where(given > 0, series, functional.pad(by_hour, (0, _OUTPUT_HOURS)))
    hours = _steps(_INPUT_HOURS + _OUTPUT_HOURS, hourly) - _INPUT_HOURS
    since = hours - until + 1
    past = (hours < until.clamp(max=0)).float()
    mean = (series * past).sum(dim=1, keepdim=True) / past.sum(dim=1, keepdim=True)
    last = (series * (since == 0)).sum(dim=1, keepdim=True)
    faded = mean + (last - mean) * (-since.clamp(min=0) / _KP_FADE_HOURS).exp()
    series = torch.where(since <= 0, series, faded)
    return series.unflatten(1, (-1, LAYOUT.cadence_hours)).mean(dim=-1)


def kp_anomaly(kp: Tensor) -> Tensor:
    """Against the input days, which the diurnal mean stands for."""
    return (kp - kp[:, : LAYOUT.input_maps].mean(dim=1, keepdim=True)) / 2


def kp_at_leads(kp: Tensor, until: Tensor, given: Tensor) -> Channels:
    """(batch, lead): the Kp that leads up to each map to forecast, and how much of it is known."""
    leads, day = LAYOUT.output_maps, DAY_STEPS
    lags = torch.arange(2 * day, device=kp.device)
    places = LAYOUT.input_maps + torch.arange(leads, device=kp.device)[:, None] - lags
    anomaly, power = kp_anomaly(kp)[:, places], ((kp / 5) ** 2)[:, places]
    since = LAYOUT.cadence_hours * _steps(leads, kp) - until
    lagged = enumerate(anomaly[..., :_KP_LAGS].unbind(-1))
    return {f"kp_lag_{lag}": values for lag, values in lagged} | {
        "kp_last_day": 2 * anomaly[..., :day].mean(dim=-1),
        "kp_day_before": 2 * anomaly[..., day:].mean(dim=-1),
        "kp_power": power[..., 1],
        "kp_mean_power": power[..., 1:_KP_LAGS].mean(dim=-1),
        "kp_known": given * (since <= 0),
        "since_kp": 2 * (since / _HOURS_PER_DAY).clamp(0, 1),
        "lead_days": _steps(leads, kp)[None] / day - 1,
    }


def index_changes(past_kp: Tensor, flux: Tensor) -> Channels:
    """(batch, 1): Kp and F10.7 against the input days, as about the share by which TEC follows."""
    kp, log_flux = 0.15 * kp_anomaly(past_kp), flux.log()
    before = log_flux[:, -1 - INPUT_DAYS : -1].mean(dim=1, keepdim=True)
    excess = (log_flux - before).clamp(-_FLARE_LIMIT, _FLARE_LIMIT)
    return {
        "kp_last_step": kp[:, -1:],
        "kp_last_3_steps": kp[:, -3:].mean(dim=1, keepdim=True),
        "kp_last_6_steps": kp[:, -6:].mean(dim=1, keepdim=True),
        "kp_last_day": kp[:, -DAY_STEPS:].mean(dim=1, keepdim=True),
        "flux_newest": excess[:, -1:],
        "flux_previous": excess[:, -2:-1],
        "flux_3_days_before": excess[:, -4:-3],
        "flux_of_rotation": 0.5 * excess.mean(dim=1, keepdim=True),
    }


def _hour_angle(globe: Globe, sun: Tensor) -> Tensor:
    """(batch, hour, 1, lon): the sun's, in radians."""
    turned = _steps(DAY_STEPS, sun) * (2 * math.pi / DAY_STEPS)
    return globe.lon - sun[:, 1, None, None, None] + turned[:, None, None]


def _steps(count: int, like: Tensor) -> Tensor:
    return torch.arange(count, dtype=torch.float32, device=like.device)
