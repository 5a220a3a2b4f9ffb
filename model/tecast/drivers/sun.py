"""Where the sun stands."""

import numpy as np

from tecast.drivers.indices import Floats
from tecast.times import DAY, Times

_J2000 = np.datetime64("2000-01-01T12:00:00")


def subsolar_point(time: np.datetime64 | Times) -> tuple[Floats, Floats]:
    """Latitude and longitude in degrees, by the Astronomical Almanac's low-precision formulae."""
    days = np.asarray((time - _J2000) / DAY)
    anomaly = np.radians(357.528 + 0.9856003 * days)
    mean_longitude = 280.460 + 0.9856474 * days
    longitude = np.radians(mean_longitude + 1.915 * np.sin(anomaly) + 0.020 * np.sin(2 * anomaly))
    obliquity = np.radians(23.439)
    declination = np.arcsin(np.sin(obliquity) * np.sin(longitude))
    right_ascension = np.arctan2(np.cos(obliquity) * np.sin(longitude), np.cos(longitude))
    sidereal_angle = 280.46062 + 360.98564737 * days
    return np.degrees(declination), (np.degrees(right_ascension) - sidereal_angle + 180) % 360 - 180


def zenith_cosine(time: np.datetime64 | Times, lat: Floats, lon: Floats) -> Floats:
    """(..., lat, lon) on these nodes; positive by day."""
    sun_lat, sun_lon = (np.radians(angle)[..., None, None] for angle in subsolar_point(time))
    lat, lon = np.radians(lat)[:, None], np.radians(lon)
    overhead = np.sin(lat) * np.sin(sun_lat)
    return np.asarray(overhead + np.cos(lat) * np.cos(sun_lat) * np.cos(lon - sun_lon))
