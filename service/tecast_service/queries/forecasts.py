"""Which daily run answers for a day, and its maps."""

from dataclasses import dataclass
from datetime import date, timedelta
from functools import lru_cache

import xarray as xr
from sqlalchemy.orm import Session

from tecast.errors import InputError, TecastError
from tecast.maps.dataset import one_day
from tecast_service.catalogue import runs
from tecast_service.catalogue.damage import retry_if_damaged
from tecast_service.catalogue.database import Catalogue
from tecast_service.catalogue.files import newest_observed_day
from tecast_service.catalogue.sources import failed_attempts, no_network, sources_in_use
from tecast_service.catalogue.tables import Refusal, Run
from tecast_service.queries.coverage import NotFoundError, naming_nearest, nearest_forecast
from tecast_service.queries.places import Day

_DAYS_IN_MEMORY = 4  # A megabyte each.
_LATELY = timedelta(days=3)  # An older bad file is not what holds up the next run.


class NoForecastError(TecastError):
    """There is no run to serve."""


@dataclass(frozen=True)
class Choice:
    run: Run
    day: date

    @property
    def lead_day(self) -> int:
        return (self.day - self.run.day).days + 1


class Forecasts:
    def __init__(self, catalogue: Catalogue) -> None:
        self.catalogue = catalogue
        self._day = lru_cache(_DAYS_IN_MEMORY)(self._load_day)

    def day(self, day: Day, lead_day: int | None = None) -> xr.Dataset:
        """The maps from 00:00 to 24:00. A damaged run gives way to the next best."""
        return self._day(day, lead_day, self.catalogue.clock.today(), self.catalogue.revision)

    @retry_if_damaged
    def _load_day(
        self, day: Day, lead_day: int | None, today: date, revision: str | None
    ) -> xr.Dataset:
        with self.catalogue.read() as session:
            choice = choose(session, day, lead_day, today)
            return one_day(runs.run_maps(session, choice.run), choice.day)

    def run(self, run_id: str) -> Run:
        """A daily run or an update by its id, or the newest daily run as `latest`."""
        with self.catalogue.read() as session:
            if run_id == "latest":
                return choose(session, "latest", None, self.catalogue.clock.today()).run
            run = session.get(Run, run_id) if run_id.isascii() and run_id.isprintable() else None
        if not run:
            raise NotFoundError(f"there is no run {run_id[:40]!r}; /runs lists them")
        return run

    def whole(self, run: Run) -> xr.Dataset:
        if run.damaged:
            raise NoForecastError(f"run {run.id} is damaged in the catalogue, and was set aside")
        with self.catalogue.read() as session:
            return runs.run_maps(session, run)


def choose(session: Session, day: Day, lead_day: int | None, today: date) -> Choice:
    in_reach = (lead_day or 1) <= runs.LONGEST_HORIZON.days
    if day != "latest" and in_reach and (run := runs.run_covering(session, day, lead_day)):
        return Choice(run, day)
    if not (span := runs.run_span(session)):
        raise no_forecast_yet(session, today)
    newest = runs.run_covering(session, span[1], 1)
    assert newest
    if lead_day and lead_day > newest.lead_days:
        raise InputError(f"lead_day must be from 1 to {newest.lead_days}, not {lead_day!r:.40}")
    if day != "latest":
        lead = f" at lead day {lead_day}" if lead_day else ""
        missing = (
            f"no run covers {day}{lead}; forecasts lie between {span[0]} and {newest.last_day}"
        )
        raise naming_nearest(missing, day, nearest_forecast(session, day, lead_day))
    if lead_day:
        return Choice(newest, newest.day + timedelta(lead_day - 1))
    # From midnight until the next run, a later day of the newest run is the current one.
    return Choice(newest, today if newest.day <= today <= newest.last_day else newest.day)


def no_forecast_yet(session: Session, today: date) -> NoForecastError:
    return NoForecastError(f"there is no forecast yet: {waiting_for(session, today)}")


def waiting_for(session: Session, today: date) -> str:
    """Why there is no newer run, in plain words."""
    sources = sources_in_use(session)
    if advice := no_network(sources):
        return advice
    newest = newest_observed_day(session)
    faults = [f"{s.name}: {s.last_error}" for s in sources if s.kind == "maps" and s.failures]
    lately = newest - _LATELY if newest else date.min
    bad_files = [str(bad.reason) for bad in failed_attempts(session, 1) if bad.day >= lately]
    return "; ".join([_missing_input(session, newest, today), *(faults or bad_files)])


def _missing_input(session: Session, newest: date | None, today: date) -> str:
    if not newest:
        return "waiting for three days in a row of observed maps from an archive"
    refusal = session.get(Refusal, newest + timedelta(1))
    return refusal.reason if refusal else f"waiting for the maps of {today - timedelta(1)}"
