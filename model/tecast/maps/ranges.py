"""What a place or a ray may be. The library, the API and the commands all check by these."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from tecast.errors import InputError
from tecast.maps.dataset import Floats
from tecast.maps.units import in_unit


class Range(NamedTuple):
    name: str
    low: float
    high: float
    unit: str = "degrees"

    def check(self, values: ArrayLike) -> Floats:
        """The values as floats in this unit, with NaN for NaN, None and what is masked."""
        if type(values) is not np.ndarray:
            values = in_unit(self.name, values, self.unit)
            if isinstance(values, np.ma.MaskedArray):
                values = np.ma.filled(values.astype(float), np.nan)
        try:
            array = np.asarray(values, dtype=float)
        except (ValueError, TypeError, OverflowError):
            raise InputError(f"{self.name} must be numbers {self._span}") from None
        if np.count_nonzero(outside := (array < self.low) | (array > self.high)):
            raise InputError(f"{self.name} must be {self._span}, not {array[outside].flat[0]:g}")
        return array

    @property
    def _span(self) -> str:
        return f"from {self.low:g} to {self.high:g}"


LATITUDE = Range("lat", -90, 90)
LONGITUDE = Range("lon", -360, 360)
AZIMUTH = Range("azimuth", -360, 360)
ELEVATION = Range("elevation", -90, 90)  # A ray below the horizon has no delay.
# Below this the signal bends or reflects, and the number was more likely meant in MHz.
FREQUENCY = Range("frequency in Hz", 1e7, 1e12, "Hz")
