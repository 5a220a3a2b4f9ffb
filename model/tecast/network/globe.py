"""Fixed operations on maps whose last two axes are the distinct nodes."""

import numpy as np
import torch
from torch import Tensor, nn

from tecast.drivers.magnetic import dip_latitude, geomagnetic_latitude, modified_dip
from tecast.maps.dataset import Floats
from tecast.maps.smoothing import gaussian
from tecast.network.architecture import COLUMNS, DAY_STEPS, LAYOUT, ROWS

COLUMNS_PER_STEP = COLUMNS // DAY_STEPS  # How far west the sun moves between two maps.
# In cells. Anomalies smaller than this seldom last until the next day.
_BLUR_ROWS, _BLUR_COLUMNS = 2.0, 2.5


class RowWarp(nn.Module):
    """Reads each cell from a fractional row of its own column."""

    above: Tensor
    below: Tensor
    share: Tensor

    def __init__(self, source_rows: Floats) -> None:
        super().__init__()
        rows = torch.tensor(source_rows, dtype=torch.float32)
        whole = rows.floor().clamp(max=ROWS - 2)
        above = (whole.long() * COLUMNS + torch.arange(COLUMNS)).flatten()
        for name, values in ("above", above), ("below", above + COLUMNS), ("share", rows - whole):
            self.register_buffer(name, values.flatten(), persistent=False)

    def forward(self, maps: Tensor) -> Tensor:
        # Cells first, so that each lookup moves a whole run of memory.
        cells = maps.reshape(-1, ROWS * COLUMNS).T.contiguous()
        above, below = cells.index_select(0, self.above), cells.index_select(0, self.below)
        return (above + self.share[:, None] * (below - above)).T.reshape(maps.shape)


class Globe(nn.Module):
    lat: Tensor
    lon: Tensor
    dip: Tensor
    geomagnetic: Tensor
    area: Tensor
    blur_rows: Tensor
    blur_columns: Tensor
    westward: Tensor
    half_westward: Tensor

    def __init__(self) -> None:
        super().__init__()
        # Rows of constant modip, spaced like the map's own rows along an average meridian.
        modip = np.maximum.accumulate(-modified_dip(*LAYOUT.nodes()), axis=0)
        levels = modip.mean(axis=1)
        rows, columns = np.arange(ROWS, dtype=float), np.arange(COLUMNS, dtype=float)
        # In magnetic maps the magnetic equator is straight, and a row is a magnetic latitude.
        self.to_magnetic = RowWarp(np.stack([np.interp(levels, one, rows) for one in modip.T], 1))
        self.to_geographic = RowWarp(np.interp(modip, levels, rows))
        around = np.abs(columns[:, None] - columns)
        lat, lon = map(np.radians, LAYOUT.nodes())
        constants = {
            "lat": lat[:, None],
            "lon": lon,
            "dip": np.radians(dip_latitude(*LAYOUT.nodes())),
            "geomagnetic": np.radians(geomagnetic_latitude(*LAYOUT.nodes())),
            "area": np.cos(lat)[:, None] / np.cos(lat).mean(),
            "blur_rows": gaussian(rows[:, None] - rows, _BLUR_ROWS),
            "blur_columns": gaussian(np.minimum(around, COLUMNS - around), _BLUR_COLUMNS),
        }
        for name, values in constants.items():
            self.register_buffer(name, torch.tensor(values, dtype=torch.float32), persistent=False)
        steps = torch.arange(1, DAY_STEPS + 1)[:, None]
        for name, speed in ("westward", COLUMNS_PER_STEP), ("half_westward", COLUMNS_PER_STEP // 2):
            moved = (torch.arange(COLUMNS) + steps * speed) % COLUMNS
            self.register_buffer(name, moved.flatten(), persistent=False)

    def blur(self, maps: Tensor) -> Tensor:
        return self.blur_rows @ maps @ self.blur_columns

    def mean(self, maps: Tensor) -> Tensor:
        return (maps.mean(dim=-1, keepdim=True) * self.area).mean(dim=-2, keepdim=True)

    def follow_sun(self, maps: Tensor, *, half_speed: bool = False) -> Tensor:
        """(batch, lat, lon) -> (batch, hour, lat, lon): carried west to each hour of a day."""
        carried = maps.index_select(-1, self.half_westward if half_speed else self.westward)
        return carried.unflatten(-1, (DAY_STEPS, COLUMNS)).transpose(1, 2)

    def sun_fixed_mean(self, day: Tensor) -> Tensor:
        """(batch, hour, lat, lon) -> the same: the day's mean at each local time."""
        steps = enumerate(day.unbind(1), 1)
        aligned = [roll(one, step * COLUMNS_PER_STEP, -1) for step, one in steps]
        return self.follow_sun(torch.stack(aligned).mean(dim=0))


def roll(values: Tensor, shift: int, dim: int) -> Tensor:
    # `torch.roll` has been exported wrongly for negative dimensions.
    size = values.shape[dim]
    if not shift % size:
        return values
    head, tail = values.split([size - shift % size, shift % size], dim)
    return torch.cat([tail, head], dim)


def interpolation(known: Floats, wanted: Floats, period: float | None = None) -> Floats:
    """The (wanted, known) matrix of linear interpolation."""
    basis = np.eye(len(known))
    return np.stack([np.interp(wanted, known, unit, period=period) for unit in basis], axis=1)
