"""When an archive is worth asking again: often for what is due now, seldom for what is old."""

from datetime import datetime, timedelta

from tecast.maps.products import Product
from tecast_service.archives import timetable
from tecast_service.archives.base import (
    ForbiddenError,
    IndexFeed,
    Offer,
    UnavailableError,
    UnreachableError,
)
from tecast_service.catalogue.source_tables import Attempt
from tecast_service.catalogue.sources import AttemptResult
from tecast_service.clock import start_of

# With a tick a minute, this keeps a run within ten minutes of its input.
SOON = timedelta(minutes=4)
AFTER_A_FAULT = timedelta(minutes=30)
FOR_REWRITES = timedelta(hours=1)
LONGEST = timedelta(days=1)
KP_INTERVAL = timedelta(hours=3)  # Also the least that CelesTrak wants between two requests.
KP_DELAY = timedelta(minutes=10)  # So that the value up to 06:00 is there for the run at 06:20.
_FEEDS_A_LIVE_RUN_FOR = timedelta(days=3)


def is_due(offer: Offer, last: Attempt | None, now: datetime) -> bool:
    if not last:
        return True
    if not offer.product:
        return last.stamp != offer.stamp or last.outcome == AttemptResult.FAILED
    from_usual = abs(now - timetable.usual_time(offer.product, offer.day))
    wait = min(max(from_usual / 20, SOON), LONGEST)
    if offer.product == Product.RAPID and from_usual < _FEEDS_A_LIVE_RUN_FOR:
        wait = SOON
    elif last.outcome == AttemptResult.STORED:
        wait = max(wait, FOR_REWRITES)
    elif last.outcome != AttemptResult.ABSENT:
        wait = min(wait, AFTER_A_FAULT)
    return now - last.checked_at >= wait


def last_kp_end(now: datetime) -> datetime:
    """When the newest finished three-hour value ended."""
    return now - (now - start_of(now.date())) % KP_INTERVAL


def feed_wait(feed: IndexFeed, now: datetime, *, has_newest_kp: bool) -> timedelta:
    """How long to leave an index feed alone after it has answered."""
    if feed.is_local:
        return timedelta(0)
    if not feed.is_nowcast:
        return KP_INTERVAL
    since_end = now - last_kp_end(now)
    if has_newest_kp:
        return KP_INTERVAL - since_end + KP_DELAY
    return max(since_end / 4, SOON)


def feed_wait_after(error: Exception, feed: IndexFeed, now: datetime) -> timedelta:
    if isinstance(error, ForbiddenError):
        return LONGEST
    usual = feed_wait(feed, now, has_newest_kp=False)
    if isinstance(error, UnreachableError):
        return SOON
    asked = error.retry_after if isinstance(error, UnavailableError) else None
    return max(usual, asked or usual)
