"""How far back a tick looks, and which days it leaves to `tecast backfill`."""

import logging
from datetime import date, timedelta

from sqlalchemy.orm import Session

from tecast.forecasting.card import as_periods
from tecast.times import days_from
from tecast_service.catalogue import state
from tecast_service.catalogue.files import observed_days

WINDOW = timedelta(days=30)
LONGEST_OUTAGE = timedelta(days=60)
log = logging.getLogger(__name__)


def first_day_to_reconcile(session: Session, newest: date) -> date:
    """The window before `newest`, or before the day on which an archive last answered."""
    through = _reconciled_through(session, newest)
    return (through if newest - through <= LONGEST_OUTAGE else newest) - WINDOW + timedelta(1)


def note_reconciled(session: Session, newest: date) -> None:
    skipped = days_from(
        _reconciled_through(session, newest) + timedelta(1),
        first_day_to_reconcile(session, newest) - timedelta(1),
    )
    if skipped := sorted(set(skipped) - set(observed_days(session)) if skipped else []):
        log.warning(
            "too far back to catch up: run `tecast backfill %s %s`", skipped[0], skipped[-1]
        )
        state.put_left_to_backfill(session, as_periods([*_days_left(session), *skipped]))
    state.put(session, state.RECONCILED_THROUGH, str(newest))


def note_backfilled(session: Session, days: set[date]) -> None:
    if (left := _days_left(session)) & days:
        state.put_left_to_backfill(session, as_periods(list(left - days)))


def _reconciled_through(session: Session, newest: date) -> date:
    stored = state.get(session, state.RECONCILED_THROUGH)
    return min(newest, date.fromisoformat(stored)) if stored else newest


def _days_left(session: Session) -> set[date]:
    return {day for period in state.left_to_backfill(session) for day in days_from(*period)}
