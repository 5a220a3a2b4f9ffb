"""Scores by the hour: of what a user who asked then was given, and of updates by their lead."""

from collections import defaultdict
from datetime import date
from functools import cache
from itertools import compress

import numpy as np
import xarray as xr

from tecast.forecasting.resampling import even_hours
from tecast.maps.products import Product
from tecast.nowcasting.calibration import LEAD_HOURS
from tecast.nowcasting.study import hours_of
from tecast.times import HOUR, as_datetime
from tecast.verification.pairing import (
    CODE_AS_SERVED,
    MODEL,
    PERSISTENCE,
    REFERENCE_OF_LEAD_DAY,
    as_served,
    verify,
)
from tecast.verification.scores import Sums
from tecast_service.archives.timetable import usual_time
from tecast_service.catalogue.scores import DAILY, LIVE, UPDATE, SumsRow, sums_rows
from tecast_service.catalogue.tables import Run
from tecast_service.clock import as_datetime64, start_of
from tecast_service.pipeline.issued import Issued, input_of, mode_of


def served_rows(issued: Issued, day: date, truth: xr.Dataset) -> list[SumsRow]:
    times, runs = even_hours(day), _runs_that_served(issued, day)
    if not runs or any(issued.has_seen(run, day) for run in runs):
        return []
    daily = as_served([(as_datetime64(run.known_at), issued.maps_of(run)) for run in runs], times)
    forecasts = {MODEL: _with_updates(issued, day, daily), DAILY: daily}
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


def update_rows(issued: Issued, day: date, truth: xr.Dataset) -> list[SumsRow]:
    """By lead, each hour's first update beside the daily run that it corrected."""
    hours, backgrounds = hours_of(day), {run.id: run for run in issued.runs_covering(day)}
    hourly = cache(lambda run: as_served([(hours[0], issued.maps_of(run))], hours))
    by_lead: defaultdict[int, list[dict[str, Sums]]] = defaultdict(list)
    for update in issued.updates_for(day):
        times = as_datetime64(update.reference_time) + np.array(LEAD_HOURS) * HOUR
        on_the_day = np.isin(times, hours)
        if update.number > 1 or not (daily := backgrounds.get(str(update.background_id))):
            continue
        pair = {UPDATE: issued.maps_of(update), DAILY: hourly(daily)}
        if sums := verify(truth, pair, times[on_the_day]):
            for at, lead in enumerate(compress(LEAD_HOURS, on_the_day)):
                by_lead[lead].append({source: cells[at] for source, cells in sums.items()})
    return [
        row
        for lead, cases in by_lead.items()
        for row in sums_rows(
            {source: np.array([case[source] for case in cases]) for source in (UPDATE, DAILY)},
            mode=LIVE,
            lead_hours=lead,
        )
    ]


def _with_updates(issued: Issued, day: date, daily: xr.Dataset) -> xr.Dataset:
    updates, times, issues = issued.updates_for(day), even_hours(day), []
    for time in times:
        asked_at = as_datetime(time)
        serving = [u for u in updates if u.issued_at <= asked_at < (u.serves_until or asked_at)]
        issues.append((time, issued.maps_of(serving[-1]) if serving else daily))
    return as_served(issues, times) if updates else daily


def _runs_that_served(issued: Issued, day: date) -> list[Run]:
    """The live runs if they cover the whole day, or else the scored ones if those do."""
    covering = issued.runs_covering(day)
    for runs in ([run for run in covering if run.live], [run for run in covering if run.scored]):
        runs.sort(key=lambda run: run.known_at)
        at_midnight = [run for run in runs if run.known_at <= start_of(day)][-1:]
        last_hour = as_datetime(even_hours(day)[-1])
        if at_midnight:
            return at_midnight + [run for run in runs if start_of(day) < run.known_at <= last_hour]
    return []
