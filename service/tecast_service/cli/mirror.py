"""mirror: a folder of IONEX files, kept current from a tecast server."""

import logging
from datetime import date
from pathlib import Path
from typing import Annotated

import typer

from tecast.errors import InputError, IonexError, TecastError
from tecast_service.archives.base import SourceError, UnavailableError
from tecast_service.archives.choice import downloader_for, http_url
from tecast_service.cli.options import OptionalDay
from tecast_service.cli.signals import until_signalled
from tecast_service.clock import Clock
from tecast_service.mirror.folder import MirroredFolder
from tecast_service.mirror.names import PRESETS, naming
from tecast_service.mirror.server import Server
from tecast_service.settings import load_settings

app = typer.Typer()
log = logging.getLogger(__name__)
_NAMES_HELP = f"{', '.join(PRESETS)}, or a pattern such as %Y/%j/igsg%j0.%yi.Z. Repeatable."


@app.command(epilog="Example: tecast mirror ionex_files --names spinifex --every 10")
def mirror(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where the files go.")],
    server: Annotated[
        str, typer.Option(metavar="URL", envvar="TECAST_SERVER", help="A running tecast.")
    ] = "http://127.0.0.1:8000",
    names: Annotated[list[str], typer.Option(metavar="STYLE", help=_NAMES_HELP)] = ["tecast"],  # noqa: B006
    start: OptionalDay = None,
    end: OptionalDay = None,
    every: Annotated[
        float | None, typer.Option(metavar="MINUTES", min=0.01, help="Keep running.")
    ] = None,
) -> None:
    """Keep a folder current with each day's best estimate, and print the files that change.

    Without --start it takes the server's newest 30 days, and keeps older files current too. A
    file that tecast did not write is never replaced.
    """
    if start and end and end < start:
        raise typer.BadParameter(f"--end ({end}) is before --start ({start})")
    clock, url = Clock(), http_url(server)
    source = Server(url, downloader_for(url, load_settings(), clock))
    target = MirroredFolder(folder, [naming(choice) for choice in names])
    if every is None:
        return _refresh(target, source, start, end)
    with until_signalled(clock.stop):
        while True:
            try:
                _refresh(target, source, start, end)
            except TecastError as error:
                log.warning("error: %s; trying again in %g minutes", error, every)
            clock.sleep(60 * every)


def _refresh(folder: MirroredFolder, server: Server, start: date | None, end: date | None) -> None:
    """One bad day does not hold up the others."""
    listing, faults = server.listing(), []
    if not (days := folder.wanted(listing.days, start, end)):
        raise InputError(f"the server has no maps{' of those days' if start or end else ' yet'}")
    for day in days:
        try:
            for path in folder.refresh(day, server):
                typer.echo(f"{path} (simulated)" if listing.simulated else path)
        except UnavailableError:
            raise
        except (IonexError, SourceError) as error:
            faults.append(error)
    if faults:
        raise SourceError(f"{len(faults)} of {len(days)} days failed, the newest as {faults[0]}")
