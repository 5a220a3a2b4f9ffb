"""TEC at places and delay along rays, each time taken from the maps of its own day."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any, Literal

import numpy as np
import xarray as xr

from tecast.disturbances.departures import departure, median_at
from tecast.disturbances.probabilities import Condition, excess
from tecast.errors import InputError
from tecast.maps.dataset import Floats, Mask, axis, first_day
from tecast.maps.delay import Mapping, SlantDelay, checked_rays, slant_delay
from tecast.maps.interpolation import broadcast, with_uncertainty
from tecast.maps.ranges import LATITUDE, LONGITUDE, Range
from tecast.times import DAY, Times, day_of, iso, iso_all, midnight
from tecast_service.queries.origins import Origins

MAX_DAYS = 92
MAX_DAYS_COMPARED = 10  # The median of each day reads 27 more.
MAX_POINTS = 100_000
STEP = Range("step", 1, 1440, "minutes")
RAY = "time", "lat", "lon", "azimuth", "elevation", "frequency_hz"
DELAY_UNITS = dict.fromkeys(("stec", "stec_rms", "vtec"), "TECU") | dict.fromkeys(
    ("delay_m", "delay_rms_m"), "m"
)
_TICK = np.timedelta64(1, "us")
Day = date | Literal["latest"]
MapsOfDay = Callable[[Day], xr.Dataset]  # 00:00 to 24:00


@dataclass(frozen=True)
class Places:
    maps_of: MapsOfDay
    today: date
    median_of: Callable[[date], xr.Dataset] | None = None

    def point(
        self,
        lat: Any,
        lon: Any,
        start: np.datetime64 | None,
        end: np.datetime64 | None,
        step_minutes: int,
        *,
        with_departure: bool = False,
    ) -> dict[str, Any]:
        """Values by time for one place, and by place and time if `lat` or `lon` is a list."""
        lats, lons = broadcast(LATITUDE.check(lat), LONGITUDE.check(lon))
        times = _steps(*self._span(start, end), step_minutes, lats.size)
        values, origins = np.empty((2, *lats.shape, len(times))), Origins(len(times), self.today)
        for maps, chosen in self._by_day(times):
            at = times[chosen], lats[..., None], lons[..., None]
            values[..., chosen] = with_uncertainty(maps, *at)
            origins.note(maps, times, chosen)
        vtec, rms = values.round(3)
        where = {"lat": lats[()], "lon": lons[()], "units": "TECU", "times": iso_all(times)}
        answer = where | {"vtec": vtec, "rms": rms, "kind": origins.kinds.tolist()}
        compared = self._compared(vtec, times, lats, lons) if with_departure else {}
        return answer | compared | origins.summary()

    def delay(self, mapping: Mapping, **ray: Any) -> dict[str, Any]:
        """`ray` is the arguments of `tecast.slant_delay`, each one value or a list."""
        given = [ray[name.removesuffix("_hz")] for name in RAY]
        columns = checked_rays(*given)
        shape, flat = columns[0].shape, [column.reshape(-1) for column in columns]
        values = np.full((len(SlantDelay._fields), len(flat[0])), np.nan)
        origins = Origins(len(flat[0]), self.today)
        for maps, chosen in self._by_day(flat[0]):
            time, lat, lon, azimuth, elevation, hertz = (column[chosen] for column in flat)
            values[:, chosen] = slant_delay(
                maps, time, lat, lon, azimuth, elevation, hertz, mapping
            )
            origins.note(maps, flat[0], chosen)
        results = dict(zip(SlantDelay._fields, values, strict=True))
        origins.kinds[np.isnan(results["vtec"])] = None
        answer: dict[str, Any] = {
            name: _rounded(name, one).reshape(shape)[()] for name, one in results.items()
        }
        for name, value, column in zip(RAY, given, flat, strict=True):
            answer[name] = _repeated(column if isinstance(value, list) else column[0])
        answer |= {"kind": origins.kinds.reshape(shape).tolist(), "mapping": mapping}
        return answer | {"units": DELAY_UNITS} | origins.summary()

    def _compared(self, vtec: Floats, times: Times, lat: Floats, lon: Floats) -> dict[str, Any]:
        assert self.median_of
        require_range(times[0], times[-1], MAX_DAYS_COMPARED)
        median, days = np.empty_like(vtec), times.astype("datetime64[D]")
        for day in np.unique(days):
            at = times[days == day], lat[..., None], lon[..., None]
            median[..., days == day] = median_at(self.median_of(day_of(day)), *at)
        beyond = [excess(way, vtec, median) for way in (Condition.ENHANCED, Condition.DEPLETED)]
        unusual = np.array([False, True, None])[
            np.where(np.isnan(beyond[0]), 2, np.fmax(*beyond) > 0)
        ]
        percent = departure(vtec, median).round(1)
        return {"median": median.round(3), "departure": percent, "unusual": unusual.tolist()}

    def _span(
        self, start: np.datetime64 | None, end: np.datetime64 | None
    ) -> tuple[np.datetime64, np.datetime64]:
        """By default from the first map of the latest day or of `end`'s, to that day's last."""
        if start is None:
            day = first_day(self.maps_of("latest")) if end is None else day_of(end)
            start = max(midnight(day), self._epochs(day)[0])
        if end is None:
            day = day_of(start)
            end = min(midnight(day) + DAY - _TICK, max(start, self._epochs(day)[-1]))
        return start, end

    def _epochs(self, day: date) -> Times:
        return axis(self.maps_of(day), "time").astype("datetime64[us]")

    def _by_day(self, times: Times) -> Iterator[tuple[xr.Dataset, Mask]]:
        days = times.astype("datetime64[D]")
        distinct = np.unique(days[~np.isnat(days)])
        if len(distinct) > MAX_DAYS + 1:  # A range of whole days touches one more.
            raise InputError(f"the times may span at most {MAX_DAYS} days, not {len(distinct) - 1}")
        for day in distinct:
            chosen = days == day
            yield maps_until(self.maps_of, times[chosen].max()), chosen


def maps_until(maps_of: MapsOfDay, last: np.datetime64) -> xr.Dataset:
    """The maps of `last`'s day. A midnight that opens a day without maps closes the day before."""
    try:
        return maps_of(day := day_of(last))
    except LookupError:
        if last == midnight(day):
            with suppress(LookupError):
                return maps_of(day - timedelta(1))
        raise


def require_range(start: np.datetime64, end: np.datetime64, max_days: int) -> None:
    if not start <= end <= start + max_days * DAY:
        raise InputError(
            f"end must be from start ({iso(start)}) to {max_days} days after it, not {iso(end)}"
        )


def _rounded(name: str, values: np.ndarray) -> np.ndarray:
    return values.round(7 if name.endswith("_m") else 4)


def _repeated(values: Any) -> Any:
    """An argument as the answer repeats it."""
    if values.dtype.kind != "M":
        return values
    known = ~np.isnat(values)
    whole_seconds = (values == values.astype("datetime64[s]"))[known].all()
    texts = np.datetime_as_string(values, "s" if whole_seconds else "us", "UTC")
    return (texts if known.all() else np.where(known, texts, np.array(None))).tolist()


def _steps(start: np.datetime64, end: np.datetime64, step_minutes: int, places: int) -> Times:
    STEP.check(step_minutes)
    step = np.timedelta64(step_minutes, "m")
    require_range(start, end, MAX_DAYS)
    if (count := (end - start) // step + 1) * places > MAX_POINTS:
        raise InputError(
            f"an answer holds at most {MAX_POINTS} values, not {count * places}: use a longer step"
        )
    return np.asarray(start + step * np.arange(count))
