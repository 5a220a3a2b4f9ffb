"""files list, withdraw and restore."""

from datetime import date
from typing import Annotated

import typer

from tecast_service.catalogue.files import all_files
from tecast_service.catalogue.tables import SourceFile
from tecast_service.cli.catalogue import open_catalogue
from tecast_service.cli.options import DataDir, OptionalDay
from tecast_service.pipeline import withdrawal

app = typer.Typer(
    name="files",
    help="List the catalogue's files of maps, withdraw a wrong one, or restore it.",
    epilog="Example: tecast files withdraw corg0780.21i.Z",
    no_args_is_help=True,
)
Which = Annotated[
    str,
    typer.Argument(
        metavar="NAME_OR_HASH", help="A file's name, for its newest version, or a hash from `list`."
    ),
]


@app.command("list", epilog="Example: tecast files list --start 2025-03-13 --end 2025-03-19")
def list_files(
    start: OptionalDay = None, end: OptionalDay = None, data_dir: DataDir = None
) -> None:
    """Show every version of every file, with any faults found in it."""
    with (
        open_catalogue(data_dir=data_dir, must_exist=True) as (_, catalogue),
        catalogue.read() as session,
    ):
        for file in all_files(session, start or date.min, end or date.max):
            typer.echo(_line(file))


@app.command(epilog="Example: tecast files withdraw corg0780.21i.Z")
def withdraw(which: Which, data_dir: DataDir = None) -> None:
    """Stop reading a file, even if an archive offers it again.

    The next best file steps in, and the day is scored again. A running service makes today's run
    anew. For past days, run `tecast backfill --reissue`.
    """
    with open_catalogue(data_dir=data_dir, must_exist=True) as (_, catalogue):
        typer.echo(_line(withdrawal.withdraw(catalogue, which)))


@app.command(epilog="Example: tecast files restore 3fa85f64")
def restore(which: Which, data_dir: DataDir = None) -> None:
    """Undo a withdrawal."""
    with open_catalogue(data_dir=data_dir, must_exist=True) as (_, catalogue):
        typer.echo(_line(withdrawal.restore(catalogue, which)))


def _line(file: SourceFile) -> str:
    kind, fault = f"{file.centre} {file.product}", f"  ({file.quality})" if file.quality else ""
    return f"{file.day}  {file.sha256[:12]}  {file.status:10}  {kind:12}  {file.name}{fault}"
