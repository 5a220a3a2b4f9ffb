"""The connection: SQLite or Postgres, migrated at start, with one lock for all writers."""

import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path
from typing import Any

import filelock
from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy import URL, Connection, Engine, create_engine, event, func, make_url, select
from sqlalchemy.exc import ArgumentError, DBAPIError
from sqlalchemy.orm import Session, sessionmaker

from tecast.errors import TecastError
from tecast_service.catalogue import state
from tecast_service.catalogue.damage import DamagedError, set_aside
from tecast_service.clock import Clock

LOCK_POLL_SECONDS = 0.02
_LOCK_NUMBERS = {"migration": 0x7ECA5700, "pipeline": 0x7ECA5701}


class CatalogueError(TecastError):
    """The database cannot be used."""


class Catalogue:
    def __init__(self, url: str, clock: Clock | None = None) -> None:
        self.clock = clock or Clock()
        self.engine = _engine(url)
        # Both as last seen, for answers that should not wait for the database.
        self.revision: str | None = None  # Changes with every publication.
        self.simulated = False
        self.disk_problem = ""  # A full disk cannot be noted in the database.
        self._session = sessionmaker(self.engine, expire_on_commit=False)
        self._writer = self.engine.execution_options(writing=True)
        try:
            self._migrate()
            self.look_for_changes()
        except DBAPIError as error:
            raise CatalogueError(describe_failure(error)) from None

    @contextmanager
    def read(self) -> Iterator[Session]:
        """Whoever meets something damaged sets it aside, so that the next reader goes past it."""
        try:
            with self._session() as session:
                yield session
        except DamagedError as error:
            with self.write(publish=True) as session:
                set_aside(session, error, self.clock.now())
            raise

    @contextmanager
    def write(self, *, publish: bool = False) -> Iterator[Session]:
        """One transaction. With `publish`, API processes learn that their answers are old."""
        with self._session(bind=self._writer) as session, session.begin():
            yield session
            if publish:
                state.put(session, state.REVISION, uuid.uuid4().hex)
        if publish:
            self.look_for_changes()

    def look_for_changes(self) -> None:
        with self.read() as session:
            self.simulated = state.is_simulated(session)
            self.revision = state.get(session, state.REVISION)

    @contextmanager
    def lock(self, name: str = "pipeline") -> Iterator[None]:
        """Wait until no other process or thread holds it. A killed holder lets go by itself."""
        if self.engine.dialect.name == "sqlite":
            lock = filelock.FileLock(f"{self.engine.url.database}.{name}.lock")
            while not _acquired(lock):
                self._wait()
            try:
                yield
            finally:
                lock.release()
            return
        number = _LOCK_NUMBERS[name]
        with self.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
            while not connection.scalar(select(func.pg_try_advisory_lock(number))):
                self._wait()
            try:
                yield
            finally:
                connection.scalar(select(func.pg_advisory_unlock(number)))

    def close(self) -> None:
        self.engine.dispose()

    def _wait(self) -> None:
        self.clock.check()
        time.sleep(LOCK_POLL_SECONDS)

    def _migrate(self) -> None:
        with self.lock("migration"), self._writer.begin() as connection:
            try:
                command.upgrade(migration_config(connection), "head")
            except CommandError as error:
                raise CatalogueError(f"the catalogue is from a newer tecast ({error})") from None


def migration_config(connection: Connection) -> Config:
    config = Config(attributes={"connection": connection})
    scripts = str(files("tecast_service.migrations"))
    config.set_main_option("script_location", scripts.replace("%", "%%"))
    return config


def describe_failure(error: DBAPIError) -> str:
    return f"the database cannot be used: {str(error.orig).strip().splitlines()[0]}"


def _acquired(lock: filelock.BaseFileLock) -> bool:
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        return False
    return True


def _engine(text: str) -> Engine:
    try:
        url = make_url(text)
    except (ArgumentError, ValueError):
        url = URL.create("invalid")
    if url.get_backend_name() in ("postgres", "postgresql"):
        limits = {"connect_timeout": 5, "tcp_user_timeout": 30_000, "keepalives_idle": 30}
        url = url.set(drivername="postgresql+psycopg")
        return create_engine(url, pool_pre_ping=True, connect_args=limits, hide_parameters=True)
    if url.get_backend_name() != "sqlite" or url.database in (None, "", ":memory:"):
        raise CatalogueError(
            "TECAST_DATABASE_URL must be postgresql://user:password@host/database or sqlite:///file"
        )
    try:
        Path(str(url.database)).parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise CatalogueError(
            f"{error.filename}: cannot hold the catalogue ({error.strerror})"
        ) from None
    engine = create_engine(url, connect_args={"timeout": 30}, hide_parameters=True)

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _: object) -> None:
        connection.isolation_level = None  # Python's own BEGIN would leave migrations out.
        connection.executescript("PRAGMA journal_mode=WAL; PRAGMA foreign_keys=ON")

    @event.listens_for(engine, "begin")
    def begin(connection: Connection) -> None:
        # A transaction that reads first cannot wait for the write lock later, only fail.
        writing = connection.get_execution_options().get("writing")
        connection.exec_driver_sql("BEGIN IMMEDIATE" if writing else "BEGIN")

    return engine
