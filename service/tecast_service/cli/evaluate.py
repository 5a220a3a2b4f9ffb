"""evaluate: scores on a folder of maps, with no database."""

from datetime import date
from pathlib import Path
from typing import Annotated

import typer
from tqdm import tqdm

from tecast.drivers.index_files import read_indices
from tecast.forecasting.model import load_model
from tecast.maps.folders import Folder
from tecast.verification import evaluation, report
from tecast.verification.hindcasts import find_hindcasts
from tecast_service.cli.options import Device, IndexFile, ModelFile, parse_day

app = typer.Typer()


@app.command(epilog="Example: tecast evaluate ./maps --indices SW-All.csv")
def evaluate(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="IONEX files, flat or as a tree.")],
    indices: IndexFile = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON instead of tables.")] = False,
    start: Annotated[
        date | None, typer.Option(parser=parse_day, metavar="YYYY-MM-DD", help="The first run.")
    ] = None,
    end: Annotated[
        date | None, typer.Option(parser=parse_day, metavar="YYYY-MM-DD", help="The last run.")
    ] = None,
    model: ModelFile = None,
    device: Device = None,
) -> None:
    """Score the model and the baselines on every day in a folder."""
    listing = Folder(folder)
    days = [day for day in listing.by_day if (start or day) <= day <= (end or day)]
    loaded = load_model(model, device)
    found = find_hindcasts(days, listing.read, loaded.card.layout)
    hindcasts = tqdm(found, unit=" runs", leave=False, disable=None)
    result = evaluation.evaluate(loaded, hindcasts, read_indices(indices) if indices else None)
    typer.echo(result.model_dump_json(indent=2) if as_json else report.evaluation_text(result))
