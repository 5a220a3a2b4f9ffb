"""Timing, and the processes to time."""

import os
import socket
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx

COLUMNS = ["Work", "tecast", "Beside", "Ratio"]
_PLAIN_BIN = Path(os.environ.get("PLAIN_INSTALL", sys.prefix), "bin").absolute()
TECAST, PLAIN_PYTHON = _PLAIN_BIN / "tecast", _PLAIN_BIN / "python"
Row = list[str]
Job = Callable[[], object]


def medians(*jobs: Job, seconds: float = 1.5) -> list[float]:
    """The jobs take turns, so that a busy moment slows them alike."""
    for job in jobs:
        job()
    times: list[list[float]] = [[] for _ in jobs]
    deadline = time.perf_counter() + seconds
    while len(times[0]) < 5 or time.perf_counter() < deadline:
        for job, taken in zip(jobs, times, strict=True):
            start = time.perf_counter()
            job()
            taken.append(time.perf_counter() - start)
    return [statistics.median(taken) for taken in times]


def race(work: str, ours: Job, peers: dict[str, Job], seconds: float = 1.5) -> Row:
    """The ratio is the fastest peer's time over ours."""
    mine, *theirs = medians(ours, *peers.values(), seconds=seconds)
    beside = ", ".join(f"{name} {duration(time)}" for name, time in zip(peers, theirs, strict=True))
    return [work, duration(mine), beside, f"{min(theirs) / mine:.2f}x" if theirs else ""]


def duration(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 1 else f"{1000 * seconds:.3g} ms"


def run(*command: object) -> float:
    """Runs a command to its end, and returns its peak memory in MB."""
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    # Through a small parent: a child's peak starts out at that of the process it was forked from.
    script = (
        "import resource as r, subprocess as s, sys;"
        f"s.run(sys.argv[1:], check=True, **{quiet});"
        "print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss)"
    )
    return int(subprocess.check_output([sys.executable, "-c", script, *map(str, command)])) / 1024


@contextmanager
def server(*command: object, ready: str = "/health", **env: str) -> Iterator[tuple[str, int]]:
    """Starts a command with a free port as its last argument. Gives its URL and process id."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        url = f"http://127.0.0.1:{(port := probe.getsockname()[1])}"
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(
        [*map(str, command), str(port)], env=os.environ | env, **quiet
    ) as process:
        try:
            while process.poll() is None:
                with suppress(httpx.TransportError):
                    if httpx.get(url + ready).is_success:
                        break
                time.sleep(0.1)
            yield url, process.pid
        finally:
            process.terminate()


def memory(pid: int, field: str = "VmHWM") -> float:
    """A process's peak in MB, or with VmRSS what it holds now."""
    return int(Path(f"/proc/{pid}/status").read_text().split(f"{field}:")[1].split()[0]) / 1024
