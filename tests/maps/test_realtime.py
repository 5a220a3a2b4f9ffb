import codecs
import gzip
import re
from datetime import date

import ncompress
import numpy as np
import orjson
import pytest
import xarray as xr

from support.files import plain_file
from tecast import read_ionex, simulation
from tecast.errors import InputError, TecastError
from tecast.maps.dataset import LAT, LON, make_maps
from tecast.maps.ionex.writer import format_ionex
from tecast.maps.products import Product
from tecast.maps.realtime import hourly_maps, parse_realtime, read_realtime
from tecast.times import HOUR

START = np.datetime64("2026-06-18T00:00")
CENTRES = {"lat": np.arange(-88.75, 90, 2.5), "lon": np.arange(-177.5, 180, 5)}


def sunlit(times, lat=LAT, lon=LON):
    """Known everywhere, unlike in the north and the south, and fixed to the sun."""
    local = np.radians(lon + 15 * ((times - START) / HOUR)[:, None, None] - 210)
    lat = np.radians(lat)[:, None]
    return 20 + 5 * np.sin(lat) + 12 * np.cos(lat) ** 2 * np.cos(local)


def geojson(time):
    values = sunlit(np.array([time]), **CENTRES)[0]
    points = [
        {
            "geometry": {"type": "Point", "coordinates": [lon, lat]},
            "properties": {"tec": values[y, x].item(), "quality_flag": 5 * (lat > 0)},
        }
        for x, lon in enumerate(CENTRES["lon"].tolist())
        for y, lat in enumerate(CENTRES["lat"].tolist())
    ]
    return orjson.dumps({"time_tag": f"{time}:00Z", "features": points})


def netcdf(times):
    values = sunlit(times, **CENTRES)
    values[times > START + 2 * HOUR] = np.nan
    dims = ("time", "latitude", "longitude")
    seconds = times.astype("M8[s]").astype(float)
    file = xr.Dataset(
        {"TEC": (dims, values), "quality_flag": (dims, np.ones(values.shape, np.int8))},
        dict(zip(dims, [seconds, *CENTRES.values()], strict=True)),
    )
    return bytes(file.to_netcdf(engine="h5netcdf"))


def stream(times, scale=1):
    return make_maps(times, simulation.realtime(times) * scale, product="realtime", centre="UPC")


@pytest.mark.parametrize("minute", [45, 55, 65, 75])
def test_a_geojson_map_lands_on_our_nodes_and_the_hour(minute):
    maps = parse_realtime(geojson(START + minute), "glotec.geojson")
    assert (maps.time.values, maps.observed_at.values) == ([START + HOUR], [START + minute])
    np.testing.assert_allclose(maps.vtec, sunlit(maps.time.values), atol=0.03)
    assert maps.quality_flag.sel(lat=[30, -30], lon=0).values.tolist() == [[5, 0]]
    assert (maps.centre, maps.attrs["product"], maps.quality) == ("NOAA", "realtime", "")


@pytest.mark.parametrize("gap", [b"null", b"NaN", b"Infinity"])
def test_a_point_without_a_value_is_a_small_gap(gap):
    content = codecs.BOM_UTF8 + re.sub(rb'(?<="tec":)[\d.]+', gap, geojson(START), count=1)
    assert 1 <= parse_realtime(content, "x").vtec.isnull().sum() <= 4


def test_a_map_far_from_any_hour_gives_none():
    assert parse_realtime(geojson(START + 25), "x").sizes["time"] == 0


def test_a_growing_netcdf_gives_the_hours_that_it_has():
    maps = parse_realtime(netcdf(START + np.arange(5, 300, 10)), "GloTEC.nc")
    np.testing.assert_array_equal(maps.observed_at, START + np.array([5, 55, 115]))
    np.testing.assert_allclose(maps.vtec, sunlit(START + np.arange(3) * HOUR), atol=0.03)
    assert (maps.quality_flag == 1).all()


def test_an_ionex_stream_on_another_grid_is_regridded():
    times, grid = (
        START + np.arange(0, 125, 5),
        {"lat": np.arange(-89.0, 90, 2), "lon": np.arange(0.0, 360, 2)},
    )
    content = format_ionex(make_maps(times, sunlit(times, **grid), **grid, product="realtime"))
    maps = parse_realtime(content, "stream")
    np.testing.assert_allclose(maps.vtec, sunlit(START + np.arange(3) * HOUR), atol=0.07)


