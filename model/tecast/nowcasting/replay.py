"""Daily runs and calibrations as they would have stood, for maps that come with no catalogue."""

from datetime import date, timedelta
from functools import lru_cache, partial

import numpy as np
import xarray as xr

from tecast.errors import InputError
from tecast.forecasting.run import USUAL_ISSUE_DELAY, make_run
from tecast.nowcasting.calibration import CALIBRATION_DAYS, Calibration, DayStatistics, calibrate
from tecast.nowcasting.study import study_day
from tecast.nowcasting.update import Updater
from tecast.times import as_datetime, days_from, midnight


class Replay:
    """A daily run reads Kp up to its usual issue time, or up to `until` if that comes first."""

    def __init__(self, updater: Updater, until: np.datetime64 | None = None) -> None:
        self.updater = updater
        self.daily_run = lru_cache(8)(partial(_daily_run, updater, until))
        self._studied: list[DayStatistics] = []
        self._next = date.min

    def calibration(self, run_day: date) -> Calibration:
        """From the days whose truth was out when the run of `run_day` was. Ask in order of day."""
        oldest = run_day - timedelta(CALIBRATION_DAYS)
        for day in days_from(max(self._next, oldest), run_day - timedelta(1)):
            if found := study_day(self.updater, self.daily_run, day, calibrate(self._studied)):
                self._studied.append(found)
        self._next = max(self._next, run_day)
        return calibrate([one for one in self._studied if oldest <= one.day < run_day])


def _daily_run(updater: Updater, until: np.datetime64 | None, day: date) -> xr.Dataset | None:
    try:
        history = updater.observations.history(day, updater.model.card.layout)
    except InputError:
        return None
    usual = midnight(day) + USUAL_ISSUE_DELAY
    issued_at = usual if until is None else min(usual, until)
    return make_run(history, updater.indices, updater.model, as_datetime(issued_at))
