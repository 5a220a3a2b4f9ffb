"""`/skill` on 30 days of scores and on ten years. The years repeat one simulated day's sums."""

import itertools
from collections.abc import Iterator
from datetime import date, timedelta
from pathlib import Path

from fastapi.testclient import TestClient
from sqlalchemy import delete, insert, select

from benchmarks.measuring import Job, Row, duration, medians
from tecast_service.api.app import create_app
from tecast_service.catalogue.base import Base
from tecast_service.catalogue.database import Catalogue
from tecast_service.catalogue.score_tables import KeptScoreboard
from tecast_service.pipeline.worker import Worker
from tecast_service.scoreboard.kept import keep_scoreboards
from tecast_service.settings import load_settings

FIRST, LAST = date(2026, 1, 1), date(2026, 1, 6)
QUERIES = "?format=json", "?by=hour", f"?by=day&start={LAST - timedelta(29)}"


def rows(data: Path, scratch: Path) -> Iterator[Row]:
    month, decade = (_client(scratch / str(days), days) for days in (30, 3650))
    for query in QUERIES:
        short, long = medians(*(_uncached(one, f"/skill{query}") for one in (month, decade)))
        beside = f"30 days {duration(short)}"
        yield [f"`/skill{query}` on ten years", duration(long), beside, f"{short / long:.2f}x"]


def _uncached(client: TestClient, path: str) -> Job:
    """Answers are cached by their query as it is spelled, and empty parameters are passed over."""
    asked = itertools.count()
    return lambda: client.get(path + "&" * next(asked)).raise_for_status()


def _client(folder: Path, days: int) -> TestClient:
    settings = load_settings(archive=["simulated"], data_dir=folder)
    worker = Worker(settings, catalogue := Catalogue(settings.database))
    worker.introduce_sources(only=True)
    worker.backfill(FIRST, LAST, progress=lambda _: None)
    with catalogue.write() as session:
        for name in ("verifications", "score_sums", "served_sums"):
            table = Base.metadata.tables[name]
            last = session.execute(select(table).filter_by(day=LAST)).mappings().all()
            session.execute(delete(table))
            for day in (LAST - timedelta(back) for back in range(days)):
                session.execute(insert(table), [{**row, "day": day} for row in last])
        session.execute(delete(KeptScoreboard))
    keep_scoreboards(catalogue)
    return TestClient(create_app(settings, catalogue))
