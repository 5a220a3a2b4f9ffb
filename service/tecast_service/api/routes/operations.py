from fastapi import APIRouter, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST
from sqlalchemy.exc import DBAPIError

from tecast_service.api import answers, schemas
from tecast_service.api.metrics import Metrics
from tecast_service.api.parameters import Store
from tecast_service.api.problems import documented, problem
from tecast_service.catalogue.runs import whole_run_covering
from tecast_service.queries.forecasts import waiting_for
from tecast_service.queries.status import Status, status

router = APIRouter(tags=["operations"])
UNCACHED_PATHS = frozenset({"/health", "/ready", "/status", "/metrics"})


@router.get("/health")
async def health(store: Store) -> schemas.Health:
    """The process is alive."""
    return schemas.Health(status="ok", simulated=store.catalogue.simulated)


@router.get("/ready", response_model=schemas.Health, responses=documented(503))
def ready(store: Store) -> Response:
    """Some lead day covers now, in a run whose maps can be read back."""
    today = store.catalogue.clock.today()
    if whole_run_covering(store.catalogue, today):
        return answers.json_answer({"status": "ready", "simulated": store.catalogue.simulated})
    with store.catalogue.read() as session:
        return problem(503, f"no forecast covers {today}: {waiting_for(session, today)}")


@router.get("/status", responses=documented(503))
def service_status(request: Request, store: Store) -> Status:
    """What is wrong, if anything, and how the forecast, the updates and each source stand."""
    return status(store.catalogue, request.app.state.tick_seconds)


@router.get("/metrics", response_class=Response, responses=answers.documented_as("text/plain"))
def prometheus_metrics(request: Request, store: Store) -> Response:
    metrics: Metrics = request.app.state.metrics
    try:
        current = service_status(request, store)
    except DBAPIError:
        current = None
    return Response(metrics.render(current), media_type=CONTENT_TYPE_LATEST)
