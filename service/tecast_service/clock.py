"""The service's one source of time and of waiting, so that a stop interrupts every wait."""

from datetime import UTC, date, datetime, time
from time import monotonic, sleep

import numpy as np

STOP_POLL_SECONDS = 0.1


class Stopping(BaseException):
    """The process was asked to stop. Not an `Exception`, so that nothing retries it."""


class Clock:
    def __init__(self) -> None:
        self._stopping = False

    def now(self) -> datetime:
        return datetime.now(UTC)

    def today(self) -> date:
        return self.now().date()

    def stop(self) -> None:
        """Takes no lock: a signal handler that did could wait for the thread it interrupted."""
        self._stopping = True

    def sleep(self, seconds: float) -> None:
        # In short naps: a signal that lands on another thread is handled only once the main wakes.
        end = monotonic() + seconds
        while not self._stopping and (left := end - monotonic()) > 0:
            sleep(min(left, STOP_POLL_SECONDS))
        self.check()

    def check(self) -> None:
        if self._stopping:
            raise Stopping


def start_of(day: date) -> datetime:
    return datetime.combine(day, time(), UTC)


def as_datetime64(moment: datetime) -> np.datetime64:
    return np.datetime64(moment.astimezone(UTC).replace(tzinfo=None), "s")
