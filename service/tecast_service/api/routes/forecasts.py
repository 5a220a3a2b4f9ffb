from dataclasses import dataclass
from datetime import date
from typing import Annotated, Literal

import numpy as np
import xarray as xr
from fastapi import APIRouter, Depends, Query, Request, Response

from tecast.forecasting.document import forecast_document
from tecast.maps.dataset import first_day, without_closing_map
from tecast.maps.picture import format_png
from tecast.maps.products import TECAST_NAME, day_in_name
from tecast.times import HOUR, midnight
from tecast_service.api import answers, schemas
from tecast_service.api.parameters import (
    TIME_FORMS,
    AnyCase,
    LeadDay,
    Store,
    Time,
    WantedCut,
    WantedDay,
)
from tecast_service.api.problems import documented
from tecast_service.queries.forecasts import NotFoundError

router = APIRouter(tags=["forecasts"], responses=documented(404, 422, 503))
NameStyle = Annotated[
    Literal["short", "long"],
    AnyCase,
    Query(description="Stock RTKLIB accepts only the short name."),
]


@dataclass(frozen=True)
class Served:
    maps: xr.Dataset  # 00:00 to 24:00
    day: date
    today: date
    headers: dict[str, str]


def _served(request: Request, store: Store, day: WantedDay, lead_day: LeadDay = None) -> Served:
    maps, today = store.day(day, lead_day), store.catalogue.clock.today()
    by_word = request.path_params["day"].isalpha()
    return Served(
        maps,
        first_day(maps),
        today,
        answers.forecast_headers(maps, today, moves_at_midnight=by_word),
    )


ServedDay = Annotated[Served, Depends(_served)]


@router.get("/forecast/{day}", response_model=schemas.Forecast)
def forecast(served: ServedDay, cut: WantedCut) -> Response:
    """A day's 12 maps and their standard deviations. `/forecast/latest` is the current one."""
    document = forecast_document(cut.of(without_closing_map(served.maps)), served.today)
    return answers.json_answer(document, served.headers)


@router.get(
    "/forecast/{day}/ionex", response_class=Response, responses=answers.documented_as(answers.IONEX)
)
def forecast_as_ionex(served: ServedDay, name: NameStyle = "short") -> Response:
    """13 TEC and 13 RMS maps, 00:00 to 24:00, with the newest input's satellite code biases."""
    return answers.ionex_answer(served.maps, getattr(TECAST_NAME, name)(served.day), served.headers)


@router.get(
    "/forecast/{day}/netcdf",
    response_class=Response,
    responses=answers.documented_as(answers.NETCDF),
)
def forecast_as_netcdf(served: ServedDay, cut: WantedCut) -> Response:
    """The 12 maps as CF NetCDF."""
    return answers.netcdf_answer(
        cut.of(without_closing_map(served.maps)), f"forecast_{served.day}", served.headers
    )


@router.get(
    "/forecast/{day}/map.png", response_class=Response, responses=answers.documented_as(answers.PNG)
)
def forecast_as_picture(
    served: ServedDay,
    time: Annotated[Time | None, Query(description=f"12:00 by default. {TIME_FORMS}")] = None,
    variable: Literal["vtec", "rms"] = "vtec",
) -> Response:
    moment: np.datetime64 = midnight(served.day) + 12 * HOUR if time is None else time
    name = answers.download(f"tecast_{variable}_{served.day}.png", "inline")
    return Response(
        format_png(served.maps, moment, variable),
        headers=served.headers | name,
        media_type=answers.PNG,
    )


@router.get(
    "/ionex/{year}/{day_of_year}/{name}",
    response_class=Response,
    responses=answers.documented_as(answers.IONEX, answers.GZIP),
)
def ionex_archive(store: Store, year: str, day_of_year: str, name: str) -> Response:
    """The IONEX files as a tree: `2025/079/tcpg0790.25i` or the long name, plain or `.gz`."""
    day = day_in_name(name)
    proper = _archive_paths(day).get(f"{year}/{day_of_year}/{name}".lower()) if day else None
    if not day or not proper:
        raise NotFoundError(
            "no such file; those of 2025-03-20 are /ionex/2025/079/tcpg0790.25i "
            "and /ionex/2025/079/TEC0OPSPRD_20250790000_01D_02H_GIM.INX"
        )
    maps = store.day(day)
    headers = answers.forecast_headers(maps, store.catalogue.clock.today(), moves_at_midnight=False)
    return answers.ionex_answer(maps, proper, headers)


def _archive_paths(day: date) -> dict[str, str]:
    """The day's file names, by their paths in lower case."""
    plain = [TECAST_NAME.short(day), TECAST_NAME.long(day)]
    names = plain + [f"{name}.gz" for name in plain]
    return {f"{day:%Y/%j}/{name}".lower(): name for name in names}
