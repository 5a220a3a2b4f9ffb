"""serve and demo: the API and the page, with the scheduler beside them."""

import logging
import socket
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer
import uvicorn

from tecast.errors import InputError
from tecast_service.api.app import create_app
from tecast_service.catalogue.database import Catalogue
from tecast_service.cli.catalogue import open_catalogue
from tecast_service.cli.options import Archives, DataDir, Device, IndexSource, RealtimeSource
from tecast_service.cli.scheduling import scheduling
from tecast_service.cli.signals import until_signalled
from tecast_service.logs import configure_logs
from tecast_service.settings import SIMULATED, Settings, sqlite_url

app = typer.Typer()
log = logging.getLogger(__name__)
Host = Annotated[str | None, typer.Option(help="[default: 127.0.0.1]")]
Port = Annotated[int | None, typer.Option(help="[default: 8000]")]


@app.command(epilog="Example: tecast serve --archive ./maps --indices SW-All.csv --port 8080")
def serve(
    archive: Archives = None,
    indices: IndexSource = None,
    realtime: RealtimeSource = None,
    data_dir: DataDir = None,
    host: Host = None,
    port: Port = None,
    device: Device = None,
    scheduler: Annotated[
        bool, typer.Option(help="Without it, only serve what a worker issues.")
    ] = True,
) -> None:
    """Run the API, the page and the scheduler."""
    with open_catalogue(
        archive=archive,
        indices=indices,
        realtime=realtime,
        data_dir=data_dir,
        host=host,
        port=port,
        device=device,
    ) as opened:
        _run_server(*opened, with_scheduler=scheduler)


@app.command(epilog="Example: tecast demo --port 8080")
def demo(
    data_dir: Annotated[Path, typer.Option(metavar="DIR", help="The demo's own folder.")] = Path(
        "data-demo"
    ),
    host: Host = None,
    port: Port = None,
) -> None:
    """Run the whole service offline, on simulated maps."""
    # Named outright, so that TECAST_DATABASE_URL cannot lead the demo into a real catalogue.
    database = sqlite_url(data_dir / "tecast.db")
    with open_catalogue(
        archive=[SIMULATED],
        indices=SIMULATED,
        realtime=SIMULATED,
        database_url=database,
        host=host,
        port=port,
    ) as opened:
        _run_server(*opened, with_scheduler=True)


def _run_server(settings: Settings, catalogue: Catalogue, *, with_scheduler: bool) -> None:
    configure_logs(settings.log_format)
    config = uvicorn.Config(
        create_app(settings, catalogue),
        log_config=None,
        access_log=False,
        timeout_graceful_shutdown=3,
    )
    server = uvicorn.Server(config)

    def stop() -> None:
        catalogue.clock.stop()
        server.should_exit = True  # Uvicorn listens for signals only once its loop runs.

    scheduler = scheduling(settings, catalogue) if with_scheduler else nullcontext()
    with until_signalled(stop), _listen(settings.host, settings.port) as listener, scheduler:
        log.info("serving on http://%s:%d", settings.host, listener.getsockname()[1])
        server.run([listener])


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=2048
        )
    except OSError as error:
        raise InputError(
            f"cannot listen on {host}:{port} ({error.strerror}); try another --port"
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
