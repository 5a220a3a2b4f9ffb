"""The scoreboard: scores and gains over any range of days."""

from collections.abc import Iterator
from datetime import date
from typing import Any

import numpy as np
from pydantic import BaseModel, Field
from sqlalchemy.orm import Session

from tecast.errors import InputError
from tecast.maps.products import Product
from tecast.verification.contest import MODEL, PERSISTENCE, RIVAL_OF_LEAD_DAY
from tecast.verification.gains import Gain, gain
from tecast.verification.scores import Scores, Sums, pool, rmse, scores
from tecast_service.catalogue import state
from tecast_service.catalogue.scores import DailySums, Split, daily_sums, truth_days


class Group(BaseModel):
    """Only the field that `by` names is present."""

    day: date | None = None
    hour: int | None = Field(None, description="UTC hour of the map.")
    latitude: str | None = None
    activity: str | None = Field(
        None, description="`storm` if Kp reached 5-, `quiet`, or `unknown`."
    )
    mode: str | None = Field(None, description="`live` or `hindcast`.")
    input: str | None = Field(None, description="Whether the run read `rapid` or `final` maps.")
    truth: str | None = Field(None, description="`provisional` or `final`.")


class Entrant(BaseModel):
    source: str = Field(description="`model`, `c1pg`, `c2pg` or `persistence`.")
    lead_day: int
    days: int


class ScoreRow(Scores, Group, Entrant):
    pass


class Pairing(BaseModel):
    rival: str
    lead_day: int
    model_rmse: float | None = Field(description="On the days that both have, TECU.")
    rival_rmse: float | None


class GainRow(Gain, Group, Pairing):
    pass


class Truth(BaseModel):
    centre: str
    kind: str
    days: int


class Skill(BaseModel):
    start: date | None = Field(description="The first day that has scores.")
    end: date | None
    simulated: bool
    units: str
    headline: GainRow = Field(description="The gain over C1PG of first runs from rapid maps.")
    scores: list[ScoreRow]
    gains: list[GainRow] = Field(
        description="Against C1PG and C2PG, rapid and final input stand apart."
    )
    truth: list[Truth]
    notes: list[str]


def skill(session: Session, start: date | None, end: date | None, by: Split | None) -> Skill:
    first, last = start or date.min, end or date.max
    if last < first:
        raise InputError(f"end must be on or after start ({first}), not {last}")
    whole = daily_sums(session, first, last, None)
    overall = list(_gains(whole, {}))
    groups = list(_groups(daily_sums(session, first, last, by), by)) if by else [({}, whole)]
    simulated = state.is_simulated(session)
    # A single day has no interval, and its rows say the rest.
    gains = (
        [row for label, part in groups for row in _gains(part, label) if row.days]
        if by not in (None, "day")
        else overall
    )
    headline = next(
        row for row in overall if (row.rival, row.input) == (Product.C1PG, Product.RAPID)
    )
    return Skill(
        start=whole.day[0].item() if len(whole.day) else None,
        end=whole.day[-1].item() if len(whole.day) else None,
        simulated=simulated,
        units="TECU",
        headline=headline,
        scores=[row for label, part in groups for row in _scores(part, label)],
        gains=gains,
        truth=[Truth(centre=c, kind=k, days=n) for c, k, n in truth_days(session, first, last)],
        notes=list(_notes(whole, headline, simulated)),
    )


def _groups(table: DailySums, by: Split) -> Iterator[tuple[dict[str, Any], DailySums]]:
    order = np.argsort(table.group, kind="stable")
    labels, firsts = np.unique(table.group[order], return_index=True)
    for label, rows in zip(labels.tolist(), np.split(order, firsts[1:]), strict=False):
        yield {by: label}, DailySums(*(column[rows] for column in table))


def _scores(table: DailySums, label: dict[str, Any]) -> Iterator[ScoreRow]:
    for lead_day, rival in RIVAL_OF_LEAD_DAY.items():
        for source in (MODEL, rival.value, PERSISTENCE):
            sums = table.sums[(table.source == source) & (table.lead_day == lead_day)]
            if len(sums):
                yield ScoreRow(
                    source=source, lead_day=lead_day, days=len(sums), **label, **dict(scores(sums))
                )


def _gains(table: DailySums, label: dict[str, Any]) -> Iterator[GainRow]:
    for lead_day, code in RIVAL_OF_LEAD_DAY.items():
        # Final maps have seen the day to forecast, so against CODE such runs stand apart.
        pairings = [(code.value, {"input": kind.value}) for kind in (Product.RAPID, Product.FINAL)]
        for rival, only in [*pairings, (PERSISTENCE, {})]:
            chosen = (table.lead_day == lead_day) & (table.input == only["input"] if only else True)
            ours, theirs = _common_days(
                table, chosen & (table.source == MODEL), chosen & (table.source == rival)
            )
            yield GainRow(
                rival=rival,
                lead_day=lead_day,
                model_rmse=float(rmse(pool(ours))) if len(ours) else None,
                rival_rmse=float(rmse(pool(theirs))) if len(ours) else None,
                **(label | only),
                **dict(gain(ours, theirs)),
            )


def _common_days(table: DailySums, ours: np.ndarray, theirs: np.ndarray) -> tuple[Sums, Sums]:
    _, left, right = np.intersect1d(table.day[ours], table.day[theirs], return_indices=True)
    return table.sums[ours][left], table.sums[theirs][right]


def _notes(table: DailySums, headline: GainRow, simulated: bool) -> Iterator[str]:
    if simulated:
        yield "These maps are simulated. The scores say nothing about real accuracy."
    if MODEL not in table.source:
        yield "The model has no scored day in this range. Days it was trained on are never scored."
    for rival in RIVAL_OF_LEAD_DAY.values():
        if rival.value not in table.source:
            yield f"{rival.upper()} has no days in this range, so there is no gain over it."
    if Product.C1PG.value in table.source and not headline.days:
        yield "There is no headline gain: no day has both C1PG and a run from rapid maps."
