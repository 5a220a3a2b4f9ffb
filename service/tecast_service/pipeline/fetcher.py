"""Getting one file, from the first archive that has it whole. Tasks run in threads."""

import threading
from concurrent.futures import Executor
from dataclasses import dataclass, field
from datetime import date
from functools import partial

from tecast.errors import InputError, IonexError
from tecast.maps.dataset import on_standard_grid
from tecast.maps.folders import part_of_day
from tecast.maps.ionex.reader import parse_ionex
from tecast.maps.products import CODE, CODE_NAMES, OBSERVED, Product
from tecast_service.archives.base import AbsentError, Archive, Download, Offer, SourceError
from tecast_service.archives.downloader import LONGEST_WAIT
from tecast_service.catalogue.files import new_file
from tecast_service.catalogue.source_tables import Attempt, Source
from tecast_service.catalogue.sources import AttemptResult
from tecast_service.catalogue.tables import SourceFile
from tecast_service.clock import Clock
from tecast_service.pipeline import health
from tecast_service.pipeline.polling import is_due


@dataclass
class Task:
    offer: Offer
    archives: list[Archive] = field(default_factory=list)
    attempts: list[Attempt] = field(default_factory=list)
    file: SourceFile | None = None
    settled: bool = True  # False if some archive might have it, and could not say.


@dataclass
class Fetcher:
    """With `force`, whatever is not yet held is asked for now, however lately it was missing."""

    clock: Clock
    sources: dict[str, Source]
    last_attempts: dict[tuple[str, date, str], Attempt]
    force: bool
    reader: Executor | None  # Where files are parsed, if not in the thread that fetched them.
    sources_lock: threading.Lock = field(default_factory=threading.Lock)

    def run(self, task: Task) -> Task:
        offer = task.offer
        last = {a: self.last_attempts.get((a.name, offer.day, offer.key)) for a in task.archives}
        holders = [archive for archive, attempt in last.items() if _stored(attempt)]
        # A held file is checked where it came from: another archive may only have an older version.
        for archive in dict.fromkeys([*holders, *task.archives]):
            self.clock.check()
            attempt = last[archive]
            if is_due(offer, attempt, self.clock.now()) or (self.force and not _stored(attempt)):
                attempt = self._ask(archive, task, attempt) if self._may_ask(archive) else None
            if _stored(attempt):
                task.settled = True
                break
            task.settled &= attempt is not None and attempt.outcome != AttemptResult.FAILED
        return task

    def _may_ask(self, archive: Archive) -> bool:
        source, now = self.sources[archive.name], self.clock.now()
        if not (left := health.pause_left(source, now)):
            return True
        if waits := self.force and left <= LONGEST_WAIT:
            self.clock.sleep(left.total_seconds())
        return waits

    def _ask(self, archive: Archive, task: Task, last: Attempt | None) -> Attempt:
        offer = task.offer
        attempt = Attempt(day=offer.day, archive=archive.name, key=offer.key)
        attempt.outcome, attempt.stamp = (
            AttemptResult.STORED,
            last.stamp if last and _stored(last) else None,
        )
        problem: Exception | None = None
        try:
            if download := archive.fetch(offer, attempt.stamp):
                attempt.stamp = download.stamp
                accept = partial(self._accept, download, offer, archive)
                task.file = self.reader.submit(accept).result() if self.reader else accept()
        except AbsentError:
            attempt.outcome = AttemptResult.ABSENT
        except SourceError as error:
            attempt.outcome, problem = AttemptResult.FAILED, error
        except (IonexError, InputError) as error:
            attempt.outcome, problem = AttemptResult.REJECTED, error
        attempt.reason, attempt.checked_at = str(problem) if problem else None, self.clock.now()
        with self.sources_lock:
            source = self.sources[archive.name]
            if not problem:
                health.note_answer(source, attempt.checked_at)
            elif archive.is_local:  # One bad file says nothing about a folder.
                health.note_bad_file(source, attempt.checked_at, problem)
            else:
                health.note_fault(source, attempt.checked_at, problem)
        task.attempts.append(attempt)
        return attempt

    def _accept(self, download: Download, offer: Offer, archive: Archive) -> SourceFile | None:
        """None for maps that the service has no use for, such as the broadcast model's."""
        maps = part_of_day(parse_ionex(download.content, download.name), offer.day)
        centre, product = maps.attrs["centre"], maps.attrs["product"]
        if offer.product and (centre, product) != (CODE, offer.product):
            raise InputError(f"{download.name}: is {centre} {product}, not {CODE} {offer.product}")
        if product == Product.UNKNOWN:
            raise InputError(
                f"{download.name}: neither its header nor its name shows final or rapid maps"
            )
        if product not in CODE_NAMES:
            return None
        if product in OBSERVED and offer.day >= self.clock.today():
            raise SourceError(f"{download.name}: claims to observe {offer.day}, which is not over")
        return new_file(on_standard_grid(maps), archive.name, self.clock.now())


def _stored(attempt: Attempt | None) -> bool:
    return attempt is not None and attempt.outcome == AttemptResult.STORED
