"""A made-up ionosphere for demonstrations and tests. It backs no claim of accuracy.

Everything is a function of time alone, so any day can be made without those before it.
"""

import numpy as np

from tecast.drivers.dipole import geomagnetic_latitude
from tecast.drivers.indices import KP_SLOT, KP_SLOTS_PER_DAY, Indices
from tecast.drivers.sun import subsolar_point, zenith_cosine
from tecast.maps.dataset import LAT, LON, Floats
from tecast.times import DAY, HOUR, Times

STORM_EVERY_DAYS = 19
# From this morning on, every week has a storm that begins after the daily run is out.
FIRST_SUDDEN_STORM = np.datetime64("2026-11-02T09:00")
STREAM_DAMPING = 0.75  # A real-time product leans on its background model, as GloTEC does.
_LAT, _LON = np.radians(LAT)[:, None], np.radians(LON)
_MAGNETIC_LAT = np.radians(geomagnetic_latitude(LAT, LON))
_WAVES = 14


def vtec(times: Times) -> Floats:
    """(time, lat, lon) in TECU: a sunlit bulge with two crests, weather, and storms."""
    return _quiet(times) * _storm(times) * (1 + 0.09 * ripples(times, seed=0))


def realtime(times: Times) -> Floats:
    """The same as a real-time product sees it: damped, with a bias and noise of its own."""
    quiet = _quiet(times)
    seen = quiet + STREAM_DAMPING * (vtec(times) - quiet)
    hurried = (
        np.datetime64("2000-01-01") + (times - np.datetime64("2000-01-01")).astype("m8[s]") * 9
    )
    return np.asarray(seen * (1 + 0.02 * ripples(hurried, seed=7)) + 1.5 + 2 * np.cos(_LAT))


def _quiet(times: Times) -> Floats:
    hour_angle = _LON - np.radians(subsolar_point(times)[1])[:, None, None]
    sunlit = ((1 + zenith_cosine(times - 2 * HOUR, LAT, LON)) / 2) ** 2
    afternoon = ((1 + np.cos(hour_angle - 0.7)) / 2) ** 2
    crests = np.exp(-(((np.abs(_MAGNETIC_LAT) - 0.27) / 0.15) ** 2))
    quiet = (
        5 + (4 + 38 * sunlit) * (0.3 + 0.7 * np.cos(_MAGNETIC_LAT) ** 2) + 26 * crests * afternoon
    )
    return np.asarray(quiet * (_flux(times - DAY) / 150)[:, None, None])


def _storm(times: Times) -> Floats:
    just_now, hours_ago = (_storminess(times - lag * HOUR)[:, None, None] for lag in (2, 14))
    return np.asarray(
        1
        + 0.35 * just_now * np.cos(_MAGNETIC_LAT) ** 2
        - 0.5 * hours_ago * np.sin(_MAGNETIC_LAT) ** 2
    )


def ripples(times: Times, seed: int) -> Floats:
    """(time, lat, lon): smooth noise of about unit size."""
    random = np.random.default_rng(seed)
    zonal, meridional = random.integers(0, 4, _WAVES), random.uniform(1, 7, _WAVES)
    phases, periods = random.uniform(0, 2 * np.pi, (2, _WAVES)), random.uniform(0.8, 9, _WAVES)
    shapes = np.cos(meridional[:, None, None] * _LAT + phases[0, :, None, None]) * np.cos(
        zonal[:, None, None] * _LON + phases[1, :, None, None]
    )
    swings = np.sin(2 * np.pi * _days(times)[:, None] / periods)
    return np.asarray(np.einsum("tw,wyx->tyx", swings, shapes) * np.cos(_LAT) * (8 / _WAVES) ** 0.5)


def indices(days: Times) -> Indices:
    slots = days[:, None] + KP_SLOT * np.arange(KP_SLOTS_PER_DAY)
    kp = 1.7 + np.sin(_days(slots) * 1.9) * np.cos(_days(slots) * 7.1) + 5.5 * _storminess(slots)
    return Indices(days, np.round(kp * 3) / 3, _flux(days + 20 * HOUR), simulated=True)


def _days(times: Times) -> Floats:
    return np.asarray((times - np.datetime64("2000-01-01")) / DAY)


def _flux(times: Times) -> Floats:
    return np.asarray(140 + 22 * np.sin(2 * np.pi * _days(times) / 27))


def _storminess(times: Times) -> Floats:
    """0 to 1: up within hours, and down over a day."""
    recurrent = _days(times) % STORM_EVERY_DAYS * 24 / 7
    sudden = np.maximum((times - FIRST_SUDDEN_STORM) / DAY, 0) % 7 * 24 / 5
    return np.asarray(np.maximum(*(age * np.exp(1 - age) for age in (recurrent, sudden))))
