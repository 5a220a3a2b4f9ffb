"""Bringing the archives' files into the catalogue."""

import logging
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from datetime import date

from sqlalchemy.orm import Session

from tecast.errors import InputError
from tecast.maps.products import OBSERVED, Product
from tecast_service.archives import timetable
from tecast_service.archives.base import Archive
from tecast_service.archives.downloader import MAX_CONNECTIONS
from tecast_service.catalogue.database import Catalogue
from tecast_service.catalogue.files import add_file
from tecast_service.catalogue.sources import Outcome, attempts_between
from tecast_service.catalogue.tables import Attempt, Source, SourceFile
from tecast_service.pipeline import health
from tecast_service.pipeline.errands import Courier, Errand

log = logging.getLogger(__name__)


def ingest(
    catalogue: Catalogue,
    archives: list[Archive],
    days: list[date],
    *,
    products: Collection[Product] = tuple(Product),
    insist: bool = False,
) -> set[date]:
    """Take in what is due of these days. The caller holds the lock.

    Returns the settled days: those of which no archive can have observed maps that we lack.
    """
    with catalogue.read() as session:
        sources = {archive.name: session.get_one(Source, archive.name) for archive in archives}
        earlier = attempts_between(session, min(days), max(days))
    last_attempts = {(attempt.archive, attempt.day, attempt.key): attempt for attempt in earlier}
    courier = Courier(catalogue.clock, sources, last_attempts, insist)
    errands = _errands(archives, days, products, catalogue.clock.today())
    with ThreadPoolExecutor(MAX_CONNECTIONS, "download") as pool:
        for errand in pool.map(courier.run, errands):
            if errand.attempts:
                _record(catalogue, courier, errand)
    unsettled = (errand.offer for errand in errands if not errand.settled)
    return set(days) - {offer.day for offer in unsettled if offer.product in (None, *OBSERVED)}


def _errands(
    archives: list[Archive], days: list[date], products: Collection[Product], today: date
) -> list[Errand]:
    errands: dict[tuple[date, str], Errand] = {}
    offers = ((a, offer) for day in days for a in archives for offer in a.offers(day))
    for archive, offer in offers:
        product = offer.product
        if not product or (product in products and timetable.may_exist(product, offer.day, today)):
            errands.setdefault((offer.day, offer.key), Errand(offer)).archives.append(archive)
    return list(errands.values())


def _record(catalogue: Catalogue, courier: Courier, errand: Errand) -> None:
    """The file and the attempts that got it, in one transaction."""
    with catalogue.write(publish=errand.file is not None) as session, courier.sources_lock:
        if file := errand.file:
            _store(session, file, errand.attempts[-1], courier.sources[file.archive])
        for attempt in errand.attempts:
            session.merge(attempt)
            session.merge(courier.sources[attempt.archive])


def _store(session: Session, file: SourceFile, attempt: Attempt, source: Source) -> None:
    try:
        stored = add_file(session, file)
    except InputError as error:
        attempt.outcome, attempt.reason = Outcome.REJECTED, str(error)
        health.note_bad_file(source, attempt.checked_at, error)
        return
    if file.product in OBSERVED:
        source.newest_day = max(file.day, source.newest_day or file.day)
    if stored:
        facts = {"source": file.archive, "day": str(file.day), "product": file.product}
        log.info("took in %s (version %d)", file.name, stored.version, extra=facts)
