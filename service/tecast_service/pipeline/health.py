"""Keeping count of a source's faults, and leaving it alone for a while after them."""

import logging
from datetime import datetime, timedelta

from tecast_service.archives.base import (
    LoginError,
    NoNetworkError,
    UnavailableError,
    UnreachableError,
)
from tecast_service.catalogue.source_tables import Source
from tecast_service.catalogue.sources import Fault
from tecast_service.pipeline.polling import AFTER_A_FAULT, SOON

FAULTS_BEFORE_A_PAUSE = 9  # More than two days' files, so that a bad day does not stop the rest.
AFTER_A_REFUSED_LOGIN = timedelta(hours=1)
_FAULTS: dict[type[Exception], Fault] = {
    NoNetworkError: Fault.NO_NETWORK,
    UnreachableError: Fault.UNREACHABLE,
}
log = logging.getLogger(__name__)


def pause_left(source: Source, now: datetime) -> timedelta:
    return max((source.next_try_at or now) - now, timedelta(0))


def start_afresh(source: Source) -> None:
    """At a start the settings may be new. But a feed's host counts requests across restarts."""
    if source.kind == "maps" or source.fault in _FAULTS.values():
        source.next_try_at = None


def note_answer(source: Source, now: datetime) -> None:
    source.last_success_at = now
    # An answer to a question that was already under way does not lift a pause.
    if not pause_left(source, now):
        source.failures, source.next_try_at = 0, None
        source.fault = source.failing_since = None


def note_bad_file(source: Source, now: datetime, error: Exception) -> None:
    said_lately = source.last_error_at and now - source.last_error_at < AFTER_A_FAULT
    if str(error) != source.last_error or not said_lately:
        log.warning("%s: %s", source.name, error, extra={"source": source.name})
    source.last_error, source.last_error_at = str(error), now


def note_fault(source: Source, now: datetime, error: Exception) -> None:
    note_bad_file(source, now, error)
    source.failures += 1
    source.fault = _FAULTS.get(type(error), Fault.BAD_ANSWER)
    source.failing_since = source.failing_since or now
    if isinstance(error, LoginError):
        pause = AFTER_A_REFUSED_LOGIN
    elif isinstance(error, UnavailableError):
        pause = error.retry_after or SOON
    elif source.failures >= FAULTS_BEFORE_A_PAUSE:
        pause = SOON
    else:
        return
    source.next_try_at = max(now + pause, source.next_try_at or now)
