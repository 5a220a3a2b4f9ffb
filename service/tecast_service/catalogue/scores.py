"""Error sums: writing a day's, and reading those of many days."""

from dataclasses import dataclass, field
from datetime import date
from typing import Any, Literal, NamedTuple

import numpy as np
from sqlalchemy import (
    ColumnElement,
    Select,
    Table,
    Text,
    case,
    cast,
    delete,
    func,
    insert,
    literal,
    select,
)
from sqlalchemy.orm import Session

from tecast.forecasting.resampling import even_hours
from tecast.maps.products import OBSERVED
from tecast.verification.scores import LATITUDE_BANDS, SUM_NAMES, Sums, pool
from tecast_service.catalogue.score_tables import (
    KeptScoreboard,
    ScoredDay,
    Verification,
    score_sums,
    served_sums,
    update_sums,
)
from tecast_service.catalogue.source_tables import IndexDay
from tecast_service.catalogue.tables import SourceFile

Grouping = Literal["day", "hour", "latitude", "activity", "mode", "input", "truth"]
SumsRow = dict[str, Any]
WHOLE_DAY = "all"
LIVE, HINDCAST = "live", "hindcast"
MIDDLE_DAY = "middle_day"  # A kind of input, beside rapid and final.
DAILY, UPDATE = "daily", "update"  # Sources, beside the library's.
_NO_RUN = "no run"


@dataclass
class DayScores:
    scored: ScoredDay
    verifications: list[Verification] = field(default_factory=list)
    rows: dict[Table, list[SumsRow]] = field(default_factory=dict)  # These replace the day's.


class DailySums(NamedTuple):
    """Parallel arrays with an entry for each day, source, lead and group, in order of days."""

    day: np.ndarray
    lead: np.ndarray
    source: np.ndarray
    group: np.ndarray
    mode: np.ndarray
    input: np.ndarray
    sums: Sums

    def where(self, chosen: np.ndarray) -> "DailySums":
        return DailySums(*(column[chosen] for column in self))


_NO_SUMS = DailySums._make([*[np.empty(0, object)] * 6, np.empty((0, len(SUM_NAMES)))])


def sums_rows(sums: dict[str, Sums], **labels: object) -> list[SumsRow]:
    """A row for each source that has any cell."""
    totals = {source: pool(cells).tolist() for source, cells in sums.items()}
    return [
        {"source": source, **labels, **dict(zip(SUM_NAMES, total, strict=True))}
        for source, total in totals.items()
        if total[0]
    ]


def verification_rows(day: date, lead_day: int, sums: dict[str, Sums]) -> list[SumsRow]:
    """`sums` is (even hour, lat, sum) for each source."""
    parts: list[tuple[str, str, Any]] = [(WHOLE_DAY, WHOLE_DAY, np.s_[:])]
    parts += [("hour", f"{time:%H}", at) for at, time in enumerate(even_hours(day).tolist())]
    parts += [("latitude", band, np.s_[:, rows]) for band, rows in LATITUDE_BANDS.items()]
    return [
        row
        for split, part, chosen in parts
        for row in sums_rows(
            {source: cells[chosen] for source, cells in sums.items()},
            lead_day=lead_day,
            split=split,
            part=part,
        )
    ]


def replace_scores(session: Session, scores: DayScores) -> None:
    day = scores.scored.day
    session.merge(scores.scored)
    session.execute(delete(Verification).filter_by(day=day))
    session.add_all(scores.verifications)
    for table, rows in scores.rows.items():
        replace_rows(session, table, day, rows)


def replace_rows(
    session: Session, table: Table, day: date, rows: list[SumsRow], mode: str = LIVE
) -> None:
    """The scores of live updates and of replayed ones are written apart, each by its `mode`."""
    session.execute(delete(KeptScoreboard))
    old = delete(table).filter_by(day=day)
    if table is score_sums:  # Lets the index be used.
        old = old.where(table.c.split.in_([WHOLE_DAY, "hour", "latitude"]))
    session.execute(old.filter_by(mode=mode) if table is update_sums else old)
    if rows:
        session.execute(insert(table), [row | {"day": day} for row in rows])


