"""The shipped model on the four test sets, through `tecast evaluate`."""

import json
from datetime import date

import pytest

from support.processes import tecast_command
from tecast.drivers.index_files import read_indices
from tecast.forecasting.model import load_model
from tecast.maps.folders import Folder
from tecast.times import days_from
from tecast.training.experiments.tally import Tally
from tecast.verification.hindcasts import find_hindcasts

pytestmark = pytest.mark.slow

# Days, the known RMSE of persistence, and the least gains to accept: as the model runs, and with
# three days of maps and no indices. Both on `rapid` only guard what was reached, which is short of
# the goals of 0.27 and 0.219.
SETS = {
    "gim/2025": (15, 8.99, 0.30, 0.257),
    "gim/2024": (27, 7.19, 0.395, 0.363),
    "gim/2019": (19, 1.24, 0.205, 0.169),
    "rapid": (12, 5.37, 0.255, 0.205),
}
LEAD_DAYS = (1, 2, 3)
# The goal is 92% on every set. The model misses it on this one, as its card says.
LEAST_WITHIN_2_SIGMA = dict.fromkeys(SETS, 0.92) | {"gim/2025": 0.915}


@pytest.fixture(scope="module", params=SETS)
def evaluated(request, shared, index_file):
    done = tecast_command("evaluate", shared / request.param, "--indices", index_file, "--json")
    rows = json.loads(done.stdout)["scores"]
    return request.param, {(row["source"], row["lead_day"]): row for row in rows}


def gain(rows, source):
    return rows[source, 1]["over_persistence"]["gain"]


def test_lead_day_1_beats_every_baseline(evaluated):
    name, rows = evaluated
    days, persistence, least_gain, _ = SETS[name]
    model = rows["model", 1]
    assert model["days"] == days
    assert rows["persistence", 1]["rmse"] == pytest.approx(persistence, abs=0.006)
    assert gain(rows, "model") >= least_gain
    assert model["rmse"] < rows["regression", 1]["rmse"] < rows["three_day_mean", 1]["rmse"]
    by_hour = zip(model["rmse_by_hour"], rows["persistence", 1]["rmse_by_hour"], strict=True)
    assert all(ours < theirs for ours, theirs in by_hour)


def test_every_lead_day_beats_the_last_day_and_the_mean(evaluated):
    _, rows = evaluated
    for day in LEAD_DAYS:
        baselines = (rows[name, day]["rmse"] for name in ("persistence", "three_day_mean"))
        assert rows["model", day]["rmse"] < min(baselines)


def test_the_error_bars_cover_what_they_should(evaluated):
    name, rows = evaluated
    assert all(0.62 <= rows["model", day]["within_1_sigma"] <= 0.78 for day in LEAD_DAYS)
    assert LEAST_WITHIN_2_SIGMA[name] <= rows["model", 1]["within_2_sigma"] <= 0.98


def test_it_holds_up_with_less_input(evaluated):
    name, rows = evaluated
    *_, least_gain = SETS[name]
    assert least_gain <= gain(rows, "model_three_days_no_indices") < gain(rows, "model")
    assert gain(rows, "model_without_oldest_day") > gain(rows, "three_day_mean")


def test_there_is_no_seam_at_the_date_line(shared, index_file):
    tally, indices, model = Tally(), read_indices(index_file), load_model()
    days = days_from(date(2025, 3, 16), date(2025, 3, 30))
    for hindcast in find_hindcasts(days, Folder(shared / "gim/2025").read, model.card.layout):
        target = hindcast.targets[0]
        tally.add(hindcast.run(model, indices), target.truth, target.times)
    assert tally.seam() < 1.15


def test_training_days_are_flagged_and_left_out_of_the_total(shared):
    report = json.loads(tecast_command("evaluate", shared / "gim/2010", "--json").stdout)
    assert report["scores"] == [] and report["periods"][0]["seen_in_training"]
