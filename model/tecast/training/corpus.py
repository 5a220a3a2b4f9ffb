"""Maps to train on. They are spooled to disk, so decades of them need little memory."""

import os
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from datetime import date

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from tecast.forecasting.inputs import maps_present
from tecast.maps.dataset import Floats, axis, distinct_nodes, field, without_closing_map
from tecast.maps.products import Product
from tecast.network.architecture import COLUMNS, LAYOUT, ROWS
from tecast.times import HOUR, Times

# A window's maps, in order of time.
HISTORY_MAPS = LAYOUT.history_days * LAYOUT.maps_per_day
OLDER, RECENT = (
    slice(HISTORY_MAPS - LAYOUT.input_maps),
    slice(HISTORY_MAPS - LAYOUT.input_maps, HISTORY_MAPS),
)
TRUTH = slice(HISTORY_MAPS, None)
_HOURS = np.arange(-HISTORY_MAPS, LAYOUT.output_maps) * LAYOUT.cadence_hours
_MAP_BYTES = ROWS * COLUMNS * np.float32().nbytes

TimeFilter = Callable[[Times], NDArray[np.bool_]]
Rows = NDArray[np.int32]  # Places in a corpus; -1 for a map that it lacks.


class Corpus:
    """Each centre's maps hour by hour, with the centres end to end on one padded timeline."""

    def __init__(self, datasets: Iterable[xr.Dataset], admit: TimeFilter) -> None:
        self._spool = tempfile.TemporaryFile()  # noqa: SIM115 - lives as long as the corpus
        self.simulated = False
        summaries: list[tuple[np.floating, ...]] = []
        by_centre: dict[str, dict[tuple[int, bool], int]] = defaultdict(dict)
        for maps in datasets:
            rows, rapid = by_centre[str(maps.attrs.get("centre"))], _is_rapid(maps)
            for hour, one in _usable(maps, admit):
                if rows.setdefault((hour, rapid), len(summaries)) == len(summaries):
                    summaries.append((np.nanmean(one), np.nanmin(one), np.nanmax(one)))
                    self._spool.write(one.astype(np.float32).tobytes())
                    self.simulated |= bool(maps.attrs.get("simulated"))
        self._spool.flush()
        self.levels, self.lows, self.highs = np.reshape(summaries, (-1, 3)).T
        hours, final, rapid_rows = np.hstack(
            [_timeline(rows) for rows in [{}, *by_centre.values()]]
        )
        self.times: Times = hours.astype("datetime64[h]").astype("datetime64[s]")
        # A live run reads rapid maps for its newest days, and is scored on final ones.
        self.truth: Rows = np.where(final >= 0, final, rapid_rows).astype(np.int32)
        self.newest: Rows = np.where(rapid_rows >= 0, rapid_rows, final).astype(np.int32)

    def read(self, row: int) -> Floats:
        if row < 0:
            return np.full((ROWS, COLUMNS), np.nan, np.float32)
        stored = os.pread(self._spool.fileno(), _MAP_BYTES, row * _MAP_BYTES)
        return np.frombuffer(stored, np.float32).reshape(ROWS, COLUMNS)

    def days(self) -> list[date]:
        return _days(self.times[self.truth >= 0])

    def windows(self, admit: TimeFilter) -> "Windows":
        """The windows whose required maps and truth are admitted. Older maps need not be."""
        admitted = (self.truth >= 0) & admit(self.times)
        starts = np.flatnonzero(admitted)
        for hours in _HOURS[RECENT.start : HISTORY_MAPS + LAYOUT.maps_per_day]:
            starts = starts[admitted[starts + hours]]
        return Windows(self, starts, admitted)


@dataclass(frozen=True, eq=False)
class Windows:
    """Stretches of one centre's maps that have all the required input, and lead day 1."""

    corpus: Corpus
    places: NDArray[np.intp]  # Of each reference time, on the corpus's timeline.
    admitted: NDArray[np.bool_]

    def __len__(self) -> int:
        return len(self.places)

    def __getitem__(self, chosen: slice | NDArray[np.intp] | NDArray[np.bool_]) -> "Windows":
        return replace(self, places=self.places[chosen])

    @property
    def starts(self) -> Times:
        return self.corpus.times[self.places]

    def rows(self) -> Rows:
        """(window, map): the history, and then the truth."""
        places = self.places[:, None] + _HOURS
        rows: Rows = self.corpus.truth[places]
        rows[:, RECENT] = self.corpus.newest[places[:, RECENT]]
        rows[:, TRUTH][~self.admitted[places[:, TRUTH]]] = -1
        return rows

    def maps(self, window: int) -> Floats:
        rows = self[window : window + 1].rows()[0]
        return np.stack([self.corpus.read(row) for row in rows.tolist()])

    def levels(self) -> Floats:
        """Each window's mean TEC over its required maps."""
        by_place = self.corpus.levels[self.corpus.newest]
        return np.asarray(
            sum(by_place[self.places + hours] for hours in _HOURS[RECENT]) / LAYOUT.input_maps
        )

    def extremes(self) -> tuple[float, float]:
        rows = self.corpus.truth[self._used()]
        return float(self.corpus.lows[rows].min()), float(self.corpus.highs[rows].max())

    def days(self) -> list[date]:
        """Every day that some window requires, or has as truth."""
        return _days(self.corpus.times[self._used()])

    def _used(self) -> NDArray[np.bool_]:
        used = np.zeros_like(self.admitted)
        for hours in _HOURS[RECENT.start :]:
            used[self.places + hours] = True
        return used & self.admitted


def _is_rapid(maps: xr.Dataset) -> bool:
    return bool(maps.attrs.get("product") == Product.RAPID)


def _usable(maps: xr.Dataset, admit: TimeFilter) -> Iterable[tuple[int, Floats]]:
    """The admitted maps that are on the hour, by hours since 1970."""
    maps = without_closing_map(maps)
    times, values = axis(maps, "time").astype("datetime64[s]"), distinct_nodes(field(maps))
    wanted = (times == times.astype("datetime64[h]")) & admit(times) & maps_present(values)
    hours = (times[wanted] - np.datetime64(0, "s")) // HOUR
    return zip(hours.tolist(), values[wanted], strict=True)


def _timeline(rows: dict[tuple[int, bool], int]) -> NDArray[np.int64]:
    """(3, hour): the hour, and the row of its final and of its rapid map."""
    hours, rapid = np.array(list(rows), int).reshape(-1, 2).T
    first, last = (hours.min() + _HOURS[0], hours.max() + _HOURS[-1]) if rows else (0, -1)
    line = np.full((3, last - first + 1), -1)
    line[0], line[1 + rapid, hours - first] = np.arange(first, last + 1), list(rows.values())
    return line


def _days(times: Times) -> list[date]:
    return list(np.unique(times.astype("datetime64[D]")).tolist())
