"""Single facts that processes share."""

from datetime import date

from pydantic import TypeAdapter
from sqlalchemy.orm import Session

from tecast.forecasting.card import Period
from tecast_service.catalogue.tables import State

REVISION = "revision"  # Changes whenever an answer of the API might.
RECONCILED_THROUGH = "reconciled_through"
LEFT_TO_BACKFILL = "left_to_backfill"
LAST_TICK = "last_tick"
PROVIDER = "provider"
WORKER_ERROR = "worker_error"
DISK = "disk"
UPDATES = "updates"
DATA = "data"  # real or simulated; a catalogue never holds both.
SIMULATED, REAL = "simulated", "real"
_PERIODS = TypeAdapter(list[tuple[date, date]])


def get(session: Session, key: str) -> str | None:
    row = session.get(State, key)
    return row.value if row else None


def put(session: Session, key: str, value: str) -> None:
    session.merge(State(key=key, value=value))


def is_simulated(session: Session) -> bool:
    return get(session, DATA) == SIMULATED


def left_to_backfill(session: Session) -> list[Period]:
    """The days that lay too far back for the scheduler to catch up on by itself."""
    return _PERIODS.validate_json(get(session, LEFT_TO_BACKFILL) or "[]")


def put_left_to_backfill(session: Session, periods: list[Period]) -> None:
    put(session, LEFT_TO_BACKFILL, _PERIODS.dump_json(periods).decode())
