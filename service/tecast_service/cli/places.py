"""point and delay: from the catalogue, or from files."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from tecast import read_ionex
from tecast.forecasting.document import format_json
from tecast.maps.delay import Mapping
from tecast.times import as_time
from tecast_service.cli.options import DataDir, LeadDay
from tecast_service.queries.csv_tables import delay_csv, point_csv
from tecast_service.queries.places import Places

app = typer.Typer()
log = logging.getLogger(__name__)
MapFiles = Annotated[
    list[Path] | None,
    typer.Argument(
        metavar="[FILE]...", help="IONEX or NetCDF files, or folders, instead of the catalogue."
    ),
]
Lat = Annotated[list[float], typer.Option(help="Degrees north.")]
Lon = Annotated[list[float], typer.Option(help="Degrees east: -180 to 180, or 0 to 360.")]
Source = Annotated[
    Literal["best", "forecast", "observed"] | None,
    typer.Option(case_sensitive=False, help="[default: best, or forecast with --lead-day]"),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON instead of CSV.")]


@app.command(epilog="Example: tecast point --lat 46.9 --lon 7.5 --lat 52.9 --lon 6.9 --step 30")
def point(
    lat: Lat,
    lon: Lon,
    files: MapFiles = None,
    start: Annotated[
        str | None,
        typer.Option(metavar="TIME", help="[default: the latest day's first map, or the files']"),
    ] = None,
    end: Annotated[
        str | None, typer.Option(metavar="TIME", help="[default: the end of that day]")
    ] = None,
    step: Annotated[int, typer.Option(help="Minutes between values.")] = 120,
    source: Source = None,
    lead_day: LeadDay = None,
    data_dir: DataDir = None,
    as_json: AsJson = False,
) -> None:
    """Print vertical TEC and its standard deviation. Repeat --lat and --lon for more places."""
    first, last = (as_time(text) if text else None for text in (start, end))
    with _places(files, data_dir, source, lead_day) as places:
        answer = places.point(_one_or_list(lat), _one_or_list(lon), first, last, step)
    _show(answer, as_json, point_csv)


@app.command(
    epilog="Example: tecast delay --lat 46.9 --lon 7.5 --azimuth 180 --elevation 30 --frequency L1"
)
def delay(
    lat: Lat,
    lon: Lon,
    azimuth: Annotated[list[float], typer.Option(help="Degrees from north through east.")],
    elevation: Annotated[list[float], typer.Option(help="Degrees above the horizon.")],
    files: MapFiles = None,
    time: Annotated[
        list[str] | None, typer.Option("--time", metavar="TIME", help="[default: now]")
    ] = None,
    frequency: Annotated[
        list[str] | None, typer.Option(help="Hz, or a band's name. [default: L1]")
    ] = None,
    mapping: Annotated[
        Mapping, typer.Option(case_sensitive=False, help="CODE's mapping function, or RTKLIB's.")
    ] = "mslm",
    source: Source = None,
    lead_day: LeadDay = None,
    data_dir: DataDir = None,
    as_json: AsJson = False,
) -> None:
    """Print slant TEC and delay along a line of sight.

    For several, repeat the options that differ between them, once for each.
    """
    rays: dict[str, list[Any]] = {
        "time": time or [datetime.now(UTC).isoformat()],
        "lat": lat,
        "lon": lon,
        "azimuth": azimuth,
        "elevation": elevation,
        "frequency": frequency or ["L1"],
    }
    with _places(files, data_dir, source, lead_day) as places:
        answer = places.delay(mapping, **{name: _one_or_list(one) for name, one in rays.items()})
    _show(answer, as_json, delay_csv)


def _one_or_list(values: list[Any]) -> Any:
    return values[0] if len(values) == 1 else values


@contextmanager
def _places(
    files: list[Path] | None, data_dir: Path | None, source: str | None, lead_day: int | None
) -> Iterator[Places]:
    if files:
        if source or lead_day:
            raise typer.BadParameter("--source and --lead-day choose from the catalogue, not files")
        maps = read_ionex(files)
        yield Places(lambda _: maps, datetime.now(UTC).date())
        return
    # The database's packages would double the time of a question to a file.
    catalogues = import_module("tecast_service.cli.catalogue")
    estimates = import_module("tecast_service.queries.estimates")
    with catalogues.open_catalogue(data_dir=data_dir, must_exist=True) as (_, catalogue):
        yield estimates.Estimates(catalogue).places(source, lead_day)


def _show(answer: dict[str, Any], as_json: bool, as_csv: Callable[[dict[str, Any]], bytes]) -> None:
    for flag in ("stale", "degraded", "simulated"):
        if answer[flag]:
            log.warning("warning: these maps are %s", flag)
    typer.echo(format_json(answer) if as_json else as_csv(answer), nl=as_json)
