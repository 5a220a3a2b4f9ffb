"""Which maps answer for a time: final, else rapid, else the analysis, else the newest run."""

from collections.abc import Iterator
from datetime import date, timedelta
from functools import lru_cache, partial
from itertools import chain
from typing import Literal

import xarray as xr

from tecast.disturbances.departures import MEDIAN_DAYS, median_maps
from tecast.errors import InputError
from tecast.maps.products import OBSERVED, Product
from tecast_service.catalogue import runs, updates
from tecast_service.catalogue.damage import retry_if_damaged
from tecast_service.catalogue.database import Catalogue
from tecast_service.catalogue.files import files_between, newest_observed_day, observed_days
from tecast_service.catalogue.observations import truth_maps
from tecast_service.clock import start_of
from tecast_service.queries import coverage
from tecast_service.queries.forecasts import Forecasts, choose, no_forecast_yet
from tecast_service.queries.layers import Kind, Layer, merge_layers
from tecast_service.queries.places import Day, MapsOfDay, Places

MapSource = Literal["best", "forecast", "observed"]
_DAYS_IN_MEMORY = 12  # Two megabytes each.


class Estimates:
    """The catalogue's maps by day, from 00:00 to 24:00."""

    def __init__(self, catalogue: Catalogue) -> None:
        self.catalogue, self.forecasts = catalogue, Forecasts(catalogue)
        self._merged = lru_cache(_DAYS_IN_MEMORY)(self._merge)
        self._median = lru_cache(_DAYS_IN_MEMORY)(self._find_median)
        self._latest_day = lru_cache(1)(self._find_latest_day)

    def best(self, day: Day) -> xr.Dataset:
        """Hourly, with each map's `kind`. `latest` is the day of the latest forecast."""
        wanted = self.latest_day() if day == "latest" else day
        if (maps := self._remembered(wanted, observed_only=False)) is not None:
            return maps
        with self.catalogue.read() as session:
            nearest = coverage.nearest_observed(session, wanted)
            nearest += coverage.nearest_forecast(session, wanted)
            if not any(nearest):
                raise no_forecast_yet(session, self.catalogue.clock.today())
        message = f"there are no observed maps for {wanted}, and no run covers {wanted}"
        raise coverage.naming_nearest(message, wanted, nearest)

    def observed(self, day: Day) -> xr.Dataset:
        """The same from observed maps alone. `latest` is the newest day that has some."""
        with self.catalogue.read() as session:
            wanted = newest_observed_day(session) if day == "latest" else day
        if not wanted:
            raise coverage.NotFoundError("there are no observed maps yet")
        if (maps := self._remembered(wanted, observed_only=True)) is not None:
            return maps
        with self.catalogue.read() as session:
            nearest = coverage.nearest_observed(session, wanted)
        raise coverage.naming_nearest(f"there are no observed maps for {wanted}", wanted, nearest)

    def maps_of(self, source: MapSource | None, lead_day: int | None) -> MapsOfDay:
        """By default the best estimate, or the forecast if a lead day is given."""
        if lead_day and source not in (None, "forecast"):
            raise InputError(f"lead_day picks a forecast, so it does not go with source={source}")
        if lead_day or source == "forecast":
            return partial(self.forecasts.day, lead_day=lead_day)
        return self.observed if source == "observed" else self.best

    def places(self, source: MapSource | None = None, lead_day: int | None = None) -> Places:
        return Places(self.maps_of(source, lead_day), self.catalogue.clock.today(), self.median)

    def median(self, day: date) -> xr.Dataset:
        """Of each hour over the 27 days before `day`, or before today for a day to come."""
        return self._median(min(day, self.catalogue.clock.today()), self.catalogue.revision)

    def latest_day(self) -> date:
        """Today while anything covers it, and else the day of the latest forecast."""
        return self._latest_day(self._state())

    def _state(self) -> object:
        """What a remembered answer depends on. An update stops serving as time passes."""
        return self.catalogue.revision, self.catalogue.clock.now().replace(second=0, microsecond=0)

    def _find_latest_day(self, state: object) -> date:
        now = self.catalogue.clock.now()
        with self.catalogue.read() as session:
            if updates.serving_update(session, now):
                return now.date()
            if not runs.run_span(session) and (newest := newest_observed_day(session)):
                return newest
            return choose(session, "latest", None, now.date()).day

    def _find_median(self, day: date, revision: str | None) -> xr.Dataset:
        with self.catalogue.read() as session:
            days = observed_days(session, day - timedelta(MEDIAN_DAYS), day - timedelta(1))
        found = (truth_maps(self.catalogue, one) for one in days)
        return median_maps((maps for maps in found if maps is not None), day)

    def _remembered(self, day: date, *, observed_only: bool) -> xr.Dataset | None:
        return self._merged(day, observed_only, self._state())

    @retry_if_damaged
    def _merge(self, day: date, observed_only: bool, state: object) -> xr.Dataset | None:
        observed = self._observed_layers(day)
        return merge_layers(
            day, observed if observed_only else chain(observed, self._made_layers(day))
        )

    def _observed_layers(self, day: date) -> Iterator[Layer]:
        with self.catalogue.read() as session:
            fetched = {file.sha256: file.fetched_at for file in files_between(session, day, day)}
        for products in (OBSERVED, (Product.RAPID,)) if fetched else ():
            if (maps := truth_maps(self.catalogue, day, products)) is None:
                return
            arrival = fetched.get(maps.attrs["sha256"], self.catalogue.clock.now())
            yield Kind(maps.attrs["product"]), maps.assign_attrs(issued_at=f"{arrival:%FT%TZ}")

    def _made_layers(self, day: date) -> Iterator[Layer]:
        start, end = start_of(day), start_of(day + timedelta(1))
        with self.catalogue.read() as session:
            analysis = updates.analysis_maps(session, start, end)
            update = updates.serving_update(session, self.catalogue.clock.now())
            covers = update and update.reference_time <= end and update.end_time > start
            newest_first = [update if covers else None, runs.run_covering(session, day)]
            forecasts = [runs.run_maps(session, run) for run in newest_first if run]
        if analysis is not None:
            yield Kind.ANALYSIS, analysis
        yield from ((Kind.FORECAST, maps) for maps in forecasts)
