"""worker: the scheduler alone."""

import math

import typer

from tecast_service.cli.catalogue import open_catalogue
from tecast_service.cli.options import Archives, DataDir, Device, IndexSource, RealtimeSource
from tecast_service.cli.scheduling import scheduling
from tecast_service.cli.signals import until_signalled
from tecast_service.logs import configure_logs

app = typer.Typer()


@app.command(epilog="Example: TECAST_DATABASE_URL=postgresql://tecast@db/tecast tecast worker")
def worker(
    archive: Archives = None,
    indices: IndexSource = None,
    realtime: RealtimeSource = None,
    data_dir: DataDir = None,
    device: Device = None,
) -> None:
    """Run the scheduler alone."""
    opened = open_catalogue(
        archive=archive, indices=indices, realtime=realtime, data_dir=data_dir, device=device
    )
    with opened as (settings, catalogue):
        configure_logs(settings.log_format)
        with until_signalled(catalogue.clock.stop), scheduling(settings, catalogue):
            catalogue.clock.sleep(math.inf)
