"""Hourly updates: how soon they are out, what they cost, and what the catalogue keeps of them."""

import time
from collections.abc import Iterator
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

import httpx
from sqlalchemy import func, select

from benchmarks.measuring import TECAST, Row, duration, memory, server
from tecast import read_ionex
from tecast.maps.ionex.writer import format_ionex
from tecast.times import days_from
from tecast_service.archives.streams.local import simulated_stream_file
from tecast_service.catalogue.database import Catalogue
from tecast_service.catalogue.source_tables import RealtimeMap
from tecast_service.catalogue.tables import Analysis, Run, SourceFile
from tecast_service.clock import Clock
from tecast_service.pipeline.worker import Worker
from tecast_service.settings import load_settings

FILES_A_DAY = 5  # Final, rapid twice, C1PG and C2PG.
RUNS_A_DAY, UPDATES_A_DAY = 2, 25  # With room for a second daily run, and its update.
SCORE_BYTES_A_DAY = 40_000  # About 170 rows of sums, and their index.


class SetClock(Clock):
    time: datetime

    def now(self) -> datetime:
        return self.time


def rows(data: Path, scratch: Path) -> Iterator[Row]:
    yield from _on_real_maps(data / "gim/2023", scratch)
    yield from _as_a_service(scratch)


def _on_real_maps(archive: Path, scratch: Path) -> Iterator[Row]:
    """CODE's final maps stand in for the stream too, which is fair only for what it costs."""
    (stream := scratch / "real stream").mkdir()
    for day in days_from(date(2023, 2, 3), date(2023, 2, 14)):
        maps = read_ionex(archive / f"{day:%j}").isel(time=slice(24)).drop_vars("rms")
        content = format_ionex(maps.assign_attrs(product="realtime"))
        (stream / f"usrg{day:%j}0.{day:%y}i").write_bytes(content)
    settings = load_settings(
        archive=[str(archive)], realtime=str(stream), data_dir=scratch / "real"
    )
    clock, seconds = SetClock(), []
    clock.time = datetime(2023, 2, 14, 6, 30, tzinfo=UTC)
    worker = Worker(settings, catalogue := Catalogue(settings.database, clock))
    worker.introduce_sources(only=True)
    for minutes in (0, 60, 60, 60, 1):
        clock.time += timedelta(minutes=minutes)
        start = time.process_time()
        worker.tick()
        seconds.append(time.process_time() - start)
    yield ["CPU time of a tick that issues an update", duration(max(seconds[1:-1])), "", ""]
    yield ["CPU time of a tick with nothing new", duration(seconds[-1]), "", ""]

    with catalogue.read() as session:
        file, daily, update, analysis, realtime = (
            session.execute(
                select(func.avg(func.length(table.maps))).filter_by(**which)
            ).scalar_one()
            for table, which in (
                (SourceFile, {}),
                (Run, {"kind": "daily"}),
                (Run, {"kind": "update"}),
                (Analysis, {}),
                (RealtimeMap, {}),
            )
        )
    catalogue.close()
    lasting = 365 * (FILES_A_DAY * file + RUNS_A_DAY * daily + SCORE_BYTES_A_DAY)
    passing = 32 * (UPDATES_A_DAY * update + 24 * analysis) + 60 * 24 * realtime
    size = f"{lasting / 1e6:.0f} MB a year, beside a steady {passing / 1e6:.0f} MB for updates"
    yield ["Growth of the catalogue, from the stored size of real maps", size, "", ""]


def _as_a_service(scratch: Path) -> Iterator[Row]:
    """A first start on simulated maps, whose stream then gains the map of this hour."""
    now, stream = datetime.now(UTC), scratch / "stream"
    stream.mkdir()

    def publish(day: date, hours: int) -> None:
        if hours:
            (stream / f"usrg{day:%j}0.{day:%y}i").write_bytes(simulated_stream_file(day, hours))

    for day in days_from(now.date() - timedelta(12), now.date()):
        publish(day, now.hour if day == now.date() else 24)
    sources = "--archive=simulated", "--indices=simulated", f"--realtime={stream}"
    command = TECAST, "serve", *sources, f"--data-dir={scratch / 'data'}", "--port"
    with server(*command) as (url, pid):
        hour = now.replace(minute=0, second=0, microsecond=0)
        first = _seconds_until(url, hour - timedelta(hours=1))
        yield ["First start, until an update serves", duration(first), "", ""]
        publish(now.date(), now.hour + 1)
        yield ["From a map in a folder to its update", duration(_seconds_until(url, hour)), "", ""]
        httpx.get(f"{url}/now").raise_for_status()
        held = f"{memory(pid):.0f} MB, and {memory(pid, 'VmRSS'):.0f} MB at the end"
        yield ["Peak memory of `tecast serve` over all that", held, "", ""]


def _seconds_until(url: str, hour: datetime) -> float:
    start = time.perf_counter()
    while (waited := time.perf_counter() - start) < 600:
        if httpx.get(f"{url}/status").json()["updates"]["newest_update"] == f"{hour:%FT%TZ}":
            return waited
        time.sleep(1)
    raise TimeoutError(f"no update of {hour} came")
