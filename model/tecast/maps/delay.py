"""Slant TEC and signal delay along lines of sight, through a thin shell."""

from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from tecast.errors import InputError
from tecast.maps.dataset import EARTH_RADIUS_KM, SHELL_HEIGHT_KM, Floats
from tecast.maps.interpolation import broadcast, with_uncertainty
from tecast.maps.joining import Maps, joined
from tecast.maps.ranges import AZIMUTH, ELEVATION, FREQUENCY, LATITUDE, LONGITUDE
from tecast.maps.units import in_unit
from tecast.times import as_array, as_times

Mapping = Literal["mslm", "slm"]

BANDS_MHZ = {
    "L1": 1575.42, "L2": 1227.60, "L5": 1176.45, "L6": 1278.75,
    "E1": 1575.42, "E5": 1191.795, "E5A": 1176.45, "E5B": 1207.14, "E6": 1278.75,
    "B1I": 1561.098, "B1C": 1575.42, "B2A": 1176.45, "B2B": 1207.14, "B3I": 1268.52,
    "G1": 1602.0, "G2": 1246.0,
}  # fmt: skip
_METRES_HZ2_PER_TECU = 40.3e16
_MSLM_HEIGHT_KM, _MSLM_ZENITH_FACTOR = 506.7, 0.9782


class SlantDelay(NamedTuple):
    stec: Floats  # TECU along the ray.
    stec_rms: Floats
    delay_m: Floats  # The code is delayed by this much, and the phase advanced.
    delay_rms_m: Floats
    vtec: Floats  # At the pierce point.
    pierce_lat: Floats
    pierce_lon: Floats


def slant_delay(
    maps: Maps,
    time: ArrayLike,
    lat: ArrayLike,
    lon: ArrayLike,
    azimuth: ArrayLike,
    elevation: ArrayLike,
    frequency: ArrayLike = "L1",
    mapping: Mapping = "mslm",
) -> SlantDelay:
    """First-order delay from a receiver on the ground to beyond the ionosphere.

    Angles are in degrees, azimuth from north through east; `frequency` is in Hz or a band's name.
    The arguments broadcast. `mslm` is CODE's mapping function, and `slm` RTKLIB's. The
    uncertainties are the maps' `rms` carried along the ray, and NaN if they have none. A ray
    below the horizon, or with NaN or None among its arguments, gives NaN.
    """
    if mapping not in ("mslm", "slm"):
        raise InputError(f"mapping must be mslm or slm, not {mapping!r}")
    times, *angles, hertz = checked_rays(time, lat, lon, azimuth, elevation, frequency)
    phi, lam, bearing, rise = map(np.radians, angles)
    zenith = np.where(rise >= 0, np.pi / 2 - rise, np.nan)
    maps = joined(maps)
    radius = maps.attrs.get("radius_km", EARTH_RADIUS_KM)
    sin_at_shell = radius / (radius + maps.attrs.get("height_km", SHELL_HEIGHT_KM)) * np.sin(zenith)
    pierce_lat, pierce_lon = _travel(phi, lam, bearing, zenith - np.arcsin(sin_at_shell))
    if mapping == "mslm":
        sin_at_shell = radius / (radius + _MSLM_HEIGHT_KM) * np.sin(_MSLM_ZENITH_FACTOR * zenith)
    obliquity = 1 / np.sqrt(1 - sin_at_shell**2)
    vtec, rms = with_uncertainty(maps, times, pierce_lat, pierce_lon)
    stec, stec_rms, metres = obliquity * vtec, obliquity * rms, _METRES_HZ2_PER_TECU / hertz**2
    return SlantDelay(
        stec, stec_rms, metres * stec, metres * stec_rms, vtec, pierce_lat, pierce_lon
    )


def checked_rays(
    time: ArrayLike,
    lat: ArrayLike,
    lon: ArrayLike,
    azimuth: ArrayLike,
    elevation: ArrayLike,
    frequency: ArrayLike,
) -> tuple[np.ndarray, ...]:
    """The same, as arrays of one shape, with times as `datetime64` and frequencies in Hz."""
    return broadcast(
        as_times(time),
        LATITUDE.check(lat),
        LONGITUDE.check(lon),
        AZIMUTH.check(azimuth),
        ELEVATION.check(elevation),
        _frequency_hz(frequency),
    )


def _frequency_hz(frequency: ArrayLike) -> Floats:
    given = as_array(in_unit("frequency", frequency, "Hz"))
    if given.dtype.kind not in "iuf":
        given = np.reshape(
            [np.nan if one is None else _band_or_number(str(one)) for one in given.flat],
            given.shape,
        )
    return FREQUENCY.check(given)


def _band_or_number(text: str) -> float:
    if megahertz := BANDS_MHZ.get(text.strip().upper()):
        return megahertz * 1e6
    try:
        return float(text)
    except ValueError:
        raise InputError(
            f"frequency must be in Hz or one of {', '.join(BANDS_MHZ)}, not {text[:40]!r}"
        ) from None


def _travel(lat: Floats, lon: Floats, bearing: Floats, arc: Floats) -> tuple[Floats, Floats]:
    """Where a great circle leads, in degrees. As vectors, which hold at and across the poles."""
    north, up = np.sin(arc) * np.cos(bearing), np.cos(arc)
    east = np.sin(arc) * np.sin(bearing)
    outward, axial = up * np.cos(lat) - north * np.sin(lat), up * np.sin(lat) + north * np.cos(lat)
    new_lon = np.degrees(lon + np.arctan2(east, outward))
    return np.degrees(np.arctan2(axial, np.hypot(outward, east))), (new_lon + 180) % 360 - 180
