"""The `simulated` service has final maps to 10-15, rapid ones to 10-19, and runs from 10-09."""

import csv
import io
import re
from datetime import date, timedelta

import numpy as np
import pytest
import xarray as xr
from PIL import Image
from sqlalchemy import update

from support.files import simulated_maps
from support.service import Service, at
from tecast import interpolate, read_ionex
from tecast.forecasting.model import load_model
from tecast.maps.ionex.reader import parse_ionex
from tecast.maps.products import Product
from tecast.times import HOUR
from tecast_service.catalogue.tables import Run, SourceFile
from tecast_service.queries.layers import Kind, kinds_at, merge_layers

LEAD_DAYS = load_model().card.layout.lead_days
LAST_DAY = date(2026, 10, 19) + timedelta(LEAD_DAYS)
DAY = date(2026, 10, 14)


@pytest.fixture
def small(tmp_path):
    one = Service(f"sqlite:///{tmp_path}/tecast.db", at("2026-10-20 12:00"), archive=["simulated"])
    one.backfill(date(2026, 10, 16), date(2026, 10, 19))
    yield one
    one.close()


def layer(kind, product):
    (maps,) = simulated_maps(DAY, DAY, product)
    return kind, maps.assign_attrs(issued_at="2026-10-15T06:20:00Z")


@pytest.mark.parametrize(
    ("day", "kind"), [("2026-10-14", "final"), ("2026-10-18", "rapid"), ("2026-10-21", "forecast")]
)
def test_every_door_gives_the_same_best_estimate_until_midnight(simulated, day, kind):
    document = simulated.json(f"/best/{day}")
    assert document["kind"] == [kind] * 25 and not document["stale"]
    point = simulated.json(f"/point?lat=-21&lon=47&start={day}&step=30")
    assert set(point["kind"]) == {kind} and bool(point["runs"]) == (kind == "forecast")
    ionex = parse_ionex(simulated.get(f"/best/{day}/ionex").content, "codg.inx")
    assert ionex.attrs["product"] == ("predicted" if kind == "forecast" else kind)
    np.testing.assert_allclose(ionex.vtec, document["vtec"], atol=0.0501)
    other = "forecast" if kind == "forecast" else "observed"
    for path in (
        f"/best/{day}/netcdf",
        f"/netcdf?source=best&start={day}",
        f"/{other}/{day}/netcdf",
    ):
        maps = xr.load_dataset(io.BytesIO(simulated.get(path).content))
        values = interpolate(maps, point["times"], -21, 47)
        np.testing.assert_allclose(values, point["vtec"], atol=0.02)


def test_a_past_day_is_its_final_file_unless_a_forecast_is_asked_for(simulated):
    query = f"/point?lat=50&lon=5&start={DAY}&step=60"
    truth = layer(Kind.FINAL, Product.FINAL)[1].vtec.sel(lat=50, lon=5)[:24].values.tolist()
    assert (
        simulated.json(query)["vtec"] == simulated.json(f"{query}&source=observed")["vtec"] == truth
    )
    forecast = simulated.json(f"{query}&lead_day=1")
    assert forecast == simulated.json(f"{query}&source=forecast") and forecast["vtec"] != truth
    assert simulated.get(f"{query}&source=best&lead_day=1").status_code == 422


def test_a_gap_is_filled_from_the_next_layer_and_takes_its_kind():
    (_, final), rapid = layer(Kind.FINAL, Product.FINAL), layer(Kind.RAPID, Product.RAPID)
    holed = final.copy(deep=True)
    holed.vtec[5:9], holed.vtec[20, 30, 30] = np.nan, np.nan
    merged = merge_layers(DAY, [(Kind.FINAL, holed), rapid])
    assert np.flatnonzero(merged.kind == "rapid").tolist() == [5, 6, 7, 8, 20]
    np.testing.assert_array_equal(merged.vtec, holed.vtec.fillna(rapid[1].vtec))
    times = merged.time.values[4] + np.array([0, 1]) * np.timedelta64(30, "m")
    assert kinds_at(merged, times).tolist() == ["final", "rapid"]
    assert merge_layers(DAY, [(Kind.FINAL, holed)]).kind[6] == ""


def test_a_file_at_odd_hours_fills_its_whole_day(shared):
    maps = read_ionex(next(shared.glob("gim/2000/330/*"))).assign_attrs(issued_at="2000-11-30")
    merged = merge_layers(date(2000, 11, 25), [(Kind.FINAL, maps)])
    assert np.isfinite(merged.vtec).all() and np.diff(merged.time).max() == HOUR
    np.testing.assert_allclose(merged.vtec[1::2, :, :-1], maps.vtec[..., :-1])


