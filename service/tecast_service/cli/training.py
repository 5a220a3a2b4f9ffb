"""train and experiment. Only this module may reach torch, and only when its command runs."""

import logging
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from tecast_service.cli.options import Archives, DataDir, IndexFile, IndexSource, open_catalogue

app = typer.Typer()


@app.command(epilog="Example: tecast train ./maps --pretraining ./pretraining --indices SW-All.csv")
def train(
    folder: Annotated[
        Path | None,
        typer.Argument(metavar="[DIR]", help="IONEX files. [default: the catalogue's maps]"),
    ] = None,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The model file to write.")] = Path(
        "model.onnx"
    ),
    config: Annotated[
        Path, typer.Option(metavar="FILE", help="A recipe in TOML, or a preset's name.")
    ] = Path("shipped"),
    pretraining: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="NetCDF maps to learn from, and never to score on."),
    ] = None,
    indices: IndexFile = None,
    start_from: Annotated[
        str | None,
        typer.Option("--from", metavar="service|FILE", help="Go on from a model's weights."),
    ] = None,
    epochs: Annotated[int | None, typer.Option(min=1, help="Overrides the recipe's.")] = None,
    seed: Annotated[
        list[int] | None, typer.Option(min=0, help="Overrides the recipe's. Repeatable.")
    ] = None,
    checkpoints: Annotated[
        Path, typer.Option(metavar="DIR", help="The same command resumes from here.")
    ] = Path("checkpoints"),
    data_dir: DataDir = None,
) -> None:
    """Train a model and export it to ONNX, on CUDA where there is one."""
    _require_torch()
    from tecast.drivers.index_files import read_indices
    from tecast.files import write_whole
    from tecast.forecasting.model import Model, load_model
    from tecast.maps.folders import Folder
    from tecast.training import sources
    from tecast.training.recipe import Recipe, read_config
    from tecast.training.split import split_data
    from tecast.training.train import require_servable
    from tecast.training.train import train as make_model
    from tecast_service.catalogue.files import maps_of_day, observed_days
    from tecast_service.catalogue.indices import load_indices
    from tecast_service.pipeline.deployment import ModelInService

    recipe = read_config(config, Recipe).overridden(epochs=epochs, seeds=seed)
    require_servable(recipe)
    drivers = read_indices(indices) if indices else None
    if folder:
        listing = Folder(folder)
        observed = sources.observed_maps(sorted(listing.observed_days), listing.read)
    else:
        _, catalogue = open_catalogue(data_dir=data_dir, must_exist=True)
        with catalogue.read() as session:
            days, drivers = observed_days(session), drivers or load_indices(session)
        observed = sources.observed_maps(days, lambda day: maps_of_day(catalogue, day))
    parent: Model | None
    if start_from == "service":
        _, catalogue = open_catalogue(data_dir=data_dir, must_exist=True)
        parent = ModelInService(catalogue, "cpu").current()
    else:
        parent = load_model(start_from, "cpu") if start_from else None
    data = split_data(observed, sources.pretraining_maps(pretraining), drivers, recipe.split)
    if content := make_model(data, recipe, checkpoints, parent):
        write_whole(out, content)
        typer.echo(out)


@app.command(epilog="Example: tecast experiment small --archive ./maps --indices SW-All.csv")
def experiment(
    config: Annotated[
        Path, typer.Argument(metavar="CONFIG", help="`paper`, `small`, or a TOML file.")
    ],
    archive: Archives = None,
    indices: IndexSource = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Report, maps and checkpoints. [default: reports/CONFIG]"),
    ] = None,
) -> None:
    """Train the paper's networks and write its tables and figures. Run it again to resume."""
    _require_torch()
    from tqdm import tqdm

    from tecast.maps.products import Product
    from tecast.training.experiments.plan import PLANS, Plan
    from tecast.training.experiments.report import write_report
    from tecast.training.experiments.runner import run_experiment
    from tecast.training.recipe import read_config
    from tecast_service.catalogue.files import maps_of_day
    from tecast_service.catalogue.indices import load_indices
    from tecast_service.pipeline.worker import Worker
    from tecast_service.settings import sqlite_url

    plan, out = read_config(config, Plan, PLANS), out or Path("reports", config.stem)
    settings, catalogue = open_catalogue(
        archive=archive, indices=indices, database_url=sqlite_url(out / "maps.db")
    )
    fetcher = Worker(settings, catalogue)
    fetcher.introduce_sources(only=True)
    with tqdm(
        total=sum((last - first).days + 1 for first, last in plan.periods()), unit="day"
    ) as bar:
        for first, last in plan.periods():
            fetcher.fetch(first, last, (Product.FINAL, Product.C1PG), bar.update)
    with catalogue.read() as session:
        drivers = load_indices(session)
    if results := run_experiment(
        plan, lambda day: maps_of_day(catalogue, day), drivers, out / "checkpoints"
    ):
        typer.echo(write_report(plan, results, out))


def _require_torch() -> None:
    from tecast.errors import TecastError

    if not (find_spec("torch") and find_spec("lightning")):
        raise TecastError(
            "training needs PyTorch: install tecast with its extra, as `pip install '.[train]'`"
        )
    logging.getLogger("tecast").setLevel(logging.INFO)
