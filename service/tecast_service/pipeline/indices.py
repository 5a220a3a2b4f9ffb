"""Keeping the catalogue's Kp and F10.7 current. A failing feed stops nothing."""

from dataclasses import replace
from datetime import date, datetime, timedelta

import numpy as np

from tecast.drivers.index_files import parse_indices
from tecast.drivers.indices import FLUX_DAYS, Indices
from tecast.errors import IndicesError, TecastError
from tecast.times import DAY, day_of, midnight
from tecast_service.archives import timetable
from tecast_service.archives.base import Download, IndexFeed
from tecast_service.catalogue.database import Catalogue
from tecast_service.catalogue.files import require_same_kind_of_data
from tecast_service.catalogue.indices import load_indices, store_indices
from tecast_service.catalogue.source_tables import Source
from tecast_service.clock import as_datetime64
from tecast_service.pipeline import health, polling

_LOOK_BACK = timedelta(FLUX_DAYS + 2)  # How far before its day a run reads indices.
_FIRST_NEEDED = midnight(timetable.FIRST_MAPS - 2 * _LOOK_BACK)
_STALE_AFTER = timedelta(days=2)


def refresh_indices(
    catalogue: Catalogue, feeds: list[IndexFeed], since: date | None = None
) -> bool:
    """Ask each feed that is due, and say whether any works. `since` is a backfill's first day.

    All feeds are asked, so each covers for the others, whether they fail or only fall behind.
    """
    sources: list[Source] = []
    for feed in feeds:
        with catalogue.read() as session:
            source = session.get_one(Source, feed.name)
        earlier = max((one.newest_day for one in sources if one.newest_day), default=date.min)
        _Refresh(catalogue, feed, source, earlier).run(since)
        sources.append(source)
    return not feeds or not all(source.failures for source in sources)


class _Refresh:
    """`earlier` is the newest day that the feeds before this one have given."""

    def __init__(
        self, catalogue: Catalogue, feed: IndexFeed, source: Source, earlier: date
    ) -> None:
        self._catalogue, self._feed, self._source, self._earlier = catalogue, feed, source, earlier
        self._now = catalogue.clock.now()

    def run(self, since: date | None) -> None:
        source, due = self._source, not health.pause_left(self._source, self._now)
        if not due and (source.failures or not since):
            return
        try:
            if due:
                self._take_recent()
            if since and self._lacks(since) and (record := self._feed.fetch_record()):
                self._store(record)
        except TecastError as error:
            health.note_fault(source, self._now, error)
            source.next_try_at = self._now + polling.feed_wait_after(error, self._feed, self._now)
        with self._catalogue.write() as session:
            session.merge(source)

    def _take_recent(self) -> None:
        source, now = self._source, self._now
        if download := self._feed.fetch(source.stamp):
            source.newest_day, source.stamp = self._store(download), download.stamp
        if not self._feed.is_local and (source.newest_day or date.min) < now.date() - _STALE_AFTER:
            raise IndicesError(f"is stale: its newest day is {source.newest_day}")
        health.note_answer(source, now)
        wait = polling.feed_wait(self._feed, now, has_newest_kp=self._has_newest_kp())
        source.next_try_at = now + wait

    def _store(self, download: Download) -> date:
        """Returns the table's newest day."""
        indices = _measured(download, self._now)
        days = indices.days[np.isfinite(indices.kp).any(axis=1)]
        if not len(days):
            raise IndicesError(
                f"{download.name}: has no observed day from {timetable.FIRST_MAPS} to today"
            )
        # These only fill gaps: the last day of CelesTrak's table, which may have been written
        # before it was over, and the F10.7 that an earlier feed gave, lest the two take turns.
        unsure = (indices.days == days[-1]) & (not indices.nowcast)
        given = indices.days <= np.datetime64(self._earlier)
        firm = replace(
            indices,
            kp=np.where(unsure[:, None], np.nan, indices.kp),
            flux=np.where(given, np.nan, indices.flux),
        )
        with self._catalogue.write(publish=True) as session:
            if indices.simulated:
                require_same_kind_of_data(session, download.name, simulated=True)
            store_indices(session, firm)
            store_indices(session, indices, replace=False)
        return day_of(days[-1])

    def _has_newest_kp(self) -> bool:
        start = polling.last_kp_end(self._now) - polling.KP_INTERVAL
        with self._catalogue.read() as session:
            held = load_indices(session, start.date(), start.date())
        return bool(np.isfinite(held.kp[:, start.hour // 3]).any())

    def _lacks(self, since: date) -> bool:
        first = min(since, self._now.date() - _STALE_AFTER) - _LOOK_BACK
        with self._catalogue.read() as session:
            return not len(load_indices(session, first, first).days)


def _measured(download: Download, now: datetime) -> Indices:
    """Only the values that were finished when the table was written."""
    written = as_datetime64(min(now, download.modified_at or now))
    indices = parse_indices(download.content, download.name)
    # CelesTrak's row for today mixes what was measured with what is expected.
    end = midnight(day_of(written)) + indices.nowcast * DAY
    return indices.between(_FIRST_NEEDED, end).known_at(written)
