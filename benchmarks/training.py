"""Peak memory of `tecast train` on 25 years of hourly maps in a catalogue. They are simulated."""

import sys
import time
from collections.abc import Iterator
from datetime import UTC, date, datetime
from pathlib import Path

import numpy as np

from benchmarks.measuring import Row, run
from tecast.maps.ionex.reader import parse_ionex
from tecast.maps.products import Product
from tecast.times import days_from
from tecast_service.archives.simulated import simulated_file
from tecast_service.catalogue.database import Catalogue
from tecast_service.catalogue.files import add_file, new_file

FIRST, LAST = date(2000, 1, 1), date(2024, 12, 31)
RECIPE = "fitting = { epochs = 1, windows_per_epoch = 40 }\nsampling = { real_blends = 0.5 }"


def rows(data: Path, scratch: Path) -> Iterator[Row]:
    maps, catalogue = (
        parse_ionex(simulated_file(Product.FINAL, FIRST), "simulated"),
        Catalogue(f"sqlite:///{scratch}/tecast.db"),
    )
    with catalogue.write() as session:
        for day in days_from(FIRST, LAST):
            moved = maps.assign_coords(time=maps.time.values + np.timedelta64(day - FIRST))
            add_file(session, new_file(moved, "simulated", datetime.now(UTC)))
    (scratch / "recipe.toml").write_text(RECIPE)
    places = "--data-dir", scratch, "--checkpoints", scratch, "--out", scratch / "model.onnx"
    start = time.perf_counter()
    peak = run(
        Path(sys.executable).with_name("tecast"),  # The plain install has no torch.
        "train",
        "--config",
        scratch / "recipe.toml",
        *places,
        "--indices",
        data / "indices/SW-All.csv",
    )
    figures = f"peak {peak:.0f} MB, {time.perf_counter() - start:.0f} s"
    yield ["`tecast train`: read 25 years, take 10 steps, export", figures, "", ""]
