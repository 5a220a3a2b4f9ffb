from fastapi import APIRouter, Response

from tecast_service.api import answers
from tecast_service.api.parameters import FirstDay, LastDay, Store
from tecast_service.api.problems import documented
from tecast_service.queries import disturbances

router = APIRouter(tags=["disturbances"], responses=documented(404))


@router.get("/alerts", response_model=disturbances.Alerts)
def alerts(store: Store, start: FirstDay = None, end: LastDay = None) -> Response:
    """Where and when TEC departs strongly from its median, or may pass ICAO's thresholds.

    By default it covers now and the days ahead. It is not an official advisory.
    """
    found = disturbances.alerts(store, start, end)
    headers = answers.flag_headers(stale=found.stale, degraded=found.degraded)
    return answers.json_answer(found.model_dump(), headers)
