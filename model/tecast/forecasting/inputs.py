"""The arrays that a model file takes. Training and serving both build them here."""

import numpy as np
from numpy.typing import NDArray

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
    drivers = indices.history(start) if indices else None
    hourly_kp, flux = drivers or (np.zeros(2 * INPUT_MAPS), np.ones(FLUX_DAYS))
    sun_lat, sun_lon = subsolar_point(start)
    inputs = {
        "maps": np.maximum(_fill_gaps(history), 0),
        "present": maps_present(history),
        "sun": np.radians([sun_lat, sun_lon, subsolar_point(start + DAY)[0] - sun_lat]),
        "kp": hourly_kp.reshape(INPUT_MAPS, 2).mean(axis=1),
        "flux": flux,
        "has_indices": [drivers is not None],
    }
    return {name: np.asarray(values, np.float32) for name, values in inputs.items()}


def maps_present(history: Floats) -> NDArray[np.bool_]:
    return np.asarray(np.isfinite(history).mean(axis=(1, 2)) >= MIN_SHARE_OF_CELLS)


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
