"""Keeping the catalogue's Kp and F10.7 current. A failing feed stops nothing."""

from datetime import timedelta

import numpy as np

from tecast.drivers.index_files import parse_indices
from tecast.drivers.indices import FLUX_DAYS
from tecast.errors import IndicesError, TecastError
from tecast.times import day_of, midnight
from tecast_service.archives import timetable
from tecast_service.archives.base import IndexFeed
from tecast_service.catalogue.database import Catalogue
from tecast_service.catalogue.files import require_same_kind_of_data
from tecast_service.catalogue.indices import store_indices
from tecast_service.catalogue.tables import Source
from tecast_service.clock import as_datetime64
from tecast_service.pipeline import health

_FIRST_NEEDED = midnight(timetable.FIRST_MAPS - timedelta(2 * FLUX_DAYS))


def refresh_indices(catalogue: Catalogue, feeds: list[IndexFeed]) -> None:
    """Later feeds are asked only while the earlier ones fail."""
    for feed in feeds:
        with catalogue.read() as session:
            source = session.get_one(Source, feed.name)
        if not health.pause_left(source, now := catalogue.clock.now()):
            try:
                _take_in(catalogue, feed, source)
                health.note_answer(source, now)
            except TecastError as error:
                health.note_fault(source, now, error)
            source.next_try_at = now + feed.interval
            with catalogue.write() as session:
                session.merge(source)
        if not source.failures:
            return


def _take_in(catalogue: Catalogue, feed: IndexFeed, source: Source) -> None:
    if not (download := feed.fetch(source.stamp)):
        return
    now = as_datetime64(catalogue.clock.now())
    # Today's row mixes what was measured with what is expected.
    indices = (
        parse_indices(download.content, download.name).between(_FIRST_NEEDED, now).known_at(now)
    )
    observed = indices.days[np.isfinite(indices.kp).any(axis=1)]
    if not len(observed):
        raise IndicesError(
            f"{download.name}: has no observed day from {timetable.FIRST_MAPS} to today"
        )
    with catalogue.write(publish=True) as session:
        if indices.simulated:
            require_same_kind_of_data(session, download.name, simulated=True)
        store_indices(session, indices)
    source.stamp, source.newest_day = download.stamp, day_of(observed[-1])
