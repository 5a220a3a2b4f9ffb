from datetime import date

import numpy as np
import pytest

from support.files import simulated_maps, write_days
from tecast import load_model
from tecast.forecasting.resampling import even_hours
from tecast.maps.dataset import make_maps
from tecast.maps.folders import Folder
from tecast.maps.products import Product
from tecast.times import DAY, HOUR
from tecast.verification.evaluation import evaluate
from tecast.verification.hindcasts import find_hindcasts
from tecast.verification.pairing import as_served, persistence, verify
from tecast.verification.scores import scores

TIMES = even_hours(date(2026, 3, 20))


def constant(times, value):
    return make_maps(times, np.full((len(times), 71, 73), float(value)))


def test_all_forecasts_are_scored_on_the_cells_that_every_one_has():
    whole, holed, truth = (constant(TIMES, value) for value in (12, 13, 10))
    whole.vtec[:, :10] = 99
    holed.vtec[:, :10] = np.nan
    sums = verify(truth, {"whole": whole, "holed": holed}, TIMES)
    assert [scores(one).rmse for one in sums.values()] == [2, 3]
    assert verify(truth, {"yesterday's": constant(TIMES - DAY, 10)}, TIMES) == {}


def test_persistence_repeats_each_hour_and_leaves_its_gaps():
    day = (
        simulated_maps(date(2026, 3, 18), date(2026, 3, 18))[0].isel(time=slice(24)).copy(deep=True)
    )
    day.vtec[4] = np.nan
    np.testing.assert_array_equal(persistence(day, TIMES).vtec, day.vtec[::2])


def test_a_forecast_is_served_from_its_issue_time_until_the_next():
    old, new = constant(np.append(TIMES - DAY, TIMES), 1), constant(TIMES, 2)
    issues = [(TIMES[0] + 7 * HOUR, new), (TIMES[0] - 17 * HOUR, old)]
    assert as_served(issues, TIMES).vtec[:, 0, 0].values.tolist() == [1] * 4 + [2] * 8
    assert np.isnan(as_served(issues[:1], TIMES).vtec[:4]).all()


def test_an_evaluations_rows_agree_with_each_other(tmp_path):
    products = [Product.FINAL, Product.C1PG, Product.C2PG]
    write_days(tmp_path, date(2026, 3, 1), date(2026, 3, 5), products)
    model, folder = load_model(), Folder(tmp_path)
    result = evaluate(model, find_hindcasts(folder.by_day, folder.read, model.card.layout), None)
    rows = {(row.source, row.lead_day): row for row in result.scores}
    daily = [row.rmse for row in result.days if (row.source, row.lead_day) == ("model", 1)]
    assert rows["model", 1].rmse == pytest.approx(np.sqrt(np.mean(np.square(daily))))
    assert rows["model", 1].rmse == pytest.approx(
        np.sqrt(np.mean(result.error_maps.rmse()[:, :72] ** 2))
    )
    served = {row.source: row.rmse_by_hour for row in result.as_served}
    # Only 03-05 is covered by two runs, and until 06:20 it is the older one's second day.
    for source, before_dawn in {
        "model": "model",
        "persistence": "persistence",
        "code": "c2pg",
    }.items():
        assert served[source][:4] == pytest.approx(rows[before_dawn, 2].rmse_by_hour[:4])
        assert served[source][4:] != pytest.approx(rows[before_dawn, 2].rmse_by_hour[4:])
