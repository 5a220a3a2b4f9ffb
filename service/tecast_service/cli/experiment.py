"""tecast experiment."""

import logging
from functools import partial
from pathlib import Path
from typing import Annotated

import typer
from tqdm import tqdm

from tecast.maps.products import Product
from tecast.training.experiments.plan import PLANS, Plan
from tecast.training.experiments.report import write_report
from tecast.training.experiments.runner import run_experiment
from tecast.training.recipe import read_config
from tecast_service.catalogue.files import maps_of_day
from tecast_service.catalogue.indices import load_indices
from tecast_service.cli.catalogue import open_catalogue
from tecast_service.cli.options import Archives, IndexSource
from tecast_service.pipeline.worker import Worker
from tecast_service.settings import sqlite_url

app = typer.Typer()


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
    logging.getLogger("tecast").setLevel(logging.INFO)
    plan, out = read_config(config, Plan, PLANS), out or Path("reports", config.stem)
    database = sqlite_url(out / "maps.db")
    with open_catalogue(archive=archive, indices=indices, database_url=database) as opened:
        settings, catalogue = opened
        worker = Worker(settings, catalogue)
        worker.introduce_sources(only=True)
        days = sum((last - first).days + 1 for first, last in plan.periods())
        with tqdm(total=days, unit="day") as bar:
            for first, last in plan.periods():
                worker.fetch(first, last, (Product.FINAL, Product.C1PG), bar.update)
        with catalogue.read() as session:
            drivers = load_indices(session)
        read_day = partial(maps_of_day, catalogue)
        if results := run_experiment(plan, read_day, drivers, out / "checkpoints"):
            typer.echo(write_report(plan, results, out))
