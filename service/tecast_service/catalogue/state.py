"""Single facts that processes share."""

from sqlalchemy.orm import Session

from tecast_service.catalogue.tables import State

REVISION = "revision"  # Changes whenever an answer of the API might.
MENDED_THROUGH = "mended_through"
LAST_TICK = "last_tick"
PROVIDER = "provider"
WORKER_ERROR = "worker_error"
DATA = "data"  # real or simulated; a catalogue never holds both.
SIMULATED, REAL = "simulated", "real"


def get(session: Session, key: str) -> str | None:
    row = session.get(State, key)
    return row.value if row else None


def put(session: Session, key: str, value: str) -> None:
    session.merge(State(key=key, value=value))


def is_simulated(session: Session) -> bool:
    return get(session, DATA) == SIMULATED
