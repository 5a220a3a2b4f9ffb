from dataclasses import dataclass
from datetime import date
from typing import Annotated

import xarray as xr
from fastapi import APIRouter, Depends, Request, Response

from tecast.forecasting.document import forecast_document
from tecast.maps.dataset import first_day, without_closing_map
from tecast.maps.products import TECAST_NAME
from tecast_service.api import answers, schemas
from tecast_service.api.answers import Picture, Variable, as_file
from tecast_service.api.parameters import LeadDay, NameStyle, Store, WantedCut, WantedDay
from tecast_service.api.problems import documented

router = APIRouter(prefix="/forecast/{day}", tags=["daily forecasts"], responses=documented(404))


@dataclass(frozen=True)
class Served:
    maps: xr.Dataset  # 00:00 to 24:00
    day: date
    today: date
    headers: dict[str, str]


def _served(request: Request, store: Store, day: WantedDay, lead_day: LeadDay = None) -> Served:
    maps, today = store.forecasts.day(day, lead_day), store.catalogue.clock.today()
    by_word = request.path_params["day"].isalpha()
    headers = answers.forecast_headers(maps, today, moves_at_midnight=by_word)
    return Served(maps, first_day(maps), today, headers)


ServedDay = Annotated[Served, Depends(_served)]


@router.get("", response_model=schemas.Forecast)
def forecast(served: ServedDay, cut: WantedCut) -> Response:
    """A day's maps and their standard deviations. `/forecast/latest` is the current one."""
    document = forecast_document(cut.of(without_closing_map(served.maps)), served.today)
    return answers.json_answer(document, served.headers)


@router.get("/ionex", **as_file(answers.IONEX))
def forecast_as_ionex(served: ServedDay, name: NameStyle = "short") -> Response:
    """TEC and RMS maps from 00:00 to 24:00, with the newest input's satellite code biases."""
    return answers.ionex_answer(served.maps, getattr(TECAST_NAME, name)(served.day), served.headers)


@router.get("/netcdf", **as_file(answers.NETCDF))
def forecast_as_netcdf(served: ServedDay, cut: WantedCut) -> Response:
    """The maps from 00:00 to 24:00 as NetCDF."""
    return answers.netcdf_answer(cut.of(served.maps), f"forecast_{served.day}", served.headers)


@router.get("/map.png", **as_file(answers.PNG))
def forecast_as_picture(
    served: ServedDay, picture: Picture, variable: Variable = "vtec"
) -> Response:
    return picture.of(served.maps, variable, served.headers)
