"""From chosen files to the maps that a run reads, or to the reason why they are too few."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np
import xarray as xr

from tecast.errors import InputError
from tecast.forecasting.inputs import maps_present
from tecast.forecasting.layout import Layout
from tecast.forecasting.resampling import at_epochs
from tecast.maps.dataset import Floats, axis, close_date_line, make_maps, source_of
from tecast.times import DAY, Times, day_of, iso

# Of the required maps, in days: a quarter of the newest day, and an older day besides.
MAX_MISSING_OF_NEWEST_DAY, MAX_MISSING = 0.25, 1.25
# Cells that no day has at some hour can only be guessed at, and the error bars would not show it.
MAX_SHARE_NEVER_SEEN = 0.01


@dataclass(frozen=True, eq=False)
class History:
    reference_time: np.datetime64  # The first epoch to forecast.
    layout: Layout
    vtec: Floats  # (time, lat, lon) on the distinct nodes, with NaN for gaps.
    sources: list[xr.Dataset]

    @property
    def day(self) -> date:
        return day_of(self.reference_time)

    @property
    def times(self) -> Times:
        return self.layout.history_times(self.reference_time)

    @property
    def missing(self) -> Times:
        """The required epochs whose map is missing, wholly or in part."""
        times, vtec = self._newest(self.layout.input_days)
        return np.asarray(times[np.isnan(vtec).any(axis=(1, 2))])

    def last_days(self, count: int) -> xr.Dataset:
        times, vtec = self._newest(count)
        return make_maps(times, close_date_line(vtec))

    def _newest(self, days: int) -> tuple[Times, Floats]:
        first = self.times.searchsorted(self.reference_time - days * DAY)
        return self.times[first:], self.vtec[first:]


def assemble_history(
    sources: list[xr.Dataset],
    reference_time: np.datetime64,
    layout: Layout,
    findings: Sequence[object] = (),
) -> History:
    """`findings` are what quality control took out, to be named if too little is left."""
    times = layout.history_times(reference_time)
    vtec = np.full((len(times), *map(len, layout.nodes())), np.nan)
    for maps in sources:
        days = axis(maps, "time").astype("datetime64[D]")
        wanted = np.flatnonzero(np.isin(times.astype("datetime64[D]"), days))
        found = at_epochs(maps, times[wanted])
        present = maps_present(found)
        vtec[wanted[present]] = found[present]
    history = History(reference_time, layout, vtec, sources)
    if shortfall := _shortfall(history):
        problem = f"too few maps to forecast {history.day}: {shortfall}"
        causes = findings[-layout.input_days :] or [f"the files are {names_of(sources) or 'none'}"]
        raise InputError("; ".join([problem, *map(str, causes)]))
    return history


def names_of(files: list[xr.Dataset]) -> str:
    return ", ".join(source_of(file) for file in files[-4:])


def _shortfall(history: History) -> str | None:
    layout = history.layout
    times, vtec = history._newest(layout.input_days)
    gaps = np.isnan(vtec).reshape(layout.input_days, layout.maps_per_day, -1)
    absent, never_seen = np.asarray(gaps.all(axis=-1)), gaps.all(axis=0).mean(axis=-1)
    if (count := absent[-1].sum()) > (limit := MAX_MISSING_OF_NEWEST_DAY * layout.maps_per_day):
        newest = f"{layout.maps_per_day} maps of {day_of(times[-1])}"
        return f"{count} of the {newest} are missing (the limit is {limit:g})"
    if (count := absent.sum()) > (limit := MAX_MISSING * layout.maps_per_day):
        return f"{count} of the {layout.input_maps} input maps are missing (the limit is {limit:g})"
    if never_seen.max() > MAX_SHARE_NEVER_SEEN:
        hour = iso(times[never_seen.argmax()])[11:16]
        return f"{never_seen.max():.0%} of the map at {hour} is missing on every day"
    return None
