"""TEC between the nodes and between the maps, by the IONEX rule for rotated maps."""

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from tecast.errors import InputError
from tecast.maps.dataset import Floats, axis, field, source_of
from tecast.maps.grid import DEGREES_PER_SECOND, grid_of
from tecast.maps.joining import Maps, joined
from tecast.maps.ranges import LATITUDE, LONGITUDE
from tecast.times import Times, as_times, iso

MAX_CADENCE = np.timedelta64(6 * 3600 * 10**9, "ns")  # Maps further apart have a gap between them.
_SECOND, _NO_TIME = np.timedelta64(10**9, "ns"), np.timedelta64(0, "ns")
_CHUNK = 4096  # Keeps every temporary array in the processor's cache.


def interpolate(
    maps: Maps, time: ArrayLike, lat: ArrayLike, lon: ArrayLike, *, variable: str = "vtec"
) -> Floats:
    """Vertical TEC in TECU, or with `variable="rms"` its uncertainty. The arguments broadcast.

    `maps` is a dataset or a list of them. Each of the two nearest maps is turned with the sun to
    `time` and read bilinearly. Longitudes may run -180 to 180 or 0 to 360. A pole has the mean of
    the row around it. NaN or None in an argument gives NaN for that point.
    """
    return _sample(joined(maps), [variable], time, lat, lon)[0]


def with_uncertainty(
    maps: xr.Dataset, time: ArrayLike, lat: ArrayLike, lon: ArrayLike
) -> tuple[Floats, Floats]:
    """`vtec` and `rms` in one pass; `rms` is NaN if the maps have none."""
    vtec, *rms = _sample(maps, ["vtec", "rms"] if "rms" in maps else ["vtec"], time, lat, lon)
    return vtec, rms[0] if rms else vtec * np.nan


def _sample(
    maps: xr.Dataset, variables: list[str], time: ArrayLike, lat: ArrayLike, lon: ArrayLike
) -> list[Floats]:
    fields = [field(maps, name) for name in variables]
    if not fields[0].size:
        raise InputError(f"{source_of(maps)}: holds no maps, or no nodes, to interpolate")
    epochs, times, grid = axis(maps, "time"), as_times(time), grid_of(maps)
    if np.count_nonzero((steps := epochs[1:] - epochs[:-1]) < _NO_TIME):
        return _sample(maps.sortby("time"), variables, time, lat, lon)
    _require_covered(maps, epochs, steps, times)
    points = broadcast((times - epochs[0]) / _SECOND, LATITUDE.check(lat), LONGITUDE.check(lon))
    flat, values = [p.ravel() for p in points], [grid.in_order(f).ravel() for f in fields]
    if has_gaps := np.count_nonzero(absent := np.isnan(flat[0] + flat[1] + flat[2])):
        flat = [p[~absent] for p in flat]
    seconds = (epochs - epochs[0]) / _SECOND
    results = np.empty((len(fields), len(flat[0])))
    for start in range(0, len(flat[0]), _CHUNK):
        part = slice(start, start + _CHUNK)
        results[:, part] = grid.between_maps(values, seconds, *(p[part] for p in flat))
    if has_gaps:
        found, results = results, np.full((len(fields), len(absent)), np.nan)
        results[:, ~absent] = found
    return list(results.reshape(len(fields), *points[0].shape))


def turned(maps: xr.Dataset, index: int, time: np.datetime64) -> Floats:
    """Map `index` as it would stand at `time` if it only followed the sun."""
    lon = axis(maps, "lon")
    shift = (time - axis(maps, "time")[index]) / _SECOND * DEGREES_PER_SECOND
    rows, step = field(maps)[index, :, :-1], lon[1] - lon[0]
    whole, share = divmod(shift / step, 1)
    west = (np.arange(len(lon)) + int(whole)) % rows.shape[1]
    east = (west + (share > 0)) % rows.shape[1]
    return np.asarray(rows[:, west] + share * (rows[:, east] - rows[:, west]))


def broadcast(*arrays: np.ndarray) -> tuple[np.ndarray, ...]:
    if len({array.shape for array in arrays}) == 1:
        return arrays
    try:
        return tuple(np.broadcast_arrays(*arrays))
    except ValueError:
        sizes = ", ".join(str(array.shape) for array in arrays if array.size != 1)
        raise InputError(f"arrays must be of one length, not {sizes}") from None


def _require_covered(maps: xr.Dataset, epochs: Times, steps: np.ndarray, times: Times) -> None:
    if np.count_nonzero(outside := (times < epochs[0]) | (times > epochs[-1])):
        sent = iso(times[outside].flat[0])
        raise InputError(f"time must be from {iso(epochs[0])} to {iso(epochs[-1])}, not {sent}")
    for gap in (steps > MAX_CADENCE).nonzero()[0]:
        last, first = epochs[gap : gap + 2]
        if ((last < times) & (times < first)).any():
            raise InputError(f"{source_of(maps)}: has no map between {iso(last)} and {iso(first)}")
