"""The geomagnetic field on the map grid, from IGRF. Needs the `train` extra."""

from datetime import datetime
from functools import cache

import numpy as np
import ppigrf

from tecast.maps.dataset import LAT, LON, SHELL_HEIGHT_KM, Floats, distinct_nodes

# The field drifts by less than a grid cell in a decade, so one epoch serves.
_EPOCH = datetime(2020, 1, 1)


@cache
def _inclination() -> Floats:
    lon, lat = np.meshgrid(distinct_nodes(LON), LAT)
    east, north, up = ppigrf.igrf(lon, lat, SHELL_HEIGHT_KM, _EPOCH)
    return np.asarray(np.arctan2(-up, np.hypot(east, north))[0])


def dip_latitude() -> Floats:
    """(lat, lon), in degrees."""
    return np.asarray(np.degrees(np.arctan(np.tan(_inclination()) / 2)))


def modified_dip() -> Floats:
    """(lat, lon), in degrees: modip, magnetic at the equator and geographic at the poles."""
    return np.asarray(
        np.degrees(np.arctan2(_inclination(), np.cos(np.radians(LAT))[:, None] ** 0.5))
    )
