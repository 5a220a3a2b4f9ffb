"""The analysis: the daily run, corrected by a weighted sum of what the real-time maps saw."""

from typing import NamedTuple

import numpy as np
import xarray as xr

from tecast.drivers.dipole import geomagnetic_latitude
from tecast.forecasting.resampling import at_epochs
from tecast.maps.dataset import LAT, LON, Floats, axis, distinct_nodes
from tecast.nowcasting.innovations import Innovations, Predictors
from tecast.times import HOUR, Times

# How long a correction holds without a map: the daily run's errors last about this long.
_MEMORY = 6 * HOUR
_MAGNETIC_LAT = geomagnetic_latitude(LAT, distinct_nodes(LON))
# Each predictor has a weight for the globe, and what the tropics and the poles add to it.
_ZONES = np.array(
    [
        np.ones_like(_MAGNETIC_LAT),
        np.exp(-((_MAGNETIC_LAT / 25) ** 2)),
        np.exp(-(((90 - np.abs(_MAGNETIC_LAT)) / 30) ** 2)),
    ],
    np.float32,
)
# Before anything has been fitted, believe half of what was seen.
PRIOR = np.zeros((len(_ZONES), len(Predictors._fields)))
PRIOR[0, Predictors._fields.index("near_innovation")] = 0.5
STIFFNESS = np.repeat([0.02, 0.2, 0.2], len(Predictors._fields))  # In days.


class Analysis(NamedTuple):
    hours: Times
    vtec: Floats  # (hour, lat, lon)
    rms: Floats
    increments: Floats  # What was added to the daily run.


def by_zone(predictors: Floats) -> Floats:
    """(predictor, ..., lat, lon) -> (zone x predictor, ..., lat, lon)."""
    return np.concatenate([zone * predictors for zone in _ZONES])


def increments(innovations: Innovations, weights: Floats, hours: Times) -> Floats:
    """(hour, lat, lon): what to add to the daily run. Nothing seen after the last hour counts.

    An hour with no map takes from those on either side, and less the further off they are.
    """
    seen = innovations.hours(until=hours[-1])
    seen = seen[max(0, seen.searchsorted(hours[0], "right") - 1) :]  # Earlier ones add nothing.
    weight_maps = np.einsum("zp,zyx->pyx", weights.reshape(PRIOR.shape).astype(np.float32), _ZONES)
    corrections = np.array([(innovations.by_hour[hour] * weight_maps).sum(axis=0) for hour in seen])

    def correlation(times: Times) -> Floats:
        return np.asarray(np.exp(-np.abs(seen[:, None] - times) / _MEMORY))

    shares = np.linalg.solve(correlation(seen), correlation(hours))
    return np.asarray(np.einsum("sh,syx->hyx", shares, corrections))


def analyse(
    daily: xr.Dataset,
    innovations: Innovations,
    until: np.datetime64,
    weights: Floats,
    sigma_factor: float,
) -> Analysis:
    """Every hour from the daily run's start to `until`."""
    hours = np.arange(axis(daily, "time")[0], until + HOUR, HOUR)
    added = increments(innovations, weights, hours)
    # Between two real-time maps the analysis is as good as at them. In a long gap it is not.
    in_gap = np.abs(hours[:, None] - innovations.hours(until)).min(axis=1) > HOUR
    rms = at_epochs(daily, hours, "rms") * np.where(in_gap, 1, sigma_factor)[:, None, None]
    return Analysis(hours, at_epochs(daily, hours) + added, rms, added)
