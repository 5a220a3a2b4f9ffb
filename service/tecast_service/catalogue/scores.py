"""Verifications and their error sums."""

from datetime import date
from typing import Any, Literal, NamedTuple

import numpy as np
from sqlalchemy import ColumnElement, Text, case, cast, delete, func, insert, literal, select
from sqlalchemy.orm import Session

from tecast.verification.contest import LATITUDE_BANDS
from tecast.verification.scores import SUM_NAMES, Sums, pool
from tecast_service.catalogue.score_tables import Verification, score_sums
from tecast_service.catalogue.source_tables import IndexDay

Split = Literal["day", "hour", "latitude", "activity", "mode", "input", "truth"]
WHOLE_DAY = "all"
_NO_RUN = "no run"


class DailySums(NamedTuple):
    """Parallel arrays with an entry for each day, source, lead day and group."""

    day: np.ndarray
    lead_day: np.ndarray
    source: np.ndarray
    group: np.ndarray
    input: np.ndarray
    sums: Sums


def contests_between(session: Session, first: date, last: date) -> list[Verification]:
    return list(session.scalars(select(Verification).where(Verification.day.between(first, last))))


def replace_contest(session: Session, contest: Verification, sums: dict[str, Sums]) -> None:
    """`sums` is (hour, lat, sum) for each source."""
    session.merge(contest)
    key = {"day": contest.day, "lead_day": contest.lead_day}
    splits = score_sums.c.split.in_([WHOLE_DAY, "hour", "latitude"])  # Lets the index be used.
    session.execute(delete(score_sums).where(splits).filter_by(**key))
    rows = [
        {**key, "source": source, "split": split, "part": part}
        | dict(zip(SUM_NAMES, total, strict=True))
        for source, cells in sums.items()
        for split, part, chosen in _parts(cells)
        if (total := pool(chosen).tolist())[0]
    ]
    if rows:
        session.execute(insert(score_sums), rows)


def _parts(sums: Sums) -> list[tuple[str, str, Sums]]:
    return [
        (WHOLE_DAY, WHOLE_DAY, sums),
        *(("hour", f"{2 * step:02}", one) for step, one in enumerate(sums)),
        *(("latitude", band, sums[:, rows]) for band, rows in LATITUDE_BANDS.items()),
    ]


def daily_sums(session: Session, first: date, last: date, by: Split | None) -> DailySums:
    sums = score_sums.c
    group: dict[Split | None, ColumnElement[Any]] = {
        "day": cast(sums.day, Text),
        "activity": case(
            (IndexDay.storm.is_(True), "storm"),
            (IndexDay.storm.is_(False), "quiet"),
            else_="unknown",
        ),
        "mode": func.coalesce(Verification.mode, literal(_NO_RUN)),
        "input": func.coalesce(Verification.input, literal(_NO_RUN)),
        "truth": Verification.truth.expression,
    }
    labels = (
        cast(sums.day, Text),
        sums.lead_day,
        sums.source,
        group.get(by, sums.part),
        Verification.input,
    )
    rows = session.connection().execute(
        select(*labels, *(sums[name] for name in SUM_NAMES))
        .select_from(score_sums)
        .join(
            Verification, (Verification.day == sums.day) & (Verification.lead_day == sums.lead_day)
        )
        .outerjoin(IndexDay, IndexDay.day == sums.day)
        .where(sums.split == (by if by in ("hour", "latitude") else WHOLE_DAY))
        .where(sums.day.between(first, last))
        .order_by(sums.day)
    )
    columns = list(zip(*rows, strict=True)) or [()] * (len(labels) + len(SUM_NAMES))
    day, lead_day, source, groups, inputs = map(np.array, columns[: len(labels)])
    return DailySums(
        day, lead_day, source, groups, inputs, np.array(columns[len(labels) :], float).T
    )


def truth_days(session: Session, first: date, last: date) -> list[tuple[str, str, int]]:
    """Centre, provisional or final, and the number of days that it is truth for."""
    counts = select(
        Verification.truth_centre, Verification.truth, func.count(Verification.day.distinct())
    )
    groups = Verification.truth_centre, Verification.truth
    chosen = counts.where(Verification.day.between(first, last)).group_by(*groups).order_by(*groups)
    return [(centre, truth, days) for centre, truth, days in session.execute(chosen)]
