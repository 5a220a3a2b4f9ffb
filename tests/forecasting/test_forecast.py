from dataclasses import replace
from datetime import UTC, date, datetime

import numpy as np
import pytest
import xarray as xr

from support.files import simulated_maps
from tecast import forecast, load_model, read_ionex, simulation
from tecast.errors import ForecastRejectedError, InputError
from tecast.forecasting.given import GivenMaps
from tecast.forecasting.run import check_run
from tecast.maps.products import Product
from tecast.times import DAY, HOUR

D = date(2026, 3, 20)
MIDNIGHT = np.datetime64("2026-03-20T00:00:00")
BEFORE, *DAYS, AFTER = simulated_maps(date(2026, 3, 16), D)
LAYOUT = load_model().card.layout
INDICES = simulation.indices(MIDNIGHT + np.arange(-40, 5) * DAY)


@pytest.fixture(scope="module")
def run():
    return forecast(DAYS, INDICES)


def test_a_run_has_every_lead_day_and_its_provenance(run):
    assert np.array_equal(run.time, LAYOUT.output_times(MIDNIGHT))
    assert run.vtec.shape == run.rms.shape == (LAYOUT.output_maps, 71, 73)
    assert run.vtec.min() > 0 and run.rms.min() > 0
    assert np.array_equal(run.vtec[..., 0], run.vtec[..., -1])
    assert all(day.sha256 in run.inputs for day in DAYS)
    assert (run.has_indices, run.degraded, run.simulated) == (1, 0, 1)


def test_nothing_from_midnight_on_reaches_the_forecast(run):
    spoiled = [day.assign(vtec=day.vtec.where(day.time < MIDNIGHT, 300)) for day in (*DAYS, AFTER)]
    later = INDICES.days >= MIDNIGHT
    indices = replace(
        INDICES, kp=np.where(later[:, None], 9, INDICES.kp), flux=np.where(later, 300, INDICES.flux)
    )
    assert spoiled[2].vtec[-1].min() == 300
    xr.testing.assert_equal(forecast(spoiled, indices, day=D), run)


@pytest.mark.parametrize(
    "day", ["2026-03-20", MIDNIGHT, datetime(2026, 3, 20, tzinfo=UTC)], ids=str
)
def test_the_day_may_be_given_in_any_form(run, day):
    xr.testing.assert_equal(forecast([*DAYS, AFTER], INDICES, day=day), run)


def test_a_run_cannot_be_issued_before_its_day():
    with pytest.raises(InputError, match="cannot be issued before"):
        forecast(DAYS, INDICES, issued_at="2026-03-19T23:00")


def test_the_last_kp_before_midnight_does_reach_it(run):
    kp = INDICES.kp.copy()
    kp[39, -1] = 9
    assert abs(forecast(DAYS, replace(INDICES, kp=kp)).vtec - run.vtec).max() > 0.5


@pytest.mark.parametrize(
    "given",
    [
        DAYS[::-1],
        [*DAYS, DAYS[1]],
        xr.concat(DAYS, "time"),
        xr.concat(DAYS[::-1], "time").sortby("time"),
        xr.concat(DAYS, "time").drop_vars("origin"),
        xr.concat([BEFORE, *DAYS], "time")
        .drop_duplicates("time")
        .sel(time=slice("2026-03-17", None)),
        xr.concat(DAYS, "time")
        .drop_duplicates("time")
        .reindex(time=np.arange(MIDNIGHT - 4 * DAY, MIDNIGHT, 2 * HOUR)),
        [day.isel(time=slice(None, None, 2)) for day in DAYS],
        [day.transpose("lon", "time", "lat") for day in DAYS],
        [day.sortby("lat") for day in DAYS],
    ],
    ids=[
        "reversed",
        "surplus",
        "joined",
        "sorted",
        "bare",
        "first kept",
        "reindexed",
        "two-hourly",
        "transposed",
        "south first",
    ],
)
def test_the_same_maps_in_any_form_give_the_same_run(run, given):
    xr.testing.assert_equal(forecast(given, INDICES), run)


@pytest.mark.parametrize(
    "hours", [slice(1, None, 2), slice(None, None, 3)], ids=["odd", "three-hourly"]
)
def test_other_cadences_are_resampled(run, hours):
    other = forecast([day.isel(time=hours) for day in DAYS], INDICES)
    assert not other.degraded and abs(other.vtec - run.vtec).mean() < 0.4


@pytest.mark.parametrize(
    "days", [[DAYS[0], DAYS[2]], [BEFORE, *DAYS[1:]]], ids=["middle", "oldest"]
)
def test_a_missing_older_day_degrades_the_run(run, days):
    degraded = forecast(days, INDICES)
    assert degraded.degraded and len(degraded.missing.split()) == 12
    assert 0 < abs(degraded.vtec - run.vtec).mean() < 2


def test_real_rapid_maps_forecast_without_indices(shared):
    rapid = [read_ionex(path) for path in sorted(shared.glob("ionex-samples/COD0OPSRAP*"))]
    run = forecast(rapid)
    assert not run.has_indices and run.run_day == "2024-08-21"
    assert float(run.vtec.mean()) == pytest.approx(float(rapid[-1].vtec.mean()), rel=0.15)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (DAYS[1:], r"too few days.*2026-03-17 is not in COD0OPSFIN_2026077"),
        ([], "too few days"),
        (
            [*DAYS[:2], DAYS[2].assign_attrs(centre="JPL", source="jplg")],
            "mixed centres.*jplg is from JPL",
        ),
        ([*DAYS, *simulated_maps(D, D, Product.C1PG)], "COD0OPSP0D.*is a prediction"),
        (
            xr.concat([*DAYS, *simulated_maps(D, D, Product.C1PG)], "time"),
            "COD0OPSP0D.*is a prediction",
        ),
        ([day.isel(lat=slice(None, None, 2)) for day in DAYS], "COD0OPSFIN.*grid is 36 x 73"),
        ([*DAYS[:2], DAYS[2].isel(time=slice(12))], "6 of the 12 maps of 2026-03-19 are missing"),
        ([BEFORE, DAYS[2]], "24 of the 36 input maps are missing"),
        ([*DAYS, DAYS[2].assign(vtec=DAYS[2].vtec + 1)], "differ, yet both are for 2026-03-19"),
    ],
    ids=range(9),
)
def test_unusable_input_is_refused_with_its_cause(given, message):
    with pytest.raises(InputError, match=message):
        forecast(given)


@pytest.mark.parametrize(("factor", "message"), [(np.nan, "not finite"), (4, "mean TEC jumps")])
def test_an_implausible_run_is_refused(run, factor, message):
    with pytest.raises(ForecastRejectedError, match=message):
        check_run(run * factor, GivenMaps(DAYS).observations.history(D, LAYOUT))
