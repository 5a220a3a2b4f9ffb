"""Comparing what the catalogue should hold with what it does, and reconciling the two.

A first start, a restart and a missed month are all the same case.
"""

import logging
import time
from collections.abc import Callable, Collection
from datetime import date, timedelta

from sqlalchemy import update

from tecast.maps.products import OBSERVED, Product
from tecast.times import days_from
from tecast_service.archives.base import SourceError
from tecast_service.archives.choice import choose_archives, choose_index_feeds, choose_stream
from tecast_service.catalogue import state
from tecast_service.catalogue.damage import recent_damage, retry_if_damaged
from tecast_service.catalogue.database import LOCK_POLL_SECONDS, Catalogue
from tecast_service.catalogue.files import observed_days
from tecast_service.catalogue.runs import whole_run_covering
from tecast_service.catalogue.scores import newest_unscored_day
from tecast_service.catalogue.source_tables import Source
from tecast_service.catalogue.sources import no_network, sources_in_use
from tecast_service.pipeline import catching_up, health
from tecast_service.pipeline.deployment import ModelInService
from tecast_service.pipeline.indices import refresh_indices
from tecast_service.pipeline.ingest import ingest
from tecast_service.pipeline.issue import Issuer
from tecast_service.pipeline.repair import remake_run
from tecast_service.pipeline.scoring import score_days
from tecast_service.pipeline.updates import Updates
from tecast_service.scoreboard.kept import keep_scoreboards
from tecast_service.settings import Settings

DAYS_PER_STEP = 16  # The lock is let go between steps, so that a live run never waits long.
Progress = Callable[[int], object]
log = logging.getLogger(__name__)


