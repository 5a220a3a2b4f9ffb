"""Replaying a day whose truth has come, to see what updates did and should have done."""

from collections import defaultdict
from collections.abc import Callable
from datetime import date, timedelta

import numpy as np
import xarray as xr

from tecast.forecasting.resampling import at_epochs
from tecast.forecasting.run import USUAL_ISSUE_DELAY, as_datetime, as_published
from tecast.maps.dataset import Floats, axis, first_day, make_maps, without_closing_map
from tecast.nowcasting.analysis import by_zone, increments
from tecast.nowcasting.calibration import (
    LEAD_GROUPS,
    Calibration,
    DayStatistics,
    LeadStatistics,
    lead_group,
)
from tecast.nowcasting.regression import NormalEquations
from tecast.nowcasting.update import Updater
from tecast.times import DAY, HOUR, Times, day_of, midnight
from tecast.verification.pairing import verify
from tecast.verification.scores import pool

DailyRuns = Callable[[date], xr.Dataset | None]
_Hours = list[tuple[np.datetime64, xr.Dataset]]  # Each with the daily run that served then.
STREAM_DELAY = np.timedelta64(25, "m")  # From a map's hour to its update, as with GloTEC.
# Each replayed forecast costs a pass of the network. Those of the day before give the long leads.
_FORECASTS_OF_THE_DAY, _FORECASTS_OF_THE_EVE = 4, 2


def serving_run(daily_runs: DailyRuns, time: np.datetime64, lead_days: int) -> xr.Dataset | None:
    """The newest daily run that would have been out by `time`."""
    newest = time - USUAL_ISSUE_DELAY
    runs = (daily_runs(day_of(newest - age * DAY)) for age in range(lead_days))
    return next((run for run in runs if run is not None), None)


def hours_of(day: date) -> Times:
    return np.arange(midnight(day), midnight(day) + DAY, HOUR)


def study_day(
    updater: Updater, daily_runs: DailyRuns, day: date, calibration: Calibration
) -> DayStatistics | None:
    """`calibration` is from the days before, so that the day's scores are out of sample."""
    truth = updater.observations.truth(day)
    if truth is None or not (usable := _usable_hours(updater, daily_runs, day)):
        return None
    truth, hours = without_closing_map(truth), np.array([hour for hour, _ in usable])
    background, sigma = (
        np.concatenate([at_epochs(run, np.array([hour]), name) for hour, run in usable])
        for name in ("vtec", "rms")
    )
    analysed = background + np.concatenate(
        [
            increments(updater.innovations(run), calibration.weights, np.array([hour]))
            for hour, run in usable
        ]
    )
    entries = {"update": analysed, "daily": background}
    sums = verify(truth, {n: make_maps(hours, as_published(v)) for n, v in entries.items()}, hours)
    if not sums:
        return None
    observed = at_epochs(truth, hours)
    fits = [
        NormalEquations.of(by_zone(updater.innovations(run).by_hour[hour]), wanted)
        for (hour, run), wanted in zip(usable, observed - background, strict=True)
    ]
    eve = _usable_hours(updater, daily_runs, day - timedelta(1))
    eve = [(hour, run) for hour, run in eve if first_day(run) == day_of(hour)]
    replayed = _some(eve, _FORECASTS_OF_THE_EVE, day) + _some(usable, _FORECASTS_OF_THE_DAY, day)
    return DayStatistics(
        day=day,
        analysis=NormalEquations.pooled(fits),
        leads={0: _lead_statistics(None, (analysed - observed) / sigma)}
        | _study_forecasts(updater, replayed, truth, calibration),
        update_sums=pool(sums["update"]).tolist(),
        daily_sums=pool(sums["daily"]).tolist(),
    )


def _usable_hours(updater: Updater, daily_runs: DailyRuns, day: date) -> _Hours:
    lead_days = updater.model.card.layout.lead_days
    hours = np.intersect1d(hours_of(day), axis(updater.stream, "time"))
    runs = ((hour, serving_run(daily_runs, hour + STREAM_DELAY, lead_days)) for hour in hours)
    return [
        (h, run) for h, run in runs if run is not None and h in updater.innovations(run).by_hour
    ]


def _some(hours: _Hours, count: int, day: date) -> _Hours:
    """Evenly spread, and at other hours from one day to the next."""
    stride = max(1, len(hours) // count)
    return hours[day.toordinal() % stride :: stride][:count]


def _study_forecasts(
    updater: Updater,
    replayed: _Hours,
    truth: xr.Dataset,
    calibration: Calibration,
) -> dict[int, LeadStatistics]:
    """Those of their maps that fall on the day of `truth`."""
    fits: defaultdict[int, list[NormalEquations]] = defaultdict(list)
    errors: defaultdict[int, list[Floats]] = defaultdict(list)
    for hour, run in replayed:
        outlook = updater.outlook(run, hour, calibration, as_datetime(hour + STREAM_DELAY))
        groups = lead_group((outlook.times - hour) // HOUR)
        for step in np.flatnonzero(np.isin(outlook.times, hours_of(first_day(truth)))):
            observed = at_epochs(truth, outlook.times[[step]])[0]
            lead, wanted = LEAD_GROUPS[groups[step]], observed - outlook.background[step]
            fits[lead].append(NormalEquations.of(outlook.predictors[:, step], wanted))
            errors[lead].append((outlook.vtec[step] - observed) / outlook.sigma[step])
    return {
        lead: _lead_statistics(NormalEquations.pooled(fits[lead]), np.array(errors[lead]))
        for lead in fits
    }


def _lead_statistics(blend: NormalEquations | None, relative_errors: Floats) -> LeadStatistics:
    known = np.abs(relative_errors[np.isfinite(relative_errors)])
    return LeadStatistics(blend=blend, cells=known.size, relative_error=float(known.sum()))
