"""Observed Kp and F10.7, and what of them was known at a given time."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tecast.times import DAY, HOUR, Times

Floats = NDArray[np.floating[Any]]

KP_SLOT = 3 * HOUR
KP_SLOTS_PER_DAY = 8
FLUX_READING_TIME = 20 * HOUR
KP_HOURS = 72
FLUX_DAYS = 27
STORM_KP = 4.6  # 5-, where NOAA's scale of storms begins.
_MINUTE = np.timedelta64(1, "m")


@dataclass(frozen=True, eq=False)
class Indices:
    days: Times  # Midnights, ascending.
    kp: Floats  # (day, slot), 0 to 9; NaN for gaps.
    flux: Floats  # (day,) F10.7 as observed, in solar flux units.
    simulated: bool = False
    nowcast: bool = False  # Today's Kp is measured, as GFZ's is. CelesTrak's is part forecast.

    def known_at(self, time: np.datetime64) -> "Indices":
        """Kp is known when its three hours are over, and F10.7 from 20:00."""
        return replace(
            self,
            kp=np.where(self._slot_ends() <= time, self.kp, np.nan),
            flux=np.where(self.days + FLUX_READING_TIME <= time, self.flux, np.nan),
        )

    def between(self, start: np.datetime64, end: np.datetime64) -> "Indices":
        part = slice(*np.searchsorted(self.days, np.array([start, end], self.days.dtype)))
        return replace(self, days=self.days[part], kp=self.kp[part], flux=self.flux[part])

    def history(self, start: np.datetime64) -> tuple[Floats, Floats] | None:
        """Kp for each of the 72 hours before `start`, and the last 27 readings of F10.7.

        Neighbours bridge up to six hours of Kp and a day of F10.7. Past that there is no history.
        """
        past = self.between(start - (FLUX_DAYS + 2) * DAY, start).known_at(start)
        hours = start - np.arange(KP_HOURS, 0, -1) * HOUR + 30 * _MINUTE
        kp, has_kp = _nearest(past._slot_ends() - 90 * _MINUTE, past.kp, hours, 7 * HOUR)
        last_reading = (start - FLUX_READING_TIME).astype("datetime64[D]")
        readings = last_reading - np.arange(FLUX_DAYS)[::-1] * DAY
        flux, has_flux = _nearest(past.days, past.flux, readings, DAY)
        return (kp, flux) if has_kp.all() and has_flux[-4:].all() else None

    def _slot_ends(self) -> Times:
        return np.asarray(self.days[:, None] + KP_SLOT * np.arange(1, KP_SLOTS_PER_DAY + 1))


def _nearest(
    times: Times, values: Floats, wanted: Times, reach: np.timedelta64
) -> tuple[Floats, NDArray[np.bool_]]:
    known = np.isfinite(values)
    if not known.any():
        return np.zeros(len(wanted)), np.zeros(len(wanted), bool)
    distance = np.abs(times[known] - wanted[:, None])
    return values[known][distance.argmin(axis=1)], distance.min(axis=1) <= reach
