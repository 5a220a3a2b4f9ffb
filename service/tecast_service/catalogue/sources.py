"""How each archive and feed is doing, and what each was last asked."""

from datetime import date
from enum import StrEnum

from sqlalchemy import select
from sqlalchemy.orm import Session

from tecast_service.catalogue.source_tables import Attempt, Source


class AttemptResult(StrEnum):
    STORED = "stored"
    ABSENT = "absent"
    REJECTED = "rejected"  # It came, and was not a whole file of the product and day.
    FAILED = "failed"  # No answer to rely on.


class Fault(StrEnum):
    """How a failing source last failed."""

    NO_NETWORK = "no_network"
    UNREACHABLE = "unreachable"
    BAD_ANSWER = "bad_answer"


def sources_in_use(session: Session) -> list[Source]:
    return list(
        session.scalars(select(Source).filter_by(in_use=True).order_by(Source.kind, Source.name))
    )


def attempts_between(session: Session, first: date, last: date) -> list[Attempt]:
    return list(session.scalars(select(Attempt).where(Attempt.day.between(first, last))))


def failed_attempts(session: Session, limit: int) -> list[Attempt]:
    bad = select(Attempt).where(Attempt.outcome.in_([AttemptResult.REJECTED, AttemptResult.FAILED]))
    newest_first = bad.order_by(Attempt.day.desc(), Attempt.key, Attempt.archive)
    return list(session.scalars(newest_first.limit(limit)))


def no_network(sources: list[Source]) -> str | None:
    """What to tell a person when no archive can be reached."""
    archives = [source for source in sources if source.kind == "maps"]
    if archives and all(source.fault == Fault.NO_NETWORK for source in archives):
        return (
            "No archive can be reached: this machine seems to have no network. To work offline, "
            "run `make run ARCHIVE=<folder of IONEX files>`, or `make demo` for simulated maps."
        )
    return None
