"""A file's maps at every third node, which is enough to judge them as wholes."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import xarray as xr

from tecast.errors import InputError
from tecast.maps.dataset import LAT, LON, Floats, Mask, axis, field, on_standard_grid
from tecast.maps.quality.cells import RANGE_TECU
from tecast.times import DAY, Times, hour_of_day

Faults = dict[str, Mask]  # For each reason, the maps that fail by it.

REACH = 5 * DAY  # Further off, the sun's rotation changes the level too much for a comparison.
MAX_NEIGHBOURS = 6
MIN_COVERAGE = 0.75
# The global mean is near 5 TECU in the deepest solar minimum, and 60 at the highest maximum.
LEVEL_TECU = (3.0, 80.0)
# The daily wave below 60° of latitude. In the real maps at hand it peaks between 12:24 and 17:48
# local time, and is 0.33 to 0.87 of the mean.
PEAK_HOURS = (11.0, 19.0)
MIN_DAILY_WAVE = 0.12
_ROWS, _COLUMNS = slice(2, None, 3), slice(0, -1, 3)  # The rows mirror at the equator.


@dataclass(frozen=True, eq=False)
class Summary:
    times: Times
    nodes: Floats  # (time, 23, 24)

    @staticmethod
    def of(maps: xr.Dataset, vtec: Floats) -> "Summary":
        nodes = vtec[:, _ROWS, _COLUMNS].astype(np.float32)
        nodes[(nodes < RANGE_TECU[0]) | (nodes > RANGE_TECU[1])] = np.nan
        return Summary(axis(maps, "time"), nodes)

    def only(self, chosen: Mask) -> "Summary":
        return self if chosen.all() else Summary(self.times[chosen], self.nodes[chosen])

    @cached_property
    def filled(self) -> Floats:
        """A gap has the mean of its row, or of the map, so that it barely moves the level."""
        nodes = self.nodes
        for along in (2, (1, 2)):
            if (gaps := np.isnan(nodes)).any():
                count = np.sum(~gaps, along, keepdims=True)
                mean = np.nansum(nodes, along, keepdims=True) / np.where(count, count, np.nan)
                nodes = np.where(gaps, mean, nodes)
        return nodes

    @cached_property
    def levels(self) -> Floats:
        return np.asarray(self.filled.mean(axis=(1, 2)))

    def faults(self) -> Faults:
        """What a map shows by itself."""
        rows = self.filled[:, np.abs(LAT[_ROWS]) < 60].mean(axis=1)
        wave = 2 * (rows * np.exp(1j * np.radians(LON[_COLUMNS]))).mean(axis=1)
        peak = (np.angle(wave, deg=True) / 15 + hour_of_day(self.times)) % 24
        misplaced = (peak < PEAK_HOURS[0]) | (peak > PEAK_HOURS[1])
        low, high = LEVEL_TECU
        return {
            "too few values": np.isfinite(self.nodes).mean(axis=(1, 2)) < MIN_COVERAGE,
            f"a global mean outside {low:g} to {high:g} TECU": (self.levels < low)
            | (self.levels > high),
            "no difference between day and night": abs(wave) < MIN_DAILY_WAVE * rows.mean(axis=1),
            "day and night in the wrong place": misplaced,
        }


def summarise_neighbours(maps: xr.Dataset, neighbours: Iterable[xr.Dataset]) -> list[Summary]:
    """The nearest files first, without the maps that are wrong by themselves."""
    own = axis(maps, "time")
    first, last, near = own.min(), own.max(), []
    for other in neighbours:
        times = axis(other, "time")
        if other is not maps and len(times) and max(times[0] - last, first - times[-1]) < REACH:
            near.append((abs(times[0] - first), other))
    summaries = []
    for _, other in sorted(near, key=lambda pair: pair[0]):
        try:
            summary = Summary.of(other, field(on_standard_grid(other)))
        except InputError:
            continue
        if (sound := ~np.any(list(summary.faults().values()), axis=0)).any():
            summaries.append(summary.only(sound))
        if len(summaries) == MAX_NEIGHBOURS:
            break
    return summaries
