"""Whole processes, from start to exit."""

import subprocess
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measuring import PLAIN_PYTHON, TECAST, Job, Row, race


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
    yield race("`tecast --help`", _job(TECAST, "--help"), {})


def _job(*command: object) -> Job:
    return lambda: subprocess.run(list(map(str, command)), check=True, stdout=subprocess.DEVNULL)
