"""Keeping the catalogue's real-time maps current. A failing stream stops nothing."""

import logging
from collections.abc import Iterator
from datetime import date, datetime, timedelta

import xarray as xr

from tecast.errors import InputError, IonexError, NotIonexError
from tecast.maps.realtime import parse_realtime
from tecast_service.archives.base import (
    AbsentError,
    BadBodyError,
    BrokenOffError,
    Download,
    SourceError,
)
from tecast_service.archives.streams.base import Stream, StreamFile
from tecast_service.catalogue import allowance, realtime
from tecast_service.catalogue.damage import retry_if_damaged
from tecast_service.catalogue.database import Catalogue
from tecast_service.catalogue.source_tables import Source, StreamDownload
from tecast_service.clock import as_datetime64, start_of
from tecast_service.pipeline import health

PAST_DAYS = 12  # As many of GloTEC's as a first start's allowance buys.
LIVE_HOURS = 3  # An hour's map is awaited for this long. After that, its day's file may have it.
_HOUR, _DAY = timedelta(hours=1), timedelta(days=1)
_JUDGED_BY = 3 * _DAY
log = logging.getLogger(__name__)


def refresh_realtime(catalogue: Catalogue, stream: Stream) -> None:
    """The newest hour first, then the gaps behind it. The caller holds the lock."""
    now = catalogue.clock.now()
    with catalogue.write() as session:
        realtime.drop_realtime(session, stream.name, now, PAST_DAYS * _DAY)
        source = session.get_one(Source, stream.name)
    if health.pause_left(source, now) and not stream.is_local:
        return
    try:
        _Refresh(catalogue, stream.opened(), source).run()
    except SourceError as error:
        health.note_fault(source, now, error)
    with catalogue.write() as session:
        newest = realtime.newest_realtime(session)
        source.newest_day = newest.date() if newest else None
        session.merge(source)


class _Refresh:
    def __init__(self, catalogue: Catalogue, stream: Stream, source: Source) -> None:
        self._catalogue, self._stream, self._source = catalogue, stream, source
        self._now = now = catalogue.clock.now()
        self._days = [now.date() - back * _DAY for back in range(PAST_DAYS + 1)]
        with catalogue.read() as session:
            self._held = realtime.realtime_hours(session, start_of(self._days[-1]))
            self._requests = allowance.recent_requests(session, now)
            self._lost = {damage.day: damage.found_at for damage in realtime.lost_maps(session)}

    def run(self) -> None:
        if self._stream.is_local:
            self._source.next_try_at = None
            health.note_answer(self._source, self._now)
        else:
            self._take_newest()
        for day in self._days:
            for file in self._stream.files_of_day(day) if self._gaps(day) else ():
                if self._may_fill_gaps(file, day):
                    self._take(file, day, live=False)

    def _take_newest(self) -> None:
        this_hour = self._now.replace(minute=0, second=0, microsecond=0)
        for hour in (this_hour - back * _HOUR for back in range(LIVE_HOURS)):
            for file in self._due_for(hour):
                self._take(file, hour.date(), live=True)
            if hour in self._held:
                return

    def _due_for(self, hour: datetime) -> Iterator[StreamFile]:
        """The allowance buys one file for each hour, so a bad one is not followed by another."""
        files = self._stream.files_of_hour(hour)
        for file in files:
            if hour in self._held or any(not f.grows and self._last(f).stamp for f in files):
                return
            if self._now >= hour + file.delay and self._has_waited(self._last(file), hour):
                yield file

    def _may_fill_gaps(self, file: StreamFile, day: date) -> bool:
        last = self._last(file, day)
        if self._stream.is_local:
            return file.stamp != last.stamp
        gaps, awaited = self._gaps(day), LIVE_HOURS * _HOUR
        if not last.stamp:
            return gaps[0] + _HOUR <= self._now and self._has_waited(last, start_of(day) - awaited)
        return any(last.asked_at < gap + awaited <= self._now for gap in gaps)

    def _gaps(self, day: date) -> list[datetime]:
        hours = (start_of(day) + count * _HOUR for count in range(24))
        return [hour for hour in hours if hour <= self._now and hour not in self._held]

    def _has_waited(self, last: StreamDownload, since: datetime) -> bool:
        """The longer a file is overdue, the less often it is asked for."""
        return self._now - last.asked_at >= max((self._now - since) / 15, _HOUR / 72)

    def _last(self, file: StreamFile, day: date | None = None) -> StreamDownload:
        """It does not count if a map of `day` has been lost since."""
        last, lost_at = self._requests.get(file.path), self._lost.get(day)
        if last and not (lost_at and last.asked_at < lost_at):
            return last
        return StreamDownload(asked_at=self._now - allowance.REMEMBERED, size=0, stamp=None)

    def _take(self, file: StreamFile, day: date, *, live: bool) -> None:
        """The request is charged first, so that it counts even if this process is killed."""
        self._catalogue.clock.check()
        stream, before = self._stream, self._stream.bytes_received
        request = StreamDownload(stream=stream.name, path=file.path, live=live, asked_at=self._now)
        request.size, request.stamp, known = file.size, None, self._last(file, day).stamp
        with self._catalogue.write() as session:
            if not allowance.charge(session, request):
                return
        self._requests[file.path], download, begun = request, None, False
        try:
            if download := stream.fetch(file, known):
                self._store(download, day)
            else:
                health.note_answer(self._source, self._now)
            request.stamp = download.stamp if download else known
        except AbsentError:
            health.note_answer(self._source, self._now)
        except (BrokenOffError, BadBodyError):
            begun = True
            raise
        finally:
            usual = file.size if download or begun else 0
            request.size = max(usual, stream.bytes_received - before)
            with self._catalogue.write() as session:
                session.merge(request)

    def _store(self, download: Download, day: date) -> None:
        now, oldest = self._catalogue.clock.now(), start_of(self._days[-1])
        try:
            maps = parse_realtime(download.content, download.name, self._neighbours(day))
            maps = maps.sel(time=slice(as_datetime64(oldest), as_datetime64(now)))
            with self._catalogue.write() as session:
                new = realtime.store_realtime(session, maps, self._stream.name, now)
        except (InputError, IonexError) as error:
            if not self._stream.is_local:
                health.note_fault(self._source, now, error)
            elif not isinstance(error, NotIonexError):  # A folder may hold anything.
                health.note_bad_file(self._source, now, error)
            return
        health.note_answer(self._source, now)
        self._held |= new
        if new:
            log.info("took in %s up to %s", download.name, f"{max(new):%F %R}")
        if quality := maps.attrs["quality"]:
            health.note_bad_file(self._source, now, InputError(f"{download.name}: {quality}"))

    @retry_if_damaged
    def _neighbours(self, day: date) -> list[xr.Dataset]:
        start = start_of(day)
        with self._catalogue.read() as session:
            held = realtime.load_realtime(session, start - _JUDGED_BY, start + _JUDGED_BY)
        return [] if held is None else [held]
