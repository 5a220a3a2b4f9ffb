"""Values that carry a unit are converted or refused. None is ever read as a bare number."""

import re
from typing import Any

import numpy as np

from tecast.errors import InputError

_DEGREES = dict.fromkeys(("deg", "degree", "°", "arcdeg"), 1.0) | {
    **dict.fromkeys(("rad", "radian"), 180 / np.pi),
    **dict.fromkeys(("arcmin", "arcminute"), 1 / 60),
    **dict.fromkeys(("arcsec", "arcsecond"), 1 / 3600),
    "hourangle": 15.0,
}
_HERTZ = {
    name: 1000.0**power
    for power, prefix in enumerate(("", "kilo", "mega", "giga", "tera"))
    for name in (f"{prefix[:1]}hz", f"{prefix}hertz")
} | {"1/": 1.0, "1/second": 1.0}
_PER_SQUARE_METRE = ("m-2", "/m2", "1/m2", "1/meter2", "el/m2", "electrons/m2")
_TECU = {
    **dict.fromkeys(("tecu", "tecunit"), 1.0),
    **dict.fromkeys(("0.1tecu", "10-1tecu"), 0.1),
    **dict.fromkeys(_PER_SQUARE_METRE, 1e-16),
    **{f"{power}{unit}": 1.0 for power in ("1e16", "1e+16", "1016") for unit in _PER_SQUARE_METRE},
}
_FACTORS = {"degrees": _DEGREES, "Hz": _HERTZ, "TECU": _TECU}


def in_unit(name: str, values: Any, unit: str) -> Any:
    """`values` in degrees, Hz or TECU, from astropy, pint, or xarray with a `units` attribute."""
    if isinstance(values, list | tuple):
        if set(map(type, values)) <= {float, int, str}:
            return values
        return [in_unit(name, one, unit) for one in values]
    stated = getattr(values, "attrs", {}).get("units")
    inner = values.data if hasattr(values, "dims") else values
    if hasattr(inner, "magnitude"):
        stated, values = inner.units, inner.magnitude
    elif getattr(inner, "unit", None) is not None:
        stated, values = inner.unit, inner.value
    if stated is None or stated == "":
        return values
    return values if (by := factor(name, str(stated), unit)) == 1 else np.asarray(values) * by


def factor(name: str, stated: str, unit: str) -> float:
    spelled = re.sub(r"[\s^*]|_?(north|east)$|_[ne]$", "", stated.lower()).removesuffix("s")
    if spelled not in _FACTORS[unit] or stated == "mHz":
        raise InputError(f"{name} is in {stated[:40]!r}, which tecast cannot convert to {unit}")
    return _FACTORS[unit][spelled]
