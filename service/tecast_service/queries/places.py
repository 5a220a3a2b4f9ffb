"""TEC at a place and delay along rays, each time taken from the forecast for its own day."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date
from typing import Any, Literal

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from tecast.errors import InputError
from tecast.maps.dataset import axis, first_day
from tecast.maps.delay import Mapping, SlantDelay, checked_rays, slant_delay
from tecast.maps.interpolation import in_range, with_uncertainty
from tecast.times import DAY, Times, day_of, iso, iso_all, midnight

MAX_DAYS = 92
MAX_POINTS = 100_000
STEP_MINUTES = 1, 1440
RAY = "time", "lat", "lon", "azimuth", "elevation", "frequency_hz"
DELAY_UNITS = {
    "stec": "TECU",
    "stec_rms": "TECU",
    "delay_m": "m",
    "delay_rms_m": "m",
    "vtec": "TECU",
}
_TICK = np.timedelta64(1, "us")
Day = date | Literal["latest"]
MapsOfDay = Callable[[Day], xr.Dataset]  # 00:00 to 24:00


@dataclass(frozen=True)
class Places:
    maps_of: MapsOfDay
    today: date

    def point(
        self,
        lat: float,
        lon: float,
        start: np.datetime64 | None,
        end: np.datetime64 | None,
        step_minutes: int,
    ) -> dict[str, Any]:
        """By default from the first map of the latest forecast or of `end`, to that day's last."""
        if start is None:
            day = first_day(self.maps_of("latest")) if end is None else day_of(end)
            start = max(midnight(day), self._epochs(day)[0])
        if end is None:
            day = day_of(start)
            end = min(midnight(day) + DAY - _TICK, max(start, self._epochs(day)[-1]))
        times = _steps(start, end, step_minutes)
        values, used = np.empty((2, len(times))), []
        for maps, chosen in self._by_day(times):
            values[:, chosen] = with_uncertainty(maps, times[chosen], lat, lon)
            used.append(self._provenance(maps))
        vtec, rms = values.round(3)
        where = {"lat": lat, "lon": lon, "units": "TECU", "times": iso_all(times)}
        return where | {"vtec": vtec, "rms": rms} | _summary(used)

    def delay(
        self,
        mapping: Mapping,
        *,
        time: Any,
        lat: Any,
        lon: Any,
        azimuth: Any,
        elevation: Any,
        frequency: Any,
    ) -> dict[str, Any]:
        """Each of the ray's arguments is one value or a list, as for `tecast.slant_delay`."""
        rays = time, lat, lon, azimuth, elevation, frequency
        columns = checked_rays(*rays)
        shape, flat = columns[0].shape, [column.reshape(-1) for column in columns]
        values, used = np.empty((len(SlantDelay._fields), len(flat[0]))), []
        for maps, chosen in self._by_day(flat[0]):
            when, phi, lam, bearing, rise, hertz = (column[chosen] for column in flat)
            values[:, chosen] = slant_delay(maps, when, phi, lam, bearing, rise, hertz, mapping)
            used.append(self._provenance(maps))
        results = zip(SlantDelay._fields, values, strict=True)
        answer = {name: _rounded(name, column).reshape(shape)[()] for name, column in results}
        asked = {
            name: _stated(column if isinstance(given, list) else column.reshape(-1)[0])
            for name, given, column in zip(RAY, rays, columns, strict=True)
        }
        return answer | asked | {"mapping": mapping, "units": DELAY_UNITS} | _summary(used)

    def _epochs(self, day: date) -> Times:
        return axis(self.maps_of(day), "time").astype("datetime64[us]")

    def _by_day(self, times: Times) -> Iterator[tuple[xr.Dataset, NDArray[np.bool_]]]:
        days = times.astype("datetime64[D]")
        distinct = np.unique(days)
        if len(distinct) > MAX_DAYS + 1:  # A range of whole days touches one more.
            raise InputError(f"the times may span at most {MAX_DAYS} days, not {len(distinct) - 1}")
        before = None
        for day in distinct:
            chosen = days == day
            try:
                maps = self.maps_of(day_of(day))
            except LookupError:
                # A range may end at 24:00 of the last day that is covered.
                if before is None or (times[chosen] != axis(before, "time")[-1]).any():
                    raise
                maps = before
            yield maps, chosen
            before = maps

    def _provenance(self, maps: xr.Dataset) -> dict[str, Any]:
        day, attrs = first_day(maps), maps.attrs
        flags = {flag: bool(attrs.get(flag)) for flag in ("degraded", "simulated")}
        run = {"run_id": attrs.get("run_id"), "lead_day": attrs.get("lead_day")}
        return {"day": day, **run, "stale": day < self.today and "run_id" in attrs, **flags}


def _summary(used: list[dict[str, Any]]) -> dict[str, Any]:
    flags = {flag: any(run[flag] for run in used) for flag in ("stale", "degraded", "simulated")}
    return flags | {"runs": list({run["day"]: run for run in used}.values())}


def _rounded(name: str, values: np.ndarray) -> np.ndarray:
    return values.round(7 if name.endswith("_m") else 4)


def _stated(values: Any) -> Any:
    """An argument as the answer repeats it."""
    if values.dtype.kind != "M":
        return values
    whole_seconds = (values == values.astype("datetime64[s]")).all()
    return np.datetime_as_string(values, "s" if whole_seconds else "us", "UTC").tolist()


def _steps(start: np.datetime64, end: np.datetime64, step_minutes: int) -> Times:
    in_range("step in minutes", step_minutes, *STEP_MINUTES)
    step = np.timedelta64(step_minutes, "m")
    require_range(start, end, MAX_DAYS)
    if (count := (end - start) // step + 1) > MAX_POINTS:
        raise InputError(
            f"an answer holds at most {MAX_POINTS} times, not {count}: use a longer step"
        )
    return np.asarray(start + step * np.arange(count))


def require_range(start: np.datetime64, end: np.datetime64, max_days: int) -> None:
    if not start <= end <= start + max_days * DAY:
        raise InputError(
            f"end must be from start ({iso(start)}) to {max_days} days after it, not {iso(end)}"
        )
