"""Which events each endpoint has been told of, so that none is sent twice."""

from datetime import timedelta

from sqlalchemy import ColumnElement, delete, select, update
from sqlalchemy.exc import IntegrityError

from tecast_service.catalogue.database import Catalogue
from tecast_service.catalogue.source_tables import Notification

RETRY_AFTER = timedelta(minutes=5)


def claim(catalogue: Catalogue, keys: list[str], endpoint: int) -> bool:
    """Note the event as told, and say whether the caller is the one that has to tell it."""
    now, same = catalogue.clock.now(), _of(keys, endpoint)
    due_again = Notification.failed & (Notification.tried_at <= now - RETRY_AFTER)
    try:
        with catalogue.write() as session:
            session.execute(delete(Notification).where(same, due_again))
            known = {row.key: row for row in session.scalars(select(Notification).where(same))}
            if not any(row.failed for row in known.values()):
                session.add_all(
                    Notification(key=key, endpoint=endpoint, tried_at=now, failed=False)
                    for key in keys
                    if key not in known
                )
    except IntegrityError:  # Another worker was quicker.
        return False
    return not known


def note_failure(catalogue: Catalogue, keys: list[str], endpoint: int) -> None:
    with catalogue.write() as session:
        session.execute(update(Notification).where(_of(keys, endpoint)).values(failed=True))


def _of(keys: list[str], endpoint: int) -> ColumnElement[bool]:
    return Notification.key.in_(keys) & (Notification.endpoint == endpoint)
