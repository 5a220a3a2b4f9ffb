from datetime import UTC, date, datetime
from types import SimpleNamespace

import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st

from tecast import interpolate, read_ionex, slant_delay, write_ionex
from tecast.errors import InputError
from tecast.maps.dataset import LAT, LON, close_date_line, field, make_maps, on_standard_grid
from tecast.maps.regions import cut_region
from tecast.times import HOUR, as_time

START = np.datetime64("2025-03-20T00:00:00")
ROUGH = make_maps(
    START + 2 * HOUR * np.arange(13),
    close_date_line(np.random.default_rng(0).uniform(1, 90, (13, 71, 72))),
)
FLAT = make_maps(ROUGH.time.values[:2], np.full((2, 71, 73), 10.0), np.full((2, 71, 73), 2.0))
times = st.integers(0, 86400).map(lambda seconds: START + seconds)
lats, lons = st.floats(-90, 90), st.floats(-180, 180)


def test_it_is_exact_at_the_nodes():
    values = interpolate(ROUGH, ROUGH.time.values[:, None, None], LAT[:, None], LON)
    np.testing.assert_allclose(values, ROUGH.vtec, rtol=1e-12)


@given(times, lats)
def test_it_is_continuous_across_the_date_line(time, lat):
    assert (
        np.ptp(interpolate(ROUGH, time, lat, [179.999999, 180, -180, -179.999999, 180.000001]))
        < 1e-3
    )


@given(times, lats, lons)
def test_both_longitude_conventions_agree(time, lat, lon):
    assert interpolate(ROUGH, time, lat, lon) == pytest.approx(
        interpolate(ROUGH, time, lat, lon % 360)
    )


@given(times, st.sampled_from([-90, 90]))
def test_a_pole_has_one_value(time, pole):
    assert np.ptp(interpolate(ROUGH, time, pole, LON)) < 1e-9


def test_a_pattern_that_follows_the_sun_is_not_blurred_between_maps():
    moving = close_date_line(
        np.stack([np.roll(ROUGH.vtec.values[0, :, :-1], -6 * i, 1) for i in range(2)])
    )
    halfway = interpolate(
        make_maps(ROUGH.time.values[:2], moving), START + 3600, LAT[:, None], LON[:-1]
    )
    np.testing.assert_allclose(halfway, np.roll(moving[0, :, :-1], -3, 1))


def test_a_gap_spoils_only_the_cells_around_it():
    holed = ROUGH.copy(deep=True)
    holed.vtec[1, 36, 37] = np.nan
    assert np.isfinite(
        interpolate(holed, START + np.array([0, 7200, 7200]), [-2.5, 0, -2.5], [5, 5, 0])
    ).all()
    assert np.isnan(interpolate(holed, START + 7200, -1, 4))


def test_missing_hours_are_not_bridged():
    with pytest.raises(InputError, match="no map between 2025-03-20T02:00:00Z and 2025-03-21"):
        interpolate(ROUGH.isel(time=[0, 1, 12]), "2025-03-20T12:00", 0, 0)


def test_it_agrees_with_spinifex(march_run, tmp_path):
    from astropy.time import Time
    from spinifex.ionospheric import ionex_manipulation, ionex_parser

    write_ionex(march_run, path := tmp_path / "tcpg0780.21i")
    random = np.random.default_rng(1)
    days, lat, lon = random.uniform([0, -87, -180], [1, 87, 180], (2000, 3)).T
    theirs = ionex_manipulation.interpolate_ionex(
        ionex_parser.read_ionex(path), lon, lat, Time(59292 + days, format="mjd")
    )
    time = np.datetime64("2021-03-19") + (days * 86400e6).astype("timedelta64[us]")
    # spinifex does not interpolate in the cells beside the date line of either turned map.
    turned = (lon + 360 * (days % (1 / 12)))[:, None] - [0, 30]
    clear = (np.abs(turned % 360 - 180) > 5).all(axis=1)
    ours = interpolate(read_ionex(path), time, lat, lon)
    assert clear.sum() > 1800
    np.testing.assert_allclose(ours[clear], theirs[clear], atol=1e-4)


