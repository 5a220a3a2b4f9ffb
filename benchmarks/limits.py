"""How quickly input past a limit is refused, by a process that may hold 1 GB."""

import gzip
import subprocess
import time
from collections.abc import Iterator
from datetime import date
from pathlib import Path
from resource import RLIMIT_DATA, setrlimit

import ncompress

from benchmarks.measuring import TECAST, Row, duration
from tecast.maps.products import Product
from tecast_service.archives.simulated import simulated_file


def rows(data: Path, scratch: Path) -> Iterator[Row]:
    good = simulated_file(Product.FINAL, date(2026, 3, 20))
    count = b"25" + b" " * 54 + b"# OF"
    files = {
        "A gzip bomb of 4 GiB": gzip.compress(bytes(2**24)) * 256,
        "A compress bomb of 512 MiB": ncompress.compress(bytes(2**29)),
        "A header claiming a billion maps": good.replace(count, b"1000000000" + count[10:]),
        "A header claiming 3.6 million columns": good.replace(
            b"180.0   5.0  ", b"180.0 .0001  ", 1
        ),
        "60 million empty lines": good + b"\n" * 60_000_000,
    }
    for work, content in files.items():
        (path := scratch / "file").write_bytes(content)
        start = time.perf_counter()
        done = subprocess.run(
            [TECAST, "forecast", path, "--out", scratch / "out.nc"],
            capture_output=True,
            preexec_fn=lambda: setrlimit(RLIMIT_DATA, (2**30, 2**30)),
        )
        assert b"the limit of" in done.stderr, done.stderr
        yield [f"{work}, whole process", duration(time.perf_counter() - start), "", ""]