@pytest.mark.parametrize("packed", [bytes, gzip.compress, ncompress.compress])
def test_a_file_that_is_cut_off_gives_its_whole_maps(packed):
    content = packed(format_ionex(stream(START + np.arange(0, 255, 15))))
    whole, cut = (parse_realtime(one, "x") for one in (content, content[: len(content) * 6 // 10]))
    assert whole.sizes["time"] == 5 and 3 <= cut.sizes["time"] < 5
    np.testing.assert_array_equal(cut.vtec[:3], whole.vtec[:3])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (lambda: geojson(START)[:9000], "not a whole GloTEC map"),
        (lambda: b'{"features": []}', "lacks 'time_tag'"),
        (lambda: b'{"time_tag": "2026-06-18", "features": []}', "not a whole GloTEC map"),
        (lambda: netcdf(np.array([START]))[:9000], "cut off or damaged"),
        (lambda: b"<html>", "HTML page"),
        (lambda: plain_file(Product.C1PG, date(2026, 3, 20)), "a stream must be observed"),
    ],
)
def test_what_is_no_stream_is_named(content, cause):
    with pytest.raises(TecastError, match=f"^file: .*{cause}"):
        parse_realtime(content(), "file")


def test_hours_that_fail_are_left_out_also_when_they_come_one_by_one():
    hours = START + np.arange(60) * HOUR
    good, doubled = stream(hours[:52]), stream(hours[52:], scale=2)
    maps = hourly_maps([doubled, good])
    assert np.array_equal(maps.time, hours[:52]) and "jump" in maps.quality
    for hour in (0, 7):
        assert hourly_maps(doubled.isel(time=[hour]), [maps]).sizes["time"] == 0
    assert hourly_maps(stream(hours[52:53]), [maps]).sizes["time"] == 1
    xr.testing.assert_equal(hourly_maps(maps), maps)


def test_a_folder_may_mix_formats_but_not_centres(tmp_path):
    (tmp_path / "day.nc").write_bytes(netcdf(START + np.array([5, 55])))
    (tmp_path / "newest.geojson").write_bytes(geojson(START + 115))
    (tmp_path / "geojson_2d_urt.json").write_text("[]")
    (tmp_path / "half.geojson").write_bytes(geojson(START + 175)[:99])
    assert read_realtime(tmp_path).sizes["time"] == 3
    (tmp_path / "usrg1690.26i").write_bytes(format_ionex(stream(np.array([START]))))
    with pytest.raises(InputError, match=r"mixed centres.*NOAA, UPC"):
        read_realtime(tmp_path)


def test_the_simulated_stream_sees_a_storm_that_yesterday_does_not():
    times = simulation.FIRST_SUDDEN_STORM + np.array([-3, 7]) * HOUR
    change, seen = (
        see(times) - see(times - 24 * HOUR) for see in (simulation.vtec, simulation.realtime)
    )
    before, during = np.sqrt(np.square(change).mean(axis=(1, 2)))
    assert during > 2 * before and (seen[1] - change[1]).std() < 0.4 * during


def test_no_real_hour_is_lost_and_glotec_lands_where_it_was(shared):
    maps = read_realtime(shared / "realtime/glotec")
    raw = xr.concat(map(xr.load_dataset, sorted(shared.glob("realtime/glotec/*"))), "time")
    assert maps.quality == "" and np.isfinite(maps.vtec).all()
    near = raw.time[(raw.time.dt.minute + 15) % 60 <= 30]
    assert maps.sizes["time"] == len(np.unique(near.dt.round("h"))) > 37 * 24
    maps = maps.isel(time=maps.observed_at.dt.minute == 55)
    # Five minutes later, the sun has moved on by 1.25 degrees.
    theirs = raw.TEC.sel(time=maps.observed_at).interp(
        latitude=LAT[::7], longitude=LON[1:-1:7] + 1.25
    )
    np.testing.assert_allclose(maps.vtec[:, ::7, 1:-1:7], theirs, atol=0.006)


def test_maps_that_are_on_our_nodes_and_hours_stay_as_they_are(shared):
    folder = shared / "realtime/jpl"
    np.testing.assert_array_equal(read_realtime(folder).vtec, read_ionex(folder).vtec)