@pytest.mark.parametrize(
    "typed",
    [
        "2025-03-20",
        "2025-03-20T00:00",
        "2025-03-20 00:00:00Z",
        "2025-03-20t00:00z",
        "2025-03-20T02:00+02:00",
        "2025-03-20T02:00 02:00",
        "2025-03-19T19:00-05:00",
        "2025-03-20 00:00 UTC",
        "2025-03-19T24:00",
        "2025-03-19 24:00:00Z",
        "2025-03-19T23:59:60Z",
        date(2025, 3, 20),
        datetime(2025, 3, 20, tzinfo=UTC),
    ],
)
def test_times_are_taken_as_people_type_them(typed):
    assert as_time(typed) == START


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((START, 91, 0), "lat must be from -90 to 90, not 91"),
        ((START, 0, np.inf), "lon must be from -360 to 360, not inf"),
        ((START - 1, 0, 0), "time must be from 2025-03-20T00:00:00Z to 2025-03-21T00:00:00Z"),
        (("03/04/2025", 0, 0), "ISO 8601"),
        (("2025-03-20T24:01", 0, 0), "ISO 8601"),
        ((START, xr.DataArray(5.0, attrs={"units": "km"}), 0), "lat is in 'km'"),
        ((START, [1, 2], [1, 2, 3]), "one length"),
    ],
)
def test_bad_arguments_name_the_range_and_the_value(arguments, message):
    with pytest.raises(InputError, match=message):
        interpolate(ROUGH, *arguments)


def test_delay_follows_the_published_formulae():
    overhead = slant_delay(FLAT, START, 40, 5, 0, 90, "l1")
    assert (overhead.delay_m, overhead.delay_rms_m) == pytest.approx((1.624, 0.3247), abs=5e-4)
    low = {m: slant_delay(FLAT, START, 40, 5, 0, 10, 1227.6e6, m) for m in ("slm", "mslm")}
    assert low["slm"].stec == pytest.approx(
        10 / np.cos(np.arcsin(6371 / 6821 * np.sin(np.radians(80))))
    )
    assert low["mslm"].stec == pytest.approx(
        10 / np.cos(np.arcsin(6371 / 6877.7 * np.sin(np.radians(78.256))))
    )
    assert low["slm"].delay_m == pytest.approx(40.3e16 * low["slm"].stec / 1227.6e6**2)


def test_a_ray_over_the_pole_comes_down_on_the_other_side():
    ray = slant_delay(FLAT, START, 85, 10, 0, 5)
    assert (ray.pierce_lat, ray.pierce_lon) == pytest.approx((78.5, -170), abs=0.1)


def test_a_frequency_in_megahertz_is_refused():
    with pytest.raises(InputError, match="frequency in Hz"):
        slant_delay(FLAT, START, 0, 0, 0, 45, 1575.42)


@pytest.mark.parametrize("east", [-170, 190])
def test_a_region_across_the_date_line_keeps_a_rising_axis(east):
    region = cut_region(ROUGH, -5, 5, 170, east)
    assert region.lon.values.tolist() == [170, 175, 180, 185, 190]
    assert np.array_equal(region.vtec.sel(lon=185), ROUGH.vtec.sel(lon=-175, lat=slice(5, -5)))


REARRANGED = {
    "south first": lambda maps: maps.sortby("lat"),
    "east first": lambda maps: maps.sortby("lon", ascending=False),
    "newest first": lambda maps: maps.sortby("time", ascending=False),
    "transposed": lambda maps: maps.transpose("lon", "time", "lat"),
    "-180 to 175": lambda maps: maps.isel(lon=slice(-1)),
    "0 to 355": lambda maps: (
        maps.isel(lon=slice(-1)).assign_coords(lon=LON[:-1] % 360).sortby("lon")
    ),
    "0 to 355, unsorted": lambda maps: maps.assign_coords(lon=LON % 360),
    "0 to 355, with 180 twice": lambda maps: maps.assign_coords(lon=LON % 360).sortby("lon"),
    "per square metre": lambda maps: maps.assign(vtec=(maps.vtec * 1e16).assign_attrs(units="m-2")),
    "radians": lambda maps: maps.assign_coords(lat=("lat", np.radians(LAT), {"units": "rad"})),
}
POINTS = (
    START + np.random.default_rng(2).integers(0, 86400, 500),
    *np.random.default_rng(3).uniform([-90, -180], [90, 180], (500, 2)).T,
)


