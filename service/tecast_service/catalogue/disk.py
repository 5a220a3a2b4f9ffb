"""Whether the catalogue has room to grow."""

import errno
import shutil
import sqlite3
from contextlib import suppress
from pathlib import Path

import psycopg
from sqlalchemy.exc import DBAPIError
from sqlalchemy.orm import Session

from tecast_service.catalogue import state
from tecast_service.catalogue.database import Catalogue

LEAST_FREE_BYTES = 50 * 10**6  # About a month of maps and runs.
# SQLite reports a quota, or a limit on the size of files, as a failed write.
_SQLITE_FULL = sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_WRITE, sqlite3.SQLITE_IOERR_SHMSIZE


def note_disk(catalogue: Catalogue, error: BaseException | None) -> None:
    """After a tick, with the error that ended it. Other processes learn it if there is room."""
    failed = f"The catalogue's disk is full: {_cause(error)}." if _is_full(error) else ""
    catalogue.disk_problem = failed or _shortage(catalogue)
    with suppress(DBAPIError, OSError), catalogue.write() as session:
        state.put(session, state.DISK, catalogue.disk_problem)


def disk_problem(catalogue: Catalogue, session: Session) -> str:
    shares_the_disk = catalogue.engine.dialect.name == "sqlite"
    told = catalogue.disk_problem or state.get(session, state.DISK)
    return told or (_shortage(catalogue) if shares_the_disk else "")


def _shortage(catalogue: Catalogue) -> str:
    # Postgres does not tell its free space. Under Docker, the worker's disk is also the volume's.
    is_sqlite = catalogue.engine.dialect.name == "sqlite"
    folder = Path(str(catalogue.engine.url.database)).parent if is_sqlite else Path()
    with suppress(OSError):
        if (free := shutil.disk_usage(folder).free) < LEAST_FREE_BYTES:
            return f"The disk under {folder.resolve()} is almost full: {free // 10**6} MB are free."
    return ""


def _cause(error: BaseException | None) -> str:
    return str(error.orig if isinstance(error, DBAPIError) else error).splitlines()[0]


def _is_full(error: BaseException | None) -> bool:
    cause = error.orig if isinstance(error, DBAPIError) else error
    if isinstance(cause, sqlite3.Error):
        return cause.sqlite_errorcode in _SQLITE_FULL
    if isinstance(cause, OSError):
        return cause.errno in (errno.ENOSPC, errno.EDQUOT)
    return isinstance(cause, psycopg.errors.DiskFull)
