"""Telling each endpoint of each event once, in a thread that nothing waits for."""

import logging
import threading
from contextlib import suppress

from apprise import Apprise

from tecast_service.catalogue.database import Catalogue
from tecast_service.catalogue.notifications import claim, note_failure
from tecast_service.clock import Stopping
from tecast_service.notifications.endpoints import parse_endpoints
from tecast_service.notifications.events import Event, disturbance_events, service_events
from tecast_service.queries.disturbances import alerts
from tecast_service.queries.estimates import Estimates
from tecast_service.queries.status import status
from tecast_service.settings import Settings

log = logging.getLogger(__name__)


class Notifier:
    def __init__(self, settings: Settings, catalogue: Catalogue) -> None:
        self._catalogue, self._tick_seconds = catalogue, settings.tick_seconds
        urls = settings.notify
        self._endpoints = parse_endpoints(urls.get_secret_value()) if urls else []
        self._searched_at: object = None
        self._disturbances: list[Event] = []

    def start(self) -> None:
        """It ends when the catalogue's clock is stopped."""
        if self._endpoints:
            threading.Thread(target=self._run, name="notifier", daemon=True).start()

    def tick(self) -> None:
        self._catalogue.look_for_changes()
        current = status(self._catalogue, self._tick_seconds)
        self._send(list(service_events(current)))
        # After the rest, so that maps which cannot be searched hold no other word back.
        if current.ready:
            self._send(self._find_disturbances())

    def _run(self) -> None:
        with suppress(Stopping):
            while True:
                self._catalogue.clock.sleep(self._tick_seconds)
                try:
                    self.tick()
                except Exception as error:  # Its text might hold a URL.
                    log.error("notifying failed with %s, and will go on", type(error).__name__)

    def _find_disturbances(self) -> list[Event]:
        state = self._catalogue.revision, self._catalogue.clock.today()
        if state != self._searched_at:
            found = alerts(Estimates(self._catalogue))
            self._searched_at, self._disturbances = state, list(disturbance_events(found))
        return self._disturbances

    def _send(self, events: list[Event]) -> None:
        for number, endpoint in enumerate(self._endpoints, 1):
            for event in events:
                self._catalogue.clock.check()
                if claim(self._catalogue, event.keys, number) and not self._tell(endpoint, event):
                    note_failure(self._catalogue, event.keys, number)
                    log.warning("URL %d of TECAST_NOTIFY did not take: %s", number, event.title)
                    break

    def _tell(self, endpoint: Apprise, event: Event) -> bool:
        sender = "tecast (SIMULATED)" if self._catalogue.simulated else "tecast"
        return bool(endpoint.notify(event.body, f"{sender}: {event.title}", event.level))
