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
from tecast.maps.regions import cut_region
from tecast.times import as_time, day_of
from tecast_service.queries.forecasts import Forecasts
from tecast_service.queries.places import Day
from tecast_service.queries.ranges import cut_times


@dataclass(frozen=True)
class Between:
    """A range that is both checked and documented. Its error names both of its ends."""

    low: float
    high: float

    def __get_pydantic_core_schema__(self, source: Any, handler: GetCoreSchemaHandler) -> Any:
        return core_schema.no_info_after_validator_function(self._check, handler(source))

    def __get_pydantic_json_schema__(self, schema: Any, handler: GetJsonSchemaHandler) -> Any:
        return handler(schema) | {"minimum": self.low, "maximum": self.high}

    def _check(self, value: float) -> float:
        if not self.low <= value <= self.high:
            raise InputError(f"must be from {self.low:g} to {self.high:g}, not {value!r:.40}")
        return value


def _lower(value: object) -> object:
    return value.lower() if isinstance(value, str) else value


AnyCase = BeforeValidator(_lower)
_TIME = {"type": "string", "examples": ["2025-03-20T12:00:00Z"]}
_DATE = {"type": "string", "examples": ["2025-03-20"]}
Time = Annotated[Any, PlainValidator(as_time), WithJsonSchema(_TIME)]
Date = Annotated[date, PlainValidator(lambda text: day_of(as_time(text))), WithJsonSchema(_DATE)]
TIME_FORMS = "ISO 8601; UTC unless it has an offset. A date alone is its 00:00."

Lat = Annotated[float, Between(-90, 90), Query(description="Degrees north.", examples=[46.9])]
Lon = Annotated[
    float,
    Between(-360, 360),
    Query(description="Degrees east: -180 to 180, or 0 to 360.", examples=[7.5]),
]
Start = Annotated[Time | None, Query(description=TIME_FORMS)]
End = Annotated[Time | None, Query(description=f"Included. {TIME_FORMS}")]
FirstDay = Annotated[Date | None, Query(description="The first day.")]
LastDay = Annotated[Date | None, Query(description="The last day, included.")]
LeadDay = Annotated[
    Annotated[int, Between(1, 2)] | None,
    Query(description="1 for the day's own run, 2 for the run of the day before."),
]
Format = Annotated[Literal["json", "csv"], AnyCase, Query(alias="format")]


async def _store(request: Request) -> Forecasts:
    forecasts: Forecasts = request.app.state.forecasts
    return forecasts


Store = Annotated[Forecasts, Depends(_store)]


async def _day(
    store: Store,
    day: Annotated[
        str, Path(description="`latest`, `today`, `tomorrow` or YYYY-MM-DD.", examples=["latest"])
    ],
) -> Day:
    if day.lower() == "latest":
        return "latest"
    if (ahead := {"yesterday": -1, "today": 0, "tomorrow": 1}.get(day.lower())) is not None:
        return store.catalogue.clock.today() + timedelta(ahead)
    try:
        return day_of(as_time(day))
    except InputError:
        raise InputError(
            f"day must be latest, today, tomorrow or YYYY-MM-DD, not {day[:40]!r}"
        ) from None


WantedDay = Annotated[Day, Depends(_day)]


class Cut:
    """A region and a range of time. For a region across 180 degrees, give west=170&east=-170."""

    def __init__(
        self,
        south: Lat = -90,
        north: Lat = 90,
        west: Lon = -180,
        east: Lon = 180,
        start: Start = None,
        end: End = None,
    ) -> None:
        self._region = south, north, west, east
        self.start: np.datetime64 | None = start
        self.end: np.datetime64 | None = end

    def of(self, maps: xr.Dataset) -> xr.Dataset:
        return cut_region(cut_times(maps, self.start, self.end), *self._region)


WantedCut = Annotated[Cut, Depends()]
