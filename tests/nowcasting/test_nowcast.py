"""Updates on simulated maps, which show that the parts work and say nothing of accuracy."""

from dataclasses import replace

import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st

from tecast import forecast, nowcast, simulation, write_ionex
from tecast.forecasting.given import GivenMaps
from tecast.forecasting.run import as_model
from tecast.maps.dataset import make_maps
from tecast.maps.realtime import hourly_maps
from tecast.maps.smoothing import blur
from tecast.nowcasting.analysis import PRIOR, increments
from tecast.nowcasting.calibration import DayStatistics, calibrate
from tecast.nowcasting.innovations import Innovations
from tecast.nowcasting.regression import NormalEquations, ridge
from tecast.nowcasting.update import Updater
from tecast.times import DAY, HOUR, as_datetime

MIDNIGHT = np.datetime64("2026-11-09T00:00:00")  # A storm begins at 09:00.
NOW = MIDNIGHT + 15 * HOUR
PAST = np.arange(MIDNIGHT - 4 * DAY, MIDNIGHT, HOUR)
TIMES = np.arange(PAST[0], NOW + HOUR, HOUR)
MAPS = make_maps(PAST, simulation.vtec(PAST).round(1), product="rapid", centre="CODE")
STREAM = make_maps(TIMES, simulation.realtime(TIMES), simulated=1)
INDICES = simulation.indices(MIDNIGHT + np.arange(-40, 3) * DAY)


@pytest.fixture(scope="module")
def update():
    return nowcast(MAPS, STREAM, INDICES)


@pytest.fixture(scope="module")
def daily():
    return forecast(MAPS, INDICES, issued_at=MIDNIGHT + np.timedelta64(380, "m"))


def rmse(maps, time):
    truth = simulation.vtec(np.array([time]))[0]
    return float(np.sqrt(np.mean((maps.vtec.interp(time=time).values - truth) ** 2)))


def test_an_update_is_hourly_analysis_and_then_a_forecast(update):
    analysis = update.time[update.kind == "analysis"]
    assert np.array_equal(analysis, np.arange(MIDNIGHT, NOW + HOUR, HOUR))
    assert set(update.kind.values[len(analysis) :]) == {"forecast"}
    assert update.time[-1] >= NOW + DAY and update.vtec.min() > 0 and update.rms.min() > 0
    assert (update.run_kind, update.reference_time) == ("update", "2026-11-09T15:00:00Z")
    assert update.simulated


def test_it_catches_a_storm_that_the_daily_run_missed(update, daily):
    assert rmse(update, NOW - HOUR) < 0.4 * rmse(daily, NOW - HOUR)
    assert rmse(update, NOW + 3 * HOUR) < 0.8 * rmse(daily, NOW + 3 * HOUR)


def test_it_reads_kp_up_to_its_hour_and_no_further(update):
    ends = INDICES.days[:, None] + 3 * HOUR * np.arange(1, 9)
    later, last = (
        replace(INDICES, kp=np.where(at, 9, INDICES.kp)) for at in (ends > NOW, ends == NOW)
    )
    xr.testing.assert_equal(nowcast(MAPS, STREAM, later), update)
    assert not nowcast(MAPS, STREAM, last).equals(update)


def test_later_real_time_maps_do_not_reach_an_earlier_update(daily):
    def update_of(stream):
        updater = Updater(as_model(None), INDICES, GivenMaps(MAPS).observations, stream)
        return updater.update(daily, hour, calibrate([]), as_datetime(hour))

    hour, stream = NOW - 4 * HOUR, hourly_maps(STREAM)
    xr.testing.assert_equal(update_of(stream), update_of(stream.sel(time=slice(hour))))


def test_files_give_what_their_datasets_do(update, tmp_path):
    write_ionex(STREAM.assign_attrs(product="realtime"), tmp_path / "stream.inx")
    np.testing.assert_allclose(nowcast(MAPS, tmp_path, INDICES).vtec, update.vtec, atol=0.5)


SPOILED = {
    "updates gained": lambda: STREAM.assign(
        vtec=STREAM.vtec.copy(data=simulation.realtime(TIMES - 5 * DAY))
    ),
    "unproven": lambda: STREAM.sel(time=slice(MIDNIGHT, None)),
    "times the expected TEC": lambda: STREAM.assign(
        vtec=STREAM.vtec * (1 + (STREAM.time >= MIDNIGHT))
    ),
    "do not both cover": lambda: STREAM.sel(time=slice(MIDNIGHT - HOUR)),
}


@pytest.mark.parametrize("objection", SPOILED)
def test_a_stream_that_does_not_help_leaves_the_daily_run(objection, monkeypatch):
    if objection == "times the expected TEC":  # Past quality control, which would stop it first.
        monkeypatch.setattr("tecast.nowcasting.nowcast.hourly_maps", lambda parts: parts[0])
    result = nowcast(MAPS, SPOILED[objection]())
    assert objection in result.objection and set(result.kind.values) == {"forecast"}
    xr.testing.assert_equal(result.drop_vars("kind"), forecast(MAPS))


def scored(*gains):
    def sums(rmse):
        return [1, 0, 0, rmse**2, *[0] * 7]

    return [
        DayStatistics(day=f"2026-11-{n:02}", leads={}, scores={0: (sums(1 - gain), sums(1))})
        for n, gain in enumerate(gains, 1)
    ]


@pytest.mark.parametrize(
    ("gains", "is_open"),
    [((0.3,), True), ((0.02, 0.03), False), ((0.4, 0.4, -0.01), False), ((-1, *[0.1] * 7), True)],
)
def test_the_gate_needs_a_clear_gain_of_late_and_none_lost_yesterday(gains, is_open):
    assert (calibrate(scored(*gains)).objection is None) == is_open


@given(st.integers(0, 2**32))
def test_the_regression_finds_weights_above_one_from_sums_with_gaps(seed):
    random = np.random.default_rng(seed)
    predictors, weights = random.normal(size=(3, 2, 400)), np.array([1.3, -0.5, 0])
    wanted = np.tensordot(weights, predictors, 1)
    wanted[random.random(wanted.shape) < 0.2] = np.nan
    days = [NormalEquations.of(predictors[:, day], wanted[day]) for day in range(2)]
    np.testing.assert_allclose(ridge(days, np.zeros(3), 1e-3), weights, atol=0.01)


def test_a_correction_bridges_a_short_gap_and_fades_in_a_long_one():
    hours = MIDNIGHT + np.arange(40) * HOUR
    seen = Innovations(dict.fromkeys(hours[[0, 2, 39]], np.ones((PRIOR.shape[1], 71, 72))), {})
    added = increments(seen, PRIOR.ravel(), hours)[:, 30, 30]
    np.testing.assert_allclose(added[[0, 1, 2, 20, 39]], [0.5, 0.49, 0.5, 0.05, 0.5], atol=0.01)


def test_blurring_keeps_a_constant_and_crosses_the_date_line():
    np.testing.assert_allclose(blur(np.ones((71, 72)), 2), 1, rtol=1e-5)
    spot = np.zeros((71, 72))
    spot[35, 0] = 1
    assert blur(spot, 2)[35, -1] == pytest.approx(blur(spot, 2)[35, 1]) != 0
