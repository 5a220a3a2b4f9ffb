"""Published runs, and the reasons why some days have none."""

import hashlib
import json
from datetime import date, datetime, timedelta

import xarray as xr
from sqlalchemy import delete, func, select, tuple_
from sqlalchemy.orm import Session

from tecast.forecasting.inputs import LEAD_DAYS
from tecast.forecasting.run import run_attributes
from tecast.maps.products import Product
from tecast_service.catalogue.packing import pack_maps, unpack_maps
from tecast_service.catalogue.tables import Refusal, Run


def add_run(session: Session, maps: xr.Dataset, *, model_id: str, live: bool) -> Run:
    attrs = maps.attrs
    day, inputs = date.fromisoformat(attrs["run_day"]), json.loads(attrs["inputs"])
    number = len(runs_between(session, day, day)) + 1
    # After a rollback, the same model and inputs make a second run, which needs its own name.
    again = hashlib.sha256(f"{attrs['run_id']} {number}".encode()).hexdigest()[:8]
    all_rapid = all(file["product"] == Product.RAPID for file in inputs)
    run = Run(
        id=f"{day:%Y%m%d}-{again}" if session.get(Run, attrs["run_id"]) else attrs["run_id"],
        day=day,
        number=number,
        issued_at=datetime.fromisoformat(attrs["issued_at"]),
        live=live,
        model_id=model_id,
        model=attrs["model"],
        input_product=Product.RAPID if all_rapid else Product.FINAL,
        inputs=inputs,
        missing=attrs["missing"].split(),
        has_indices=bool(attrs["has_indices"]),
        simulated=bool(attrs["simulated"]),
        code_biases=attrs["code_biases"],
        maps=pack_maps(maps, ("vtec", "rms")),
    )
    session.add(run)
    session.execute(delete(Refusal).filter_by(day=day))
    return run


def run_maps(session: Session, run: Run) -> xr.Dataset:
    packed, code_biases = session.execute(
        select(Run.maps, Run.code_biases).filter_by(id=run.id)
    ).one()
    attrs = run_attributes(
        run_id=run.id,
        day=run.day,
        issued_at=run.issued_at,
        model=run.model,
        inputs=run.inputs,
        missing=run.missing,
        has_indices=run.has_indices,
        simulated=run.simulated,
        code_biases=code_biases,
    )
    return unpack_maps(packed, **attrs, live=int(run.live))


def runs_between(session: Session, first: date, last: date) -> list[Run]:
    chosen = select(Run).where(Run.day.between(first, last))
    return list(session.scalars(chosen.order_by(Run.day, Run.number)))


def run_covering(session: Session, day: date, lead_day: int | None = None) -> Run | None:
    """A live run before a hindcast, then the shortest lead, then the newest."""
    leads = [lead_day] if lead_day else range(1, LEAD_DAYS + 1)
    covering = select(Run).where(Run.day.in_([day - timedelta(lead - 1) for lead in leads]))
    return session.scalar(
        covering.order_by(Run.live.desc(), Run.day.desc(), Run.number.desc()).limit(1)
    )


def run_span(session: Session) -> tuple[date, date] | None:
    """The first and the last day that has a run."""
    # Apart, because SQLite answers a lone min or max from the index and scans for both together.
    first, last = (session.scalar(select(edge(Run.day))) for edge in (func.min, func.max))
    return (first, last) if first and last else None


def page_of_runs(
    session: Session, first: date, last: date, limit: int, after: Run | None
) -> list[Run]:
    chosen = select(Run).where(Run.day.between(first, last))
    if after:
        chosen = chosen.where(tuple_(Run.day, Run.number) < (after.day, after.number))
    newest_first = chosen.order_by(Run.day.desc(), Run.number.desc())
    return list(session.scalars(newest_first.limit(limit)))
