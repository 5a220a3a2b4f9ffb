"""tecast train. Only this command and `experiment` reach torch."""

import logging
from contextlib import ExitStack
from functools import cache, partial
from pathlib import Path
from typing import Annotated

import typer

from tecast.drivers.index_files import read_indices
from tecast.files import write_whole
from tecast.forecasting.model import Model, load_model
from tecast.forecasting.observations import ReadDay
from tecast.maps.folders import Folder
from tecast.training.export import require_trainable
from tecast.training.recipe import Recipe, read_config
from tecast.training.sources import observed_maps, pretraining_maps
from tecast.training.split import split_data, with_newest_as_test
from tecast.training.train import require_servable
from tecast.training.train import train as make_model
from tecast_service.catalogue.database import Catalogue
from tecast_service.catalogue.files import maps_of_day, observed_days
from tecast_service.catalogue.indices import load_indices
from tecast_service.cli.catalogue import open_catalogue
from tecast_service.cli.options import DataDir, IndexFile
from tecast_service.pipeline.deployment import ModelInService

app = typer.Typer()


@app.command(epilog="Example: tecast train --from service --config finetune --out candidate.onnx")
def train(
    folder: Annotated[
        Path | None,
        typer.Argument(metavar="[DIR]", help="IONEX files. [default: the catalogue's maps]"),
    ] = None,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The model file to write.")] = Path(
        "model.onnx"
    ),
    config: Annotated[
        Path, typer.Option(metavar="FILE", help="A recipe in TOML, `shipped` or `finetune`.")
    ] = Path("shipped"),
    pretraining: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="NetCDF maps to learn from, and never to score on."),
    ] = None,
    indices: IndexFile = None,
    start_from: Annotated[
        str | None,
        typer.Option(
            "--from", metavar="service|shipped|FILE", help="Go on from a model's weights."
        ),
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
    logging.getLogger("tecast").setLevel(logging.INFO)
    recipe = read_config(config, Recipe).overridden(epochs=epochs, seeds=seed)
    require_servable(recipe)
    drivers = read_indices(indices) if indices else None
    with ExitStack() as stack:

        @cache
        def catalogue() -> Catalogue:
            return stack.enter_context(open_catalogue(data_dir=data_dir, must_exist=True))[1]

        parent: Model | None = None
        if start_from == "service":
            parent = ModelInService(catalogue(), "cpu").current()
        elif start_from:
            parent = load_model(None if start_from == "shipped" else start_from, "cpu")
        if parent:
            require_trainable(parent)
        read_day: ReadDay
        if folder:
            listing = Folder(folder)
            days, read_day = sorted(listing.observed_days), listing.read
        else:
            with catalogue().read() as session:
                days, drivers = observed_days(session), drivers or load_indices(session)
            read_day = partial(maps_of_day, catalogue())
        seen = parent.card.days if parent else ()
        recipe = recipe.model_copy(update={"split": with_newest_as_test(recipe.split, days, seen)})
        maps = observed_maps(days, read_day), pretraining_maps(pretraining)
        data = split_data(*maps, drivers, recipe.split, seen, f"the recipe {config}")
    if content := make_model(data, recipe, checkpoints, parent):
        write_whole(out, content)
        typer.echo(out)
