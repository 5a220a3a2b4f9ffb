"""forecast: files in, one file out, and no database."""

import logging
import re
from datetime import UTC, date, datetime
from importlib import import_module
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
import typer
import xarray as xr

import tecast
from tecast.errors import InputError
from tecast.files import write_whole
from tecast.forecasting.document import forecast_document, format_json
from tecast.forecasting.model import load_model
from tecast.forecasting.run import lead_day_of
from tecast.maps.dataset import first_day, without_closing_map
from tecast.maps.netcdf import format_netcdf
from tecast.maps.products import TECAST_NAME, day_in_name
from tecast.times import midnight
from tecast_service.cli.options import Device, IndexFile, LeadDay, ModelFile, parse_day

app = typer.Typer()
log = logging.getLogger(__name__)
_OUT_HELP = "IONEX (such as .25i or .INX.gz), .nc, .json or .png, or a folder for IONEX."
_IONEX_NAME = re.compile(r"(^[^.]*|\.(\w\wi|inx|ionex|txt)(\.gz|\.z)?)$", re.I)


@app.command(
    epilog="Example: tecast forecast maps/2025/07[678]/* --indices SW-All.csv --out tcpg0790.25i"
)
def forecast(
    files: Annotated[
        list[Path],
        typer.Argument(metavar="FILE...", help="Three or more days of maps, as files or folders."),
    ],
    out: Annotated[Path, typer.Option(metavar="PATH", help=_OUT_HELP)],
    indices: IndexFile = None,
    lead_day: LeadDay = 1,
    day: Annotated[
        date | None,
        typer.Option(
            parser=parse_day,
            metavar="YYYY-MM-DD",
            help="The run's first day. [default: after the newest map]",
        ),
    ] = None,
    issued_at: Annotated[
        str | None,
        typer.Option(metavar="TIME", help="Read Kp up to this time. [default: the day's 00:00]"),
    ] = None,
    hour: Annotated[
        float | None, typer.Option(min=0, max=24, help="Of a picture, in UTC. [default: 12]")
    ] = None,
    layer: Annotated[
        Literal["vtec", "rms"] | None,
        typer.Option(case_sensitive=False, help="Of a picture: TEC, or its standard deviation."),
    ] = None,
    model: ModelFile = None,
    device: Device = None,
) -> None:
    """Make one forecast from files of observed maps."""
    is_picture = out.suffix.lower() == ".png" and not out.is_dir()
    if not is_picture and (hour is not None or layer):
        raise typer.BadParameter("--hour and --layer need an --out that ends in .png")
    given = [path.resolve() for path in (*files, indices, model) if path and path.is_file()]
    if out.resolve() in given:
        raise InputError(f"{out}: is one of the inputs, and would be overwritten")
    run = tecast.forecast(
        files, indices, day=day, issued_at=issued_at, model=load_model(model, device)
    )
    if run.attrs["degraded"]:
        log.warning("warning: the forecast is degraded: no input maps at %s", run.attrs["missing"])
    if indices and not run.attrs["has_indices"]:
        log.warning(
            "warning: %s does not cover the input days, so the forecast has no indices", indices
        )
    maps = lead_day_of(run, lead_day or 1)
    if is_picture:
        _draw(maps, out, 12 if hour is None else hour, layer or "vtec")
    else:
        _write(maps, out := out / TECAST_NAME.short(first_day(maps)) if out.is_dir() else out)
    typer.echo(out)


def _draw(maps: xr.Dataset, out: Path, hour: float, layer: str) -> None:
    picture = import_module("tecast.maps.picture")  # Matplotlib would slow every other format.
    time = midnight(first_day(maps)) + np.timedelta64(round(60 * hour), "m")
    write_whole(out, picture.format_png(maps, time, layer))


def _write(maps: xr.Dataset, out: Path) -> None:
    day = first_day(maps)
    match out.suffix.lower():
        case ".nc":
            write_whole(out, format_netcdf(maps))
        case ".json":
            document = forecast_document(without_closing_map(maps), datetime.now(UTC).date())
            write_whole(out, format_json(document))
        case _ if not _IONEX_NAME.search(out.name):
            raise InputError(f"{out}: its suffix names no format; use {_OUT_HELP}")
        case _ if day_in_name(out.name) not in (None, day):
            raise InputError(
                f"{out}: is another day's name; this forecast is for {day}"
                f" ({TECAST_NAME.short(day)})"
            )
        case _:
            tecast.write_ionex(maps, out)
