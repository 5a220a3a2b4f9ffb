"""TEC between the nodes and between the maps, by the IONEX rule for rotated maps."""

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from tecast.errors import InputError
from tecast.maps.dataset import Floats, axis, field, source_of
from tecast.times import Times, as_times, iso

DEGREES_PER_SECOND = 360 / 86400
_SECOND = np.timedelta64(1, "s")
_CHUNK = 16384  # Keeps every temporary array in the processor's cache.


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
    flat, values = [p.reshape(-1) for p in points], [f.reshape(-1) for f in fields]
    results = np.empty((len(fields), points[0].size))
    for start in range(0, points[0].size, _CHUNK):
        part = slice(start, start + _CHUNK)
        results[:, part] = grid.between_maps(values, seconds, *(p[part] for p in flat))
    return [result.reshape(points[0].shape)[()] for result in results]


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
    if array.size and not low <= array.min() <= array.max() <= high:
        sent = array[~((low <= array) & (array <= high))].flat[0]
        raise InputError(f"{name} must be from {low:g} to {high:g}, not {sent:g}")
    return array


def broadcast(*arrays: np.ndarray) -> tuple[np.ndarray, ...]:
    try:
        return tuple(np.broadcast_arrays(*arrays))
    except ValueError:
        sizes = ", ".join(str(array.shape) for array in arrays if array.size != 1)
        raise InputError(f"arrays must be of one length, not {sizes}") from None


class _Grid:
    def __init__(self, maps: xr.Dataset) -> None:
        self.lat, self.lon = axis(maps, "lat"), axis(maps, "lon")
        self.edge = abs(self.lat[0])
        around = abs(self.lon[-1] - self.lon[0] - 360) < 1e-6
        if not (around and self.edge >= 80 and self.lat[-1] == -self.lat[0]):
            raise InputError(f"{source_of(maps)}: interpolation needs maps of the whole globe")

    def between_maps(
        self, fields: list[Floats], epochs: Floats, time: Floats, lat: Floats, lon: Floats
    ) -> list[Floats]:
        rows, columns = len(self.lat), len(self.lon)
        earlier = np.searchsorted(epochs, time, side="right") - 1
        later = earlier + (time > epochs[earlier])
        since, until = time - epochs[earlier], epochs[later] - time
        toward_later = since / np.maximum(since + until, 1e-9)

        y = np.minimum(np.maximum((lat - self.lat[0]) / (self.lat[1] - self.lat[0]), 0), rows - 1)
        row = y.astype(np.intp)
        down = y - row
        # A node that has no weight is not read, so a gap next to it does no harm.
        next_row = columns * (down > 0)

        polar = np.flatnonzero(np.abs(lat) > self.edge)
        poleward = (np.abs(lat[polar]) - self.edge) / (90 - self.edge)

        totals: list[Floats] = [np.zeros_like(time) for _ in fields]
        for index, age, weight in (
            (earlier, since, 1 - toward_later),
            (later, -until, toward_later),
        ):
            x = (lon + age * DEGREES_PER_SECOND - self.lon[0]) / (self.lon[1] - self.lon[0])
            whole = np.floor(x)
            right = x - whole
            west = (index * rows + row) * columns + whole.astype(np.intp) % (columns - 1)
            east = west + (right > 0)
            corners = west, east, west + next_row, east + next_row
            for total, values in zip(totals, fields, strict=True):
                a, b, c, d = (values.take(corner) for corner in corners)
                upper, lower = a + right * (b - a), c + right * (d - c)
                value = upper + down * (lower - upper)
                if len(polar):
                    ring = values.reshape(-1, columns)[index[polar] * rows + row[polar], :-1]
                    value[polar] += poleward * (ring.mean(axis=1) - value[polar])
                total += weight * value
        return totals


def _require_covered(maps: xr.Dataset, epochs: Times, times: Times) -> None:
    if not len(epochs) or (epochs[1:] < epochs[:-1]).any():
        raise InputError(f"{source_of(maps)}: needs maps in order of time")
    covered = (epochs[0] <= times) & (times <= epochs[-1])
    if not covered.all():
        sent = iso(times[~covered].flat[0])
        raise InputError(f"time must be from {iso(epochs[0])} to {iso(epochs[-1])}, not {sent}")
