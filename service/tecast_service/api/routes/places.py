from collections.abc import Callable
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Request, Response

from tecast.errors import InputError
from tecast.maps.delay import BANDS_MHZ, Mapping
from tecast.maps.ranges import AZIMUTH, ELEVATION
from tecast_service.api import answers, schemas, uploads
from tecast_service.api.parameters import (
    EAST,
    NORTH,
    TIME_FORMS,
    AnyCase,
    End,
    Format,
    Lat,
    Latitude,
    LeadDay,
    Lon,
    Longitude,
    Start,
    Store,
    WantedSource,
    Within,
    example,
    read_span,
    read_time,
)
from tecast_service.api.problems import documented
from tecast_service.queries.csv_tables import delay_csv, point_csv
from tecast_service.queries.places import STEP

router = APIRouter(
    tags=["places and lines of sight"],
    responses=documented(404) | answers.documented_as(answers.CSV),
)
Step = Annotated[int, Within(STEP), Query(description="Minutes between values.")]


SeriesAt = Callable[[object, object], Response]


async def _series(
    store: Store,
    start: Start = None,
    end: End = None,
    step: Step = 120,
    source: WantedSource = None,
    lead_day: LeadDay = None,
    departure: Annotated[bool, Query(description="Adds the comparison with the median.")] = False,
    style: Format = "json",
) -> SeriesAt:
    def at(lat: object, lon: object) -> Response:
        places, span = store.places(source, lead_day), read_span(store, start, end)
        answer = places.point(lat, lon, *span, step, with_departure=departure)
        return _answer(answer, style, point_csv)

    return at


Series = Annotated[SeriesAt, Depends(_series)]


@router.get("/point", response_model=schemas.Point)
def point(
    series: Series,
    lat: Annotated[
        Latitude | None, Query(description=NORTH, openapi_examples=example(46.9))
    ] = None,
    lon: Annotated[Longitude | None, Query(description=EAST, openapi_examples=example(7.5))] = None,
    places: Annotated[
        str | None, Query(description="Several, in place of lat and lon: `46.9,7.5;52.9,6.9`.")
    ] = None,
) -> Response:
    """Vertical TEC at one place or several; by default over the latest day, or `start`'s day."""
    if places is None:
        if lat is None or lon is None:
            raise InputError(f"{'lat' if lat is None else 'lon'} is required, or else places")
        return series(lat, lon)
    if lat is not None or lon is not None:
        raise InputError("places stands in for lat and lon, so it does not go with them")
    try:
        pairs = [place.split(",") for place in places.rstrip("; ").split(";")]
        lats, lons = ([float(text) for text in column] for column in zip(*pairs, strict=True))
    except ValueError:
        raise InputError(f"places must read lat,lon;lat,lon, not {places[:40]!r}") from None
    return series(lats, lons)


@router.post("/point", response_model=schemas.Point, **uploads.taking(schemas.Sites))
def points(request: Request, series: Series) -> Response:
    """The same for more places than an address can hold. It changes nothing."""
    sites = uploads.parse_body(request, schemas.Sites)
    return series(sites.lat, sites.lon)


@router.get("/delay", response_model=schemas.Delay)
def delay(
    store: Store,
    lat: Lat,
    lon: Lon,
    time: Annotated[str, Query(description=TIME_FORMS, openapi_examples=example("latest"))],
    azimuth: Annotated[
        float,
        Within(AZIMUTH),
        Query(description="Degrees from north through east.", openapi_examples=example(180)),
    ],
    elevation: Annotated[
        float,
        Within(ELEVATION),
        Query(description="Degrees. Below 0, the values are null.", openapi_examples=example(30)),
    ],
    frequency: Annotated[str, Query(description=f"Hz, or one of {', '.join(BANDS_MHZ)}.")] = "L1",
    mapping: Annotated[
        Mapping, AnyCase, Query(description="`mslm` is CODE's, `slm` RTKLIB's.")
    ] = "mslm",
    source: WantedSource = None,
    lead_day: LeadDay = None,
    style: Format = "json",
) -> Response:
    """Slant TEC and delay along one line of sight from the ground."""
    ray = {"lat": lat, "lon": lon, "azimuth": azimuth, "elevation": elevation}
    places = store.places(source, lead_day)
    answer = places.delay(mapping, time=read_time(store, "time", time), frequency=frequency, **ray)
    return _answer(answer, style, delay_csv)


@router.post("/delay", response_model=schemas.Delay, **uploads.taking(schemas.Rays))
def delays(
    request: Request,
    store: Store,
    source: WantedSource = None,
    lead_day: LeadDay = None,
    style: Format = "json",
) -> Response:
    """The same for up to 100,000 rays. It changes nothing."""
    rays = dict(uploads.parse_body(request, schemas.Rays))
    if isinstance(rays["time"], str):
        rays["time"] = read_time(store, "time", rays["time"])
    answer = store.places(source, lead_day).delay(**rays)
    del rays  # Half a million Python objects, which need not wait for the answer to be written.
    return _answer(answer, style, delay_csv)


def _answer(
    answer: dict[str, Any], style: str, as_csv: Callable[[dict[str, Any]], bytes]
) -> Response:
    headers = answers.flag_headers(stale=answer["stale"], degraded=answer["degraded"])
    if style == "csv":
        return Response(as_csv(answer), headers=headers, media_type=answers.CSV)
    return answers.json_answer(answer, headers)
