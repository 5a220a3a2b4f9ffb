"""Where a model goes wrong on lead day 1: on the whole, and on its worst day."""

import numpy as np
import xarray as xr

from tecast.forecasting.resampling import at_epochs
from tecast.maps.dataset import Floats, close_date_line, make_maps
from tecast.times import Times


class ErrorMaps:
    def __init__(self) -> None:
        self.worst_forecast: xr.Dataset | None = None
        self.worst_truth: xr.Dataset | None = None
        self._worst = -np.inf
        self._squares: Floats = np.zeros(())
        self._counts: Floats = np.zeros(())

    def add(self, forecast: xr.Dataset, truth: xr.Dataset, times: Times) -> None:
        pair = [close_date_line(at_epochs(maps, times)) for maps in (forecast, truth)]
        squares = np.square(pair[0] - pair[1])
        self._squares = self._squares + np.nansum(squares, axis=0)
        self._counts = self._counts + np.isfinite(squares).sum(axis=0)
        if (mean := float(np.nanmean(squares))) > self._worst:
            self._worst = mean
            self.worst_forecast, self.worst_truth = (make_maps(times, values) for values in pair)

    def rmse(self) -> Floats:
        """(lat, lon), over all days."""
        with np.errstate(invalid="ignore"):
            return np.sqrt(self._squares / self._counts)
