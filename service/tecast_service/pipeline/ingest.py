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
from tecast_service.archives.remote import Tree
from tecast_service.catalogue.database import Catalogue
from tecast_service.catalogue.files import add_file, note_deletion
from tecast_service.catalogue.source_tables import Attempt, Source
from tecast_service.catalogue.sources import AttemptResult, attempts_between
from tecast_service.catalogue.tables import SourceFile
from tecast_service.pipeline import health
from tecast_service.pipeline.fetcher import Fetcher, Task

log = logging.getLogger(__name__)


def ingest(
    catalogue: Catalogue,
    archives: list[Archive],
    days: list[date],
    *,
    products: Collection[Product] = tuple(Product),
    force: bool = False,
) -> set[date]:
    """Take in what is due of these days. The caller holds the lock.

    Returns the settled days: those of which no archive can have observed maps that we lack.
    """
    with catalogue.read() as session:
        sources = {archive.name: session.get_one(Source, archive.name) for archive in archives}
        earlier = attempts_between(session, min(days), max(days))
    folders = [a for a in archives if a.is_local and not sources[a.name].failures]
    if thinned := _days_with_a_file_gone(folders, earlier):
        with catalogue.write(publish=True) as session:
            for archive, day in thinned:
                note_deletion(session, archive, day)
    last_attempts = {
        (a.archive, a.day, a.key): a for a in earlier if (a.archive, a.day) not in thinned
    }
    tasks = _tasks(archives, days, products, catalogue.clock.today())
    # Threads are for waiting on hosts. Each one that parsed a file would keep that memory.
    remote = any(isinstance(archive, Tree) for archive in archives)
    with (
        ThreadPoolExecutor(1, "read") as reader,
        ThreadPoolExecutor(MAX_CONNECTIONS, "download") as pool,
    ):
        fetcher = Fetcher(
            catalogue.clock, sources, last_attempts, force, reader if remote else None
        )
        for task in pool.map(fetcher.run, tasks) if remote else map(fetcher.run, tasks):
            if task.attempts:
                _record(catalogue, fetcher, task)
    unsettled = (task.offer for task in tasks if not task.settled)
    return set(days) - {offer.day for offer in unsettled if offer.product in (None, *OBSERVED)}


def _days_with_a_file_gone(
    folders: list[Archive], attempts: list[Attempt]
) -> set[tuple[str, date]]:
    gone = set()
    for folder in folders:
        asked = {
            (attempt.day, attempt.key) for attempt in attempts if attempt.archive == folder.name
        }
        offered = {(day, offer.key) for day in dict(asked) for offer in folder.offers(day)}
        gone |= {(folder.name, day) for day, _ in asked - offered}
    return gone


def _tasks(
    archives: list[Archive], days: list[date], products: Collection[Product], today: date
) -> list[Task]:
    tasks: dict[tuple[date, str], Task] = {}
    offers = ((a, offer) for day in days for a in archives for offer in a.offers(day))
    for archive, offer in offers:
        product = offer.product
        if not product or (product in products and timetable.may_exist(product, offer.day, today)):
            tasks.setdefault((offer.day, offer.key), Task(offer)).archives.append(archive)
    return list(tasks.values())


def _record(catalogue: Catalogue, fetcher: Fetcher, task: Task) -> None:
    """The file and the attempts that got it, in one transaction."""
    with catalogue.write(publish=task.file is not None) as session, fetcher.sources_lock:
        if file := task.file:
            _store(session, file, task.attempts[-1], fetcher.sources[file.archive])
        for attempt in task.attempts:
            session.merge(attempt)
            session.merge(fetcher.sources[attempt.archive])


def _store(session: Session, file: SourceFile, attempt: Attempt, source: Source) -> None:
    try:
        stored = add_file(session, file)
    except InputError as error:
        attempt.outcome, attempt.reason = AttemptResult.REJECTED, str(error)
        health.note_bad_file(source, attempt.checked_at, error)
        return
    if file.product in OBSERVED:
        source.newest_day = max(file.day, source.newest_day or file.day)
    if stored:
        facts = {"source": file.archive, "day": str(file.day), "product": file.product}
        log.info("took in %s (version %d)", file.name, stored.version, extra=facts)
