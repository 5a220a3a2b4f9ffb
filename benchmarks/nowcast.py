"""`tecast.nowcast` on real files, with a few days of maps and with many."""

import time
from collections.abc import Iterator
from pathlib import Path

import tecast
from benchmarks.measuring import Row, duration


def rows(data: Path, scratch: Path) -> Iterator[Row]:
    indices = tecast.read_indices(data / "indices/SW-All.csv")
    rapid, stream = sorted(data.glob("rapid/*/*/*")), sorted(data.glob("realtime/jpl/*"))
    for days, streamed in ((4, 5), (14, 14)):
        start = time.perf_counter()
        update = tecast.nowcast(rapid[:days], stream[:streamed], indices)
        work = f"`nowcast`, fitted on {days} days of files ({update.attrs['run_kind']})"
        yield [work, duration(time.perf_counter() - start), "", ""]
