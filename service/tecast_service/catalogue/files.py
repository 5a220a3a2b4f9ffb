"""Source files and their maps."""

from datetime import date, datetime
from itertools import groupby

import xarray as xr
from sqlalchemy import ColumnElement, delete, false, func, select, update
from sqlalchemy.orm import Session

from tecast.errors import InputError
from tecast.maps.dataset import first_day
from tecast.maps.products import OBSERVED
from tecast_service.catalogue import state
from tecast_service.catalogue.damage import note_repair, retry_if_damaged, stored_maps
from tecast_service.catalogue.database import Catalogue
from tecast_service.catalogue.encoding import encode_maps
from tecast_service.catalogue.source_tables import Attempt
from tecast_service.catalogue.tables import FileStatus, SourceFile

_SET_ASIDE = FileStatus.WITHDRAWN, FileStatus.DAMAGED
_READABLE = SourceFile.status.not_in(_SET_ASIDE)
_OBSERVED: ColumnElement[bool] = SourceFile.product.in_(OBSERVED) & _READABLE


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
        middle_day=bool(attrs.get("middle_day")),
        code_biases=attrs["code_biases"],
        maps=encode_maps(maps),
    )


def add_file(session: Session, file: SourceFile) -> SourceFile | None:
    """Make this content its product's current version. None if it is that already, or withdrawn."""
    require_same_kind_of_data(session, file.name, file.simulated)
    versions = versions_of(session, file)
    held = next((one for one in versions if one.sha256 == file.sha256), None)
    for damaged in (one for one in versions if one.status == FileStatus.DAMAGED):
        note_repair(session, damaged, file.fetched_at)
    if held and held.status in (FileStatus.CURRENT, FileStatus.WITHDRAWN):
        return None
    if held:
        held.maps = file.maps
    if file.product in OBSERVED:
        choose_as_truth(session, file.day, None)
    stored = held or file
    for other in versions:
        if other.status == FileStatus.CURRENT:
            other.status = FileStatus.SUPERSEDED
    if not versions or stored is not versions[-1]:
        stored.version = versions[-1].version + 1 if versions else 1
    stored.status, stored.archive = FileStatus.CURRENT, file.archive
    session.add(stored)
    return stored


def choose_as_truth(session: Session, day: date, file: SourceFile | None) -> None:
    chosen = SourceFile.id == file.id if file else false()
    session.execute(
        update(SourceFile).filter_by(day=day, is_truth=True).where(~chosen).values(is_truth=False)
    )
    session.execute(
        update(SourceFile).where(chosen).filter_by(is_truth=False).values(is_truth=True)
    )


def note_deletion(session: Session, folder: str, day: date) -> None:
    """Some file of the day has gone. Those that are left become current as they are read again."""
    of_day = update(SourceFile).filter_by(archive=folder, day=day)
    session.execute(of_day.where(_READABLE).values(status=FileStatus.DELETED))
    choose_as_truth(session, day, None)
    session.execute(delete(Attempt).filter_by(archive=folder, day=day))


def versions_of(session: Session, file: SourceFile) -> list[SourceFile]:
    """Every stored version of the same centre's product for the same day, oldest first."""
    same = select(SourceFile).filter_by(day=file.day, centre=file.centre, product=file.product)
    return list(session.scalars(same.order_by(SourceFile.version)))


def require_same_kind_of_data(session: Session, name: str, simulated: bool) -> None:
    kind = state.SIMULATED if simulated else state.REAL
    held = state.get(session, state.DATA)
    if not held:
        state.put(session, state.DATA, kind)
    elif held != kind:
        raise InputError(
            f"{name}: is {kind}, and this catalogue holds {held} maps; give it its own"
        )


def all_files(session: Session, first: date = date.min, last: date = date.max) -> list[SourceFile]:
    """Whatever their status, and without their maps; each product's versions oldest first."""
    chosen = select(SourceFile).where(SourceFile.day.between(first, last))
    order = SourceFile.day, SourceFile.version, SourceFile.centre, SourceFile.product
    return list(session.scalars(chosen.order_by(*order)))


def files_between(session: Session, first: date, last: date) -> list[SourceFile]:
    """Those that may be read."""
    whole = (file for file in all_files(session, first, last) if file.status not in _SET_ASIDE)
    days = (list(files) for _, files in groupby(whole, lambda file: file.day))
    return [file for files in days for file in files if not _has_given_way(file, files)]


def _has_given_way(file: SourceFile, of_its_day: list[SourceFile]) -> bool:
    """People prune their folders, so a deleted file is still read if nothing takes its place."""
    if file.status != FileStatus.DELETED or file.product not in OBSERVED:
        return False
    return any(
        (other.status, other.centre) == (FileStatus.CURRENT, file.centre)
        and other.product in OBSERVED
        and not other.quality
        for other in of_its_day
    )


def withdrawn_hashes(session: Session, first: date, last: date) -> set[str]:
    withdrawn = select(SourceFile.sha256).filter_by(status=FileStatus.WITHDRAWN)
    return set(session.scalars(withdrawn.where(SourceFile.day.between(first, last))))


def flawed_files(session: Session, limit: int) -> list[SourceFile]:
    """Current files in which quality control found something, the newest day first."""
    flawed = select(SourceFile).where(SourceFile.quality > "").filter_by(status=FileStatus.CURRENT)
    in_order = flawed.order_by(SourceFile.day.desc(), SourceFile.name)
    return list(session.scalars(in_order.limit(limit)))


def observed_days(session: Session, first: date = date.min, last: date = date.max) -> list[date]:
    days = select(SourceFile.day).where(SourceFile.day.between(first, last), _OBSERVED)
    return list(session.scalars(days.distinct().order_by(SourceFile.day)))


def newest_observed_day(session: Session, until: date = date.max) -> date | None:
    return session.scalar(
        select(func.max(SourceFile.day)).where(SourceFile.day <= until, _OBSERVED)
    )


def first_observed_day(session: Session, since: date = date.min) -> date | None:
    return session.scalar(
        select(func.min(SourceFile.day)).where(SourceFile.day >= since, _OBSERVED)
    )


def file_maps(session: Session, file: SourceFile, *, with_rms: bool = True) -> xr.Dataset:
    stored = select(SourceFile.maps, SourceFile.code_biases).filter_by(id=file.id)
    encoded, code_biases = session.execute(stored).one()
    return stored_maps(
        file,
        file.name,
        encoded,
        with_rms=with_rms,
        source=file.name,
        centre=file.centre,
        product=file.product,
        sha256=file.sha256,
        simulated=int(file.simulated),
        middle_day=int(file.middle_day),
        code_biases=code_biases,
    )


@retry_if_damaged
def maps_of_day(catalogue: Catalogue, day: date) -> list[xr.Dataset]:
    with catalogue.read() as session:
        return [file_maps(session, file) for file in files_between(session, day, day)]
