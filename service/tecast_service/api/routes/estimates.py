from typing import Annotated, Literal

import xarray as xr
from fastapi import APIRouter, Depends, Query, Response

from tecast.maps.dataset import first_day, without_closing_map
from tecast.maps.products import BEST_NAME, Product
from tecast.times import day_of
from tecast_service.api import answers, schemas
from tecast_service.api.answers import Picture, Variable, as_file
from tecast_service.api.parameters import (
    TIME_FORMS,
    AnyCase,
    End,
    LeadDay,
    NameStyle,
    Store,
    WantedCut,
    WantedDay,
    WantedDays,
    WantedRegion,
    example,
    read_span,
    read_time,
)
from tecast_service.api.problems import documented
from tecast_service.queries import coverage, documents
from tecast_service.queries.estimates import MapSource
from tecast_service.queries.ranges import at_scored_hours, cut_times, maps_between

router = APIRouter(tags=["the best estimate, and observed maps"], responses=documented(404))


def _best(store: Store, day: WantedDay) -> xr.Dataset:
    return store.best(day)


def _observed(store: Store, day: WantedDay) -> xr.Dataset:
    return store.observed(day)


Best = Annotated[xr.Dataset, Depends(_best)]
Observed = Annotated[xr.Dataset, Depends(_observed)]
BestVariable = Annotated[
    Annotated[Literal["vtec", "rms", "departure", "error"], AnyCase] | None,
    Query(
        description="Only this one. `departure` is in percent of the 27-day median, and `error` is "
        "the daily run less the observed maps."
    ),
]


@router.get("/now", response_model=schemas.Now)
def now(store: Store, region: WantedRegion) -> Response:
    """This hour's map and those of the next 24 hours, from the newest update or the daily run."""
    serving, maps = documents.from_now(store)
    headers = answers.flag_headers(stale=serving["stale"], degraded=serving["degraded"])
    return answers.json_answer(serving | documents.maps_document(region.of(maps)), headers)


@router.get("/best", response_model=schemas.BestDays)
def best_days(store: Store, span: WantedDays) -> Response:
    """The days that have a best estimate, oldest first."""
    catalogue = store.catalogue
    with catalogue.read() as session:
        versions = coverage.best_days(session, catalogue.clock.now(), *span)
    days = [{"day": day, "version": version} for day, version in versions.items()]
    return answers.json_answer({"days": days, "simulated": catalogue.simulated})


@router.get("/best/{day}", response_model=schemas.Best)
def best(store: Store, maps: Best, cut: WantedCut, variable: BestVariable = None) -> Response:
    """Hourly from 00:00 to 24:00: final maps, else rapid, else the analysis, else a forecast."""
    document = documents.best_document(maps, store.catalogue.clock.today())
    document |= documents.maps_document(
        cut.of(documents.with_variable(store, maps, variable)), variable
    )
    return answers.json_answer(document, _headers(store, maps))


@router.get("/best/{day}/ionex", **as_file(answers.IONEX))
def best_as_ionex(store: Store, maps: Best, name: NameStyle = "short") -> Response:
    """Its header gives the kind of each hour's map."""
    file_name = getattr(BEST_NAME, name)(first_day(maps))
    return answers.ionex_answer(maps, file_name, _headers(store, maps))


@router.get("/best/{day}/netcdf", **as_file(answers.NETCDF))
def best_as_netcdf(store: Store, maps: Best, cut: WantedCut) -> Response:
    return answers.netcdf_answer(cut.of(maps), f"best_{first_day(maps)}", _headers(store, maps))


@router.get("/best/{day}/map.png", **as_file(answers.PNG))
def best_as_picture(
    store: Store, maps: Best, picture: Picture, variable: BestVariable = None
) -> Response:
    shown = documents.with_variable(store, maps, variable)
    return picture.of(shown, variable or "vtec", _headers(store, maps))


@router.get("/observed/{day}", response_model=schemas.Observed)
def observed(store: Store, maps: Observed, cut: WantedCut) -> Response:
    """The maps that the day is scored against: CODE final, else rapid, else another centre's."""
    origin = {name: maps.attrs[name] for name in ("centre", "product", "source")}
    provisional, simulated = origin["product"] != Product.FINAL, bool(maps.attrs["simulated"])
    document = {
        "day": first_day(maps),
        **origin,
        "provisional": provisional,
        "simulated": simulated,
    }
    scored = cut.of(without_closing_map(at_scored_hours(maps)))
    return answers.json_answer(document | documents.maps_document(scored), _headers(store, maps))


@router.get("/observed/{day}/ionex", **as_file(answers.IONEX))
def observed_as_ionex(store: Store, maps: Observed, name: NameStyle = "short") -> Response:
    """Hourly from 00:00 to 24:00."""
    return best_as_ionex(store, maps, name)


@router.get("/observed/{day}/netcdf", **as_file(answers.NETCDF))
def observed_as_netcdf(store: Store, maps: Observed, cut: WantedCut) -> Response:
    """Hourly from 00:00 to 24:00."""
    return answers.netcdf_answer(cut.of(maps), f"observed_{first_day(maps)}", _headers(store, maps))


@router.get("/observed/{day}/map.png", **as_file(answers.PNG))
def observed_as_picture(
    store: Store, maps: Observed, picture: Picture, variable: Variable = "vtec"
) -> Response:
    return picture.of(maps, variable, _headers(store, maps))


@router.get("/netcdf", **as_file(answers.NETCDF))
def range_as_netcdf(
    store: Store,
    region: WantedRegion,
    start: Annotated[str, Query(description=TIME_FORMS, openapi_examples=example("latest"))],
    end: End = None,
    source: Annotated[MapSource, AnyCase, Query(description="`best` is hourly.")] = "forecast",
    lead_day: LeadDay = None,
) -> Response:
    """Up to 31 days in one file. `end` is by default the 24:00 of `start`'s day."""
    first, last = read_time(store, "start", start), read_span(store, None, end)[1]
    maps_of = store.maps_of(source, lead_day)
    maps = maps_between(
        (lambda day: at_scored_hours(maps_of(day))) if source == "observed" else maps_of,
        first,
        last,
        store.catalogue.clock.today(),
    )
    headers = answers.flag_headers(stale=maps.attrs["stale"], degraded=maps.attrs["degraded"])
    stem = f"{source}_{day_of(first)}_{day_of(first if last is None else last)}"
    return answers.netcdf_answer(region.of(cut_times(maps, first, last)), stem, headers)


def _headers(store: Store, maps: xr.Dataset) -> dict[str, str]:
    return answers.estimate_headers(maps, store.catalogue.clock.today())
