from typing import Annotated

from fastapi import APIRouter, Depends, Path, Query, Request, Response

from tecast.errors import InputError
from tecast.forecasting.document import grid_document
from tecast.forecasting.run import lead_day_of
from tecast.maps.dataset import first_day
from tecast.maps.products import TECAST_NAME
from tecast.maps.ranges import Range
from tecast_service.api import answers, schemas
from tecast_service.api.answers import as_file
from tecast_service.api.parameters import (
    AnyCase,
    LeadDay,
    NameStyle,
    Store,
    WantedCut,
    WantedDays,
    Within,
    example,
)
from tecast_service.api.problems import documented
from tecast_service.catalogue.runs import page_of_runs
from tecast_service.catalogue.tables import Run, RunKind

router = APIRouter(prefix="/runs", tags=["runs, as issued"], responses=documented(404))
RunId = Annotated[
    str, Path(description="From /runs, or `latest`.", openapi_examples=example("latest"))
]


def _run(store: Store, run_id: RunId) -> Run:
    return store.forecasts.run(run_id)


async def _lifetime(request: Request) -> dict[str, str]:
    """An address that has a word such as `latest` or `now` in it answers differently later."""
    times = (request.query_params.get(name, "") for name in ("start", "end"))
    moves = any(text.isalpha() for text in (request.path_params["run_id"], *times))
    return {} if moves else answers.IMMUTABLE


WantedRun = Annotated[Run, Depends(_run)]
Lifetime = Annotated[dict[str, str], Depends(_lifetime)]


@router.get("")
def runs(
    request: Request,
    store: Store,
    span: WantedDays,
    kind: Annotated[RunKind, AnyCase, Query(description="Updates are hourly.")] = RunKind.DAILY,
    limit: Annotated[int, Within(Range("limit", 1, 1000)), Query(description="Per page.")] = 100,
    after: Annotated[str | None, Query(description="The last run of the page before.")] = None,
) -> schemas.RunPage:
    """Every daily run ever issued, or the updates that are still kept. The newest come first."""
    last_seen = store.forecasts.run(after) if after else None
    with store.catalogue.read() as session:
        found = page_of_runs(session, *span, limit + 1, last_seen, kind)
    rest = found[limit:] and request.url.include_query_params(after=found[limit - 1].id).query
    return schemas.RunPage(
        runs=[schemas.Provenance.of(run) for run in found[:limit]],
        next=f"/runs?{rest}" if rest else None,
        simulated=store.catalogue.simulated,
    )


@router.get("/{run_id}", response_model=schemas.WholeRun)
def run(store: Store, run: WantedRun, cut: WantedCut, headers: Lifetime) -> Response:
    """All of a run's maps, exactly as issued."""
    maps = cut.of(store.forecasts.whole(run))
    return answers.json_answer(
        schemas.Provenance.of(run).model_dump() | grid_document(maps), headers
    )


@router.get("/{run_id}/netcdf", **as_file(answers.NETCDF))
def run_as_netcdf(store: Store, run: WantedRun, cut: WantedCut, headers: Lifetime) -> Response:
    return answers.netcdf_answer(cut.of(store.forecasts.whole(run)), f"run_{run.id}", headers)


@router.get("/{run_id}/ionex", **as_file(answers.IONEX))
def run_as_ionex(
    store: Store,
    run: WantedRun,
    headers: Lifetime,
    lead_day: LeadDay = None,
    name: NameStyle = "short",
) -> Response:
    """One lead day of a daily run, by default the first, or the whole of an update."""
    maps = store.forecasts.whole(run)
    if run.kind == RunKind.DAILY:
        maps = lead_day_of(maps, lead_day or 1)
        return answers.ionex_answer(maps, getattr(TECAST_NAME, name)(first_day(maps)), headers)
    if lead_day:
        raise InputError("lead_day picks a day of a daily run, and this is an update")
    return answers.ionex_answer(maps, f"tecast_update_{run.id}.inx", headers)
