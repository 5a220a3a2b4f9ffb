"""An evenly spaced grid, global or regional, and values between its nodes."""

from functools import lru_cache

import numpy as np
import xarray as xr

from tecast.errors import InputError
from tecast.maps.dataset import Floats, axis, source_of

DEGREES_PER_SECOND = 360 / 86400
POLAR_LAT = 80  # A ring of nodes this close to a pole answers for the cap inside it.
_SLACK = 1e-4  # Of a step.


class Grid:
    def __init__(self, lat: Floats, lon: Floats) -> None:
        self._row_order, self.first_lat, self.lat_step, self.rows = _even("lat", lat)
        self._column_order, self.first_lon, self.lon_step, self.columns = _even("lon", lon)
        lap = round(360 / abs(self.lon_step))
        self.wraps = self.columns >= lap and abs(lap * abs(self.lon_step) - 360) < 0.01
        self._lap = lap if self.wraps else self.columns  # The distinct columns.
        south, north = sorted((self.first_lat, self.first_lat + self.lat_step * (self.rows - 1)))
        self._south = -90 if self.wraps and south <= -POLAR_LAT else south
        self._north = 90 if self.wraps and north >= POLAR_LAT else north

    def in_order(self, values: Floats) -> Floats:
        if self._row_order is not None:
            values = values[:, self._row_order]
        return values if self._column_order is None else values[..., self._column_order]

    def between_maps(
        self, fields: list[Floats], epochs: Floats, time: Floats, lat: Floats, lon: Floats
    ) -> list[Floats]:
        """`fields` are in order and flat. Times are in seconds."""
        # From here on, a leading axis of two is the earlier and the later map.
        earlier = epochs.searchsorted(time, side="right") - 1
        index = np.array([earlier, earlier + (time > epochs[earlier])])
        age = time - epochs[index]
        toward_later = age[0] / np.maximum(age[0] - age[1], 1e-9)

        y = (lat - self.first_lat) / self.lat_step
        on_grid = np.minimum(np.maximum(y, 0.0), self.rows - 1.0)
        down, row = np.modf(on_grid)
        if len(polar := (y != on_grid).nonzero()[0]):
            polar = polar[np.abs(y - on_grid)[polar] > _SLACK]
            _require_within("lat", lat[polar], lat[polar], self._south, self._north)
        turn = age * DEGREES_PER_SECOND
        x = (lon - self.first_lon + turn) / self.lon_step if self.wraps else self._inside(lon, turn)
        whole = np.floor(x)
        right, column = x - whole, whole.astype(np.intp)
        band = index * self.rows + row.astype(np.intp)
        # A node that has no weight is not read, so a gap next to it does no harm.
        west = band * self.columns + (column := column % self._lap)
        wests = np.array([west, west + self.columns * (down > 0)])
        easts = wests + (right > 0)
        if self.columns == self._lap:  # No column closes the lap.
            easts -= self._lap * (column + (right > 0) == self._lap)

        results = []
        for values in fields:
            upper, lower = _blend(values.take(wests), values.take(easts), right)
            both = _blend(upper, lower, down)
            if len(polar):
                ring = values.reshape(-1, self.columns)[band[:, polar], : self._lap].mean(axis=-1)
                edge = np.abs(self.first_lat + on_grid[polar] * self.lat_step)
                both[:, polar] = _blend(
                    both[:, polar], ring, (abs(lat[polar]) - edge) / (90 - edge)
                )
            results.append(_blend(both[0], both[1], toward_later))
        return results

    def _inside(self, lon: Floats, turn: Floats) -> Floats:
        """Columns of a regional map. Near an edge the maps are turned only as far as they reach."""
        last = self.columns - 1
        west, east = sorted((self.first_lon, self.first_lon + last * self.lon_step))
        own = (lon - west + _SLACK) % 360 + west - _SLACK
        _require_within("lon", own, lon, west, east)
        room = np.where(turn > 0, east - own, own - west)
        reach = np.clip(room / np.maximum(np.abs(turn), 1e-9), 0, 1)
        share = np.where(turn == 0, 1, reach).min(axis=0)
        return np.asarray(np.clip((own + share * turn - self.first_lon) / self.lon_step, 0, last))


def grid_of(maps: xr.Dataset) -> Grid:
    lat, lon = (np.asarray(axis(maps, name), float).tobytes() for name in ("lat", "lon"))
    try:
        return _grid(lat, lon)
    except InputError as error:
        raise InputError(f"{source_of(maps)}: {error}") from None


@lru_cache(maxsize=16)
def _grid(lat: bytes, lon: bytes) -> Grid:
    return Grid(np.frombuffer(lat), np.frombuffer(lon))


def _even(name: str, nodes: Floats) -> tuple[np.ndarray | None, float, float, int]:
    """The order that spaces the nodes evenly (None if they are), the first, the step, the count."""
    distinct = (np.unique(same, return_index=True)[1] for same in (nodes, nodes % 360))
    for order in (None, *distinct):
        placed = np.unwrap(nodes if order is None else nodes[order], period=360)
        step = float(placed[-1] - placed[0]) / (len(placed) - 1) if len(placed) > 1 else 1.0
        if step and np.allclose(np.diff(placed), step, rtol=1e-3):
            return order, float(placed[0]), step, len(placed)
    raise InputError(f"interpolation needs {name} evenly spaced")


def _require_within(name: str, values: Floats, sent: Floats, low: float, high: float) -> None:
    if (outside := (values < low - 2 * _SLACK) | (values > high + _SLACK)).any():
        raise InputError(
            f"{name} must be from {low:g} to {high:g} for these maps, not {sent[outside][0]:g}"
        )


def _blend(first: Floats, second: Floats, share: Floats) -> Floats:
    return first + share * (second - first)
