"""backfill: past days, into the catalogue."""

from datetime import date
from typing import Annotated

import typer
from tqdm import tqdm
from tqdm.contrib.logging import logging_redirect_tqdm

from tecast.errors import InputError
from tecast_service.cli.catalogue import open_catalogue
from tecast_service.cli.options import (
    Archives,
    DataDir,
    Device,
    IndexSource,
    describe_days,
    parse_day,
)
from tecast_service.pipeline.worker import Worker

app = typer.Typer()


@app.command(epilog="Example: tecast backfill 2025-03-13 2025-03-30 --archive ./maps")
def backfill(
    start: Annotated[date, typer.Argument(parser=parse_day, metavar="START")],
    end: Annotated[date, typer.Argument(parser=parse_day, metavar="END")],
    archive: Archives = None,
    indices: IndexSource = None,
    data_dir: DataDir = None,
    device: Device = None,
    reissue: Annotated[
        bool, typer.Option("--reissue", help="Add a run where input or model has changed.")
    ] = False,
) -> None:
    """Take in past days, issue the runs that they allow, and score them.

    Run it again to resume. Exits with 1 if no archive gave some day's maps.
    """
    if end < start:
        raise typer.BadParameter(f"END ({end}) is before START ({start})")
    with open_catalogue(
        archive=archive, indices=indices, data_dir=data_dir, device=device
    ) as opened:
        worker = Worker(*opened)
        worker.introduce_sources(only=False)
        with logging_redirect_tqdm(), tqdm(total=(end - start).days + 1, unit="day") as bar:
            missing = worker.backfill(start, end, reissue=reissue, progress=bar.update)
    if missing:
        raise InputError(f"no archive gave the maps of {describe_days(missing)}")
