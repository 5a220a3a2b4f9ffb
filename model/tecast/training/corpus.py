"""Maps to train on. They are spooled to disk, so decades of them need little memory."""

import os
import tempfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import date

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from tecast.forecasting.history import require_input
from tecast.forecasting.inputs import INPUT_MAPS, OUTPUT_MAPS, maps_present
from tecast.maps.dataset import LAT, LON, Floats, axis, distinct_nodes, field, without_closing_map
from tecast.times import HOUR, MAPS_PER_DAY, STEP, Times

_SHAPE = (len(LAT), len(LON) - 1)
_MAP_BYTES = _SHAPE[0] * _SHAPE[1] * 4
_OFFSETS = np.arange(-INPUT_MAPS, OUTPUT_MAPS) * STEP
DayFilter = Callable[[Times], NDArray[np.bool_]]


@dataclass(frozen=True, eq=False)
class Windows:
    """Every stretch of 36 two-hourly maps and at least the 12 that follow, from one centre."""

    corpus: "Corpus"
    starts: Times  # The first epoch to forecast.
    rows: NDArray[np.int32]  # (window, 36 + 25); -1 where the record has ended.

    def __len__(self) -> int:
        return len(self.starts)

    def maps(self, window: int) -> Floats:
        return np.stack([self.corpus.read(row) for row in self.rows[window].tolist()])

    def levels(self) -> Floats:
        """Each window's mean TEC over its last input day."""
        last_day = self.rows[:, INPUT_MAPS - MAPS_PER_DAY : INPUT_MAPS]
        return np.asarray(np.array(self.corpus.levels)[last_day].mean(axis=1))

    def extremes(self) -> tuple[float, float]:
        ranges = np.array(self.corpus.ranges)[self._used_rows()]
        return float(ranges.min()), float(ranges.max())

    def days(self) -> list[date]:
        """Every day of which some window holds a map."""
        used = np.array(self.corpus.times, "datetime64[s]")[self._used_rows()]
        return list(np.unique(used.astype("datetime64[D]")).tolist())

    def _used_rows(self) -> NDArray[np.int32]:
        return np.unique(self.rows[self.rows >= 0])


class Corpus:
    def __init__(self, datasets: Iterable[xr.Dataset], admit: DayFilter) -> None:
        self._spool = tempfile.TemporaryFile()  # noqa: SIM115 - lives as long as the corpus
        self.times: list[np.datetime64] = []
        self.levels: list[float] = []
        self.ranges: list[tuple[float, float]] = []
        self._rows: dict[str, dict[np.datetime64, int]] = {}
        self.simulated = False
        for maps in datasets:
            self._add(maps, admit)
        self._spool.flush()

    def _add(self, maps: xr.Dataset, admit: DayFilter) -> None:
        require_input(maps)
        maps = without_closing_map(maps)
        times, values = axis(maps, "time").astype("datetime64[s]"), distinct_nodes(field(maps))
        on_the_hour = times == times.astype("datetime64[h]")
        wanted = on_the_hour & admit(times) & maps_present(values)
        rows = self._rows.setdefault(str(maps.attrs.get("centre")), {})
        for time, one in zip(times[wanted], values[wanted], strict=True):
            if time not in rows:
                rows[time] = len(self.times)
                self.times.append(time)
                self.levels.append(float(np.nanmean(one)))
                self.ranges.append((float(np.nanmin(one)), float(np.nanmax(one))))
                self._spool.write(one.astype(np.float32).tobytes())
                self.simulated |= bool(maps.attrs.get("simulated"))

    def read(self, row: int) -> Floats:
        if row < 0:
            return np.full(_SHAPE, np.nan, np.float32)
        stored = os.pread(self._spool.fileno(), _MAP_BYTES, row * _MAP_BYTES)
        return np.frombuffer(stored, np.float32).reshape(_SHAPE)

    def windows(self, admit: DayFilter) -> Windows:
        """The windows that can be made of admitted maps alone."""
        starts, rows = [np.empty(0, "datetime64[s]")], [np.empty((0, len(_OFFSETS)), np.int32)]
        for by_time in self._rows.values():
            times = np.array(sorted(by_time), "datetime64[s]")
            times = times[admit(times)]
            if not len(times):
                continue
            hours = (times - times[0]) // HOUR
            lookup = np.full(hours[-1] + 2 * len(_OFFSETS), -1, np.int32)
            lookup[hours] = [by_time[time] for time in times]
            # Hours before the first map index from the end, where the padding is.
            found = np.stack([lookup[hours + offset] for offset in _OFFSETS // HOUR], axis=1)
            whole = (found[:, : INPUT_MAPS + MAPS_PER_DAY] >= 0).all(axis=1)
            starts.append(times[whole])
            rows.append(found[whole])
        return Windows(self, np.concatenate(starts), np.concatenate(rows))
