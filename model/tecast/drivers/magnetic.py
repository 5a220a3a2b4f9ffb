"""The geomagnetic field at the height of the maps, from IGRF. Needs the `train` extra."""

from datetime import datetime

import numpy as np
import ppigrf

from tecast.drivers.indices import Floats

# The field drifts by less than a grid cell in a decade, so one epoch serves.
_EPOCH = datetime(2020, 1, 1)
_HEIGHT_KM = 450.0
_DIPOLE_POLE = np.radians([80.6, -72.7])  # Latitude and longitude of the northern one.


def _inclination(lat: Floats, lon: Floats) -> Floats:
    east, north, up = ppigrf.igrf(*np.meshgrid(lon, lat), _HEIGHT_KM, _EPOCH)
    return np.asarray(np.arctan2(-up, np.hypot(east, north))[0])


def dip_latitude(lat: Floats, lon: Floats) -> Floats:
    """(lat, lon), in degrees."""
    return np.asarray(np.degrees(np.arctan(np.tan(_inclination(lat, lon)) / 2)))


def modified_dip(lat: Floats, lon: Floats) -> Floats:
    """(lat, lon), in degrees: modip, magnetic at the equator and geographic at the poles."""
    return np.asarray(
        np.degrees(np.arctan2(_inclination(lat, lon), np.cos(np.radians(lat))[:, None] ** 0.5))
    )


def geomagnetic_latitude(lat: Floats, lon: Floats) -> Floats:
    """(lat, lon), in degrees from the dipole's equator. Storms spread from the dipole's poles."""
    (pole_lat, pole_lon), lat = _DIPOLE_POLE, np.radians(lat)[:, None]
    across = np.cos(lat) * np.cos(pole_lat) * np.cos(np.radians(lon) - pole_lon)
    return np.asarray(np.degrees(np.arcsin(np.sin(lat) * np.sin(pole_lat) + across)))
