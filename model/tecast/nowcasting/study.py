"""Replaying a day whose truth has come, to see what updates did and should have done."""

from collections.abc import Callable, Iterator
from datetime import date, timedelta
from typing import NamedTuple

import numpy as np
import xarray as xr

from tecast.forecasting.resampling import at_epochs
from tecast.forecasting.run import USUAL_ISSUE_DELAY, as_published
from tecast.maps.dataset import Floats, axis, first_day, make_maps, without_closing_map
from tecast.nowcasting.analysis import by_zone, increments
from tecast.nowcasting.calibration import (
    LEAD_GROUPS,
    LEAD_HOURS,
    Calibration,
    DayStatistics,
    LeadStatistics,
    lead_group,
)
from tecast.nowcasting.regression import NormalEquations
from tecast.nowcasting.update import Updater
from tecast.times import DAY, HOUR, Times, as_datetime, day_of, midnight
from tecast.verification.pairing import verify
from tecast.verification.scores import pool

DailyRuns = Callable[[date], xr.Dataset | None]
_Hours = list[tuple[np.datetime64, xr.Dataset]]  # Each with the daily run that served then.
STREAM_DELAY = np.timedelta64(25, "m")  # From a map's hour to its update, as with GloTEC.
# Each replayed forecast costs a pass of the network. Those of the day before give the long leads.
_FORECASTS_OF_THE_DAY, _FORECASTS_OF_THE_EVE = 4, 2


class _Case(NamedTuple):
    """One map of an update."""

    lead: int  # Hours after its newest real-time map.
    time: np.datetime64
    background: Floats
    predictors: Floats
    vtec: Floats
    sigma: Floats  # Uncalibrated.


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
    eve = _usable_hours(updater, daily_runs, day - timedelta(1))
    eve = [(hour, run) for hour, run in eve if first_day(run) == day_of(hour)]
    replayed = _some(eve, _FORECASTS_OF_THE_EVE, day) + _some(usable, _FORECASTS_OF_THE_DAY, day)
    cases = [_analysis(updater, hour, run, calibration) for hour, run in usable]
    for hour, run in replayed:
        cases += _forecasts(updater, hour, run, calibration, day)
    return _statistics(cases, without_closing_map(truth), calibration)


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


def _analysis(
    updater: Updater, hour: np.datetime64, run: xr.Dataset, calibration: Calibration
) -> _Case:
    innovations, hours = updater.innovations(run), np.array([hour])
    background, sigma = (at_epochs(run, hours, name)[0] for name in ("vtec", "rms"))
    vtec = background + increments(innovations, calibration.weights, hours)[0]
    return _Case(0, hour, background, innovations.by_hour[hour], vtec, sigma)


def _forecasts(
    updater: Updater, hour: np.datetime64, run: xr.Dataset, calibration: Calibration, day: date
) -> Iterator[_Case]:
    """Those maps of an update that fall on `day`."""
    found = updater.outlook(run, hour, calibration, as_datetime(hour + STREAM_DELAY))
    for step in np.flatnonzero(np.isin(found.times, hours_of(day))):
        time = found.times[step]
        maps = (
            found.background[step],
            found.predictors[:, step],
            found.vtec[step],
            found.sigma[step],
        )
        # Copies, so that the update's other maps can go.
        yield _Case(int((time - hour) // HOUR), time, *(one.astype(np.float32) for one in maps))


def _statistics(
    cases: list[_Case], truth: xr.Dataset, calibration: Calibration
) -> DayStatistics | None:
    hours = hours_of(day := first_day(truth))
    observed = dict(zip(hours, at_epochs(truth, hours), strict=True))
    cases = [case for case in cases if np.isfinite(observed[case.time]).any()]
    if not any(case.lead == 0 for case in cases):
        return None
    leads, scores = {}, {}
    for group, lead in enumerate(LEAD_GROUPS):
        if chosen := [case for case in cases if lead_group(case.lead) == group]:
            leads[lead] = _fit(chosen, observed)
    for lead in LEAD_HOURS:
        if chosen := [case for case in cases if case.lead == lead]:
            scores[lead] = _score(chosen, truth, float(calibration.sigma_factors[lead_group(lead)]))
    return DayStatistics(day=day, leads=leads, scores=scores)


def _fit(cases: list[_Case], observed: dict[np.datetime64, Floats]) -> LeadStatistics:
    equations = [
        NormalEquations.of(
            case.predictors if case.lead else by_zone(case.predictors),
            observed[case.time] - case.background,
        )
        for case in cases
    ]
    errors = np.array([np.abs(case.vtec - observed[case.time]) / case.sigma for case in cases])
    return LeadStatistics(
        equations=NormalEquations.pooled(equations),
        cells=int(np.isfinite(errors).sum()),
        relative_error=float(np.nansum(errors)),
    )


def _score(
    cases: list[_Case], truth: xr.Dataset, sigma_factor: float
) -> tuple[list[float], list[float]]:
    times, vtec, sigma, background = (
        np.array([getattr(case, name) for case in cases])
        for name in ("time", "vtec", "sigma", "background")
    )
    pair = {
        "update": make_maps(times, as_published(vtec), as_published(sigma * sigma_factor)),
        "daily": make_maps(times, as_published(background)),
    }
    sums = verify(truth, pair, times)
    return pool(sums["update"]).tolist(), pool(sums["daily"]).tolist()
