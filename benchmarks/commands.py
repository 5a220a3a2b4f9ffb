"""Whole processes, from start to exit."""

import subprocess
import time
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

from benchmarks.measuring import PLAIN_PYTHON, TECAST, Job, Row, duration, race, run, server


def rows(data: Path, scratch: Path) -> Iterator[Row]:
    imports = {
        "importing numpy, xarray, onnxruntime": _job(
            PLAIN_PYTHON, "-c", "import numpy, xarray, onnxruntime"
        )
    }
    indices = ["--indices", data / "indices/SW-All.csv"]
    small, large = (
        sorted(data.glob(pattern)) for pattern in ("gim/2021/08[012]/*", "gim/2023/03[345]/*")
    )
    for work, arguments, out in [
        ("two-hourly files", small, "out.inx"),
        ("hourly files and indices", [*large, *indices], "out.inx"),
        ("the same to NetCDF", [*large, *indices], "out.nc"),
        ("the same to PNG", [*large, *indices], "out.png"),
    ]:
        job = _job(TECAST, "forecast", *arguments, "--out", scratch / out)
        yield race(f"`tecast forecast`, {work}", job, imports, seconds=5)
    yield race(
        "`tecast point` on a file", _job(TECAST, "point", large[0], "--lat=50", "--lon=5"), imports
    )
    for option in ("--help", "--version"):
        yield race(f"`tecast {option}`", _job(TECAST, option), {})


def mirror_rows(data: Path, scratch: Path) -> Iterator[Row]:
    """A month of simulated maps, from a server that has built none of its files yet."""
    today, catalogue = datetime.now(UTC).date(), ("--data-dir", scratch / "data")
    run(
        TECAST,
        "backfill",
        today - timedelta(30),
        today - timedelta(2),
        "--archive=simulated",
        *catalogue,
    )
    with server(TECAST, "serve", "--no-scheduler", *catalogue, "--port") as (url, _):
        for work, options in [
            ("a month into an empty folder", []),
            ("the month again, unchanged", []),
            ("a month for MintPy, plain and packed", ["--names=mintpy"]),
            ("one day", ["--names=rmextract", f"--start={today}", f"--end={today}"]),
        ]:
            start = time.perf_counter()
            peak = run(TECAST, "mirror", scratch / "ionex", "--server", url, *options)
            taken = duration(time.perf_counter() - start)
            yield [f"`tecast mirror`, {work}", f"{taken}, peak {peak:.0f} MB", "", ""]


def _job(*command: object) -> Job:
    return lambda: subprocess.run(list(map(str, command)), check=True, stdout=subprocess.DEVNULL)
