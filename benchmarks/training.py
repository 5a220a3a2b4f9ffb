"""The model beside PyTorch, the speed of training, and its memory with 25 years of maps."""

import sys
import time
from collections.abc import Iterator
from datetime import UTC, date, datetime
from itertools import cycle
from pathlib import Path

import numpy as np
import torch

from benchmarks.measuring import Row, medians, race, run
from tecast.drivers.index_files import read_indices
from tecast.forecasting.model import load_model
from tecast.maps.dataset import first_day
from tecast.maps.folders import Folder
from tecast.maps.ionex.reader import parse_ionex
from tecast.maps.products import Product
from tecast.network.forecaster import batch_of_one
from tecast.times import days_from
from tecast.training.export import restore
from tecast.training.optimizer import make_optimizer
from tecast.training.pool import load_pool
from tecast.training.recipe import DataSplit, Recipe, read_config
from tecast.training.samples import samples
from tecast.training.sources import observed_maps
from tecast.training.split import split_data
from tecast.training.steps import training_loss
from tecast_service.archives.simulated import simulated_file
from tecast_service.catalogue.database import Catalogue
from tecast_service.catalogue.files import add_file, new_file

FIRST, LAST = date(2000, 1, 1), date(2024, 12, 31)
RECIPE = "fitting = { epochs = 1, windows_per_epoch = 40 }\nsampling = { real_blends = 0.5 }"


def rows(data: Path, scratch: Path) -> Iterator[Row]:
    yield from _speed(data)
    yield _memory(data, scratch)


def _speed(data: Path) -> Iterator[Row]:
    torch.set_num_threads(1)
    folder, indices = Folder(data / "gim/2023"), read_indices(data / "indices/SW-All.csv")
    maps = observed_maps(sorted(folder.observed_days), folder.read)
    parts, model = split_data(maps, [], indices, DataSplit()), load_model(device="cpu")
    inputs, eager = next(samples(parts.training, indices)).inputs, restore(model)
    with torch.inference_mode():
        peer = {"eager PyTorch": lambda: eager(**batch_of_one(inputs))}
        yield race("The model, one thread", lambda: model.predict(inputs), peer, seconds=4)

    recipe, network = read_config(Path("shipped"), Recipe), eager.network.train()
    pool = load_pool(parts, recipe.sampling, recipe.seeds, torch.device("cpu"))
    optimizer = make_optimizer(network, recipe.fitting)

    def step() -> None:
        optimizer.zero_grad()
        training_loss(network, pool, recipe, torch.tensor(0.0)).backward()
        optimizer.step()

    rate = recipe.fitting.batch * network.count / medians(step, seconds=8)[0]
    yield ["Training, one thread, summed over members", f"{rate:.0f} windows/s", "", ""]


def _memory(data: Path, scratch: Path) -> Row:
    """The maps are simulated and hourly: a fortnight, over and over."""
    fortnight = [
        parse_ionex(simulated_file(Product.FINAL, day), "simulated").drop_vars(
            "rms", errors="ignore"
        )
        for day in days_from(FIRST, LAST)[:14]
    ]
    with Catalogue(f"sqlite:///{scratch}/tecast.db").write() as session:
        for day, maps in zip(days_from(FIRST, LAST), cycle(fortnight)):
            moved = maps.assign_coords(
                time=maps.time.values + np.timedelta64(day - first_day(maps))
            )
            add_file(session, new_file(moved, "simulated", datetime.now(UTC)))
    (scratch / "recipe.toml").write_text(RECIPE)
    places = "--data-dir", scratch, "--checkpoints", scratch, "--out", scratch / "model.onnx"
    start = time.perf_counter()
    peak = run(
        Path(sys.executable).with_name("tecast"),  # The plain install has no torch.
        *("train", "--config", scratch / "recipe.toml", *places),
        *("--indices", data / "indices/SW-All.csv"),
    )
    figures = f"peak {peak:.0f} MB, {time.perf_counter() - start:.0f} s"
    return ["`tecast train`: read 25 years, take 10 steps, export", figures, "", ""]
