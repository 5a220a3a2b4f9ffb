"""Scores as served: at each hour of a day, what a user who asked then would have been given."""

from datetime import date

import xarray as xr

from tecast.forecasting.resampling import even_hours
from tecast.maps.products import Product
from tecast.verification.pairing import (
    MODEL,
    PERSISTENCE,
    REFERENCE_OF_LEAD_DAY,
    as_served,
    verify,
)
from tecast_service.archives.timetable import usual_time
from tecast_service.catalogue.scores import CODE_AS_SERVED, DAILY, SumsRow, sums_rows
from tecast_service.catalogue.tables import Run
from tecast_service.clock import as_datetime, as_datetime64, start_of
from tecast_service.pipeline.issued import Issued, input_of, mode_of


def served_rows(issued: Issued, day: date, truth: xr.Dataset) -> list[SumsRow]:
    times, runs = even_hours(day), runs_that_served(issued, day)
    if not runs or any(issued.has_seen(run, day) for run in runs):
        return []
    daily = as_served([(as_datetime64(run.known_at), issued.maps_of(run)) for run in runs], times)
    forecasts = {MODEL: daily, DAILY: daily}
    repeated = [
        (as_datetime64(run.known_at), maps)
        for run in runs
        for maps in issued.persistence(run, day).values()
    ]
    if len(repeated) == len(runs):
        forecasts[PERSISTENCE] = as_served(repeated, times)
    references = [
        (as_datetime64(usual_time(Product(file.product), day)), issued.reference_maps(file))
        for lead_day in REFERENCE_OF_LEAD_DAY
        if (file := issued.reference(day, lead_day))
    ]
    if len(references) == len(REFERENCE_OF_LEAD_DAY):
        forecasts[CODE_AS_SERVED] = as_served(references, times)
    return sums_rows(verify(truth, forecasts, times), mode=mode_of(runs), input=input_of(runs))


def runs_that_served(issued: Issued, day: date) -> list[Run]:
    """The live runs if they cover the whole day, or else the scored ones if those do."""
    covering = issued.runs_covering(day)
    for runs in ([run for run in covering if run.live], [run for run in covering if run.scored]):
        runs.sort(key=lambda run: run.known_at)
        at_midnight = [run for run in runs if run.known_at <= start_of(day)][-1:]
        last_hour = as_datetime(even_hours(day)[-1])
        if at_midnight:
            return at_midnight + [run for run in runs if start_of(day) < run.known_at <= last_hour]
    return []
