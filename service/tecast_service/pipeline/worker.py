"""Comparing what the catalogue should hold with what it does, and mending the difference.

A first start, a restart and a missed month are all the same case.
"""

import logging
import time
from collections.abc import Callable, Collection, Iterator
from datetime import date, timedelta

from sqlalchemy import update

from tecast.forecasting.inputs import INPUT_DAYS, LEAD_DAYS
from tecast.maps.products import OBSERVED, Product
from tecast.times import days_from
from tecast_service.archives.base import SourceError
from tecast_service.archives.choice import choose_archives, choose_index_feeds
from tecast_service.catalogue import state
from tecast_service.catalogue.database import LOCK_POLL_SECONDS, Catalogue
from tecast_service.catalogue.files import observed_days
from tecast_service.catalogue.sources import no_network, sources_in_use
from tecast_service.catalogue.tables import Source
from tecast_service.pipeline import health
from tecast_service.pipeline.deployment import ModelInService
from tecast_service.pipeline.indices import refresh_indices
from tecast_service.pipeline.ingest import ingest
from tecast_service.pipeline.issue import issue
from tecast_service.pipeline.verify import verify
from tecast_service.settings import Settings

WINDOW_DAYS = 30
DAYS_PER_STEP = 10  # The lock is let go between steps, so that a live run never waits long.
log = logging.getLogger(__name__)


class Worker:
    def __init__(self, settings: Settings, catalogue: Catalogue) -> None:
        self.catalogue, self._clock = catalogue, catalogue.clock
        self._archives = choose_archives(settings, self._clock)
        self._feeds = choose_index_feeds(settings, self._clock)
        self._model = ModelInService(catalogue, settings.device)
        # A device that does not work should stop the start.
        self._provider = self._model.current().provider
        self._advice: str | None = None

    def introduce_sources(self, *, only: bool) -> None:
        """Start each source afresh, since its settings may be new. `only` retires all others."""
        with self.catalogue.lock(), self.catalogue.write() as session:
            if only:
                session.execute(update(Source).values(in_use=False))
            # A backfill's sources and device are not the running service's, unless there is none.
            if shown := not sources_in_use(session):
                state.put(session, state.PROVIDER, self._provider)
            named = [(a.name, "maps", a.credentials_expire_at) for a in self._archives]
            for name, kind, expiry in named + [
                (feed.name, "indices", None) for feed in self._feeds
            ]:
                source = session.merge(Source(name=name, kind=kind))
                source.in_use = shown or bool(source.in_use)
                source.credentials_expire_at = expiry
                if kind == "maps":
                    source.next_try_at = None

    def tick(self) -> None:
        """The newest forecast first, then the days behind it, newest first."""
        newest = self._newest_day()
        with self.catalogue.read() as session:
            mended = state.get(session, state.RECONCILED_THROUGH)
        self._go_live(newest)
        if newest:
            first = min(newest, date.fromisoformat(mended or str(newest))) - timedelta(
                WINDOW_DAYS - 1
            )
            for start, end in reversed(list(_steps(first, newest + timedelta(LEAD_DAYS)))):
                self._mend(first, start, end)
                if end < newest - timedelta(WINDOW_DAYS):
                    self._go_live(self._newest_day())
        self._close_tick(newest)
        self._model.current().rest()  # Most ticks make no run.

    def backfill(
        self, first: date, last: date, *, reissue: bool = False, progress: Callable[[int], object]
    ) -> list[date]:
        """Take in these days, issue and score their runs, and return those that no archive gave."""
        self._newest_day()
        with self.catalogue.lock():
            refresh_indices(self.catalogue, self._feeds)
        for start, end in _steps(first, last):
            self._mend(first, start, end, insist=True, reissue=reissue)
            progress((end - start).days + 1)
            time.sleep(2 * LOCK_POLL_SECONDS)  # Whoever waits for the lock gets a turn.
        with self.catalogue.read() as session:
            return sorted(set(days_from(first, last)) - set(observed_days(session, first, last)))

    def fetch(
        self,
        first: date,
        last: date,
        products: Collection[Product],
        progress: Callable[[int], object],
    ) -> None:
        """Only take in these days' files, and the indices."""
        self._newest_day()
        for start, end in _steps(first, last):
            with self.catalogue.lock():
                refresh_indices(self.catalogue, self._feeds)
                ingest(
                    self.catalogue,
                    self._archives,
                    days_from(start, end),
                    products=products,
                    insist=True,
                )
            progress((end - start).days + 1)

    def _go_live(self, newest: date | None) -> None:
        today = self._clock.today()
        with self.catalogue.lock():
            refresh_indices(self.catalogue, self._feeds)
            settled: set[date] = set()
            if newest:
                inputs = days_from(newest - timedelta(INPUT_DAYS), newest)[::-1]
                settled = ingest(self.catalogue, self._archives, inputs, products=OBSERVED)
            # Until the newest day's maps come, the run before it is the one that serves.
            wanted = {today, newest, newest + timedelta(1)} if newest else {today}
            for day in sorted(wanted, reverse=True):
                issue(self.catalogue, self._model.current(), day, settled)

    def _mend(
        self, floor: date, start: date, end: date, *, insist: bool = False, reissue: bool = False
    ) -> None:
        """Each day from `start` to `end`: its files, the run for the day after, and the scores."""
        with self.catalogue.lock():
            days = days_from(max(floor, start - timedelta(INPUT_DAYS)), end)
            settled = ingest(self.catalogue, self._archives, days, insist=insist)
            model = self._model.current()
            for day in days_from(start + timedelta(1), end + timedelta(1)):
                self._clock.check()
                issue(self.catalogue, model, day, settled, reissue=reissue)
            verify(self.catalogue, start, end + timedelta(LEAD_DAYS))

    def _newest_day(self) -> date | None:
        found = []
        for archive in self._archives:
            problem = None
            try:
                found.append(archive.newest_day(self._clock.today()))
            except SourceError as error:
                problem = error
            with self.catalogue.write() as session:
                source = session.get_one(Source, archive.name)
                if problem:
                    health.note_fault(source, self._clock.now(), problem)
                elif archive.is_local:
                    source.next_try_at = None
                    health.note_answer(source, self._clock.now())
        return max(filter(None, found), default=None)

    def _close_tick(self, newest: date | None) -> None:
        with self.catalogue.write() as session:
            sources = sources_in_use(session)
            # After an outage the window reaches back to when an archive last answered.
            if newest and any(s.kind == "maps" and not s.failures for s in sources):
                state.put(session, state.RECONCILED_THROUGH, str(newest))
            state.put(session, state.LAST_TICK, self._clock.now().isoformat())
            state.put(session, state.WORKER_ERROR, "")
        advice = no_network(sources)
        if advice and advice != self._advice:
            log.warning(advice)
        self._advice = advice


def _steps(first: date, last: date) -> Iterator[tuple[date, date]]:
    for start in days_from(first, last)[::DAYS_PER_STEP]:
        yield start, min(last, start + timedelta(DAYS_PER_STEP - 1))
