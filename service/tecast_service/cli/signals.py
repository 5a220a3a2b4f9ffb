"""A clean stop on SIGINT or SIGTERM."""

import logging
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from tecast_service.clock import Stopping

log = logging.getLogger(__name__)


@contextmanager
def until_signalled(stop: Callable[[], None]) -> Iterator[None]:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop())
    with suppress(Stopping):
        yield
    log.info("stopped")
