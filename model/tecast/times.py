"""Time as tecast keeps it: UTC, in plain `datetime64`."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tecast.errors import InputError

Times = NDArray[np.datetime64]

HOUR = np.timedelta64(1, "h")
DAY = np.timedelta64(1, "D")
FIRST_DAY, LAST_DAY = date(1900, 1, 1), date(2200, 12, 31)
_EPOCH, _EPOCH_UTC = datetime(1970, 1, 1), datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_NO_TIME, _NAT = {"None", "NaT", "nan", "<NA>"}, np.iinfo(np.int64).min


def midnight(day: date) -> np.datetime64:
    return np.datetime64(day, "s")


def day_of(time: np.datetime64) -> date:
    day: date = time.astype("datetime64[D]").item()
    return day


def hour_of_day(times: np.datetime64 | Times) -> NDArray[np.float64]:
    since_midnight: NDArray[np.timedelta64] = np.asarray(times - times.astype("datetime64[D]"))
    return np.asarray(since_midnight / HOUR)


def as_datetime(time: np.datetime64) -> datetime:
    moment: datetime = time.astype("datetime64[s]").item()
    return moment.replace(tzinfo=UTC)


def days_from(first: date, last: date) -> list[date]:
    return [first + timedelta(n) for n in range((last - first).days + 1)]


def iso(time: np.datetime64) -> str:
    return f"{np.datetime_as_string(time, 's')}Z"


def iso_all(times: Times) -> list[str]:
    texts: list[str] = np.datetime_as_string(times, "s", "UTC").tolist()
    return texts


def as_times(times: ArrayLike | date) -> Times:
    """Times as people give them: `datetime64`, `datetime`, astropy's, or ISO text. None is NaT."""
    if hasattr(times, "jd2"):
        return _from_astropy(times)
    given = as_array(times)
    if given.dtype.kind == "M":
        return given
    counts = (_NAT if str(one) in _NO_TIME else _microseconds(one) for one in given.flat)
    return np.fromiter(counts, np.int64, given.size).view("datetime64[us]").reshape(given.shape)


def as_array(values: object) -> NDArray[Any]:
    """Like `np.asarray`, which would pad every text in a list to the length of the longest."""
    has_text = isinstance(values, list | tuple) and any(isinstance(one, str) for one in values)
    return np.asarray(values, object if has_text else None)


def as_time(time: object) -> np.datetime64:
    return np.datetime64(_microseconds(time), "us")


def _from_astropy(time: Any) -> Times:
    """Its text would be in its own scale, such as TAI, and its own format, such as MJD."""
    return np.asarray(np.round(time.utc.unix * 1e6)).astype("datetime64[us]")


def _microseconds(time: object) -> int:
    if not isinstance(time, str) and hasattr(time, "jd2"):
        return int(_from_astropy(time).astype(np.int64))
    text = str(time).strip().upper().removesuffix("UTC").rstrip()
    if " " in text:  # In a URL, the plus of an offset arrives as a space.
        text = re.sub(r"(:\d\d(?:\.\d+)?) (\d\d:?\d\d)$", r"\1+\2", text)
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        moment = _carried_over(text)
    if not FIRST_DAY.year <= moment.year <= LAST_DAY.year:
        raise InputError(
            f"a time must be ISO 8601, such as 2025-03-20T12:00Z, in the years "
            f"{FIRST_DAY.year} to {LAST_DAY.year}, not {str(time)[:40]!r}"
        )
    return (moment - (_EPOCH_UTC if moment.tzinfo else _EPOCH)) // _MICROSECOND


def _carried_over(text: str) -> datetime:
    """24:00 is the next midnight, and second 60, as in a leap second, the next minute."""
    for pattern, less, unit in (
        (r"(?<=[T ])24(?=(:?00){0,2}(\.0+)?(Z|[-+].*)?$)", "23", timedelta(hours=1)),
        (r"(?<=[T ]\d\d:\d\d:)60", "59", timedelta(seconds=1)),
    ):
        with suppress(ValueError, OverflowError):
            return datetime.fromisoformat(re.sub(pattern, less, text, count=1)) + unit
    return datetime.min
