"""Which files are input and truth, and what becomes of maps that cannot be true."""

import gzip
import weakref
from datetime import date

import numpy as np
import pytest
import xarray as xr

from support.files import plain_file, simulated_maps, write_days
from tecast import InputError, forecast, load_model, read_ionex
from tecast.forecasting.observations import Observations
from tecast.maps.dataset import first_day
from tecast.maps.products import Product

FIRST, NEWEST, D = date(2026, 3, 17), date(2026, 3, 19), date(2026, 3, 20)
FINAL, RAPID = (simulated_maps(FIRST, NEWEST, kind) for kind in (Product.FINAL, Product.RAPID))


def spoiled(maps, value, *where):
    maps = maps.copy(deep=True)
    maps.vtec.values[where or ...] = value
    return maps


def among(files):
    return Observations(lambda day: [maps for maps in files if first_day(maps) == day])


def test_a_folder_its_files_and_their_datasets_give_one_run_from_the_rapid_maps(tmp_path):
    paths = write_days(tmp_path, FIRST, NEWEST, [Product.RAPID, Product.FINAL])
    datasets = [read_ionex(path) for path in paths]
    for given in (
        tmp_path,
        str(tmp_path),
        paths,
        paths[::-1],
        datasets,
        xr.concat(datasets, "time"),
    ):
        xr.testing.assert_equal(forecast(given), forecast(RAPID))


def test_a_file_of_unknown_product_is_input_only_when_it_is_named(tmp_path):
    paths = write_days(tmp_path, FIRST, date(2026, 3, 18))
    unmarked = plain_file(Product.RAPID, NEWEST).replace(b"RAPID IONOSPHERE", b"OTHER IONOSPHERE")
    (own := tmp_path / "own.gz").write_bytes(gzip.compress(unmarked, 1))
    assert read_ionex(own).attrs["product"] == "unknown"
    xr.testing.assert_equal(forecast([*paths, own]), forecast(RAPID))
    with pytest.raises(InputError, match="12 maps of 2026-03-19 are missing"):
        forecast(tmp_path, day=D)


@pytest.mark.parametrize("factor", [np.nan, 0, 0.1, 10])
def test_a_file_that_cannot_be_true_gives_way_to_the_next_best(factor):
    bad_rapid, bad_final = (days[-1].assign(vtec=days[-1].vtec * factor) for days in (RAPID, FINAL))
    stepped_in = forecast([*RAPID[:2], bad_rapid, FINAL[2]])
    xr.testing.assert_equal(stepped_in, forecast([*RAPID[:2], FINAL[2]]))
    observations = among([*RAPID, bad_final])
    assert observations.truth(NEWEST).equals(RAPID[2])
    assert [finding.source for finding in observations.findings] == [bad_final.source]
    with pytest.raises(InputError, match=f"are missing.*{bad_rapid.source}: .*every map"):
        forecast([*RAPID[:2], bad_rapid])


@pytest.mark.parametrize("fault", [(0, 22), (900, 22, 35, 10)], ids=["zero map", "one cell"])
def test_a_bad_map_or_cell_degrades_the_run_and_does_not_reach_it(fault, caplog):
    run = forecast([*RAPID[:2], spoiled(RAPID[2], *fault)])
    assert (run.degraded, run.missing) == (1, "2026-03-19T22:00:00Z")
    assert abs(run.vtec - forecast(RAPID).vtec).mean() < 1 and RAPID[2].source in caplog.text


def test_days_of_zeros_and_a_hole_on_every_day_are_refused():
    with pytest.raises(InputError, match="too few maps"):
        forecast([spoiled(day, 0) for day in RAPID])
    hole = np.nan, slice(None), slice(25, 45), slice(10, 30)
    with pytest.raises(InputError, match="8% of the map at 00:00 is missing on every day"):
        forecast([spoiled(day, *hole) for day in RAPID])
    assert forecast([spoiled(RAPID[0], *hole), *RAPID[1:]]).degraded


@pytest.mark.parametrize(("year", "days", "factor"), [(2019, 340, 10), (2025, 75, 0.1)])
def test_a_real_day_with_the_wrong_exponent_is_never_forecast_from(shared, year, days, factor):
    paths = [next((shared / f"gim/{year}/{days + n:03}").iterdir()) for n in range(3)]
    *older, newest = map(read_ionex, paths)
    with pytest.raises(InputError, match=f"{newest.source}: a global mean"):
        forecast([*older, newest.assign(vtec=newest.vtec * factor)])
    degraded = forecast([older[0], older[1].assign(vtec=older[1].vtec * factor), newest])
    assert degraded.degraded
    assert float(degraded.vtec.mean()) == pytest.approx(float(newest.vtec.mean()), rel=0.15)


def test_maps_are_freed_with_their_observations_and_need_no_collection():
    observations = among(RAPID)
    observations.history(D, load_model().card.layout)
    held = weakref.ref(observations)
    del observations
    assert held() is None
