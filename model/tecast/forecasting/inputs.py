"""The arrays that a model file takes. Training and serving both build them here."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tecast.drivers.indices import FLUX_DAYS, Indices
from tecast.drivers.sun import subsolar_point
from tecast.errors import InputError
from tecast.maps.dataset import Floats
from tecast.times import DAY, MAPS_PER_DAY

INPUT_DAYS = 3
INPUT_MAPS = INPUT_DAYS * MAPS_PER_DAY
LEAD_DAYS = 2
OUTPUT_MAPS = LEAD_DAYS * MAPS_PER_DAY + 1
MIN_SHARE_OF_CELLS = 0.9

NetworkInputs = dict[str, NDArray[np.float32]]


def network_inputs(history: Floats, start: np.datetime64, indices: Indices | None) -> NetworkInputs:
    """Inputs for the forecast that begins at `start`.

    `history` is the 36 two-hourly maps before it, on the distinct nodes, with NaN for gaps.
    """
    return map_inputs(history) | sun_inputs(start) | index_inputs(start, indices)


def map_inputs(history: Floats) -> NetworkInputs:
    return _single(maps=np.maximum(_fill_gaps(history), 0), present=maps_present(history))


def sun_inputs(start: np.datetime64) -> NetworkInputs:
    lat, lon = subsolar_point(start)
    return _single(sun=np.radians([lat, lon, subsolar_point(start + DAY)[0] - lat]))


def index_inputs(start: np.datetime64, indices: Indices | None) -> NetworkInputs:
    if not (known := indices.history(start) if indices else None):
        return no_indices()
    hourly_kp, flux = known
    return _single(kp=hourly_kp.reshape(INPUT_MAPS, 2).mean(axis=1), flux=flux, has_indices=[1])


def no_indices() -> NetworkInputs:
    return _single(kp=np.zeros(INPUT_MAPS), flux=np.ones(FLUX_DAYS), has_indices=[0])


def maps_present(history: Floats) -> NDArray[np.bool_]:
    return np.asarray(np.isfinite(history).mean(axis=(1, 2)) >= MIN_SHARE_OF_CELLS)


def _single(**arrays: ArrayLike) -> NetworkInputs:
    return {name: np.asarray(values, np.float32) for name, values in arrays.items()}


def _fill_gaps(history: Floats) -> Floats:
    """Give each gap the same hour's mean over the other days, or else its latitude's mean."""
    if np.isfinite(history).all():
        return history
    days = history.reshape(INPUT_DAYS, MAPS_PER_DAY, *history.shape[1:])
    for along in (0, -1):
        known = np.isfinite(days)
        with np.errstate(invalid="ignore"):
            mean = days.sum(along, where=known, keepdims=True) / known.sum(along, keepdims=True)
        days = np.where(known, days, mean)
    if not np.isfinite(days).all():
        raise InputError("some latitude has no value at the same hour of all three input days")
    return days.reshape(history.shape)
