from datetime import datetime

import numpy as np
import pytest
from ppigrf.ppigrf import read_shc

from tecast.drivers.magnetic import geomagnetic_latitude
from tecast.drivers.moon import lunar_phase
from tecast.drivers.sun import subsolar_point
from tecast.maps.dataset import LAT, LON


def test_the_sun_at_a_solstice_and_when_sundials_are_fastest():
    assert subsolar_point(np.datetime64("2024-06-20T20:51"))[0] == pytest.approx(23.44, abs=0.02)
    assert subsolar_point(np.datetime64("2024-11-03T12:00"))[1] == pytest.approx(-4.11, abs=0.05)


@pytest.mark.parametrize(
    ("time", "phase"),
    [("1999-08-11T11:03", 0), ("2018-07-27T20:22", 180), ("2024-04-08T18:17", 0)],
)
def test_the_moon_is_new_or_full_at_an_eclipse(time, phase):
    # The true moon is up to 8 degrees from the mean one, and the mean moon moves 12 degrees a day.
    eclipse = np.datetime64(time)
    for days, expected in (0, phase), (7, phase + 85):
        found = lunar_phase(eclipse + np.timedelta64(days, "D"))
        assert abs((found - expected + 180) % 360 - 180) < 8


def test_geomagnetic_latitude_is_that_of_igrfs_dipole():
    g, h = (terms.loc[datetime(2020, 1, 1)] for terms in read_shc())
    axis = -np.array([g[1, 1], h[1, 1], g[1, 0]])
    lon, lat = np.meshgrid(np.radians(LON), np.radians(LAT))
    up = np.stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)], axis=-1)
    expected = np.degrees(np.arcsin(up @ axis / np.linalg.norm(axis)))
    np.testing.assert_allclose(geomagnetic_latitude(LAT, LON), expected, atol=0.05)
