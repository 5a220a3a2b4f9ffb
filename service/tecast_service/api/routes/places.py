from collections.abc import Callable
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response

from tecast.maps.delay import BANDS_MHZ, Mapping
from tecast_service.api import answers, schemas, uploads
from tecast_service.api.parameters import (
    TIME_FORMS,
    AnyCase,
    Between,
    End,
    Format,
    Lat,
    LeadDay,
    Lon,
    Start,
    Store,
    Time,
)
from tecast_service.api.problems import documented
from tecast_service.queries.csv_tables import delay_csv, point_csv
from tecast_service.queries.places import STEP_MINUTES

router = APIRouter(
    tags=["places and lines of sight"],
    responses=documented(404, 422, 503) | answers.documented_as(answers.CSV),
)


@router.get("/point", response_model=schemas.Point)
def point(
    store: Store,
    lat: Lat,
    lon: Lon,
    start: Start = None,
    end: End = None,
    step: Annotated[
        int, Between(*STEP_MINUTES), Query(description="Minutes between values.")
    ] = 120,
    lead_day: LeadDay = None,
    style: Format = "json",
) -> Response:
    """Vertical TEC at one place; by default over the latest forecast, or `start`'s day."""
    return _answer(store.places(lead_day).point(lat, lon, start, end, step), style, point_csv)


@router.get("/delay", response_model=schemas.Delay)
def delay(
    store: Store,
    lat: Lat,
    lon: Lon,
    time: Annotated[Time, Query(description=TIME_FORMS)],
    azimuth: Annotated[
        float,
        Between(-360, 360),
        Query(description="Degrees from north through east.", examples=[180]),
    ],
    elevation: Annotated[float, Between(0, 90), Query(description="Degrees.", examples=[30])],
    frequency: Annotated[str, Query(description=f"Hz, or one of {', '.join(BANDS_MHZ)}.")] = "L1",
    mapping: Annotated[
        Mapping, AnyCase, Query(description="`mslm` is CODE's, `slm` RTKLIB's.")
    ] = "mslm",
    lead_day: LeadDay = None,
    style: Format = "json",
) -> Response:
    """Slant TEC and delay along one line of sight from the ground."""
    answer = store.places(lead_day).delay(
        mapping,
        time=time,
        lat=lat,
        lon=lon,
        azimuth=azimuth,
        elevation=elevation,
        frequency=frequency,
    )
    return _answer(answer, style, delay_csv)


@router.post(
    "/delay",
    response_model=schemas.Delay,
    responses=documented(408, 413),
    openapi_extra=uploads.documented_body(schemas.Rays),
)
def delays(
    request: Request, store: Store, lead_day: LeadDay = None, style: Format = "json"
) -> Response:
    """The same for up to 100,000 rays. It changes nothing."""
    rays = uploads.parse_body(request, schemas.Rays)
    return _answer(store.places(lead_day).delay(**dict(rays)), style, delay_csv)


def _answer(
    answer: dict[str, Any], style: str, as_csv: Callable[[dict[str, Any]], bytes]
) -> Response:
    headers = answers.flag_headers(stale=answer["stale"], degraded=answer["degraded"])
    if style == "csv":
        return Response(as_csv(answer), headers=headers, media_type=answers.CSV)
    return answers.json_answer(answer, headers)
