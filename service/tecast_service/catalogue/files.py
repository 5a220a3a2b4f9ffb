"""Source files and their maps."""

from datetime import date, datetime

import xarray as xr
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from tecast.errors import InputError
from tecast.maps.dataset import first_day
from tecast.maps.products import OBSERVED
from tecast_service.catalogue import state
from tecast_service.catalogue.database import Catalogue
from tecast_service.catalogue.packing import pack_maps, unpack_maps
from tecast_service.catalogue.tables import SourceFile


def new_file(maps: xr.Dataset, archive: str, fetched_at: datetime) -> SourceFile:
    attrs = maps.attrs
    return SourceFile(
        day=first_day(maps),
        centre=attrs["centre"],
        product=attrs["product"],
        sha256=attrs["sha256"],
        name=attrs["source"],
        archive=archive,
        fetched_at=fetched_at,
        simulated=bool(attrs["simulated"]),
        code_biases=attrs["code_biases"],
        maps=pack_maps(maps, ("vtec",)),
    )


def add_file(session: Session, file: SourceFile) -> bool:
    """Store the file as its product's next version, unless that content is there already."""
    require_same_kind_of_data(session, file.name, file.simulated)
    same_product = select(SourceFile.sha256).filter_by(
        day=file.day, centre=file.centre, product=file.product
    )
    versions = session.scalars(same_product).all()
    if file.sha256 in versions:
        return False
    file.version = len(versions) + 1
    session.add(file)
    return True


def require_same_kind_of_data(session: Session, name: str, simulated: bool) -> None:
    kind = state.SIMULATED if simulated else state.REAL
    held = state.get(session, state.DATA)
    if not held:
        state.put(session, state.DATA, kind)
    elif held != kind:
        raise InputError(
            f"{name}: is {kind}, and this catalogue holds {held} maps; give it its own"
        )


def files_between(session: Session, first: date, last: date) -> list[SourceFile]:
    """Without their maps; each product's versions oldest first."""
    chosen = select(SourceFile).where(SourceFile.day.between(first, last))
    return list(session.scalars(chosen.order_by(SourceFile.day, SourceFile.version)))


def observed_days(session: Session, first: date = date.min, last: date = date.max) -> list[date]:
    days = select(SourceFile.day).where(
        SourceFile.day.between(first, last), SourceFile.product.in_(OBSERVED)
    )
    return list(session.scalars(days.distinct().order_by(SourceFile.day)))


def newest_observed_day(session: Session) -> date | None:
    return session.scalar(select(func.max(SourceFile.day)).where(SourceFile.product.in_(OBSERVED)))


def file_maps(session: Session, file: SourceFile) -> xr.Dataset:
    stored = select(SourceFile.maps, SourceFile.code_biases).filter_by(id=file.id)
    packed, code_biases = session.execute(stored).one()
    return unpack_maps(
        packed,
        source=file.name,
        centre=file.centre,
        product=file.product,
        sha256=file.sha256,
        simulated=int(file.simulated),
        code_biases=code_biases,
    )


def maps_of_day(catalogue: Catalogue, day: date) -> list[xr.Dataset]:
    with catalogue.read() as session:
        return [file_maps(session, file) for file in files_between(session, day, day)]
