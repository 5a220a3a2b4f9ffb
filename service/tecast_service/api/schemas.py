"""The shapes of requests and answers, for OpenAPI. Grids are written straight from NumPy."""

from datetime import date, datetime
from typing import Annotated, Self, TypeAlias, TypeVar

from pydantic import BaseModel, ConfigDict, Field

from tecast.maps.delay import Mapping
from tecast_service.api.parameters import AnyCase
from tecast_service.catalogue.tables import Run, RunKind
from tecast_service.queries.layers import Kind
from tecast_service.queries.places import MAX_POINTS

Cube = list[list[list[float | None]]]
One = TypeVar("One")
# A list stops at its first error, since each would cost a kilobyte.
OneOrMany: TypeAlias = (
    One | Annotated[list[One], Field(min_length=1, max_length=MAX_POINTS, fail_fast=True)]
)
Numbers = OneOrMany[float | None]
Series = list[float | None] | list[list[float | None]]
Kinds = Annotated[
    list[Kind | None], Field(description="For each time; null where there is no map.")
]


class InputFile(BaseModel):
    name: str
    day: date
    centre: str
    product: str
    sha256: str = Field(description="Of the unpacked file.")


class Issue(BaseModel):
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


class Provenance(Issue):
    run_kind: RunKind
    reference_time: datetime = Field(description="The time of its first map.")

    @classmethod
    def of(cls, run: Run) -> Self:
        stored = {name: getattr(run, name) for name in cls.model_fields if hasattr(run, name)}
        return cls(**stored, run_id=run.id, run_kind=RunKind(run.kind), degraded=bool(run.missing))


class Grid(BaseModel):
    units: str = Field(examples=["TECU"])
    times: list[datetime]
    lat: list[float] = Field(description="Degrees north, 87.5 to -87.5.")
    lon: list[float] = Field(description="Degrees east, -180 to 180.")
    vtec: Cube = Field(description="Vertical TEC by time, lat and lon, in TECU.")


class WholeRun(Grid, Provenance):
    rms: Cube = Field(description="The standard deviation of `vtec`, in TECU.")


class Forecast(Grid, Issue):
    rms: Cube = Field(description="The standard deviation of `vtec`, in TECU.")
    lead_day: int
    stale: bool = Field(description="Its day has passed.")


class Estimate(Grid):
    kind: Kinds
    rms: Cube | None = Field(None, description="Absent if the maps came without uncertainties.")


class Observed(Estimate):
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


class UsedSource(BaseModel):
    kind: Kind
    name: str = Field(description="The file or the run.")
    centre: str
    run_id: str | None
    issued_at: datetime = Field(description="When the run was issued, or the file taken in.")


class Best(Estimate, Flags):
    vtec: Cube | None = Field(None, description="Absent if another `variable` is asked for.")  # type: ignore[assignment]
    departure: Cube | None = Field(None, description="From the 27-day median, in percent.")
    error: Cube | None = Field(None, description="The daily run less the observed maps, in TECU.")
    day: date
    sources: list[UsedSource] = Field(description="What its maps were taken from, the best first.")


class BestDay(BaseModel):
    day: date
    version: str = Field(description="Changes whenever the day's maps may have.")


class BestDays(BaseModel):
    days: list[BestDay]
    simulated: bool


class Now(Estimate, Flags):
    """If no run covers now, it is the day of the latest forecast, and `stale`."""

    time: datetime
    run_kind: RunKind = Field(description="Whether an update serves, or the daily run.")
    reason: str = Field(description="Why.")
    run_id: str
    reference_time: datetime
    issued_at: datetime


class UsedRun(Flags):
    day: date
    run_id: str
    lead_day: int
    issued_at: datetime


class Point(Flags):
    """For several places, `lat` and `lon` are arrays, and values are by place and then time."""

    lat: Numbers
    lon: Numbers
    units: str
    times: list[datetime]
    vtec: Series = Field(description="TECU.")
    rms: Series = Field(description="Standard deviation, TECU; null if the maps have none.")
    kind: Kinds
    median: Series | None = Field(None, description="With `departure=true`: over 27 days, TECU.")
    departure: Series | None = Field(None, description="From the median, in percent of it.")
    unusual: list[bool | None] | list[list[bool | None]] | None = Field(
        None, description="Whether the departure is as strong as /alerts asks of a node."
    )
    runs: list[UsedRun] = Field(description="For each day that has forecast values.")


class Delay(Flags):
    """Numbers for one ray, and arrays for arrays. A ray that has no answer gives null."""

    stec: Numbers = Field(description="Slant TEC, TECU.")
    stec_rms: Numbers = Field(description="Its standard deviation, TECU.")
    delay_m: Numbers = Field(description="Code delay and phase advance, one way, in metres.")
    delay_rms_m: Numbers = Field(description="Its standard deviation, metres.")
    vtec: Numbers = Field(description="Vertical TEC at the pierce point, TECU.")
    pierce_lat: Numbers
    pierce_lon: Numbers
    time: OneOrMany[datetime | None] = Field(
        description="This and the next five repeat the request."
    )
    lat: Numbers
    lon: Numbers
    azimuth: Numbers
    elevation: Numbers
    frequency_hz: Numbers
    kind: OneOrMany[Kind | None]
    mapping: Mapping
    units: dict[str, str]
    runs: list[UsedRun]


class Sites(BaseModel):
    model_config = ConfigDict(
        extra="forbid", json_schema_extra={"examples": [{"lat": [46.9, 52.9], "lon": [7.5, 6.9]}]}
    )

    lat: Numbers = Field(description="Degrees north.")
    lon: Numbers = Field(description="Degrees east.")


class Rays(BaseModel):
    """Each field is one value for all rays, or an array with one for each."""

    model_config = ConfigDict(
        extra="forbid",
        json_schema_extra={
            "examples": [
                {
                    "time": "latest",
                    "lat": 46.9,
                    "lon": 7.5,
                    "azimuth": [0, 180],
                    "elevation": [30, 60],
                }
            ]
        },
    )

    time: OneOrMany[str | None]
    lat: Numbers = Field(description="Degrees north.")
    lon: Numbers = Field(description="Degrees east.")
    azimuth: Numbers = Field(description="Degrees from north through east.")
    elevation: Numbers = Field(description="Degrees above the horizon.")
    frequency: OneOrMany[float | str | None] = Field("L1", description="Hz, or a band's name.")
    mapping: Annotated[Mapping, AnyCase] = "mslm"


class Health(BaseModel):
    status: str
    simulated: bool
