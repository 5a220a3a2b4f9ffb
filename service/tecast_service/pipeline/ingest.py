"""Bringing the archives' files into the catalogue."""

import logging
import threading
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import date

from tecast.errors import InputError, IonexError
from tecast.maps.dataset import require_plausible, require_standard_grid
from tecast.maps.folders import require_day
from tecast.maps.ionex.reader import parse_ionex
from tecast.maps.products import CODE, OBSERVED, Product
from tecast_service.archives import timetable
from tecast_service.archives.base import AbsentError, Archive, Download, Offer, SourceError
from tecast_service.archives.downloader import MAX_CONNECTIONS
from tecast_service.catalogue.database import Catalogue
from tecast_service.catalogue.files import add_file, new_file
from tecast_service.catalogue.sources import Outcome, attempts_between
from tecast_service.catalogue.tables import Attempt, Source, SourceFile
from tecast_service.pipeline import health
from tecast_service.pipeline.polling import is_due

log = logging.getLogger(__name__)


@dataclass
class _Errand:
    """One file to get, from the first of several archives that has it whole."""

    offer: Offer
    archives: list[Archive] = field(default_factory=list)
    attempts: list[Attempt] = field(default_factory=list)
    file: SourceFile | None = None
    settled: bool = True  # False if some archive might have it, and could not say.


class Ingest:
    """One pass over some days. The caller holds the pipeline's lock.

    With `insist`, whatever is not yet held is asked for now, however recently it was missing.
    """

    def __init__(
        self, catalogue: Catalogue, archives: list[Archive], *, insist: bool = False
    ) -> None:
        self._catalogue, self._clock = catalogue, catalogue.clock
        self._archives, self._insist = archives, insist
        self._health_lock = threading.Lock()
        self._sources: dict[str, Source] = {}
        self._last: dict[tuple[str, date, str], Attempt] = {}

    def run(self, days: list[date], *, products: Collection[Product] = tuple(Product)) -> set[date]:
        """Returns the days of which no archive can have observed maps that we lack."""
        with self._catalogue.read() as session:
            self._sources = {a.name: session.get_one(Source, a.name) for a in self._archives}
            earlier = attempts_between(session, min(days), max(days))
        self._last = {(a.archive, a.day, a.key): a for a in earlier}
        errands = self._errands(days, products)
        with ThreadPoolExecutor(MAX_CONNECTIONS, "download") as pool:
            for errand in pool.map(self._go, errands):
                self._store(errand)
        return set(days) - {
            errand.offer.day
            for errand in errands
            if not errand.settled and errand.offer.product in (None, *OBSERVED)
        }

    def _errands(self, days: list[date], products: Collection[Product]) -> list[_Errand]:
        errands: dict[tuple[date, str], _Errand] = {}
        today = self._clock.today()
        for day in days:
            for archive in self._archives:
                for offer in archive.offers(day):
                    if offer.product and not timetable.may_exist(offer.product, day, today):
                        continue
                    if offer.product in (None, *products):
                        errands.setdefault((day, offer.key), _Errand(offer)).archives.append(
                            archive
                        )
        return list(errands.values())

    def _go(self, errand: _Errand) -> _Errand:
        offer = errand.offer
        last = {a: self._last.get((a.name, offer.day, offer.key)) for a in errand.archives}
        holders = [
            a for a, attempt in last.items() if attempt and attempt.outcome == Outcome.STORED
        ]
        # A held file is checked where it came from: another archive may only have an older version.
        for archive in dict.fromkeys([*holders, *errand.archives]):
            self._clock.check()
            attempt, now = last[archive], self._clock.now()
            wanted = is_due(offer, attempt, now) or (self._insist and archive not in holders)
            if wanted and health.is_paused(self._sources[archive.name], now):
                attempt = None
            elif wanted:
                attempt = self._ask(archive, errand, attempt if archive in holders else None)
                errand.attempts.append(attempt)
            if attempt and attempt.outcome == Outcome.STORED:
                errand.settled = True
                break
            errand.settled &= attempt is not None and attempt.outcome != Outcome.FAILED
        return errand

    def _ask(self, archive: Archive, errand: _Errand, held: Attempt | None) -> Attempt:
        offer, source = errand.offer, self._sources[archive.name]
        outcome, stamp = Outcome.STORED, held.stamp if held else None
        problem: Exception | None = None
        try:
            if download := archive.fetch(offer, stamp):
                stamp = download.stamp
                errand.file = self._accept(download, offer, archive)
        except AbsentError:
            outcome = Outcome.ABSENT
        except SourceError as error:
            outcome, problem = Outcome.FAILED, error
        except (IonexError, InputError) as error:
            outcome, problem = Outcome.REJECTED, error
        now = self._clock.now()
        with self._health_lock:
            if outcome != Outcome.FAILED:
                health.note_answer(source, now)
            if problem:
                note = (
                    health.note_fault
                    if outcome == Outcome.FAILED and offer.product
                    else health.note_bad_file
                )
                note(source, now, problem)
        reason = str(problem) if problem else None
        return Attempt(
            day=offer.day, archive=archive.name, key=offer.key,
            outcome=outcome, reason=reason, stamp=stamp, checked_at=now,
        )  # fmt: skip

    def _accept(self, download: Download, offer: Offer, archive: Archive) -> SourceFile:
        maps = parse_ionex(download.content, download.name)
        require_standard_grid(maps)
        require_day(maps, offer.day)
        require_plausible(maps)
        centre, product = maps.attrs["centre"], maps.attrs["product"]
        if offer.product and (centre, product) != (CODE, offer.product):
            raise InputError(f"{download.name}: is {centre} {product}, not {CODE} {offer.product}")
        if product in OBSERVED and offer.day >= self._clock.today():
            raise SourceError(f"{download.name}: claims to observe {offer.day}, which is not over")
        return new_file(maps, archive.name, self._clock.now())

    def _store(self, errand: _Errand) -> None:
        if not errand.attempts:
            return
        file, errand.file = errand.file, None
        with self._catalogue.write(publish=file is not None) as session:
            with self._health_lock:
                if file:
                    source = self._sources[file.archive]
                    try:
                        if add_file(session, file):
                            facts = {
                                "source": file.archive,
                                "day": str(file.day),
                                "product": file.product,
                            }
                            log.info(
                                "took in %s (version %d)", file.name, file.version, extra=facts
                            )
                        if file.product in OBSERVED:
                            source.newest_day = max(file.day, source.newest_day or file.day)
                    except InputError as error:
                        errand.attempts[-1].outcome = Outcome.REJECTED
                        errand.attempts[-1].reason = str(error)
                        health.note_bad_file(source, self._clock.now(), error)
                for attempt in errand.attempts:
                    session.merge(self._sources[attempt.archive])
            for attempt in errand.attempts:
                session.merge(attempt)
