"""The shipped model on the three test sets, through `tecast evaluate`."""

import json
from datetime import date

import pytest

from support.processes import tecast_command
from tecast.drivers.index_files import read_indices
from tecast.forecasting.inputs import network_inputs
from tecast.forecasting.model import load_model
from tecast.maps.folders import Folder
from tecast.times import days_from, midnight
from tecast.training.experiments.tally import Tally
from tecast.verification.cases import find_cases

# Days, the known RMSE of persistence and of the three-day mean, and the least gain to accept.
SETS = {
    "2025": (15, 8.99, 7.77, 0.26),
    "2024": (27, 7.19, 6.66, 0.33),
    "2019": (19, 1.24, 1.11, 0.18),
}


@pytest.fixture(scope="module", params=SETS)
def evaluated(request, shared, index_file):
    done = tecast_command(
        "evaluate", shared / "gim" / request.param, "--indices", index_file, "--json"
    )
    return SETS[request.param], {
        (r["source"], r["lead_day"]): r for r in json.loads(done.stdout)["scores"]
    }


def test_lead_day_1_beats_every_baseline(evaluated):
    (days, persistence, mean, least_gain), rows = evaluated
    model = rows["model", 1]
    assert model["days"] == days
    assert rows["persistence", 1]["rmse"] == pytest.approx(persistence, abs=0.006)
    assert rows["three_day_mean", 1]["rmse"] == pytest.approx(mean, abs=0.006)
    assert model["over_persistence"]["gain"] >= least_gain
    assert model["rmse"] < rows["regression", 1]["rmse"] < mean
    assert all(
        a < b
        for a, b in zip(model["rmse_by_hour"], rows["persistence", 1]["rmse_by_hour"], strict=True)
    )


def test_lead_day_1s_error_bars_cover_what_they_should(evaluated):
    model = evaluated[1]["model", 1]
    assert 0.62 <= model["within_1_sigma"] <= 0.78 and 0.92 <= model["within_2_sigma"] <= 0.98


def test_lead_day_2_beats_the_last_day_and_the_mean(evaluated):
    _, rows = evaluated
    assert rows["model", 2]["rmse"] < min(
        rows[name, 2]["rmse"] for name in ("persistence", "three_day_mean")
    )


def test_it_loses_at_most_six_points_without_indices(evaluated):
    full, without = (
        evaluated[1][name, 1]["over_persistence"]["gain"]
        for name in ("model", "model_without_indices")
    )
    assert 0 < full - without <= 0.06


def test_it_still_beats_the_mean_with_less_input(evaluated):
    (_, _, mean, _), rows = evaluated
    assert (
        max(rows[name, 1]["rmse"] for name in ("model_without_indices", "model_without_oldest_day"))
        < mean
    )


def test_there_is_no_seam_at_the_date_line(shared, index_file):
    tally, indices = Tally(), read_indices(index_file)
    for case in find_cases(
        days_from(date(2025, 3, 16), date(2025, 3, 30)), Folder(shared / "gim/2025").read
    ):
        inputs = network_inputs(case.history.vtec, midnight(case.history.day), indices)
        tally.add(load_model().predict(inputs).vtec[:12], case.outcomes[0].truth)
    assert tally.seam() < 1.15


def test_training_days_are_flagged_and_left_out_of_the_total(shared):
    report = json.loads(tecast_command("evaluate", shared / "gim/2010", "--json").stdout)
    assert report["scores"] == [] and report["periods"][0]["seen_in_training"]
