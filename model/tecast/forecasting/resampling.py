"""Maps of any cadence, at the epochs that a run reads or is scored on."""

from datetime import date

import numpy as np
import xarray as xr

from tecast.maps.dataset import DIMS, Floats, axis, distinct_nodes, field
from tecast.maps.interpolation import MAX_CADENCE, interpolate, turned
from tecast.times import DAY, HOUR, Times, midnight

_ALWAYS_BRIDGED = 2 * HOUR  # One missing map of an hourly file is no gap.


def even_hours(day: date) -> Times:
    """The epochs at which a day is scored, whatever a model's cadence: those of the IGS's maps."""
    return np.arange(midnight(day), midnight(day) + DAY, 2 * HOUR)


def at_epochs(maps: xr.Dataset, times: Times, name: str = "vtec") -> Floats:
    """(time, lat, lon) on the distinct nodes, and NaN where these maps cannot speak for a time."""
    own, values = axis(maps, "time"), field(maps, name)
    result = np.full((len(times), *values.shape[1:]), np.nan)
    if not len(own):
        return distinct_nodes(result)
    later = own.searchsorted(times)
    exact = own.take(later, mode="clip") == times
    result[exact] = values[later[exact]]
    between = ~exact & np.isin(times.astype("datetime64[D]"), own.astype("datetime64[D]"))
    if between.any():
        result[between] = _between_maps(maps, name, times[between])
    return distinct_nodes(result)


def _between_maps(maps: xr.Dataset, name: str, times: Times) -> Floats:
    own, lat, lon = (axis(maps, one) for one in DIMS)
    cadence = min(np.median(np.diff(own)), MAX_CADENCE) if len(own) > 1 else 0 * HOUR
    later, result = own.searchsorted(times), np.full((len(times), len(lat), len(lon)), np.nan)
    span = own.take(later, mode="clip") - own.take(later - 1, mode="clip")
    bridged = (span > 0 * HOUR) & (span <= max(cadence, _ALWAYS_BRIDGED))
    if bridged.any():
        result[bridged] = interpolate(
            maps, times[bridged, None, None], lat[:, None], lon, variable=name
        )
    # Before a file's first map or after its last, as in files whose maps are at odd hours.
    for index in np.flatnonzero(~bridged):
        apart = np.abs(own - times[index])
        if name == "vtec" and apart.min() < cadence:
            result[index] = turned(maps, int(apart.argmin()), times[index])
    return result
