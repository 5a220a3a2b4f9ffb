"""From daily error sums to the scoreboard's rows."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from tecast.maps.products import Product
from tecast.verification.gains import gain
from tecast.verification.pairing import CODE_AS_SERVED, MODEL, PERSISTENCE, REFERENCE_OF_LEAD_DAY
from tecast.verification.scores import scores
from tecast_service.catalogue.scores import (
    DAILY,
    HINDCAST,
    LIVE,
    MIDDLE_DAY,
    UPDATE,
    DailySums,
)
from tecast_service.scoreboard.schema import GainRow, ScoreRow, ServedRow, UpdateRow

Label = dict[str, Any]
RAPID, FINAL = Product.RAPID.value, Product.FINAL.value


def score_rows(table: DailySums, label: Label) -> Iterator[ScoreRow]:
    for lead_day in _lead_days(table):
        for source in filter(None, (MODEL, REFERENCE_OF_LEAD_DAY.get(lead_day), PERSISTENCE)):
            sums = table.sums[(table.source == source) & (table.lead == lead_day)]
            if days := len(sums):
                row = label | dict(scores(sums))
                yield ScoreRow(source=str(source), lead_day=lead_day, days=days, **row)


def gain_rows(table: DailySums, label: Label) -> Iterator[GainRow]:
    for lead_day in _lead_days(table):
        at_lead = table.where(table.lead == lead_day)
        if reference := REFERENCE_OF_LEAD_DAY.get(lead_day):
            for part, only in _apart(at_lead, reference.value):
                yield GainRow(lead_day=lead_day, **label | only, **pair(part, reference.value))
        yield GainRow(lead_day=lead_day, **label, **pair(at_lead, PERSISTENCE))


def served_rows(table: DailySums) -> Iterator[ServedRow]:
    for mode, part in by_mode(table):
        rivals = {CODE_AS_SERVED: part.where(part.input == RAPID), PERSISTENCE: part}
        for source in (MODEL, DAILY):
            for rival, days in rivals.items():
                if rival in days.source:
                    yield ServedRow(source=source, mode=mode, **pair(days, rival, source))


def update_rows(table: DailySums) -> Iterator[UpdateRow]:
    for mode, part in by_mode(table):
        for hours in np.unique(part.lead).tolist():
            paired = pair(part.where(part.lead == hours), DAILY, UPDATE)
            yield UpdateRow(lead_hours=hours, mode=mode, **paired)


def by_mode(table: DailySums) -> list[tuple[str, DailySums]]:
    """Live first."""
    modes = (mode for mode in (LIVE, HINDCAST) if mode in table.mode)
    return [(mode, table.where(table.mode == mode)) for mode in modes]


def pair(table: DailySums, rival: str, source: str = MODEL) -> dict[str, Any]:
    """Two sources of one lead, on the days that both have."""
    left, right = (np.flatnonzero(table.source == name) for name in (source, rival))
    days, mine, other = np.intersect1d(table.day[left], table.day[right], return_indices=True)
    ours, theirs = table.sums[left[mine]], table.sums[right[other]]
    figures = dict.fromkeys(("start", "end", "model_rmse", "rival_rmse", "within_1_sigma"))
    if len(days):
        own = scores(ours)
        figures = {"start": str(days[0]), "end": str(days[-1]), "model_rmse": own.rmse}
        figures |= {"rival_rmse": scores(theirs).rmse, "within_1_sigma": own.within_1_sigma}
    return {"rival": rival, **figures, **dict(gain(ours, theirs))}


def _lead_days(table: DailySums) -> list[int]:
    return sorted({*REFERENCE_OF_LEAD_DAY, *np.unique(table.lead).tolist()})


def _apart(table: DailySums, reference: str) -> Iterator[tuple[DailySums, Label]]:
    """CODE's forecast is held to its first version, so runs that knew more are not pooled."""
    for kind in (RAPID, MIDDLE_DAY, FINAL):
        of_kind = table.where(table.input == kind)
        parts = [(mode, part) for mode, part in by_mode(of_kind) if reference in part.source]
        yield from ((part, {"input": kind, "mode": mode}) for mode, part in parts)
        if not parts and kind != MIDDLE_DAY:
            yield of_kind, {"input": kind}
