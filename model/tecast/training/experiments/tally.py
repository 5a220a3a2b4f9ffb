"""What an experiment keeps of one forecaster's errors on one test set."""

from dataclasses import dataclass, field

import numpy as np
import xarray as xr

from tecast.forecasting.resampling import at_epochs
from tecast.maps.dataset import Floats, axis
from tecast.network.architecture import COLUMNS
from tecast.times import Times
from tecast.verification.pairing import MODEL, verify
from tecast.verification.scores import Sums, pool

BOUNDARY_COLUMNS = 3
HISTOGRAM_EDGES = -30.05 + 0.2 * np.arange(301)  # Each bin holds two of the maps' tenths.


@dataclass
class Tally:
    by_hour: list[Sums] = field(default_factory=list)  # One (hour, sum) a day.
    left: list[Sums] = field(default_factory=list)
    right: list[Sums] = field(default_factory=list)
    histogram: Floats = field(default_factory=lambda: np.zeros(len(HISTOGRAM_EDGES) - 1))
    squared_steps: Floats = field(default_factory=lambda: np.zeros(COLUMNS))

    def add(self, forecast: xr.Dataset, truth: xr.Dataset, times: Times) -> None:
        def sums(longitudes: Floats) -> Sums | None:
            part = truth.where(truth["lon"].isin(longitudes))
            return verify(part, {MODEL: forecast}, times).get(MODEL)

        distinct = axis(truth, "lon")[:COLUMNS]
        if (everywhere := sums(distinct)) is None:
            return
        self.by_hour.append(everywhere.sum(axis=1))
        edges = distinct[:BOUNDARY_COLUMNS], distinct[-BOUNDARY_COLUMNS:]
        for side, longitudes in zip((self.left, self.right), edges, strict=True):
            side += [] if (found := sums(longitudes)) is None else [pool(found)]
        error = at_epochs(forecast, times) - at_epochs(truth, times)
        span = HISTOGRAM_EDGES[0], HISTOGRAM_EDGES[-1]
        self.histogram += np.histogram(error, len(self.histogram), span)[0]
        self.squared_steps += np.nansum((error - np.roll(error, 1, axis=-1)) ** 2, axis=(0, 1))

    def sums(self) -> Sums:
        return np.array(self.by_hour)

    def seam(self) -> float:
        """The RMS change of error across 180 degrees, over that of the two steps on either side.

        Not over all other steps: errors are rougher in the whole Pacific, persistence's too.
        """
        return float(np.sqrt(self.squared_steps[0] / self.squared_steps[[-2, -1, 1, 2]].mean()))
