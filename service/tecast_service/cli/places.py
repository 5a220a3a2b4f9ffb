"""point and delay: from the catalogue's forecasts, or from one file."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any

import typer

from tecast import read_ionex
from tecast.forecasting.document import format_json
from tecast.times import as_time
from tecast_service.cli.catalogue import open_catalogue
from tecast_service.cli.options import DataDir, LeadDay
from tecast_service.queries.csv_tables import delay_csv, point_csv
from tecast_service.queries.estimates import Estimates
from tecast_service.queries.places import Places

app = typer.Typer()
log = logging.getLogger(__name__)
MapFile = Annotated[
    Path | None,
    typer.Argument(metavar="[FILE]", help="An IONEX file to read instead of the catalogue."),
]
Lat = Annotated[float, typer.Option(help="Degrees north.")]
Lon = Annotated[float, typer.Option(help="Degrees east: -180 to 180, or 0 to 360.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON instead of CSV.")]


@app.command(epilog="Example: tecast point --lat 46.9 --lon 7.5 --step 30")
def point(
    lat: Lat,
    lon: Lon,
    file: MapFile = None,
    start: Annotated[
        str | None, typer.Option(metavar="TIME", help="[default: the latest forecast's 00:00]")
    ] = None,
    end: Annotated[
        str | None, typer.Option(metavar="TIME", help="[default: the end of that day]")
    ] = None,
    step: Annotated[int, typer.Option(help="Minutes between values.")] = 120,
    lead_day: LeadDay = None,
    data_dir: DataDir = None,
    as_json: AsJson = False,
) -> None:
    """Print vertical TEC and its standard deviation at one place."""
    first, last = (as_time(text) if text else None for text in (start, end))
    with _places(file, data_dir, lead_day) as places:
        _show(places.point(lat, lon, first, last, step), as_json, point_csv)


@app.command(
    epilog="Example: tecast delay --lat 46.9 --lon 7.5 --azimuth 180 --elevation 30 --frequency L1"
)
def delay(
    lat: Lat,
    lon: Lon,
    azimuth: Annotated[float, typer.Option(help="Degrees from north through east.")],
    elevation: Annotated[float, typer.Option(help="Degrees, 0 to 90.")],
    file: MapFile = None,
    time: Annotated[
        str | None, typer.Option("--time", metavar="TIME", help="[default: now]")
    ] = None,
    frequency: Annotated[str, typer.Option(help="Hz, or a band's name.")] = "L1",
    mapping: Annotated[
        str, typer.Option(metavar="mslm|slm", help="CODE's mapping function, or RTKLIB's.")
    ] = "mslm",
    lead_day: LeadDay = None,
    data_dir: DataDir = None,
    as_json: AsJson = False,
) -> None:
    """Print slant TEC and delay along one line of sight."""
    ray: dict[str, Any] = {"lat": lat, "lon": lon, "azimuth": azimuth, "elevation": elevation}
    ray |= {
        "time": time or datetime.now(UTC).isoformat(),
        "frequency": frequency,
        "mapping": mapping.lower(),
    }
    with _places(file, data_dir, lead_day) as places:
        _show(places.delay(**ray), as_json, delay_csv)


@contextmanager
def _places(file: Path | None, data_dir: Path | None, lead_day: int | None) -> Iterator[Places]:
    if file:
        maps = read_ionex(file)
        yield Places(lambda _: maps, datetime.now(UTC).date())
    else:
        with open_catalogue(data_dir=data_dir, must_exist=True) as (_, catalogue):
            yield Estimates(catalogue).places(None, lead_day)


def _show(answer: dict[str, Any], as_json: bool, as_csv: Callable[[dict[str, Any]], bytes]) -> None:
    for flag in ("stale", "degraded", "simulated"):
        if answer[flag]:
            log.warning("warning: these maps are %s", flag)
    typer.echo(format_json(answer) if as_json else as_csv(answer), nl=as_json)
