"""The API while hourly updates serve, from a simulated stream."""

import io

import numpy as np
import pytest
import xarray as xr

from support.service import Service, at
from support.streams import with_stream
from tecast.maps.ionex.reader import parse_ionex


@pytest.fixture(scope="module")
def updating(tmp_path_factory):
    folder = tmp_path_factory.mktemp("updating")
    one = Service(f"sqlite:///{folder}/tecast.db", at("2026-10-20 07:30"), **with_stream(folder))
    one.tick()
    yield one
    one.close()


def test_today_is_the_analysis_and_then_the_update(updating):
    (update,) = updating.json("/runs?kind=update")["runs"]
    now, best = updating.json("/now"), updating.json("/best/today")
    assert (now["run_kind"], now["run_id"]) == ("update", update["run_id"])
    assert best["kind"] == ["analysis"] * 8 + ["forecast"] * 17 and len(now["times"]) == 25
    issued = updating.json(f"/runs/{update['run_id']}")
    np.testing.assert_allclose(now["vtec"][::2], issued["vtec"][:13], atol=1e-4)
    np.testing.assert_allclose(now["vtec"][:17], best["vtec"][7:24], atol=1e-4)
    point = updating.json("/point?lat=50&lon=5&start=2026-10-20T06:30&end=now&step=30")
    assert point["kind"] == ["analysis", "analysis", "forecast"]
    netcdf = xr.load_dataset(io.BytesIO(updating.get("/best/today/netcdf").content))
    assert netcdf.kind.values.tolist() == best["kind"]
    assert (
        parse_ionex(updating.get("/best/today/ionex").content, "x").attrs["product"] == "predicted"
    )


def test_updates_stay_out_of_the_daily_routes(updating):
    (update,) = updating.json("/runs?kind=update")["runs"]
    assert {run["run_kind"] for run in updating.json("/runs")["runs"]} == {"daily"}
    assert updating.json("/forecast/latest")["run_id"] != update["run_id"]
    ionex = f"/runs/{update['run_id']}/ionex"
    assert parse_ionex(updating.get(ionex).content, "x").time[0] == np.datetime64("2026-10-20T07")
    assert updating.get(f"{ionex}?lead_day=2").status_code == 422


def test_the_daily_run_takes_over_once_the_update_is_old(updating, monkeypatch):
    reason = updating.json("/now")["reason"]
    monkeypatch.setattr(updating.clock, "time", at("2026-10-20 20:00"))
    now, daily = updating.json("/now"), updating.json("/forecast/today")
    assert (now["run_kind"], now["run_id"]) == ("daily", daily["run_id"]) and now[
        "reason"
    ] != reason
    np.testing.assert_allclose(now["vtec"][0], daily["vtec"][10], atol=1e-4)
