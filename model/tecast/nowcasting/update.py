"""An update: the analysis, and the same network's forecast onward from it."""

import hashlib
from datetime import date, datetime

import numpy as np
import xarray as xr
from cachetools import LRUCache

from tecast.drivers.indices import Indices
from tecast.errors import InputError
from tecast.forecasting.history import History, assemble_history
from tecast.forecasting.model import Model
from tecast.forecasting.observations import Observations
from tecast.forecasting.provenance import RunKind, identity, run_name
from tecast.forecasting.run import as_published, check_run, make_run
from tecast.maps.dataset import first_day, make_maps, source_of
from tecast.maps.products import Product
from tecast.nowcasting.analysis import Analysis, analyse
from tecast.nowcasting.calibration import Calibration
from tecast.nowcasting.innovations import COMMON_DAYS, Innovations, find_innovations
from tecast.nowcasting.outlook import Outlook, blend
from tecast.times import HOUR, iso

ANALYSIS, FORECAST = "analysis", "forecast"
MAX_AGE = 6 * HOUR  # Of an update that still serves. By then most of its gain has gone.
_RUNS_KEPT = 3  # A day and its eve are served by so many.


class Updater:
    """`stream` holds quality-controlled real-time maps on the hour, in order.

    It remembers what it has worked out, so make a new one when the maps change.
    """

    def __init__(
        self, model: Model, indices: Indices | None, observations: Observations, stream: xr.Dataset
    ) -> None:
        self.model, self.observations = model, observations
        self.indices, self.stream = indices, stream
        self._innovations = LRUCache[str, Innovations](_RUNS_KEPT)

    def innovations(self, daily: xr.Dataset) -> Innovations:
        if (run := daily.attrs["run_id"]) not in self._innovations:
            observed = self._observed(first_day(daily))
            self._innovations[run] = find_innovations(daily, observed, self.stream)
        return self._innovations[run]

    def gated_update(
        self, daily: xr.Dataset, hour: np.datetime64, calibration: Calibration, issued_at: datetime
    ) -> xr.Dataset:
        """The `update`, unless the gate is shut."""
        if calibration.objection:
            raise InputError(calibration.objection)
        return self.update(daily, hour, calibration, issued_at)

    def update(
        self, daily: xr.Dataset, hour: np.datetime64, calibration: Calibration, issued_at: datetime
    ) -> xr.Dataset:
        """The update whose newest real-time map is that of `hour`, whatever the gate says.

        It has `vtec`, `rms` and `kind`: hourly from the daily run's start to `hour`, which is its
        reference time, and then at the model's cadence. An `InputError` says why there is none.
        """
        analysis, history, onward = self._run_on(daily, hour, calibration, issued_at)
        outlook = blend(daily, onward, hour, analysis.increments[-1], calibration)
        name = run_name(RunKind.UPDATE, hour, onward.attrs["run_id"].rpartition("-")[2])
        update = make_maps(
            np.concatenate([analysis.hours, outlook.times]),
            as_published(np.concatenate([analysis.vtec, outlook.vtec])),
            as_published(np.concatenate([analysis.rms, outlook.rms])),
            **onward.attrs | identity(name, RunKind.UPDATE, hour),
        )
        check_run(update, history)
        kinds = [ANALYSIS] * len(analysis.hours) + [FORECAST] * len(outlook.times)
        return update.assign_coords(kind=("time", kinds))

    def outlook(
        self, daily: xr.Dataset, hour: np.datetime64, calibration: Calibration, issued_at: datetime
    ) -> Outlook:
        """The forecast of that update, with what it was blended from."""
        analysis, _, onward = self._run_on(daily, hour, calibration, issued_at)
        return blend(daily, onward, hour, analysis.increments[-1], calibration)

    def _run_on(
        self, daily: xr.Dataset, hour: np.datetime64, calibration: Calibration, issued_at: datetime
    ) -> tuple[Analysis, History, xr.Dataset]:
        innovations, stream = self.innovations(daily), self.stream
        if hour not in innovations.by_hour:
            unmatched = f"it and {source_of(daily)} do not both cover {iso(hour)}"
            raise InputError(f"{source_of(stream)}: {innovations.refused.get(hour, unmatched)}")
        analysis = analyse(
            daily, innovations, hour, calibration.weights, calibration.sigma_factors[0]
        )
        analysed = make_maps(
            analysis.hours,
            as_published(analysis.vtec),
            source=f"the analysis from {source_of(stream)}",
            centre=stream.attrs.get("centre", "unknown"),
            product=Product.REALTIME.value,
            sha256=hashlib.sha256(analysis.vtec.tobytes()).hexdigest(),
            simulated=stream.attrs.get("simulated", 0),
            code_biases=daily.attrs["code_biases"],
        )
        layout, sources = self.model.card.layout, [*self._observed(first_day(daily)), analysed]
        history = assemble_history(sources, hour + layout.step, layout)
        return analysis, history, make_run(history, self.indices, self.model, issued_at)

    def _observed(self, day: date) -> list[xr.Dataset]:
        layout = self.model.card.layout
        days = max(layout.history_days, COMMON_DAYS)
        return self.observations.inputs(day, layout.model_copy(update={"history_days": days}))
