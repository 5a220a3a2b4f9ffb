"""An operator's word on a source file: that it must not be read, or that it may be again."""

import re
from datetime import timedelta

from sqlalchemy import select
from sqlalchemy.orm import Session

from tecast.errors import InputError
from tecast_service.catalogue.damage import retry_if_damaged
from tecast_service.catalogue.database import Catalogue
from tecast_service.catalogue.files import choose_as_truth, versions_of
from tecast_service.catalogue.tables import FileStatus, SourceFile
from tecast_service.pipeline.scoring import score_days
from tecast_service.scoreboard.kept import keep_scoreboards


def withdraw(catalogue: Catalogue, which: str) -> SourceFile:
    """`which` is a file's name, for its newest version, or the start of its SHA-256."""
    return _change(catalogue, which, withdrawn=True)


def restore(catalogue: Catalogue, which: str) -> SourceFile:
    return _change(catalogue, which, withdrawn=False)


def _change(catalogue: Catalogue, which: str, *, withdrawn: bool) -> SourceFile:
    with catalogue.lock():
        with catalogue.write(publish=True) as session:
            file = _find(session, which, withdrawn=not withdrawn)
            file.status = FileStatus.WITHDRAWN if withdrawn else FileStatus.SUPERSEDED
            in_use = FileStatus.CURRENT, FileStatus.SUPERSEDED
            versions = [one for one in versions_of(session, file) if one.status in in_use]
            for one in versions:
                one.status = FileStatus.CURRENT if one is versions[-1] else FileStatus.SUPERSEDED
            choose_as_truth(session, file.day, None)
        retry_if_damaged(score_days)(catalogue, file.day - timedelta(1), file.day + timedelta(1))
        keep_scoreboards(catalogue)
    return file


def _find(session: Session, which: str, *, withdrawn: bool) -> SourceFile:
    name = which.encode(errors="backslashreplace").decode().rpartition("/")[2]
    matches = SourceFile.name == name
    if re.fullmatch("[0-9a-fA-F]{6,64}", name):
        matches |= SourceFile.sha256.startswith(name.lower())
    files = session.scalars(select(SourceFile).where(matches).order_by(SourceFile.version)).all()
    if not files:
        raise InputError(f"{name}: is neither the name nor the hash of a file in the catalogue")
    if len({(file.day, file.centre, file.product) for file in files}) > 1:
        hashes = ", ".join(f"{file.sha256[:12]} ({file.day})" for file in files[:5])
        raise InputError(f"{name}: fits several files; give one of the hashes {hashes}")
    # By name, the same command twice must not go on to withdraw the version before.
    chosen = [file for file in files if file.status == FileStatus.WITHDRAWN] if withdrawn else files
    if not chosen:
        raise InputError(f"{name}: is not withdrawn")
    return chosen[-1]
