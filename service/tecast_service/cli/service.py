"""serve, demo, worker, backfill, status and migrate."""

from datetime import date
from pathlib import Path
from typing import Annotated

import typer

from tecast_service.cli.options import (
    Archives,
    DataDir,
    Device,
    IndexSource,
    open_catalogue,
    parse_day,
)

app = typer.Typer()
Host = Annotated[str | None, typer.Option(help="[default: 127.0.0.1]")]
Port = Annotated[int | None, typer.Option(help="[default: 8000]")]


@app.command(epilog="Example: tecast serve --archive ./maps --indices SW-All.csv --port 8080")
def serve(
    archive: Archives = None,
    indices: IndexSource = None,
    data_dir: DataDir = None,
    host: Host = None,
    port: Port = None,
    device: Device = None,
    scheduler: Annotated[
        bool, typer.Option(help="Without it, only serve what a worker issues.")
    ] = True,
) -> None:
    """Run the API, the page and the scheduler."""
    from tecast_service.cli.processes import run_server

    opened = open_catalogue(
        archive=archive, indices=indices, data_dir=data_dir, host=host, port=port, device=device
    )
    run_server(*opened, with_scheduler=scheduler)


@app.command(epilog="Example: tecast demo --port 8080")
def demo(
    data_dir: Annotated[Path, typer.Option(metavar="DIR", help="The demo's own folder.")] = Path(
        "data-demo"
    ),
    host: Host = None,
    port: Port = None,
) -> None:
    """Run the whole service offline, on simulated maps."""
    from tecast_service.cli.processes import run_server
    from tecast_service.settings import SIMULATED, sqlite_url

    # Named outright, so that TECAST_DATABASE_URL cannot lead the demo into a real catalogue.
    database = sqlite_url(data_dir / "tecast.db")
    opened = open_catalogue(
        archive=[SIMULATED], indices=SIMULATED, database_url=database, host=host, port=port
    )
    run_server(*opened, with_scheduler=True)


@app.command(epilog="Example: TECAST_DATABASE_URL=postgresql://tecast@db/tecast tecast worker")
def worker(
    archive: Archives = None,
    indices: IndexSource = None,
    data_dir: DataDir = None,
    device: Device = None,
) -> None:
    """Run the scheduler alone."""
    from tecast_service.cli.processes import run_worker

    run_worker(*open_catalogue(archive=archive, indices=indices, data_dir=data_dir, device=device))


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
    from tqdm import tqdm
    from tqdm.contrib.logging import logging_redirect_tqdm

    from tecast.errors import InputError
    from tecast.forecasting.card import as_periods
    from tecast_service.pipeline.worker import Worker

    if end < start:
        raise typer.BadParameter(f"END ({end}) is before START ({start})")
    pipeline = Worker(
        *open_catalogue(archive=archive, indices=indices, data_dir=data_dir, device=device)
    )
    pipeline.introduce_sources(only=False)
    with logging_redirect_tqdm(), tqdm(total=(end - start).days + 1, unit="day") as bar:
        missing = pipeline.backfill(start, end, reissue=reissue, progress=bar.update)
    if missing:
        gaps = [str(a) if a == b else f"{a} to {b}" for a, b in as_periods(missing)]
        raise InputError(f"no archive gave the maps of {', '.join(gaps)}")


@app.command(epilog="Example: tecast status --check-worker")
def status(
    data_dir: DataDir = None,
    check_worker: Annotated[
        bool, typer.Option("--check-worker", help="Exit with 1 if no worker has run for an hour.")
    ] = False,
) -> None:
    """Print what /status would answer."""
    from tecast_service.queries.status import is_silent, status

    settings, catalogue = open_catalogue(data_dir=data_dir, must_exist=True)
    report = status(catalogue, settings.tick_seconds)
    typer.echo(report.model_dump_json(indent=2))
    if check_worker and is_silent(report.last_tick_at, report.time):
        raise typer.Exit(1)


@app.command(epilog="Example: TECAST_GRAFANA_DB_PASSWORD=... tecast migrate")
def migrate(data_dir: DataDir = None) -> None:
    """Bring the catalogue up to date, as every start does, and set up Grafana's role."""
    from tecast_service.catalogue.grafana import grant_grafana

    settings, catalogue = open_catalogue(data_dir=data_dir)
    if settings.grafana_db_password:
        grant_grafana(catalogue, settings.grafana_db_password.get_secret_value())
    typer.echo("The catalogue is up to date.")
