"""forecast: files in, one file out, and no database."""

import logging
import re
from datetime import UTC, date, datetime, timedelta
from importlib import import_module
from pathlib import Path
from typing import Annotated

import typer
import xarray as xr

import tecast
from tecast.errors import InputError
from tecast.files import write_whole
from tecast.forecasting.document import forecast_document, format_json
from tecast.forecasting.model import load_model
from tecast.forecasting.run import lead_day_of
from tecast.maps.dataset import axis, first_day, without_closing_map
from tecast.maps.folders import Folder
from tecast.maps.ionex.writer import write_ionex
from tecast.maps.netcdf import format_netcdf
from tecast.maps.products import TECAST_NAME, day_in_name
from tecast.verification.cases import inputs_for
from tecast_service.cli.options import Device, IndexFile, LeadDay, ModelFile, parse_day

app = typer.Typer()
log = logging.getLogger(__name__)
_OUT_HELP = "IONEX (such as .25i or .INX.gz), .nc, .json or .png, or a folder for IONEX."


@app.command(
    epilog="Example: tecast forecast maps/2025/07[678]/* --indices SW-All.csv --out tcpg0790.25i"
)
def forecast(
    files: Annotated[
        list[Path], typer.Argument(metavar="FILE...", help="Three days of IONEX, or folders of it.")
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
    model: ModelFile = None,
    device: Device = None,
) -> None:
    """Make one forecast from IONEX files."""
    if any(
        out.resolve() == given.resolve()
        for given in [*files, *filter(None, [indices, model])]
        if given.is_file()
    ):
        raise InputError(f"{out}: is one of the inputs, and would be overwritten")
    maps = [
        one
        for path in files
        for one in (_inputs_in(path, day) if path.is_dir() else [tecast.read_ionex(path)])
    ]
    run = tecast.forecast(maps, indices, day=day, model=load_model(model, device))
    if run.attrs["degraded"]:
        log.warning("warning: the forecast is degraded: no input maps at %s", run.attrs["missing"])
    if indices and not run.attrs["has_indices"]:
        log.warning(
            "warning: %s does not cover the input days, so the forecast has no indices", indices
        )
    typer.echo(_write(lead_day_of(run, lead_day or 1), out))


def _inputs_in(root: Path, day: date | None) -> list[xr.Dataset]:
    folder = Folder(root)
    if not folder.observed_days:
        raise InputError(f"{root}: holds no observed IONEX maps")
    return inputs_for(day or max(folder.observed_days) + timedelta(1), folder.read)


def _write(maps: xr.Dataset, out: Path) -> Path:
    day = first_day(maps)
    out = out / TECAST_NAME.short(day) if out.is_dir() else out
    match out.suffix.lower():
        case ".nc":
            write_whole(out, format_netcdf(without_closing_map(maps)))
        case ".json":
            write_whole(
                out,
                format_json(forecast_document(without_closing_map(maps), datetime.now(UTC).date())),
            )
        case ".png":
            picture = import_module("tecast.maps.picture")  # Matplotlib is slow to load.
            write_whole(out, picture.format_png(maps, axis(maps, "time")[6]))
        case _ if not re.search(r"(^[^.]*|\.(\w\wi|inx|ionex|txt)(\.gz|\.z)?)$", out.name, re.I):
            raise InputError(f"{out}: its suffix names no format; use {_OUT_HELP}")
        case _ if day_in_name(out.name) not in (None, day):
            raise InputError(
                f"{out}: is another day's name; this forecast is for {day}"
                f" ({TECAST_NAME.short(day)})"
            )
        case _:
            write_ionex(maps, out)
    return out
