"""The long-running processes, from start to a clean stop."""

import logging
import math
import os
import signal
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress

from tecast.errors import InputError
from tecast_service.catalogue.database import Catalogue
from tecast_service.clock import Stopping
from tecast_service.logs import configure_logs
from tecast_service.pipeline.scheduler import Scheduler
from tecast_service.pipeline.worker import Worker
from tecast_service.settings import Settings

log = logging.getLogger(__name__)


def run_server(settings: Settings, catalogue: Catalogue, *, with_scheduler: bool) -> None:
    import uvicorn

    from tecast_service.api.app import create_app

    configure_logs(settings.log_format)
    config = uvicorn.Config(
        create_app(settings, catalogue),
        log_config=None,
        access_log=False,
        timeout_graceful_shutdown=3,
    )
    server = uvicorn.Server(config)

    def stop() -> None:
        catalogue.clock.stop()
        server.should_exit = True  # Uvicorn listens for signals only once its loop runs.

    scheduling = _scheduling(settings, catalogue) if with_scheduler else nullcontext()
    with _until_signalled(stop), _listen(settings.host, settings.port) as listener, scheduling:
        log.info("serving on http://%s:%d", settings.host, listener.getsockname()[1])
        server.run([listener])


def run_worker(settings: Settings, catalogue: Catalogue) -> None:
    configure_logs(settings.log_format)
    with _until_signalled(catalogue.clock.stop), _scheduling(settings, catalogue):
        catalogue.clock.sleep(math.inf)


@contextmanager
def _until_signalled(stop: Callable[[], None]) -> Iterator[None]:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop())
    with suppress(Stopping):
        yield
    log.info("stopped")


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=2048
        )
    except OSError as error:
        raise InputError(
            f"cannot listen on {host}:{port} ({error.strerror}); try another --port"
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


@contextmanager
def _scheduling(settings: Settings, catalogue: Catalogue) -> Iterator[None]:
    scheduler = Scheduler(Worker(settings, catalogue), settings.tick_seconds)
    scheduler.start()
    try:
        with suppress(Stopping):
            yield
    finally:
        finished = scheduler.stop()
    if not finished:
        log.info("stopped, leaving a stalled download behind")
        os._exit(0)  # Python would wait for its thread.