def scored_days(session: Session, first: date, last: date) -> dict[date, ScoredDay]:
    chosen = select(ScoredDay).where(ScoredDay.day.between(first, last))
    return {scored.day: scored for scored in session.scalars(chosen)}


def newest_unscored_day(session: Session, before: date) -> date | None:
    """Of those with observed maps. An upgrade leaves such days, and so may a killed backfill."""
    days = select(SourceFile.day).where(SourceFile.day < before, SourceFile.product.in_(OBSERVED))
    unscored = days.where(~select(ScoredDay).filter_by(day=SourceFile.day).exists())
    return session.scalar(unscored.order_by(SourceFile.day.desc()).limit(1))


def daily_sums(session: Session, first: date, last: date, by: Grouping | None) -> DailySums:
    """Of daily runs by whole days. The lead is in days."""
    sums = score_sums.c
    mode, inputs = (func.coalesce(one, _NO_RUN) for one in (Verification.mode, Verification.input))
    group: dict[Grouping | None, ColumnElement[Any]] = {
        "day": cast(sums.day, Text),
        "activity": case(
            (IndexDay.storm.is_(True), "storm"),
            (IndexDay.storm.is_(False), "quiet"),
            else_="unknown",
        ),
        "mode": mode,
        "input": inputs,
        "truth": Verification.truth.expression,
    }
    verified = (Verification.day == sums.day) & (Verification.lead_day == sums.lead_day)
    labels = (
        select(sums.lead_day, sums.source, group.get(by, sums.part), mode, inputs)
        .select_from(score_sums)
        .join(Verification, verified)
        .outerjoin(IndexDay, IndexDay.day == sums.day)
        .where(sums.split == (by if by in ("hour", "latitude") else WHOLE_DAY))
    )
    return _read(session, score_sums, labels, first, last)


def sums_as_served(session: Session, first: date, last: date) -> DailySums:
    sums = served_sums.c
    labels = select(literal(0), sums.source, literal(WHOLE_DAY), sums.mode, sums.input)
    return _read(session, served_sums, labels, first, last)


def sums_of_updates(session: Session, first: date, last: date) -> DailySums:
    """The lead is in hours."""
    sums = update_sums.c
    labels = select(sums.lead_hours, sums.source, literal(WHOLE_DAY), sums.mode, literal(""))
    return _read(session, update_sums, labels, first, last)


def _read(
    session: Session, table: Table, labels: Select[Any, Any, Any, Any, Any], first: date, last: date
) -> DailySums:
    day = table.c.day
    query = labels.add_columns(cast(day, Text), *(table.c[name] for name in SUM_NAMES))
    rows = session.connection().execute(query.where(day.between(first, last)).order_by(day))
    # In parts, because ten years by the hour would take 300 MB as Python's objects.
    parts = [list(map(np.array, zip(*part, strict=True))) for part in rows.partitions(10_000)]
    if not parts:
        return _NO_SUMS
    lead, source, group, mode, inputs, days, *sums = map(np.concatenate, zip(*parts, strict=True))
    return DailySums(days, lead, source, group, mode, inputs, np.column_stack(sums))


def truth_days(session: Session, first: date, last: date) -> list[tuple[str, str, int]]:
    """Centre, provisional or final, and the number of days that it is truth for."""
    counts = select(
        Verification.truth_centre, Verification.truth, func.count(Verification.day.distinct())
    )
    groups = Verification.truth_centre, Verification.truth
    chosen = counts.where(Verification.day.between(first, last)).group_by(*groups).order_by(*groups)
    return [(centre, truth, days) for centre, truth, days in session.execute(chosen)]
