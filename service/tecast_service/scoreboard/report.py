"""The scoreboard over any range of days."""

from collections.abc import Iterator
from datetime import date

import numpy as np
from sqlalchemy.orm import Session

from tecast.maps.products import Product
from tecast.verification.pairing import MODEL, PERSISTENCE, REFERENCE_OF_LEAD_DAY
from tecast_service.catalogue import scores, state
from tecast_service.catalogue.scores import HINDCAST, LIVE, DailySums, Grouping
from tecast_service.scoreboard import rows
from tecast_service.scoreboard.schema import Comparison, GainRow, Skill, Truth

_RUNS = {LIVE: "live runs", HINDCAST: "hindcasts (runs made after their day)"}
_RIVALS = {
    Product.C1PG.value: " from rapid maps, against C1PG, which is CODE's own forecast",
    PERSISTENCE: ", against persistence, which repeats the day before",
}


def whole_scoreboard(session: Session, first: date, last: date) -> Skill:
    table, simulated = scores.daily_sums(session, first, last, None), state.is_simulated(session)
    gains = list(rows.gain_rows(table, {}))
    headline = next(row for row in gains if (row.rival, row.input) == (Product.C1PG, rows.RAPID))
    return Skill(
        start=table.day[0].item() if len(table.day) else None,
        end=table.day[-1].item() if len(table.day) else None,
        simulated=simulated,
        units="TECU",
        headline=headline,
        comparison=_comparison(table.where(table.lead == 1), headline),
        scores=list(rows.score_rows(table, {})),
        gains=gains,
        as_served=list(rows.served_rows(scores.sums_as_served(session, first, last))),
        updates=list(rows.update_rows(scores.sums_of_updates(session, first, last))),
        truth=[
            Truth(centre=c, kind=k, days=n) for c, k, n in scores.truth_days(session, first, last)
        ],
        notes=list(_notes(table, headline, simulated)),
    )


def grouped(session: Session, whole: Skill, by: Grouping | None) -> Skill:
    """The same, with its scores and gains split."""
    if not (by and whole.start and whole.end):
        return whole.model_copy(update={"gains": []}) if by not in (None, "day") else whole
    groups = list(_groups(scores.daily_sums(session, whole.start, whole.end, by), by))
    split: dict[str, object] = {
        "scores": [row for label, part in groups for row in rows.score_rows(part, label)]
    }
    if by != "day":  # A single day has no interval, and its rows say the rest.
        split["gains"] = [
            r for label, part in groups for r in rows.gain_rows(part, label) if r.days
        ]
    return whole.model_copy(update=split)


def _groups(table: DailySums, by: Grouping) -> Iterator[tuple[rows.Label, DailySums]]:
    order = np.argsort(table.group, kind="stable")
    labels, firsts = np.unique(table.group[order], return_index=True)
    for label, chosen in zip(labels.tolist(), np.split(order, firsts[1:]), strict=False):
        yield {by: label}, table.where(chosen)


def _comparison(table: DailySums, headline: GainRow) -> Comparison | None:
    if headline.days:
        gain = headline
        table = table.where((table.mode == gain.mode) & (table.input == gain.input))
    elif modes := rows.by_mode(table):
        mode, table = modes[0]
        gain = GainRow(lead_day=1, mode=mode, **rows.pair(table, PERSISTENCE))
    else:
        return None
    if not len(dates := table.day[table.source == gain.rival]):
        return None
    period = f"{gain.days} days from {gain.start} to {gain.end}" if gain.days > 1 else gain.start
    return Comparison(
        description=f"The first day of {_RUNS[str(gain.mode)]}{_RIVALS[gain.rival]}, on {period}.",
        gain=gain,
        scores=list(rows.score_rows(table.where(np.isin(table.day, dates)), {})),
        dates=dates.tolist(),
    )


def _notes(table: DailySums, headline: GainRow, simulated: bool) -> Iterator[str]:
    if simulated:
        yield "These maps are simulated. The scores say nothing about real accuracy."
    if MODEL not in table.source:
        yield "The model has no scored day in this range. Days it was trained on are never scored."
    for reference in REFERENCE_OF_LEAD_DAY.values():
        if reference.value not in table.source:
            yield f"{reference.upper()} has no days in this range, so there is no gain over it."
    if Product.C1PG.value in table.source and not headline.days:
        yield (
            "There is no headline gain: no day has both C1PG and a run from rapid maps that had "
            "not seen that day."
        )
    if headline.mode == HINDCAST:
        yield (
            "No live run has met C1PG in this range, so the headline is that of hindcasts. They "
            "read rapid maps that CODE may have rewritten, while C1PG is held to its first version."
        )
