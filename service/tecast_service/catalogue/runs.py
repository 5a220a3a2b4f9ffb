"""Published runs. Functions that choose by day choose among the daily runs that are whole."""

import hashlib
import json
from datetime import date, datetime, timedelta

import xarray as xr
from sqlalchemy import Select, delete, func, select, tuple_, update
from sqlalchemy.orm import Session

from tecast.drivers.indices import FLUX_DAYS, Indices
from tecast.forecasting.layout import Layout
from tecast.forecasting.provenance import RunKind, provenance
from tecast.maps.dataset import axis
from tecast.times import as_datetime
from tecast_service.catalogue.damage import note_repair, retry_if_damaged, stored_maps
from tecast_service.catalogue.database import Catalogue
from tecast_service.catalogue.encoding import encode_maps
from tecast_service.catalogue.indices import load_indices
from tecast_service.catalogue.tables import Refusal, Run
from tecast_service.clock import as_datetime64, start_of

LONGEST_HORIZON = timedelta(days=10)  # Bounds the search for the runs that cover a time.
_DAILY = select(Run).filter_by(kind=RunKind.DAILY, damaged=False)


def new_run(maps: xr.Dataset, model_id: str, **columns: object) -> Run:
    """`columns` are those that the maps' attributes do not give."""
    attrs, times = maps.attrs, axis(maps, "time")
    return Run(
        id=attrs["run_id"],
        kind=attrs["run_kind"],
        day=as_datetime(times[0]).date(),
        reference_time=as_datetime(times[0]),
        end_time=as_datetime(times[-1]),
        issued_at=datetime.fromisoformat(attrs["issued_at"]),
        model_id=model_id,
        model=attrs["model"],
        inputs=json.loads(attrs["inputs"]),
        missing=attrs["missing"].split(),
        has_indices=bool(attrs["has_indices"]),
        simulated=bool(attrs["simulated"]),
        code_biases=attrs["code_biases"],
        maps=encode_maps(maps),
        **columns,
    )


def add_run(session: Session, run: Run, *, scored: bool = False) -> Run:
    """With `scored`, it becomes the one run of its day that the scoreboard counts."""
    same_time = {"kind": run.kind, "reference_time": run.reference_time}
    earlier = session.scalars(select(Run).filter_by(**same_time)).all()
    if run.kind == RunKind.DAILY:
        session.execute(delete(Refusal).filter_by(day=run.day))
    for damaged in (one for one in earlier if one.damaged):
        note_repair(session, damaged, run.issued_at)
    run.number, run.scored = len(earlier) + 1, scored
    if session.get(Run, run.id):  # After a rollback, the same model and inputs make a second run.
        again = hashlib.sha256(f"{run.id} {run.number}".encode()).hexdigest()[:8]
        run.id = f"{run.id.rpartition('-')[0]}-{again}"
    if scored:
        session.execute(update(Run).filter_by(**same_time).values(scored=False))
    session.add(run)
    return run


def run_maps(session: Session, run: Run) -> xr.Dataset:
    stored = select(Run.maps, Run.code_biases).filter_by(id=run.id)
    encoded, code_biases = session.execute(stored).one()
    attrs = provenance(
        run_id=run.id,
        kind=RunKind(run.kind),
        reference_time=as_datetime64(run.reference_time),
        issued_at=run.issued_at,
        model=run.model,
        inputs=run.inputs,
        missing=run.missing,
        has_indices=run.has_indices,
        simulated=run.simulated,
        code_biases=code_biases,
    )
    return stored_maps(run, f"run {run.id}", encoded, **attrs, live=int(run.live))


def indices_for(session: Session, first: date, last: date, layout: Layout) -> Indices:
    """All that runs from these days could read, even if they are issued late."""
    reach = timedelta(max(layout.history_days, FLUX_DAYS) + 2)
    return load_indices(session, first - reach, last + timedelta(layout.lead_days))


def runs_between(session: Session, first: date, last: date) -> list[Run]:
    chosen = _of_days(_DAILY, first, last)
    return list(session.scalars(chosen.order_by(Run.reference_time, Run.number)))


def scored_run(runs: list[Run]) -> Run:
    """Of one day's runs, oldest first, the one that counts. If that is damaged, the first."""
    return max(runs, key=lambda run: run.scored)


def run_covering(session: Session, day: date, lead_day: int | None = None) -> Run | None:
    """A live run before a hindcast, then the shortest lead, then the newest."""
    last = day - timedelta((lead_day or 1) - 1)
    covering = _of_days(_DAILY, last if lead_day else day - LONGEST_HORIZON, last)
    covering = covering.where(Run.end_time >= start_of(day) + timedelta(1))
    best_first = covering.order_by(Run.live.desc(), Run.reference_time.desc(), Run.number.desc())
    return session.scalar(best_first.limit(1))


@retry_if_damaged
def whole_run_covering(catalogue: Catalogue, day: date) -> Run | None:
    """The same, after reading its maps back."""
    with catalogue.read() as session:
        if run := run_covering(session, day):
            run_maps(session, run)
        return run


def run_span(
    session: Session, first: date = date.min, last: date = date.max
) -> tuple[date, date] | None:
    """The first and the last day that has a run."""
    runs = _of_days(_DAILY, first, last)
    # Apart, because SQLite answers a lone min or max from the index and scans for both together.
    earliest, latest = (
        session.scalar(runs.with_only_columns(edge(Run.reference_time)))
        for edge in (func.min, func.max)
    )
    return (earliest.date(), latest.date()) if earliest and latest else None


def page_of_runs(
    session: Session,
    first: date,
    last: date,
    limit: int,
    after: Run | None,
    kind: RunKind = RunKind.DAILY,
) -> list[Run]:
    listed = select(Run).filter_by(kind=kind, damaged=False)
    chosen = _of_days(listed, first, last)
    if after:
        position = tuple_(Run.reference_time, Run.number)
        chosen = chosen.where(position < (after.reference_time, after.number))
    newest_first = chosen.order_by(Run.reference_time.desc(), Run.number.desc())
    return list(session.scalars(newest_first.limit(limit)))


def _of_days(runs: Select[Run], first: date, last: date) -> Select[Run]:
    end = start_of(last).replace(hour=23, minute=59)
    return runs.where(Run.reference_time.between(start_of(first), end))
