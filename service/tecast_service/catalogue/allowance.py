"""How much a real-time stream's host may be asked for: 250 MB at first, then 100 MB a day."""

from datetime import datetime, timedelta

from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from tecast_service.catalogue.source_tables import StreamDownload

# The newest hour has an allowance of its own, so that filling in the past never starves it.
LIVE_BYTES_A_DAY = 66_000_000
PAST_BYTES_A_DAY = 29_000_000
PAST_BYTES_AT_FIRST = 183_000_000
REMEMBERED = timedelta(days=14)
_HOUR, _DAY = timedelta(hours=1), timedelta(days=1)


def allows(session: Session, size: int, now: datetime, *, live: bool) -> bool:
    def spent(within: timedelta | None) -> int:
        total = select(func.sum(StreamDownload.size)).filter_by(live=live)
        recent = total.where(StreamDownload.asked_at > now - within) if within else total
        return session.scalar(recent) or 0

    if live:
        return spent(_HOUR) < LIVE_BYTES_A_DAY / 24 and spent(_DAY) + size <= LIVE_BYTES_A_DAY
    return spent(None) + size <= PAST_BYTES_AT_FIRST or spent(_DAY) + size <= PAST_BYTES_A_DAY


def recent_requests(session: Session, now: datetime) -> dict[str, StreamDownload]:
    """The last one for each path."""
    recent = select(StreamDownload).where(StreamDownload.asked_at > now - REMEMBERED)
    return {
        request.path: request for request in session.scalars(recent.order_by(StreamDownload.id))
    }


def note_request(session: Session, request: StreamDownload) -> None:
    """It forgets those that no longer bear on the allowance, or on when to ask again."""
    now, empty = request.asked_at, StreamDownload.size == 0
    replaced = (StreamDownload.path == request.path) | (StreamDownload.asked_at < now - REMEMBERED)
    past_its_day = StreamDownload.live & (StreamDownload.asked_at < now - 2 * _DAY)
    session.execute(delete(StreamDownload).where((empty & replaced) | past_its_day))
    session.add(request)
