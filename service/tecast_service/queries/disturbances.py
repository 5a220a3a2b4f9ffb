"""How the best estimate departs from what is usual, and the alerts that follow from it."""

from contextlib import suppress
from datetime import date, datetime, timedelta

import numpy as np
from pydantic import BaseModel, Field

from tecast.disturbances.alerts import DISCLAIMER, Alert, find_alerts
from tecast.maps.dataset import axis
from tecast.times import DAY, as_datetime, midnight
from tecast_service.queries.estimates import Estimates
from tecast_service.queries.places import require_range
from tecast_service.queries.ranges import maps_between

MAX_DAYS = 10


class WordedAlert(Alert):
    message: str = Field(description="The same as one sentence.")


class Alerts(BaseModel):
    notice: str = DISCLAIMER
    start: datetime = Field(description="The first map that was searched.")
    end: datetime = Field(description="The last.")
    median_days: int = Field(description="With under 3, only ICAO's thresholds are checked.")
    stale: bool = Field(description="They rest on a forecast of a day that has passed.")
    degraded: bool
    simulated: bool
    alerts: list[WordedAlert]


def alerts(estimates: Estimates, first: date | None = None, last: date | None = None) -> Alerts:
    """Those of these days; by default those that hold now or lie ahead."""
    clock, is_current = estimates.catalogue.clock, not (first or last)
    first = first or last or estimates.latest_day()
    last = last or (_last_day_covered(estimates, first) if is_current else first)
    require_range(midnight(first), midnight(last), MAX_DAYS)
    closing = midnight(last) + DAY - np.timedelta64(1, "s")  # So that the next day is not read.
    maps, median = (
        maps_between(estimates.best, midnight(first), closing, clock.today()),
        estimates.median(first),
    )
    found = find_alerts(maps, median)
    if is_current and first == clock.today():
        found = [alert for alert in found if alert.end + timedelta(hours=1) > clock.now()]
    return Alerts(
        start=as_datetime(axis(maps, "time")[0]),
        end=as_datetime(axis(maps, "time")[-1]),
        median_days=median.attrs["days"],
        **{flag: maps.attrs[flag] for flag in ("stale", "degraded", "simulated")},
        alerts=[WordedAlert(**dict(alert), message=f"{alert.headline}.") for alert in found],
    )


def _last_day_covered(estimates: Estimates, day: date) -> date:
    limit = day + timedelta(MAX_DAYS)
    with suppress(LookupError):
        while day < limit:
            estimates.best(day + timedelta(1))
            day += timedelta(1)
    return day
