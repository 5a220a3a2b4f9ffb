"""Real-time maps that cost nothing to ask for: a folder, and the simulator."""

import re
from collections import defaultdict
from contextlib import suppress
from datetime import date, datetime, timedelta
from pathlib import Path

import numpy as np

from tecast import simulation
from tecast.errors import InputError
from tecast.files import files_in, read_capped
from tecast.maps import folders
from tecast.maps.dataset import make_maps
from tecast.maps.ionex.packing import MAX_BYTES
from tecast.maps.ionex.writer import format_ionex
from tecast.maps.products import Product, day_in_name
from tecast.times import HOUR, midnight
from tecast_service.archives.base import Download, SourceError, UnavailableError
from tecast_service.archives.local import storable
from tecast_service.archives.streams.base import Stream, StreamFile
from tecast_service.clock import Clock, start_of

SIMULATED_DELAY = timedelta(minutes=20)  # As GloTEC's.
_GLOTEC_NAME = re.compile(r"glotec_\w+?_(\d{4})_?(\d\d)_?(\d\d)(T\d+Z\.geojson|\.nc)", re.I)


class FolderStream(Stream):
    """GloTEC or IONEX files. One whose name gives no day is taken to be today's."""

    is_local = True

    def __init__(self, root: Path, clock: Clock) -> None:
        if not root.is_dir():
            raise InputError(f"{root}: is neither a folder, nor an http(s) URL, nor `off`")
        self._root, self.name, self._clock = root.resolve(), storable(root.resolve()), clock
        self._by_day: dict[date, dict[str, Path]] = {}

    def opened(self) -> Stream:
        self._by_day = defaultdict(dict)
        try:
            for path in filter(Path.is_file, files_in(self._root)):
                self._by_day[_day_in(path.name) or self._clock.today()][storable(path)] = path
        except InputError as error:
            raise UnavailableError(storable(error)) from None
        return self

    def files_of_day(self, day: date) -> list[StreamFile]:
        # A map that was ahead of the clock is passed over, so a file is read again when it is not.
        until = min(self._clock.now(), start_of(day) + timedelta(1))
        return [
            StreamFile(name, stamp=f"{folders.stamp(path)} {until:%j %H}")
            for name, path in self._by_day[day].items()
        ]

    def fetch(self, file: StreamFile, stamp: str | None) -> Download:
        path = next(paths[file.path] for paths in self._by_day.values() if file.path in paths)
        return Download(storable(path.name), read_capped(path, MAX_BYTES, SourceError), file.stamp)


class SimulatedStream(Stream):
    """A day's IONEX file, which gains a map each hour."""

    name, is_local = "simulated stream", True

    def __init__(self, clock: Clock) -> None:
        self._clock = clock

    def files_of_day(self, day: date) -> list[StreamFile]:
        hours = simulated_hours(day, self._clock.now())
        return [StreamFile(day.isoformat(), stamp=str(hours))] if hours else []

    def fetch(self, file: StreamFile, stamp: str | None) -> Download:
        content = simulated_stream_file(date.fromisoformat(file.path), int(file.stamp or 0))
        return Download(f"SIMULATED stream of {file.path}", content, file.stamp)


def simulated_hours(day: date, now: datetime) -> int:
    """How many of the day's maps are out."""
    return min(max((now - SIMULATED_DELAY - start_of(day)) // timedelta(hours=1) + 1, 0), 24)


def simulated_stream_file(day: date, hours: int = 24) -> bytes:
    times = midnight(day) + np.arange(hours) * HOUR
    product = Product.REALTIME.value
    return format_ionex(make_maps(times, simulation.realtime(times), product=product, simulated=1))


def _day_in(name: str) -> date | None:
    if match := _GLOTEC_NAME.fullmatch(name):
        with suppress(ValueError):
            return date(*map(int, match.groups()[:3]))
    return day_in_name(name)
