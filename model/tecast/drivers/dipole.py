"""Magnetic latitude by the tilted dipole, which needs no field model."""

import numpy as np
from numpy.typing import NDArray

_POLE_LAT, _POLE_LON = np.radians([80.6, -72.7])  # IGRF's northern geomagnetic pole in 2020.


def geomagnetic_latitude(
    lat: NDArray[np.floating], lon: NDArray[np.floating]
) -> NDArray[np.floating]:
    """(lat, lon) for the nodes of two axes. All are in degrees."""
    phi, lam = np.radians(lat)[:, None], np.radians(lon)
    tilt = np.cos(phi) * np.cos(_POLE_LAT) * np.cos(lam - _POLE_LON)
    return np.asarray(np.degrees(np.arcsin(np.sin(phi) * np.sin(_POLE_LAT) + tilt)))