@pytest.mark.parametrize("form", REARRANGED)
def test_rearranged_maps_give_the_same_values(form):
    maps = REARRANGED[form](ROUGH)
    np.testing.assert_allclose(interpolate(maps, *POINTS), interpolate(ROUGH, *POINTS))
    np.testing.assert_allclose(field(on_standard_grid(maps.sortby("time"))), ROUGH.vtec)


@pytest.mark.parametrize("west", [-40, 130])
def test_a_regional_map_answers_inside_its_edges(west):
    region = cut_region(ROUGH, 30, 60, west, west + 100)
    for time, lon in ((START + 3000, west + 50), (START + 7200, west + 100), (START, west)):
        assert interpolate(region, time, 30, lon) == pytest.approx(
            interpolate(ROUGH, time, 30, lon)
        )
    at_edge = interpolate(region, START + 3600, 60, west)
    assert at_edge == pytest.approx(region.vtec[:2, 0, 0].mean())
    for lat, lon, name in ((61, west, "lat"), (45, west - 1, "lon")):
        with pytest.raises(InputError, match=f"{name} must be from .* for these maps"):
            interpolate(region, START, lat, lon)


@pytest.mark.parametrize("name", ["time", "lat", "lon"])
def test_an_empty_slice_is_named(name):
    with pytest.raises(InputError, match="holds no maps"):
        interpolate(ROUGH.isel({name: slice(0)}), START, 0, 0)


def test_values_with_units_are_converted():
    from astropy import units
    from astropy.time import Time

    bare = slant_delay(ROUGH, START + 600, 40, 5, 120, 60, 150e6).delay_m
    time = Time("2025-03-20T00:10:37", scale="tai")
    for when in (time, [time], Time([time.utc.mjd], format="mjd")):
        for rise in (np.pi / 3 * units.rad, [np.pi / 3 * units.rad], [3600] * units.arcmin):
            delay = slant_delay(ROUGH, when, 40 * units.deg, 5, 120, rise, 150 * units.MHz)
            assert delay.delay_m == pytest.approx(bare)
    rise = xr.DataArray(np.pi / 3, attrs={"units": "radians"})
    like_pint = SimpleNamespace(magnitude=0.15, units="gigahertz")
    assert slant_delay(ROUGH, time, 40, 5, 120, rise, like_pint).delay_m == pytest.approx(bare)
    with pytest.raises(InputError, match="frequency is in 'm'"):
        slant_delay(ROUGH, time, 40, 5, 120, 60, 2 * units.m)


@pytest.mark.parametrize("absent", [None, np.nan])
@pytest.mark.parametrize("position", range(6))
def test_a_ray_that_lacks_a_value_spoils_no_other(position, absent):
    ray = ["2025-03-20T01:00", 40, 5, 120, 60, "L1"]
    rays = [*ray[:position], [absent, ray[position]], *ray[position + 1 :]]
    delays = slant_delay(ROUGH, *rays).delay_m
    np.testing.assert_array_equal(delays, [np.nan, slant_delay(ROUGH, *ray).delay_m])


def test_a_ray_below_the_horizon_or_masked_gives_nan():
    rises = np.ma.array([-0.1, 0, 30], mask=[0, 0, 1])
    assert np.isnan(slant_delay(FLAT, START, 0, 0, 0, rises).stec).tolist() == [True, False, True]


def test_a_list_of_datasets_answers_like_their_whole():
    parts = [ROUGH.isel(time=slice(6, None)), ROUGH.isel(time=slice(7))]
    np.testing.assert_array_equal(interpolate(parts, *POINTS), interpolate(ROUGH, *POINTS))
    assert (
        slant_delay(parts, START, 1, 2, 3, 40).stec == slant_delay(ROUGH, START, 1, 2, 3, 40).stec
    )
