"""Memory and responsiveness of one server on loopback, under each load in turn. Simulated maps."""

import http.client
import os
import signal
import site
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import timedelta
from functools import partial
from importlib import import_module
from pathlib import Path

import orjson

from benchmarks.measuring import TECAST, Row, duration, memory, run, server
from benchmarks.serving import DAY, POINT, TODAY, rays

AT_ONCE = 40
SOURCES = "--archive=simulated", "--indices=simulated"
Client = Callable[[], object]  # Makes one request, and returns its status.


def rows(data: Path, scratch: Path) -> Iterator[Row]:
    first = TODAY - timedelta(72)
    run(TECAST, "backfill", first - timedelta(3), DAY, *SOURCES, "--data-dir", scratch)
    with server(TECAST, "serve", "--no-scheduler", "--data-dir", scratch, "--port") as (url, pid):
        for work, clients in _loads(url.removeprefix("http://")).items():
            yield _watched(work, clients, url, pid)
    yield _frozen_postgres()


def _loads(host: str) -> dict[str, list[Client]]:
    ask, full = partial(_ask, host), rays(100_000)
    wrong = orjson.dumps(orjson.loads(rays(1)) | {"lat": ["north"] * 100_000})
    unknown = orjson.dumps({f"key{number}": 0 for number in range(1_100_000)})
    month = f"/netcdf?start={TODAY - timedelta(31)}&end={TODAY}"
    weeks = f"&start={TODAY - timedelta(69)}&end={TODAY}&step=1"
    return {
        "300 uploads, broken off after 10 MiB": [partial(_upload, host, full, stall=False)] * 300,
        "A body of 100,000 wrong values": [partial(ask, "/delay", wrong)],
        "A body of 15 MB of unknown keys": [partial(ask, "/delay", unknown)],
        "40 POSTs of 100,000 rays": [partial(ask, "/delay", full)] * AT_ONCE,
        "The same, as CSV": [partial(ask, "/delay?format=csv", full)] * AT_ONCE,
        "40 stalled uploads": [partial(_upload, host, full, stall=True)] * AT_ONCE,
        "40 months of `/netcdf`": [partial(ask, f"{month}&south=-89.{n}") for n in range(AT_ONCE)],
        "40 `/point` of 100,000 values": [
            partial(ask, f"{POINT}.{n}{weeks}") for n in range(AT_ONCE)
        ],
        "40 pictures": [
            partial(ask, f"/forecast/{DAY}/map.png?time={DAY}T12:{n:02}") for n in range(AT_ONCE)
        ],
    }


def _watched(work: str, clients: list[Client], url: str, pid: int) -> Row:
    """Runs the clients, 40 at once, and meanwhile keeps asking for two answers."""
    ask = partial(_ask, url.removeprefix("http://"))
    probes = [partial(ask, path) for path in ("/health", "/forecast/latest")]
    probes[-1]()
    waits = []
    with ThreadPoolExecutor(AT_ONCE) as pool:
        jobs = [pool.submit(_timed, client) for client in clients]
        while not waits or not all(job.done() for job in jobs):
            for status, seconds in map(_timed, probes):
                assert status == 200, status
                waits.append(seconds)
            time.sleep(0.05)
    results = [job.result() for job in jobs]
    counts = Counter(status for status, _ in results)
    outcomes = ", ".join(
        f"{count} x {status} within {duration(max(s for code, s in results if code == status))}"
        for status, count in counts.items()
    )
    seen = f"peak {memory(pid):.0f} MB so far; `/health` and `/forecast/latest` within "
    return [work, seen + duration(max(waits)), outcomes, ""]


def _timed(client: Client) -> tuple[object, float]:
    start = time.perf_counter()
    return client(), time.perf_counter() - start


def _ask(host: str, path: str, body: bytes | None = None) -> int:
    with closing(http.client.HTTPConnection(host, timeout=60)) as connection:
        connection.request("POST" if body else "GET", path, body)
        answer = connection.getresponse()
        answer.read()
        return answer.status


def _upload(host: str, body: bytes, *, stall: bool) -> object:
    with closing(http.client.HTTPConnection(host, timeout=60)) as connection:
        connection.request(
            "POST", "/delay", body[: 10 * 2**20], {"Content-Length": len(body) * 3 // 2}
        )
        return connection.getresponse().status if stall else "broken off"


def _frozen_postgres() -> Row:
    site.addsitedir(str(Path(__file__).parents[1] / "tests"))
    with import_module("support.postgres").Postgres() as postgres:
        command = TECAST, "serve", *SOURCES, "--port"
        database = {"TECAST_DATABASE_URL": postgres.new_database()}
        with server(*command, ready="/ready", **database):
            pass
        command = TECAST, "serve", "--no-scheduler", "--port"
        with server(*command, ready="/forecast/latest", **database) as (url, pid):
            ask = partial(_ask, url.removeprefix("http://"))
            ask("/forecast/latest")
            parent = (postgres.folder / "data/postmaster.pid").read_text().split()[0]
            ours = [parent, *Path(f"/proc/{parent}/task/{parent}/children").read_text().split()]

            def later() -> int:
                time.sleep(4)
                return ask("/ready")

            try:
                for process in ours:
                    os.kill(int(process), signal.SIGSTOP)
                return _watched("A frozen Postgres, and `/ready` 4 s into it", [later], url, pid)
            finally:
                for process in ours:
                    os.kill(int(process), signal.SIGCONT)
