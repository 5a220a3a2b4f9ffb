"""The shapes of requests and answers, for OpenAPI. Grids are written straight from NumPy."""

from datetime import date, datetime
from typing import Annotated, Self, TypeVar

from pydantic import BaseModel, ConfigDict, Field

from tecast.maps.delay import Mapping
from tecast_service.api.parameters import AnyCase
from tecast_service.catalogue.tables import Run
from tecast_service.queries.places import MAX_POINTS

Cube = list[list[list[float | None]]]
One = TypeVar("One")
# A list stops at its first error, since each would cost a kilobyte.
OneOrMany = One | Annotated[list[One], Field(min_length=1, max_length=MAX_POINTS, fail_fast=True)]
Numbers = OneOrMany[float]


class InputFile(BaseModel):
    name: str
    day: date
    centre: str
    product: str
    sha256: str = Field(description="Of the unpacked file.")


class Provenance(BaseModel):
    run_id: str = Field(examples=["20250320-5f0c91ab"])
    day: date
    issued_at: datetime
    live: bool = Field(description="Issued when its inputs first appeared; otherwise a hindcast.")
    degraded: bool = Field(description="Some input maps were missing.")
    simulated: bool
    has_indices: bool = Field(description="Kp and F10.7 were at hand.")
    model: str
    inputs: list[InputFile]
    missing: list[datetime] = Field(description="Input epochs that had no map.")

    @classmethod
    def of(cls, run: Run) -> Self:
        stored = {name: getattr(run, name) for name in cls.model_fields if hasattr(run, name)}
        return cls(**stored, run_id=run.id, degraded=bool(run.missing))


class Grid(BaseModel):
    units: str = Field(examples=["TECU"])
    times: list[datetime]
    lat: list[float] = Field(description="Degrees north, 87.5 to -87.5.")
    lon: list[float] = Field(description="Degrees east, -180 to 180.")
    vtec: Cube = Field(description="Vertical TEC by time, lat and lon, in TECU.")


class WholeRun(Grid, Provenance):
    rms: Cube = Field(description="The standard deviation of `vtec`, in TECU.")


class Forecast(WholeRun):
    lead_day: int
    stale: bool = Field(description="Its day has passed.")


class Observed(Grid):
    day: date
    centre: str
    product: str
    source: str
    provisional: bool = Field(description="Rapid maps, which final ones will replace.")
    simulated: bool


class RunPage(BaseModel):
    runs: list[Provenance]
    next: str | None = Field(description="The query for the next page.")
    simulated: bool


class Flags(BaseModel):
    stale: bool
    degraded: bool
    simulated: bool


class UsedRun(Flags):
    day: date
    run_id: str
    lead_day: int


class Point(Flags):
    lat: float
    lon: float
    units: str
    times: list[datetime]
    vtec: list[float] = Field(description="TECU.")
    rms: list[float] = Field(description="Standard deviation, TECU.")
    runs: list[UsedRun]


class Delay(Flags):
    """Numbers for one ray, and arrays for arrays."""

    stec: Numbers = Field(description="Slant TEC, TECU.")
    stec_rms: Numbers = Field(description="Its standard deviation, TECU.")
    delay_m: Numbers = Field(description="Code delay and phase advance, one way, in metres.")
    delay_rms_m: Numbers = Field(description="Its standard deviation, metres.")
    vtec: Numbers = Field(description="Vertical TEC at the pierce point, TECU.")
    pierce_lat: Numbers
    pierce_lon: Numbers
    time: OneOrMany[datetime] = Field(description="This and the next five repeat the request.")
    lat: Numbers
    lon: Numbers
    azimuth: Numbers
    elevation: Numbers
    frequency_hz: Numbers
    mapping: Mapping
    units: dict[str, str]
    runs: list[UsedRun]


class Rays(BaseModel):
    """Each field is one value for all rays, or an array with one for each."""

    model_config = ConfigDict(
        extra="forbid",
        json_schema_extra={
            "examples": [
                {
                    "time": "2025-03-20T12:00Z",
                    "lat": 46.9,
                    "lon": 7.5,
                    "azimuth": [0, 180],
                    "elevation": [30, 60],
                }
            ]
        },
    )

    time: OneOrMany[str]
    lat: Numbers = Field(description="Degrees north.")
    lon: Numbers = Field(description="Degrees east.")
    azimuth: Numbers = Field(description="Degrees from north through east.")
    elevation: Numbers = Field(description="Degrees, 0 to 90.")
    frequency: OneOrMany[float | str] = Field("L1", description="Hz, or a band's name.")
    mapping: Annotated[Mapping, AnyCase] = "mslm"


class Health(BaseModel):
    status: str
    simulated: bool
