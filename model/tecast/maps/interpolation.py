"""TEC between the nodes and between the maps, by the IONEX rule for rotated maps."""

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from tecast.errors import InputError
from tecast.maps.dataset import Floats, axis, field, source_of
from tecast.times import Times, as_times, iso

DEGREES_PER_SECOND = 360 / 86400
MAX_CADENCE = np.timedelta64(6 * 3600 * 10**9, "ns")  # Maps further apart have a gap between them.
_SECOND, _NO_TIME = np.timedelta64(10**9, "ns"), np.timedelta64(0, "ns")
_CHUNK = 4096  # Keeps every temporary array in the processor's cache.


def interpolate(
    maps: xr.Dataset, time: ArrayLike, lat: ArrayLike, lon: ArrayLike, *, variable: str = "vtec"
) -> Floats:
    """Vertical TEC in TECU, or with `variable="rms"` its uncertainty. The arguments broadcast.

    Each of the two nearest maps is turned with the sun to `time` and read bilinearly. Longitudes
    may run -180 to 180 or 0 to 360. A pole has the mean of the row around it.
    """
    return _sample(maps, [variable], time, lat, lon)[0]


def with_uncertainty(
    maps: xr.Dataset, time: ArrayLike, lat: ArrayLike, lon: ArrayLike
) -> tuple[Floats, Floats]:
    """`vtec` and `rms` in one pass; `rms` is NaN if the maps have none."""
    vtec, *rms = _sample(maps, [name for name in ("vtec", "rms") if name in maps], time, lat, lon)
    return vtec, rms[0] if rms else vtec * np.nan


def _sample(
    maps: xr.Dataset, variables: list[str], time: ArrayLike, lat: ArrayLike, lon: ArrayLike
) -> list[Floats]:
    fields = [field(maps, name) for name in variables]
    epochs, times = axis(maps, "time"), as_times(time)
    _require_covered(maps, epochs, times)
    grid = _Grid(maps)
    points = broadcast(
        (times - epochs[0]) / _SECOND,
        in_range("lat", lat, -90, 90),
        in_range("lon", lon, -360, 360),
    )
    seconds = (epochs - epochs[0]) / _SECOND
    flat, values = [p.ravel() for p in points], [f.ravel() for f in fields]
    results = np.empty((len(fields), points[0].size))
    for start in range(0, points[0].size, _CHUNK):
        part = slice(start, start + _CHUNK)
        results[:, part] = grid.between_maps(values, seconds, *(p[part] for p in flat))
    return list(results.reshape(len(fields), *points[0].shape))


def turned(maps: xr.Dataset, index: int, time: np.datetime64) -> Floats:
    """Map `index` as it would stand at `time` if it only followed the sun."""
    lon = axis(maps, "lon")
    shift = (time - axis(maps, "time")[index]) / _SECOND * DEGREES_PER_SECOND
    rows = field(maps)[index, :, :-1]
    return np.stack([np.interp(lon + shift, lon[:-1], row, period=360) for row in rows])


def in_range(name: str, values: ArrayLike, low: float, high: float) -> Floats:
    try:
        array = np.asarray(values, dtype=float)
    except (ValueError, TypeError):
        raise InputError(f"{name} must be numbers from {low:g} to {high:g}") from None
    inside = (low <= array) & (array <= high)
    if np.count_nonzero(inside) < array.size:
        sent = array[~inside].flat[0]
        raise InputError(f"{name} must be from {low:g} to {high:g}, not {sent:g}")
    return array


def broadcast(*arrays: np.ndarray) -> tuple[np.ndarray, ...]:
    if len({array.shape for array in arrays}) == 1:
        return arrays
    try:
        return tuple(np.broadcast_arrays(*arrays))
    except ValueError:
        sizes = ", ".join(str(array.shape) for array in arrays if array.size != 1)
        raise InputError(f"arrays must be of one length, not {sizes}") from None


class _Grid:
    def __init__(self, maps: xr.Dataset) -> None:
        lat, lon = axis(maps, "lat").tolist(), axis(maps, "lon").tolist()
        if not (abs(lon[-1] - lon[0] - 360) < 1e-6 and abs(lat[0]) >= 80 and lat[-1] == -lat[0]):
            raise InputError(f"{source_of(maps)}: interpolation needs maps of the whole globe")
        self.rows, self.first_lat, self.lat_step = len(lat), lat[0], lat[1] - lat[0]
        self.columns, self.first_lon, self.lon_step = len(lon), lon[0], lon[1] - lon[0]

    def between_maps(
        self, fields: list[Floats], epochs: Floats, time: Floats, lat: Floats, lon: Floats
    ) -> list[Floats]:
        # From here on, a leading axis of two is the earlier and the later map.
        earlier = epochs.searchsorted(time, side="right") - 1
        index = np.array([earlier, earlier + (time > epochs[earlier])])
        age = time - epochs[index]
        toward_later = age[0] / np.maximum(age[0] - age[1], 1e-9)

        y = (lat - self.first_lat) / self.lat_step
        on_grid = np.minimum(np.maximum(y, 0.0), self.rows - 1.0)
        down, row = np.modf(on_grid)
        polar = (y != on_grid).nonzero()[0]
        x = (lon - self.first_lon + age * DEGREES_PER_SECOND) / self.lon_step
        whole = np.floor(x)
        right, band = x - whole, index * self.rows + row.astype(np.intp)
        west = band * self.columns + whole.astype(np.intp) % (self.columns - 1)
        # A node that has no weight is not read, so a gap next to it does no harm.
        wests = np.array([west, west + self.columns * (down > 0)])
        easts = wests + (right > 0)

        results = []
        for values in fields:
            upper, lower = _blend(values.take(wests), values.take(easts), right)
            both = _blend(upper, lower, down)
            if len(polar):
                ring = values.reshape(-1, self.columns)[band[:, polar], :-1].mean(axis=-1)
                edge = abs(self.first_lat)
                both[:, polar] = _blend(
                    both[:, polar], ring, (np.abs(lat[polar]) - edge) / (90 - edge)
                )
            results.append(_blend(both[0], both[1], toward_later))
        return results


def _blend(first: Floats, second: Floats, share: Floats) -> Floats:
    return first + share * (second - first)


def _require_covered(maps: xr.Dataset, epochs: Times, times: Times) -> None:
    steps = epochs[1:] - epochs[:-1]
    if not len(epochs) or np.count_nonzero(steps < _NO_TIME):
        raise InputError(f"{source_of(maps)}: needs maps in order of time")
    covered = (epochs[0] <= times) & (times <= epochs[-1])
    if np.count_nonzero(covered) < covered.size:
        sent = iso(times[~covered].flat[0])
        raise InputError(f"time must be from {iso(epochs[0])} to {iso(epochs[-1])}, not {sent}")
    for gap in (steps > MAX_CADENCE).nonzero()[0]:
        last, first = epochs[gap : gap + 2]
        if ((last < times) & (times < first)).any():
            raise InputError(f"{source_of(maps)}: has no map between {iso(last)} and {iso(first)}")
