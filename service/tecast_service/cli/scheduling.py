"""The background work of `serve` and `worker`, from its start to its stop."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from tecast_service.catalogue.database import Catalogue
from tecast_service.clock import Stopping
from tecast_service.notifications.notifier import Notifier
from tecast_service.pipeline.scheduler import Scheduler
from tecast_service.pipeline.worker import Worker
from tecast_service.settings import Settings

log = logging.getLogger(__name__)


@contextmanager
def scheduling(settings: Settings, catalogue: Catalogue) -> Iterator[None]:
    scheduler = Scheduler(Worker(settings, catalogue), settings.tick_seconds)
    notifier = Notifier(settings, catalogue)
    scheduler.start()
    notifier.start()
    try:
        with suppress(Stopping):
            yield
    finally:
        finished = scheduler.stop()
    if not finished:
        log.info("stopped, leaving a stalled download behind")
        os._exit(0)  # Python would wait for its thread.
