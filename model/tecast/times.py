"""Time as tecast keeps it: UTC, in plain `datetime64`."""

import re
from datetime import UTC, date, datetime, timedelta
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tecast.errors import InputError

Times = NDArray[np.datetime64]

HOUR = np.timedelta64(1, "h")
DAY = np.timedelta64(1, "D")
STEP = 2 * HOUR
MAPS_PER_DAY = 12
FIRST_DAY, LAST_DAY = date(1900, 1, 1), date(2200, 12, 31)
_EPOCH, _EPOCH_UTC = datetime(1970, 1, 1), datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)


def midnight(day: date) -> np.datetime64:
    return np.datetime64(day, "s")


def day_of(time: np.datetime64) -> date:
    day: date = time.astype("datetime64[D]").item()
    return day


def days_from(first: date, last: date) -> list[date]:
    return [first + timedelta(n) for n in range((last - first).days + 1)]


def epochs(start: np.datetime64, count: int) -> Times:
    """`count` two-hourly epochs from `start`."""
    times: Times = start + STEP * np.arange(count)
    return times


def iso(time: np.datetime64) -> str:
    return f"{np.datetime_as_string(time, 's')}Z"


def iso_all(times: Times) -> list[str]:
    texts: list[str] = np.datetime_as_string(times, "s", "UTC").tolist()
    return texts


def as_times(times: ArrayLike | date) -> Times:
    """Times as people give them: `datetime64`, `datetime`, or ISO text with or without a zone."""
    given = as_array(times)
    if given.dtype.kind == "M":
        return given
    microseconds = np.fromiter(map(_microseconds, given.flat), np.int64, given.size)
    return microseconds.view("datetime64[us]").reshape(given.shape)


def as_array(values: object) -> NDArray[Any]:
    """Like `np.asarray`, which would pad every text in a list to the length of the longest."""
    has_text = isinstance(values, list | tuple) and any(isinstance(one, str) for one in values)
    return np.asarray(values, object if has_text else None)


def as_time(time: object) -> np.datetime64:
    return np.datetime64(_microseconds(time), "us")


def _microseconds(time: object) -> int:
    text = str(time).strip().upper().removesuffix("UTC").rstrip()
    if " " in text:  # In a URL, the plus of an offset arrives as a space.
        text = re.sub(r"(:\d\d(?:\.\d+)?) (\d\d:?\d\d)$", r"\1+\2", text)
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        moment = datetime.min
    if not FIRST_DAY.year <= moment.year <= LAST_DAY.year:
        raise InputError(
            f"a time must be ISO 8601, such as 2025-03-20T12:00Z, in the years "
            f"{FIRST_DAY.year} to {LAST_DAY.year}, not {str(time)[:40]!r}"
        )
    return (moment - (_EPOCH_UTC if moment.tzinfo else _EPOCH)) // _MICROSECOND
