"""The service's one source of time and of waiting, so that a stop interrupts every wait."""

import threading
from datetime import UTC, date, datetime, time

import numpy as np


class Stopping(BaseException):
    """The process was asked to stop. Not an `Exception`, so that nothing retries it."""


class Clock:
    def __init__(self) -> None:
        self.stopping = threading.Event()

    def now(self) -> datetime:
        return datetime.now(UTC)

    def today(self) -> date:
        return self.now().date()

    def sleep(self, seconds: float) -> None:
        if self.stopping.wait(seconds):
            raise Stopping

    def check(self) -> None:
        if self.stopping.is_set():
            raise Stopping


def start_of(day: date) -> datetime:
    return datetime.combine(day, time(), UTC)


def as_datetime64(moment: datetime) -> np.datetime64:
    return np.datetime64(moment.astimezone(UTC).replace(tzinfo=None), "s")
