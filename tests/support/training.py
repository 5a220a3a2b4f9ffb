"""Small data and recipes for the tests of training."""

from datetime import UTC, date, datetime
from functools import cache
from pathlib import Path

import torch

from support.files import simulated_maps
from tecast.drivers.index_files import parse_indices
from tecast.training.pool import load_pool
from tecast.training.recipe import DataSplit, Recipe, read_config
from tecast.training.split import split_data
from tecast_service.archives.simulated import simulated_indices

FIRST, LAST = date(2026, 3, 1), date(2026, 3, 14)
TINY_NETWORK = {"layers": 1, "width": 6, "patch": 18, "window": 2, "maps_per_step": 6}
CPU = torch.device("cpu")


@cache
def maps():
    return simulated_maps(FIRST, LAST)


@cache
def indices():
    return parse_indices(simulated_indices(datetime(2026, 3, 20, tzinfo=UTC), 60), "simulated")


@cache
def data():
    return split_data(maps(), [], indices(), DataSplit())


def pool_of(training_data, sampling, seeds=(0,)):
    return load_pool(training_data, sampling, list(seeds), CPU)


def tiny_recipe(seeds=(0, 1), **fitting):
    """The shipped recipe, with every augmentation, but small."""
    shipped = read_config(Path("shipped"), Recipe)
    small = {"epochs": 3, "windows_per_epoch": 4, "batch": 2}
    return Recipe(
        seeds=list(seeds),
        network=shipped.network.model_dump() | TINY_NETWORK,
        sampling=shipped.sampling,
        fitting=shipped.fitting.model_dump() | small | fitting,
    )
