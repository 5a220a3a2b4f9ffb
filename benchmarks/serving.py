"""The HTTP API, on loopback. The maps are simulated."""

import http.client
import re
import shutil
import sqlite3
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

import httpx
import numpy as np
import orjson

from benchmarks.measuring import TECAST, Job, Row, duration, medians, memory, race, run, server
from tecast_service.catalogue.database import Catalogue
from tecast_service.scoreboard.kept import keep_scoreboards
from tecast_service.settings import sqlite_url

TODAY = datetime.now(UTC).date()
DAY = TODAY - timedelta(2)
POINT = "/point?lat=50&lon=5"
ROUTES = [
    *(f"/forecast/latest{tail}" for tail in ("", "/ionex", "/netcdf", "/map.png")),
    f"/observed/{DAY}",
    *(
        f"/best/today{tail}"
        for tail in ("", "/ionex", "/netcdf", "/map.png", "?variable=departure")
    ),
    f"/best?start={DAY - timedelta(24)}",
    "/now",
    "/alerts",
    f"/ionex/best/{DAY:%Y/%j/codg%j0.%yi.Z}",
    f"/delay?lat=50&lon=5&time={DAY}T12:30&azimuth=10&elevation=30",
    f"/netcdf?start={DAY - timedelta(24)}&end={TODAY}",
    POINT,
    "/runs?limit=25",
    f"/skill?start={TODAY - timedelta(30)}",
    "/skill",
    "/status",
    "/ready",
    "/metrics",
]


def rows(data: Path, scratch: Path) -> Iterator[Row]:
    month, decade = scratch / "month", scratch / "decade"
    sources = "--archive=simulated", "--indices=simulated"
    run(TECAST, "backfill", TODAY - timedelta(31), DAY, *sources, "--data-dir", month)
    _repeat_into_the_past(shutil.copytree(month, decade) / "tecast.db", times=121)
    with server(TECAST, "serve", "--no-scheduler", "--data-dir", month, "--port") as (url, _):
        yield from _beside_peers(url, scratch / "bodies")
        with server(TECAST, "serve", "--no-scheduler", "--data-dir", decade, "--port") as (old, _):
            for route in ROUTES:
                name = re.sub(r"\d{4}-\d\d-\d\d", "DAY", route).partition("lat=")[0].rstrip("?")
                on_30_days = {"30 days": _asking(url, route)}
                yield race(
                    f"`{name}` built afresh, on 10 years", _asking(old, route), on_30_days, 1
                )
            yield race(
                "`/skill` asked again, on 10 years",
                _asking(old, "/skill", fresh=False),
                {"30 days": _asking(url, "/skill", fresh=False)},
            )
    yield from _under_strain(scratch / "demo")


def _asking(url: str, path: str, *, fresh: bool = True, body: bytes | None = None) -> Job:
    """A request on a kept connection. The answer to a very long address is never cached."""
    connection = http.client.HTTPConnection(url.removeprefix("http://"))
    suffix = ("" if "?" in path else "?") + "&" * 2048 if fresh and not body else ""

    def ask() -> None:
        connection.request(
            "POST" if body else "GET", path + suffix, body, {"Content-Type": "application/json"}
        )
        answer = connection.getresponse()
        assert answer.read() and answer.status == 200, path

    return ask