@pytest.mark.parametrize(
    ("path", "nearest"),
    [
        ("/best/2026-01-01", "is 2026-10-06"),
        ("/best/2027-01-01/ionex", f"is {LAST_DAY}"),
        ("/observed/today", "is 2026-10-19"),
        ("/forecast/2026-10-01?lead_day=2", "is 2026-10-10"),
        ("/point?lat=0&lon=0&start=2026-12-01", f"is {LAST_DAY}"),
    ],
)
def test_a_day_without_maps_names_the_nearest(simulated, path, nearest):
    answer = simulated.get(path)
    assert answer.status_code == 404 and answer.json()["detail"].endswith(nearest)


def test_a_day_in_a_gap_names_both_sides(small):
    small.backfill(date(2026, 10, 2), date(2026, 10, 2))
    assert "are 2026-10-02 and 2026-10-16" in small.get("/best/2026-10-09").text


def test_a_list_of_places_gives_what_each_gives_alone(simulated):
    alone = [
        simulated.json(f"/point?{one}")["vtec"] for one in ("lat=52.9&lon=7", "lat=-9&lon=200")
    ]
    listed = simulated.json("/point?places=52.9,7;-9,200")
    assert (listed["vtec"], listed["lat"]) == (alone, [52.9, -9])
    posted = simulated.post("/point", json={"lat": [52.9, None, -9], "lon": [7, 0, 200]}).json()
    assert posted["vtec"] == [alone[0], [None] * len(alone[0]), alone[1]]
    rows = list(
        csv.DictReader(simulated.get("/point?places=52.9,7;-9,200&format=csv").text.split())
    )
    assert [float(row["vtec"]) for row in rows if row["lon"] == "200.0"] == alone[1]
    for wrong in (
        "places=52.9",
        "places=1,2;3",
        "places=1,2&lat=1",
        "places=95,0",
        "lat=52,9&lon=6",
    ):
        assert simulated.get(f"/point?{wrong}").status_code == 422


def test_a_null_or_a_ray_below_the_horizon_spoils_only_that_ray(simulated):
    ray = {"time": "2026-10-20T13:10Z", "lat": 50, "lon": 5, "azimuth": 0, "elevation": 30}
    alone = simulated.post("/delay", json=ray).json()["delay_m"]
    many = ray | {"elevation": [30, -5, None, 30], "time": [ray["time"]] * 3 + [None]}
    answer = simulated.post("/delay", json=many).json()
    assert answer["delay_m"] == [alone, None, None, None] and alone > 0
    assert answer["kind"] == ["forecast", None, None, None]
    assert len(simulated.post("/delay?format=csv", json=many).text.split()) == 5


def test_the_days_version_changes_when_better_maps_come(small):
    before = {one["day"]: one["version"] for one in small.json("/best")["days"]}
    assert (min(before), max(before)) == ("2026-10-16", str(LAST_DAY))
    small.clock.time = at("2026-10-21 07:00")
    small.backfill(date(2026, 10, 20), date(2026, 10, 20))
    after = {one["day"]: one["version"] for one in small.json("/best?end=2026-10-20")["days"]}
    assert [day for day in after if after[day] != before[day]] == ["2026-10-20"]
    assert small.get("/best/2026-10-20/ionex").headers["x-tecast-kind"] == "rapid"


def test_now_is_the_daily_run_while_no_update_serves(simulated):
    now = simulated.json("/now")
    assert (now["run_kind"], now["stale"]) == ("daily", False) and now["reason"]
    assert (now["times"][0], now["times"][-1]) == ("2026-10-20T12:00:00Z", "2026-10-21T12:00:00Z")
    assert now["vtec"][0][15][37] == simulated.json("/point?lat=50&lon=5&start=now")["vtec"][0]
    assert simulated.json("/runs?kind=update")["runs"] == []


def test_overnight_the_newest_run_serves_every_day_that_it_covers(small):
    for lead_day in range(2, LEAD_DAYS + 1):
        small.clock.time = at("2026-10-19 01:00") + timedelta(lead_day)
        assert small.json("/forecast/latest")["lead_day"] == lead_day
        assert small.get("/forecast/tomorrow/ionex").is_success == (lead_day < LEAD_DAYS)
    assert f"from 1 to {LEAD_DAYS}," in small.get(f"/forecast/today?lead_day={LEAD_DAYS + 1}").text


def test_what_is_stale_says_so_in_every_form(small):
    small.clock.time = at("2026-11-20 12:00")
    assert small.json("/now")["stale"] and small.json("/alerts")["stale"]
    for path in ("/forecast/latest/map.png", "/best/latest/map.png"):
        assert "STALE" in Image.open(io.BytesIO(small.get(path).content)).info["Title"]
    row = next(csv.DictReader(small.get("/point?lat=0&lon=0&format=csv").text.split()))
    assert row["stale"] == "true" and not small.json("/best/2026-10-18")["stale"]


