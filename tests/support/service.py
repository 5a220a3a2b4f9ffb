"""The whole service in this process, on a clock that the test moves."""

from datetime import UTC, date, datetime, timedelta
from functools import cached_property

import pytest
from fastapi.testclient import TestClient
from sqlalchemy import select

from tecast.forecasting.model import load_model
from tecast_service.api.app import create_app
from tecast_service.catalogue import models
from tecast_service.catalogue.database import Catalogue
from tecast_service.clock import Clock
from tecast_service.pipeline.scheduler import Scheduler
from tecast_service.pipeline.worker import Worker
from tecast_service.settings import load_settings


def at(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


class FakeClock(Clock):
    def __init__(self, time):
        super().__init__()
        self.time, self.waits = time, []

    def now(self):
        return self.time

    def sleep(self, seconds):
        self.waits.append(seconds)
        self.time += timedelta(seconds=seconds)


class Service:
    def __init__(self, url, now, **options):
        self.url, self.clock, self.options = url, FakeClock(now), options
        self.settings = load_settings(database_url=url, **options)
        self.catalogue = Catalogue(url, self.clock)
        self.app = create_app(self.settings, self.catalogue)
        self.client = TestClient(self.app)
        self.get, self.post = self.client.get, self.client.post

    @cached_property
    def worker(self):
        return Worker(self.settings, self.catalogue)

    @cached_property
    def scheduler(self):
        return Scheduler(self.worker, 60)

    def tick(self, now=None):
        self.clock.time = at(now) if now else self.clock.time
        self.scheduler.tick()

    def backfill(self, first, last, **options):
        self.worker.introduce_sources(only=False)
        return self.worker.backfill(first, last, progress=lambda _: None, **options)

    def json(self, path):
        answer = self.get(path)
        assert answer.status_code == 200, answer.text
        return answer.json()

    def rows(self, table):
        with self.catalogue.read() as session:
            return list(session.scalars(select(table).order_by(*table.__table__.primary_key)))

    def close(self):
        self.catalogue.close()

    def flip_a_byte(self, table, column="maps", **which):
        """In the middle of what the catalogue holds, and behind its back."""
        with self.catalogue.write() as session:
            row = session.scalars(select(table).filter_by(**which)).one()
            content = bytearray(getattr(row, column))
            content[len(content) // 2] ^= 1
            setattr(row, column, bytes(content))

    def conditions(self):
        return {one["kind"]: one["message"] for one in self.json("/status")["conditions"]}

    def deploy(self, path):
        model = load_model(path)
        with self.catalogue.write() as session:
            models.add_model(session, model, self.clock.now())
            models.deploy(session, model.id, self.clock.now())
        return model


def october(day):
    return date(2026, 10, day)


def pick(document, *keys):
    return tuple(document[key] for key in keys)


# For tests of rules that do not depend on the database.
on_sqlite = pytest.mark.parametrize("new_database", ["sqlite"], indirect=True)
