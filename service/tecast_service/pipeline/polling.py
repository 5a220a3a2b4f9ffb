"""When an archive is worth asking again: often for what is due now, seldom for what is old."""

from datetime import datetime, timedelta

from tecast.maps.products import Product
from tecast_service.archives import timetable
from tecast_service.archives.base import Offer
from tecast_service.catalogue.sources import AttemptResult
from tecast_service.catalogue.tables import Attempt

# With a tick a minute, this keeps a run within ten minutes of its input.
SOON = timedelta(minutes=4)
AFTER_A_FAULT = timedelta(minutes=30)
FOR_REWRITES = timedelta(hours=1)
LONGEST = timedelta(days=1)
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
