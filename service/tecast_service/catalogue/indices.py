"""Observed Kp and F10.7, a row a day."""

from datetime import date

import numpy as np
from sqlalchemy import insert, select, update
from sqlalchemy.orm import Session

from tecast.drivers.indices import KP_SLOTS_PER_DAY, STORM_KP, Indices
from tecast_service.catalogue.source_tables import IndexDay


def store_indices(session: Session, indices: Indices, *, replace: bool = True) -> None:
    """Revised values replace older ones, if `replace`. A gap never replaces a value."""
    days: list[date] = indices.days.astype("datetime64[D]").tolist()
    if not days:
        return
    held = load_indices(session, days[0], days[-1])
    fresh, old = (np.column_stack([table.kp, table.flux]) for table in (indices, held))
    _, at, from_old = np.intersect1d(indices.days, held.days, return_indices=True)
    before = np.full_like(fresh, np.nan)
    before[at] = old[from_old]
    merged = np.where(np.isnan(fresh) if replace else np.isfinite(before), before, fresh)
    changed = (np.isfinite(merged) & (merged != before)).any(axis=1)
    is_held = np.isin(indices.days, held.days)
    for statement, chosen in ((insert, changed & ~is_held), (update, changed & is_held)):
        if rows := [
            _row(days[i], merged[i].tolist(), indices.simulated) for i in np.flatnonzero(chosen)
        ]:
            session.execute(statement(IndexDay), rows)


def load_indices(session: Session, first: date = date.min, last: date = date.max) -> Indices:
    columns = select(IndexDay.day, IndexDay.kp, IndexDay.flux, IndexDay.simulated)
    rows = session.execute(
        columns.where(IndexDay.day.between(first, last)).order_by(IndexDay.day)
    ).all()
    return Indices(
        days=np.array([row.day for row in rows], "datetime64[s]"),
        kp=np.array([row.kp for row in rows], float).reshape(-1, KP_SLOTS_PER_DAY),
        flux=np.array([row.flux for row in rows], float),
        simulated=any(row.simulated for row in rows),
    )


def newest_index_days(session: Session) -> tuple[date | None, date | None]:
    """The newest day whose Kp settles whether it was a storm day, and the newest with F10.7."""
    newest = select(IndexDay.day).order_by(IndexDay.day.desc()).limit(1)
    return (
        session.scalar(newest.where(IndexDay.storm.is_not(None))),
        session.scalar(newest.where(IndexDay.flux.is_not(None))),
    )


def _row(day: date, values: list[float], simulated: bool) -> dict[str, object]:
    *kp, flux = (None if np.isnan(value) else value for value in values)
    storm = any(value >= STORM_KP for value in values[:-1])
    undecided = not storm and None in kp
    return {
        "day": day,
        "kp": kp,
        "flux": flux,
        "storm": None if undecided else storm,
        "simulated": simulated,
    }
