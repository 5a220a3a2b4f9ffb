"""fetch: the maps and indices behind the shipped model, into a folder."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Annotated

import typer
from tqdm import tqdm

from tecast.errors import InputError
from tecast_service.archives.choice import choose_archives, choose_index_feeds
from tecast_service.archives.downloader import MAX_CONNECTIONS
from tecast_service.archives.model_days import FileFetcher, ListedFile, fetch_indices, listed_files
from tecast_service.cli.options import Archives, IndexSource, OptionalDay, describe_days
from tecast_service.clock import Clock
from tecast_service.settings import load_settings

app = typer.Typer()


@app.command(epilog="Example: tecast fetch maps")
def fetch(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where the files go.")],
    start: OptionalDay = None,
    end: OptionalDay = None,
    archive: Archives = None,
    indices: IndexSource = None,
) -> None:
    """Download the days that the shipped model was trained and tested on, with Kp and F10.7.

    Fills DIR/gim, DIR/rapid, DIR/realtime/jpl and DIR/indices/SW-All.csv. Run it again to resume.
    The maps of the IGS and of JPL need an Earthdata login, or --archive.
    """
    settings, clock = load_settings(archive=archive, indices=indices), Clock()
    fetcher = FileFetcher(choose_archives(settings, clock))
    listed = [f for f in listed_files(folder) if (start or f.day) <= f.day <= (end or f.day)]
    if not listed:
        raise InputError("none of the model's days lies between --start and --end")
    wanted = [file for file in listed if not file.is_held()]
    with ThreadPoolExecutor(MAX_CONNECTIONS) as pool:
        results = tqdm(
            pool.map(fetcher.fetch, wanted), total=len(wanted), unit="file", disable=None
        )
        missing = [file for file, came in zip(wanted, results, strict=True) if not came]
    typer.echo(f"{folder} holds {len(listed) - len(missing)} of {len(listed)} files of maps.")
    faults = [_why_missing(missing, fetcher)] if missing else []
    if not (table := folder / "indices/SW-All.csv").exists():
        try:
            fetch_indices(choose_index_feeds(settings, clock), table)
        except InputError as error:
            faults.append(str(error))
    if faults:
        raise InputError("; ".join(faults))


def _why_missing(missing: list[ListedFile], fetcher: FileFetcher) -> str:
    cause = "; ".join(fetcher.faults.values()) or (
        "AIUB has only CODE's final maps: for the rest, set TECAST_EARTHDATA_USER and"
        " TECAST_EARTHDATA_PASSWORD, or give an --archive that has them"
    )
    return f"no archive gave the maps of {describe_days(file.day for file in missing)} ({cause})"
