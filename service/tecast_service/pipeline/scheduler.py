"""Ticking in the background until the process stops."""

import logging
import threading
from contextlib import suppress
from datetime import UTC, datetime

from apscheduler.schedulers.background import BackgroundScheduler
from sqlalchemy.exc import DBAPIError

from tecast.errors import TecastError
from tecast_service.catalogue import state
from tecast_service.catalogue.database import describe_failure
from tecast_service.catalogue.disk import note_disk
from tecast_service.clock import Stopping
from tecast_service.pipeline.worker import Worker

STOP_GRACE_SECONDS = 5
log = logging.getLogger(__name__)


class Scheduler:
    def __init__(self, worker: Worker, tick_seconds: float) -> None:
        self._worker, self._introduced = worker, False
        self._ticking = threading.Lock()
        self._scheduler = BackgroundScheduler(timezone=UTC)
        self._scheduler.add_job(
            self.tick,
            "interval",
            seconds=tick_seconds,
            next_run_time=datetime.now(UTC),
            misfire_grace_time=None,
            coalesce=True,
        )

    def start(self) -> None:
        self._scheduler.start()

    def stop(self) -> bool:
        """False if a download is still stalled. Every write is atomic, so leaving it is safe."""
        self._worker.catalogue.clock.stop()
        self._scheduler.shutdown(wait=False)
        if idle := self._ticking.acquire(timeout=STOP_GRACE_SECONDS):
            self._ticking.release()
        return idle

    def tick(self) -> None:
        """Whatever goes wrong, the next tick starts again from what the catalogue holds."""
        failure: Exception | None = None
        try:
            with self._ticking:
                if not self._introduced:
                    self._worker.introduce_sources(only=True)
                    self._introduced = True
                self._worker.tick()
        except Stopping:
            return
        except Exception as error:
            self._report(failure := error)
        note_disk(self._worker.catalogue, failure)

    def _report(self, error: Exception) -> None:
        if isinstance(error, DBAPIError):
            problem = describe_failure(error)
        elif isinstance(error, TecastError | OSError):
            problem = str(error)
        else:
            log.exception("unexpected error")
            problem = f"an unexpected {type(error).__name__}; see the worker's log"
        log.error("this tick failed, and the next will try again: %s", problem)
        with suppress(DBAPIError), self._worker.catalogue.write() as session:
            state.put(session, state.WORKER_ERROR, problem)