class Worker:
    def __init__(self, settings: Settings, catalogue: Catalogue) -> None:
        self.catalogue, self._clock, self._device = catalogue, catalogue.clock, settings.device
        self._archives = choose_archives(settings, self._clock)
        self._feeds = choose_index_feeds(settings, self._clock)
        self._model, self._issuer = ModelInService(catalogue, self._device), Issuer(catalogue)
        # A device that does not work should stop the start.
        self._provider = self._model.current().provider
        self._advice: str | None = None
        self._stream = choose_stream(settings, self._clock)
        self._updates, self._has_ticked = Updates(catalogue, self._stream), False

    def introduce_sources(self, *, only: bool) -> None:
        """Start each source afresh, since its settings may be new. `only` retires all others."""
        named = [(a.name, "maps", a.credentials_expire_at) for a in self._archives]
        named += [(feed.name, "indices", None) for feed in self._feeds]
        named += [(self._stream.name, "realtime", None)] if self._stream and only else []
        with self.catalogue.lock(), self.catalogue.write() as session:
            if only:
                session.execute(update(Source).values(in_use=False))
            # A backfill's sources and device are not the running service's, unless there is none.
            if shown := not sources_in_use(session):
                state.put(session, state.PROVIDER, self._provider)
            for name, kind, expiry in named:
                source = session.merge(Source(name=name, kind=kind))
                source.in_use, source.credentials_expire_at = shown or bool(source.in_use), expiry
                health.start_afresh(source)
        if only:
            self._updates.introduce()

    @retry_if_damaged
    def tick(self) -> None:
        """The newest forecast first, then the days behind it, newest first."""
        if self._has_ticked:  # An archive that hangs must not hold up an update.
            with self.catalogue.lock():
                self._updates.refresh(self._model.current())
        newest = self._newest_day()
        self._repair()
        self._go_live(newest)
        if newest:
            self._catch_up(newest)
        with self.catalogue.lock():
            self._updates.reconcile(self._model.current(), fetch=not self._has_ticked)
            keep_scoreboards(self.catalogue)
        self._has_ticked = True
        self._close_tick(newest)
        self._model.current().unload()  # Most ticks make no run.

    def backfill(
        self, first: date, last: date, *, reissue: bool = False, progress: Progress
    ) -> list[date]:
        """Take in these days, issue and score their runs, and return those that no archive gave."""
        self._newest_day()
        with self.catalogue.lock():
            refresh_indices(self.catalogue, self._feeds, since=first)
        settled: set[date] = set()
        for days in _steps(first, last):
            self._backfill_step(days, settled, reissue=reissue)
            progress(len(days))
            time.sleep(2 * LOCK_POLL_SECONDS)  # Whoever waits for the lock gets a turn.
        with self.catalogue.lock():
            keep_scoreboards(self.catalogue)
        with self.catalogue.write() as session:
            catching_up.note_backfilled(session, settled)
            return sorted(set(days_from(first, last)) - set(observed_days(session, first, last)))

    def fetch(
        self, first: date, last: date, products: Collection[Product], progress: Progress
    ) -> None:
        """Only take in these days' files, and the indices."""
        self._newest_day()
        for days in _steps(first, last):
            with self.catalogue.lock():
                refresh_indices(self.catalogue, self._feeds, since=first)
                ingest(self.catalogue, self._archives, days, products=products, force=True)
            progress(len(days))

    def _go_live(self, newest: date | None) -> None:
        today, model = self._clock.today(), self._model.current()
        with self.catalogue.lock():
            refresh_indices(self.catalogue, self._feeds)
            settled: set[date] = set()
            if newest:
                inputs = days_from(newest - timedelta(model.card.layout.input_days), newest)
                settled = ingest(self.catalogue, self._archives, inputs[::-1], products=OBSERVED)
            # Until the newest day's maps come, the run before it is the one that serves.
            wanted = {today, newest, newest + timedelta(1)} if newest else {today}
            self._issuer.issue(sorted(wanted, reverse=True), model, settled)

    def _catch_up(self, newest: date) -> None:
        """All files before any run, so that each run has all the history there is."""
        with self.catalogue.read() as session:
            first = catching_up.first_day_to_reconcile(session, newest)
            unscored = newest_unscored_day(session, first)
        last = newest + timedelta(self._model.current().card.layout.lead_days)
        steps, settled = _steps(first, last)[::-1], set[date]()
        for days in steps:
            with self.catalogue.lock():
                settled |= ingest(self.catalogue, self._archives, days)
        for days in steps:
            with self.catalogue.lock():
                self._issue_and_score(days, settled)
        if unscored:
            with self.catalogue.lock():
                score_days(self.catalogue, unscored - timedelta(DAYS_PER_STEP), unscored)

    @retry_if_damaged
    def _backfill_step(self, days: list[date], settled: set[date], *, reissue: bool) -> None:
        self._repair()
        with self.catalogue.lock():
            settled |= ingest(self.catalogue, self._archives, days, force=True)
            self._issue_and_score(days, settled, reissue=reissue)

    def _issue_and_score(
        self, days: list[date], settled: Collection[date], *, reissue: bool = False
    ) -> None:
        """The runs that these days' files allow, and the scores that either can change."""
        model = self._model.current()
        self._issuer.issue([day + timedelta(1) for day in days], model, settled, reissue=reissue)
        last = days[-1] + timedelta(model.card.layout.lead_days)
        score_days(self.catalogue, days[0] - timedelta(1), last)

    def _repair(self) -> None:
        """Fetch or make again what was found damaged, however long ago its day was."""
        whole_run_covering(self.catalogue, self._clock.today())
        with self.catalogue.lock():
            with self.catalogue.read() as session:
                found = recent_damage(session, self._clock.now())
            for damage in sorted(found, key=lambda damage: damage.kind):  # Files before runs.
                if damage.repaired_at or not damage.day:
                    continue
                if damage.kind == "file":
                    ingest(self.catalogue, self._archives, [damage.day])
                    score_days(self.catalogue, damage.day, damage.day)
                elif damage.kind == "run":
                    remake_run(self.catalogue, damage.key, self._device)
                    before = days_from(damage.day - catching_up.WINDOW, damage.day - timedelta(1))
                    self._issue_and_score(before[-1:], settled=before)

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
            if newest and any(s.kind == "maps" and not s.failures for s in sources):
                catching_up.note_reconciled(session, newest)
            state.put(session, state.LAST_TICK, self._clock.now().isoformat())
            state.put(session, state.WORKER_ERROR, "")
        advice = no_network(sources)
        if advice and advice != self._advice:
            log.warning(advice)
        self._advice = advice


def _steps(first: date, last: date) -> list[list[date]]:
    days = days_from(first, last)
    return [days[start : start + DAYS_PER_STEP] for start in range(0, len(days), DAYS_PER_STEP)]