def test_a_damaged_run_or_file_gives_way_to_the_next_best(small):
    run_id = small.json("/runs")["runs"][0]["run_id"]
    with small.catalogue.write(publish=True) as session:
        session.execute(update(Run).filter_by(id=run_id).values(maps=b"spoiled"))
        session.execute(update(SourceFile).filter_by(day=date(2026, 10, 19)).values(maps=b"too"))
    assert small.json("/now")["run_id"] == small.json("/forecast/latest")["run_id"] != run_id
    assert small.json("/best/2026-10-19")["kind"][0] == "forecast"
    refused = small.get(f"/runs/{run_id}")
    assert refused.status_code == 503 and "damaged" in refused.text


def test_the_tree_can_be_walked_from_its_root(simulated):
    def links(path):
        page = simulated.get(path).raise_for_status()
        return [page.url.join(link).path for link in re.findall(r'href="(.*?)"', page.text)]

    assert links("/ionex") == links("/ionex/") == ["/ionex/2026/", "/ionex/best/"]
    assert links("/ionex/best") == ["/ionex/best/2026/"]
    assert (links("/ionex/2026")[0], links("/ionex/best/2026/")[0]) == (
        "/ionex/2026/282/",
        "/ionex/best/2026/279/",
    )
    for folder in ("/ionex/2026/290/", "/ionex/best/2026/290/"):
        files = [parse_ionex(simulated.get(link).content, "x").sha256 for link in links(folder)]
        assert len(files) == 6 and len(set(files)) == 1
    for path in ("2025/", "2026/001/", "0000", "best/2026/999", "best/<b>/"):
        assert simulated.get(f"/ionex/{path}").status_code == 404


@pytest.mark.parametrize(
    "path",
    [
        "2026/294/JPL0OPSFIN_20262940000_01D_02H_GIM.INX.gz",
        "gnss/products/ionex/2026/294/codg2940.26i.Z",
        "CODE/2026/CODG2940.26I.Z",
    ],
)
def test_another_centres_name_is_given_only_under_best_and_fools_nobody(simulated, path):
    maps = parse_ionex(simulated.get(f"/ionex/best/{path}").content, path)
    assert (maps.centre, maps.attrs["product"]) == ("tecast", "predicted")
    assert simulated.get(f"/ionex/{path}").status_code == 404


def test_the_departure_is_from_the_median_of_the_days_before(simulated):
    earlier = simulated.json(
        "/point?lat=50&lon=5&start=2026-10-06T12:00&end=2026-10-17T12:00&step=1440"
    )
    point = simulated.json("/point?lat=50&lon=5&start=2026-10-18T12:00&step=1440&departure=true")
    median = np.median(earlier["vtec"])
    assert point["median"] == pytest.approx([median], abs=0.01)
    assert point["departure"] == pytest.approx([100 * (point["vtec"][0] / median - 1)], abs=0.1)
    layer = simulated.json("/best/2026-10-18?variable=departure")
    assert layer["departure"][12][15][37] == point["departure"][0] and "vtec" not in layer
    assert simulated.get("/best/2026-10-18/map.png?variable=departure").content[1:4] == b"PNG"
    assert "and there are 1" in simulated.get("/best/2026-10-07?variable=departure").text
    assert simulated.json("/point?lat=0&lon=0&start=2026-10-07&departure=1")["unusual"][0] is None


def test_the_error_is_the_daily_run_less_the_observed_maps(simulated):
    run, truth = (
        np.array(simulated.json(f"/{one}/{DAY}")["vtec"]) for one in ("forecast", "observed")
    )
    error = simulated.json(f"/best/{DAY}?variable=error")["error"]
    np.testing.assert_allclose(error[:-1:2], run - truth, atol=0.011)
    assert simulated.get(f"/best/{DAY}/map.png?variable=error").content[1:4] == b"PNG"
    assert simulated.get("/best/today?variable=error").status_code == 404


def test_the_storm_of_may_2024_raises_an_alert(shared, tmp_path):
    url = f"sqlite:///{tmp_path}/tecast.db"
    one = Service(url, at("2024-05-21 12:00"), archive=[str(shared / "gim/2024")])
    one.backfill(date(2024, 5, 8), date(2024, 5, 11))
    storm = one.json("/alerts?start=2024-05-11")
    assert "not an official advisory" in storm["notice"] and storm["median_days"] == 3
    assert any(a["condition"] == "depleted" and a["probability"] == 1 for a in storm["alerts"])
    one.close()
