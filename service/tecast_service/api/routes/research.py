from datetime import date
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request, Response

from tecast.errors import InputError
from tecast.forecasting.document import grid_document
from tecast.forecasting.run import lead_day_of
from tecast.maps.dataset import first_day
from tecast.maps.products import TECAST_NAME, Product
from tecast.times import DAY, STEP, day_of, midnight
from tecast_service.api import answers, schemas
from tecast_service.api.parameters import (
    Between,
    FirstDay,
    LastDay,
    LeadDay,
    Store,
    WantedCut,
    WantedDay,
)
from tecast_service.api.problems import documented
from tecast_service.api.routes.forecasts import NameStyle
from tecast_service.catalogue import state
from tecast_service.catalogue.runs import page_of_runs
from tecast_service.queries.ranges import maps_between

router = APIRouter(tags=["past runs and observed maps"], responses=documented(404, 422, 503))
_NETCDF = answers.documented_as(answers.NETCDF)


@router.get("/runs")
def runs(
    request: Request,
    store: Store,
    start: FirstDay = None,
    end: LastDay = None,
    limit: Annotated[int, Between(1, 1000), Query(description="Runs on a page.")] = 100,
    after: Annotated[str | None, Query(description="The last run of the page before.")] = None,
) -> schemas.RunPage:
    """Every run ever issued, newest day first."""
    last_seen = store.run(after) if after else None
    with store.catalogue.read() as session:
        found = page_of_runs(session, start or date.min, end or date.max, limit + 1, last_seen)
        simulated = state.is_simulated(session)
    rest = (
        request.url.include_query_params(after=found[limit - 1].id).query if found[limit:] else None
    )
    page = [schemas.Provenance.of(run) for run in found[:limit]]
    return schemas.RunPage(runs=page, next=rest and f"/runs?{rest}", simulated=simulated)


@router.get("/runs/{run_id}", response_model=schemas.WholeRun)
def run(store: Store, run_id: str, cut: WantedCut) -> Response:
    """A run's 25 maps, exactly as issued."""
    found = store.run(run_id)
    document = schemas.Provenance.of(found).model_dump() | grid_document(cut.of(store.whole(found)))
    return answers.json_answer(document, answers.IMMUTABLE)


@router.get("/runs/{run_id}/netcdf", response_class=Response, responses=_NETCDF)
def run_as_netcdf(store: Store, run_id: str, cut: WantedCut) -> Response:
    found = store.run(run_id)
    return answers.netcdf_answer(cut.of(store.whole(found)), f"run_{found.id}", answers.IMMUTABLE)


@router.get(
    "/runs/{run_id}/ionex", response_class=Response, responses=answers.documented_as(answers.IONEX)
)
def run_as_ionex(
    store: Store, run_id: str, lead_day: LeadDay = None, name: NameStyle = "short"
) -> Response:
    maps = lead_day_of(store.whole(store.run(run_id)), lead_day or 1)
    return answers.ionex_answer(
        maps, getattr(TECAST_NAME, name)(first_day(maps)), answers.IMMUTABLE
    )


@router.get("/observed/{day}", response_model=schemas.Observed)
def observed(store: Store, day: WantedDay, cut: WantedCut) -> Response:
    """The day's 12 true maps: CODE final, else rapid, else another centre's."""
    maps = store.observed(day)
    origin = {name: maps.attrs[name] for name in ("centre", "product", "source")}
    flags = {
        "provisional": origin["product"] != Product.FINAL,
        "simulated": bool(maps.attrs["simulated"]),
    }
    return answers.json_answer(
        {"day": first_day(maps)} | origin | flags | grid_document(cut.of(maps))
    )


@router.get("/observed/{day}/netcdf", response_class=Response, responses=_NETCDF)
def observed_as_netcdf(store: Store, day: WantedDay, cut: WantedCut) -> Response:
    maps = store.observed(day)
    return answers.netcdf_answer(cut.of(maps), f"observed_{first_day(maps)}", {})


@router.get("/netcdf", response_class=Response, responses=_NETCDF)
def range_as_netcdf(
    store: Store,
    cut: WantedCut,
    source: Literal["forecast", "observed"] = "forecast",
    lead_day: LeadDay = None,
) -> Response:
    """Up to 31 days in one file. `start` is required; `end` is by default that day's last map."""
    if cut.start is None:
        raise InputError("start is required")
    end = midnight(day_of(cut.start)) + DAY - STEP if cut.end is None else cut.end
    maps = maps_between(
        store.observed if source == "observed" else lambda day: store.day(day, lead_day),
        cut.start,
        end,
    )
    stale = source == "forecast" and day_of(cut.start) < store.catalogue.clock.today()
    headers = answers.flag_headers(stale=stale, degraded=maps.attrs["degraded"])
    return answers.netcdf_answer(
        cut.of(maps), f"{source}_{day_of(cut.start)}_{day_of(end)}", headers
    )
