"""What an experiment keeps of one forecaster's errors on one test set."""

from dataclasses import dataclass, field

import numpy as np

from tecast.maps.dataset import Floats
from tecast.verification.scores import Sums, error_sums, pool

BOUNDARY_COLUMNS = 3
HISTOGRAM_EDGES = -30.05 + 0.2 * np.arange(301)  # Each bin holds two of the maps' tenths.


@dataclass
class Tally:
    by_hour: list[Sums] = field(default_factory=list)  # One (hour, sum) a day.
    left: list[Sums] = field(default_factory=list)
    right: list[Sums] = field(default_factory=list)
    histogram: Floats = field(default_factory=lambda: np.zeros(len(HISTOGRAM_EDGES) - 1))
    squared_steps: Floats = field(default_factory=lambda: np.zeros(72))

    def add(self, forecast: Floats, truth: Floats) -> None:
        self.by_hour.append(error_sums(forecast, truth).sum(axis=1))
        for side, columns in (
            (self.left, slice(BOUNDARY_COLUMNS)),
            (self.right, slice(-BOUNDARY_COLUMNS, None)),
        ):
            side.append(pool(error_sums(forecast[..., columns], truth[..., columns])))
        error = forecast - truth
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
