"""Options that several commands share."""

from collections.abc import Iterable
from datetime import date
from pathlib import Path
from typing import Annotated

import typer

from tecast.errors import InputError
from tecast.forecasting.card import as_periods
from tecast.times import as_time, day_of

Archives = Annotated[
    list[str] | None,
    typer.Option(
        "--archive",
        metavar="URL_OR_DIR",
        help="A folder, or the root of a YYYY/DDD tree. Repeatable. Replaces CDDIS and AIUB.",
    ),
]
IndexSource = Annotated[
    str | None, typer.Option("--indices", metavar="URL_OR_FILE", help="Kp and F10.7.")
]
RealtimeSource = Annotated[
    str | None,
    typer.Option(
        "--realtime",
        metavar="URL_OR_DIR",
        help="Real-time maps for hourly updates, or `off`. [default: GloTEC, unless --archive]",
    ),
]
IndexFile = Annotated[
    Path | None,
    typer.Option(
        "--indices", metavar="FILE", help="Kp and F10.7, as CelesTrak's CSV or GFZ's table."
    ),
]
DataDir = Annotated[
    Path | None,
    typer.Option(
        "--data-dir", metavar="DIR", help="Where the SQLite catalogue lies. [default: data]"
    ),
]
Device = Annotated[str | None, typer.Option(metavar="auto|cuda|cpu", help="Where the model runs.")]
ModelFile = Annotated[
    Path | None,
    typer.Option("--model", metavar="FILE", help="A model file. [default: the shipped one]"),
]
LeadDay = Annotated[
    int | None,
    typer.Option(min=1, help="1 for the run's first day, 2 for the next, and so on."),
]


def parse_day(text: str) -> date:
    try:
        return day_of(as_time(text))
    except InputError:
        raise typer.BadParameter(f"must be a day as YYYY-MM-DD, not {text!r}") from None


OptionalDay = Annotated[date | None, typer.Option(parser=parse_day, metavar="YYYY-MM-DD")]


def describe_days(days: Iterable[date]) -> str:
    periods = as_periods(sorted(set(days)))
    return ", ".join(
        str(first) if first == last else f"{first} to {last}" for first, last in periods
    )
