"""models list, promote and rollback."""

from pathlib import Path
from typing import Annotated

import typer

from tecast.forecasting.model import load_model
from tecast_service.catalogue import models
from tecast_service.cli.catalogue import open_catalogue
from tecast_service.cli.options import DataDir, Device
from tecast_service.pipeline import deployment, promotion

app = typer.Typer(
    name="models",
    help="List, promote and roll back models. A running service follows without a restart.",
    epilog="Example: tecast models promote candidate.onnx",
    no_args_is_help=True,
)


@app.command("list", epilog="Example: tecast models list")
def list_models(data_dir: DataDir = None) -> None:
    """Show the catalogue's models. A star marks the one in service."""
    with open_catalogue(data_dir=data_dir, must_exist=True) as (_, catalogue):
        deployment.adopt_shipped(catalogue)
        with catalogue.read() as session:
            serving, known = models.model_in_service(session), models.all_models(session)
    for model in known:
        star = "*" if model is serving else " "
        origin = f"{'shipped' if model.shipped else 'promoted'} {model.added_at:%F}"
        typer.echo(f"{star} {model.id}  {model.card['name']}  {origin}")


@app.command(epilog="Example: tecast models promote candidate.onnx")
def promote(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A file from `tecast train`.")],
    data_dir: DataDir = None,
    device: Device = None,
) -> None:
    """Put a model in service, if it beats the present one on days that neither was trained on."""
    candidate = load_model(file, device)
    with open_catalogue(data_dir=data_dir, device=device, must_exist=True) as (settings, catalogue):
        trial = promotion.promote(catalogue, candidate, settings.device)
    typer.echo(f"{candidate.label} is in service: {trial}")


@app.command(epilog="Example: tecast models rollback")
def rollback(data_dir: DataDir = None) -> None:
    """Put the model before this one back in service."""
    with open_catalogue(data_dir=data_dir, must_exist=True) as (_, catalogue):
        typer.echo(f"{deployment.roll_back(catalogue)} is in service again")
