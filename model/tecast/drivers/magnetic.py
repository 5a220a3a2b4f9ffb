"""The geomagnetic field at the height of the maps, from IGRF. Needs the `train` extra."""

from datetime import datetime

import numpy as np
import ppigrf

from tecast.drivers.indices import Floats

# The field drifts by less than a grid cell in a decade, so one epoch serves.
_EPOCH = datetime(2020, 1, 1)
_HEIGHT_KM = 450.0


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
