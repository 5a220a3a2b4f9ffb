import numpy as np
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st
from scores import continuous

from tecast.maps.dataset import LAT
from tecast.verification.gains import gain
from tecast.verification.scores import error_sums, pool, scores


@settings(max_examples=8)
@given(st.integers(0, 2**32))
def test_scores_agree_with_the_scores_package_on_data_with_gaps(seed):
    random = np.random.default_rng(seed)
    forecast, truth = random.uniform(0, 80, (2, 3, 71, 72))
    for values in (forecast, truth):
        values[random.random(values.shape) < 0.1] = np.nan
    ours = scores(error_sums(forecast, truth))
    both = np.isfinite(forecast + truth)
    f, t = (
        xr.DataArray(np.where(both, v, np.nan), dims=("time", "lat", "lon"))
        for v in (forecast, truth)
    )
    area = xr.DataArray(np.cos(np.radians(LAT)), dims="lat")
    theirs = [
        continuous.mae(f, t),
        continuous.rmse(f, t),
        continuous.nse(f, t),
        continuous.additive_bias(f, t),
        continuous.rmse(f, t, weights=area),
    ]
    assert [ours.mae, ours.rmse, ours.r2, ours.bias, ours.area_rmse] == pytest.approx(
        list(map(float, theirs))
    )


def test_normal_errors_are_covered_as_the_textbook_says():
    errors = np.random.default_rng(0).normal(0, 3, (40, 71, 72))
    covered = scores(error_sums(20 + errors, np.full_like(errors, 20), np.full_like(errors, 3)))
    assert (covered.within_1_sigma, covered.within_2_sigma) == pytest.approx(
        (0.683, 0.954), abs=0.005
    )


def daily(sizes):
    return np.array([pool(error_sums(np.full((71, 1), size), np.zeros((71, 1)))) for size in sizes])


def test_the_interval_holds_the_true_gain_about_as_often_as_it_claims():
    random = np.random.default_rng(0)
    trials = [
        gain(*(daily(level * random.lognormal(0, 0.2, 45)) for level in (4, 5))) for _ in range(100)
    ]
    assert 84 <= sum(low <= 0.2 <= high for low, high in (trial.interval for trial in trials)) < 100


def test_few_days_have_no_interval_and_no_days_no_gain():
    few = gain(daily([1, 1, 3]), daily([2, 2, 2]))
    assert (few.interval, few.days_won) == (None, pytest.approx(2 / 3))
    assert gain(np.empty((0, 11)), np.empty((0, 11))).gain is None
