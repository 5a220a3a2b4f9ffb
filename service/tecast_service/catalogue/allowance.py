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


def charge(session: Session, request: StreamDownload) -> bool:
    """Adds the request if the allowance has room for it, and forgets those that no longer count."""
    if not _has_room(session, request):
        return False
    now, empty = request.asked_at, StreamDownload.size == 0
    replaced = (StreamDownload.path == request.path) | (StreamDownload.asked_at < now - REMEMBERED)
    past_its_day = StreamDownload.live & (StreamDownload.asked_at < now - 2 * _DAY)
    session.execute(delete(StreamDownload).where((empty & replaced) | past_its_day))
    session.add(request)
    return True


def recent_requests(session: Session, now: datetime) -> dict[str, StreamDownload]:
    """The last one for each path."""
    recent = select(StreamDownload).where(StreamDownload.asked_at > now - REMEMBERED)
    return {
        request.path: request for request in session.scalars(recent.order_by(StreamDownload.id))
    }


def _has_room(session: Session, request: StreamDownload) -> bool:
    def spent(within: timedelta | None) -> int:
        total = select(func.sum(StreamDownload.size)).filter_by(live=request.live)
        if within:
            total = total.where(StreamDownload.asked_at > request.asked_at - within)
        return session.scalar(total) or 0

    in_a_day = spent(_DAY) + request.size
    if request.live:
        return in_a_day <= LIVE_BYTES_A_DAY and spent(_HOUR) < LIVE_BYTES_A_DAY / 24
    return in_a_day <= PAST_BYTES_A_DAY or spent(None) + request.size <= PAST_BYTES_AT_FIRST
