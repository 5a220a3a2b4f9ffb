"""A month's and a year's backfill from a mirror on loopback. The maps are simulated."""

import sys
import time
from collections.abc import Iterator
from datetime import date
from pathlib import Path

from benchmarks.measuring import TECAST, Row, run, server
from tecast.maps.ionex.packing import pack
from tecast.maps.products import CODE_NAMES, Product
from tecast.times import days_from
from tecast_service.archives.simulated import simulated_file

FIRST = date(2026, 1, 1)


def write_day(root: Path, day: date, products: tuple[Product, ...] = tuple(CODE_NAMES)) -> None:
    (folder := root / f"{day:%Y/%j}").mkdir(parents=True)
    for product in products:
        (draft := root / ".draft").write_bytes(pack(simulated_file(product, day), ".gz"))
        draft.rename(folder / f"{CODE_NAMES[product].long(day)}.gz")


def rows(data: Path, scratch: Path) -> Iterator[Row]:
    for day in days_from(FIRST, date(2026, 12, 31)):
        write_day(scratch / "mirror", day)
    mirror = (
        sys.executable,
        "-m",
        "http.server",
        "--bind=127.0.0.1",
        "--directory",
        scratch / "mirror",
    )
    with server(*mirror, ready="/") as (url, _):
        for last in (date(2026, 1, 31), date(2026, 12, 31)):
            days, folder, start = (
                len(days_from(FIRST, last)),
                scratch / str(last),
                time.perf_counter(),
            )
            peak = run(TECAST, "backfill", FIRST, last, "--archive", url, "--data-dir", folder)
            rate, size = (
                days / (time.perf_counter() - start),
                sum(f.stat().st_size for f in folder.iterdir()),
            )
            figures = f"{rate:.1f} days/s, peak {peak:.0f} MB, {size / 2**20:.0f} MB on disk"
            yield [f"`tecast backfill`, {days} days of 4 files", figures, "", ""]
