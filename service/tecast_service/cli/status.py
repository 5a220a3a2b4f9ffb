"""status: the state of the service, for a person or for a monitor."""

from typing import Annotated

import typer

from tecast.errors import TecastError
from tecast_service.cli.catalogue import open_catalogue
from tecast_service.cli.options import DataDir
from tecast_service.queries import status as queries
from tecast_service.queries.conditions import is_silent

app = typer.Typer()


@app.command(epilog="Example: tecast status --check")
def status(
    data_dir: DataDir = None,
    check: Annotated[
        bool, typer.Option("--check", help="Exit with 1 if the service is not ready.")
    ] = False,
    check_worker: Annotated[
        bool, typer.Option("--check-worker", help="Exit with 1 if no worker has run for an hour.")
    ] = False,
) -> None:
    """Print what /status would answer."""
    with open_catalogue(data_dir=data_dir, must_exist=True) as (settings, catalogue):
        report = queries.status(catalogue, settings.tick_seconds)
    typer.echo(report.model_dump_json(indent=2))
    if check and not report.ready:
        raise TecastError(f"not ready: {report.waiting_for or 'no forecast covers this hour'}")
    if check_worker and is_silent(report.last_tick_at, report.time):
        raise TecastError("no worker has run for an hour")