def _beside_peers(url: str, folder: Path) -> Iterator[Row]:
    folder.mkdir()
    paths = {
        "json": "/forecast/latest",
        "ionex": "/forecast/latest/ionex",
        "netcdf": "/forecast/latest/netcdf",
    }
    for name, path in paths.items():
        (folder / name).write_bytes(httpx.get(url + path).content)
    peer = sys.executable, "-m", "benchmarks.peers"
    with server(*peer, "bare", folder, ready="/json") as (bare, _):
        for name in ("json", "ionex"):
            rounds = [[_wrk(url + paths[name]), _wrk(f"{bare}/{name}")] for _ in range(3)]
            ours, limit = np.median(rounds, axis=0)
            yield [
                f"`{paths[name]}`, wrk",
                f"{ours:.0f}/s",
                f"bare FastAPI {limit:.0f}/s",
                f"{ours / limit:.2f}x",
            ]
    with server(*peer, "edr", folder, ready="/docs") as (edr, _):
        position = "/datasets/tec/edr/position?coords=POINT(5%2050)"
        yield race(
            "`/point` built afresh",
            _asking(url, POINT),
            {"xpublish-edr": _asking(edr, position, fresh=False)},
            3,
        )
    yield race(
        "`/point` over 28 days",
        _asking(url, f"{POINT}&start={DAY - timedelta(26)}&end={TODAY}"),
        {},
    )
    for path, work in {
        "/now?south=50&north=50&west=5&east=5": "`/now` for one node",
        f"/netcdf?source=best&start={DAY - timedelta(26)}&end={TODAY}": "28 best days",
        f"/alerts?start={DAY - timedelta(10)}&end={DAY}": "`/alerts` over 11 days",
    }.items():
        yield race(work, _asking(url, path), {})
    for number in (10, 8000):
        lat, lon = np.random.default_rng(0).uniform(-90, 90, (2, number)).tolist()
        asking = _asking(url, "/point", body=orjson.dumps({"lat": lat, "lon": lon}))
        yield race(f"`POST /point`, a day at {number:,} places", asking, {})
    for number in (10, 100_000):
        yield race(f"`POST /delay`, {number:,} rays", _asking(url, "/delay", body=rays(number)), {})


def rays(count: int) -> bytes:
    random = np.random.default_rng(0)
    times = np.datetime64(DAY, "ms") + random.integers(86_400_000, size=count)
    angles = dict(
        zip(
            ("lat", "lon", "azimuth", "elevation"),
            random.uniform(0, 90, (4, count)).tolist(),
            strict=True,
        )
    )
    return orjson.dumps({"time": times.astype(str).tolist(), **angles})


def _wrk(url: str) -> float:
    report = subprocess.check_output(["wrk", "-t1", "-c16", "-d2s", url], text=True)
    assert "Non-2xx" not in report
    return float(report.split("Requests/sec:")[1].split()[0])


def _under_strain(folder: Path) -> Iterator[Row]:
    """A first start: the scheduler takes in 30 days while pictures are drawn."""
    start = time.perf_counter()
    with server(TECAST, "demo", "--data-dir", folder, "--port", ready="/ready") as (url, pid):
        yield ["`tecast demo`, from start to ready", duration(time.perf_counter() - start), "", ""]
        draw, ask, waits = _asking(url, "/forecast/latest/map.png"), _asking(url, POINT), []
        drawing = threading.Thread(target=lambda: [draw() for _ in range(25)])
        drawing.start()
        while drawing.is_alive() or not httpx.get(f"{url}/status").json()["last_tick_at"]:
            asked = time.perf_counter()
            ask()
            waits.append(time.perf_counter() - asked)
            time.sleep(0.02)
        spread = f"median {duration(np.median(waits))}, worst {duration(max(waits))}"
        yield ["`/point` during a backfill and pictures", spread, "", ""]
        medians(
            *(_asking(url, route) for route in ROUTES), _asking(url, "/delay", body=rays(100_000))
        )
        yield ["Peak memory of that server, after every route", f"{memory(pid):.0f} MB", "", ""]


def _repeat_into_the_past(path: Path, times: int) -> None:
    """Copies of the month, each 30 days earlier. Only the real month's maps are ever asked for."""
    shifts = [{"shift": f"-{30 * n} days"} for n in range(1, times + 1)]
    moved = {"day": "date(day, :shift)"} | {
        name: f"datetime({name}, :shift) || '.000000'" for name in ("reference_time", "end_time")
    }
    with closing(sqlite3.connect(path)) as database, database:
        for (table,) in database.execute(
            "SELECT name FROM sqlite_master WHERE type = 'table'"
        ).fetchall():
            columns = [row[1] for row in database.execute(f"PRAGMA table_info({table})")]
            if "day" not in columns:
                continue
            changed = moved | {"id": "id || :shift" if table == "runs" else "NULL"}
            values = ", ".join(changed.get(column, f'"{column}"') for column in columns)
            database.execute(f"CREATE TEMP TABLE month AS SELECT * FROM {table}")
            database.executemany(
                f"INSERT OR IGNORE INTO {table} SELECT {values} FROM month", shifts
            )
            database.execute("DROP TABLE month")
        database.execute("DELETE FROM kept_scoreboards")
    with closing(Catalogue(sqlite_url(path))) as catalogue:
        keep_scoreboards(catalogue)  # As the worker does after it has scored a day.
