"""Query and path parameters, as typed, reusable dependencies."""

from dataclasses import dataclass
from datetime import date, timedelta
from typing import Annotated, Any, Literal

import numpy as np
import xarray as xr
from fastapi import Depends, Path, Query, Request
from pydantic import (
    BeforeValidator,
    GetCoreSchemaHandler,
    GetJsonSchemaHandler,
    PlainValidator,
    WithJsonSchema,
)
from pydantic_core import core_schema

from tecast.errors import InputError
from tecast.maps.ranges import LATITUDE, LONGITUDE, Range
from tecast.maps.regions import cut_region
from tecast.times import FIRST_DAY, LAST_DAY, as_time, day_of, midnight
from tecast_service.clock import as_datetime64
from tecast_service.queries.estimates import Estimates, MapSource
from tecast_service.queries.places import Day
from tecast_service.queries.ranges import cut_times

TIME_FORMS = (
    "ISO 8601, in UTC unless it has an offset; a date alone is its 00:00. Also `now`, `yesterday`, "
    "`today`, `tomorrow`, and `latest` for the day of the latest forecast."
)
_DAYS_AHEAD = {"yesterday": -1, "today": 0, "tomorrow": 1}


@dataclass(frozen=True)
class Within:
    """A range that is both checked and documented. Its error names both of its ends."""

    range: Range

    def __get_pydantic_core_schema__(self, source: Any, handler: GetCoreSchemaHandler) -> Any:
        return core_schema.no_info_after_validator_function(self._check, handler(source))

    def __get_pydantic_json_schema__(self, schema: Any, handler: GetJsonSchemaHandler) -> Any:
        return handler(schema) | {"minimum": self.range.low, "maximum": self.range.high}

    def _check(self, value: float) -> float:
        _, low, high, _ = self.range
        if not low <= value <= high:
            raise InputError(f"must be from {low:g} to {high:g}, not {value!r:.40}")
        return value


def example(value: object) -> Any:
    """A value that /docs fills in. It must work on any installation, so it is never a date."""
    return {"example": {"value": value}}


def _lower(value: object) -> object:
    return value.lower() if isinstance(value, str) else value


AnyCase = BeforeValidator(_lower)
Date = Annotated[
    date, PlainValidator(lambda text: day_of(as_time(text))), WithJsonSchema({"type": "string"})
]
Latitude = Annotated[float, Within(LATITUDE)]
Longitude = Annotated[float, Within(LONGITUDE)]
NORTH, EAST = "Degrees north.", "Degrees east: -180 to 180, or 0 to 360."
Lat = Annotated[Latitude, Query(description=NORTH, openapi_examples=example(46.9))]
Lon = Annotated[Longitude, Query(description=EAST, openapi_examples=example(7.5))]
Start = Annotated[str | None, Query(description=TIME_FORMS)]
End = Annotated[str | None, Query(description=f"Included. {TIME_FORMS}")]
FirstDay = Annotated[Date | None, Query(description="The first day, as YYYY-MM-DD.")]
LastDay = Annotated[Date | None, Query(description="The last day, included.")]
LeadDay = Annotated[
    int | None,
    Query(ge=1, description="1 for the day's own run, 2 for that of the day before, and so on."),
]
WantedSource = Annotated[
    Annotated[MapSource, AnyCase] | None,
    Query(description="`best` by default, and `forecast` if `lead_day` is given."),
]
Format = Annotated[Literal["json", "csv"], AnyCase, Query(alias="format")]
NameStyle = Annotated[
    Literal["short", "long"], AnyCase, Query(description="Stock RTKLIB takes only the short name.")
]


async def _store(request: Request) -> Estimates:
    estimates: Estimates = request.app.state.estimates
    return estimates


Store = Annotated[Estimates, Depends(_store)]


def read_time(store: Estimates, name: str, text: str) -> np.datetime64:
    clock, word = store.catalogue.clock, text.lower()
    if word == "now":  # To the minute, which is how long an answer is kept.
        return as_datetime64(clock.now().replace(second=0))
    if word == "latest":
        return midnight(store.latest_day())
    if word in _DAYS_AHEAD:
        return midnight(clock.today() + timedelta(_DAYS_AHEAD[word]))
    try:
        return as_time(text)
    except InputError as error:
        raise InputError(f"{name}: {error}") from None


def read_span(
    store: Estimates, start: str | None, end: str | None
) -> tuple[np.datetime64 | None, np.datetime64 | None]:
    first = None if start is None else read_time(store, "start", start)
    return first, None if end is None else read_time(store, "end", end)


async def _days(start: FirstDay = None, end: LastDay = None) -> tuple[date, date]:
    first, last = start or FIRST_DAY, end or LAST_DAY
    if last < first:
        raise InputError(f"end must be on or after start ({first}), not {last}")
    return first, last


WantedDays = Annotated[tuple[date, date], Depends(_days)]


async def _day(
    store: Store,
    day: Annotated[
        str,
        Path(
            description="`latest`, `yesterday`, `today`, `tomorrow` or YYYY-MM-DD.",
            openapi_examples=example("latest"),
        ),
    ],
) -> Day:
    if day.lower() == "latest":
        return "latest"
    try:
        return day_of(read_time(store, "day", day))
    except InputError:
        raise InputError(
            f"day must be latest, today, tomorrow or YYYY-MM-DD, not {day[:40]!r}"
        ) from None


WantedDay = Annotated[Day, Depends(_day)]


@dataclass
class Region:
    """For a region across 180 degrees, give west=170&east=-170."""

    south: Annotated[Latitude, Query(description=NORTH)] = -90
    north: Annotated[Latitude, Query(description=NORTH)] = 90
    west: Annotated[Longitude, Query(description=EAST)] = -180
    east: Annotated[Longitude, Query(description=EAST)] = 180

    def of(self, maps: xr.Dataset) -> xr.Dataset:
        return cut_region(maps, self.south, self.north, self.west, self.east)


WantedRegion = Annotated[Region, Depends()]


@dataclass
class Cut:
    """A region and a range of time."""

    store: Store
    region: WantedRegion
    start: Start = None
    end: End = None

    def of(self, maps: xr.Dataset) -> xr.Dataset:
        return self.region.of(cut_times(maps, *read_span(self.store, self.start, self.end)))


WantedCut = Annotated[Cut, Depends()]
