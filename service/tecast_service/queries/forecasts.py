"""Which run answers for a day, and its maps."""

from dataclasses import dataclass
from datetime import date, timedelta
from functools import lru_cache

import xarray as xr
from sqlalchemy.orm import Session

from tecast.errors import TecastError
from tecast.forecasting.inputs import INPUT_DAYS, LEAD_DAYS
from tecast.maps.dataset import close_date_line, make_maps, one_day
from tecast.times import MAPS_PER_DAY, epochs, midnight
from tecast.verification.contest import choose_truth, day_maps
from tecast_service.catalogue import runs
from tecast_service.catalogue.database import Catalogue
from tecast_service.catalogue.files import file_maps, files_between, newest_observed_day
from tecast_service.catalogue.sources import no_network, recent_problems, sources_in_use
from tecast_service.catalogue.tables import Refusal, Run
from tecast_service.queries.places import Day, Places

_DAYS_IN_MEMORY = 4  # A megabyte each.


class NotFoundError(TecastError, LookupError):
    """The catalogue has nothing for what was asked."""


class NoForecastYetError(TecastError):
    """No run has been issued at all."""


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
        """The 13 maps from 00:00 to 24:00."""
        return self._day(day, lead_day, self.catalogue.clock.today(), self.catalogue.revision)

    def _load_day(
        self, day: Day, lead_day: int | None, today: date, revision: str | None
    ) -> xr.Dataset:
        with self.catalogue.read() as session:
            choice = choose(session, day, lead_day, today)
            return one_day(runs.run_maps(session, choice.run), choice.day)

    def places(self, lead_day: int | None) -> Places:
        return Places(lambda day: self.day(day, lead_day), self.catalogue.clock.today())

    def run(self, run_id: str) -> Run:
        with self.catalogue.read() as session:
            run = session.get(Run, run_id) if run_id.isascii() and run_id.isprintable() else None
        if not run:
            raise NotFoundError(f"there is no run {run_id[:40]!r}; /runs lists them")
        return run

    def whole(self, run: Run) -> xr.Dataset:
        with self.catalogue.read() as session:
            return runs.run_maps(session, run)

    def observed(self, day: Day) -> xr.Dataset:
        """The 12 maps that forecasts of the day are scored against."""
        with self.catalogue.read() as session:
            wanted = newest_observed_day(session) if day == "latest" else day
            if not wanted or not (truth := choose_truth(files_between(session, wanted, wanted))):
                raise NotFoundError(f"there are no observed maps for {day}")
            maps = file_maps(session, truth)
        vtec = close_date_line(day_maps(maps, wanted)).round(2)
        return make_maps(epochs(midnight(wanted), MAPS_PER_DAY), vtec, **maps.attrs)


def choose(session: Session, day: Day, lead_day: int | None, today: date) -> Choice:
    if day != "latest" and (run := runs.run_covering(session, day, lead_day)):
        return Choice(run, day)
    if not (span := runs.run_span(session)):
        raise NoForecastYetError(f"there is no forecast yet: {waiting_for(session, today)}")
    first, newest = span
    if day != "latest":
        lead = f" at lead day {lead_day}" if lead_day else ""
        last = newest + timedelta(LEAD_DAYS - 1)
        raise NotFoundError(f"no run covers {day}{lead}; forecasts lie between {first} and {last}")
    run = runs.run_covering(session, newest, 1)
    assert run
    # From midnight until the next run, the newest run's second day is the current one.
    lead_day = lead_day or (2 if today == newest + timedelta(1) else 1)
    return Choice(run, newest + timedelta(lead_day - 1))


def waiting_for(session: Session, today: date) -> str:
    """Why there is no newer run, in plain words."""
    sources = sources_in_use(session)
    if advice := no_network(sources):
        return advice
    newest = newest_observed_day(session)
    faults = [f"{s.name}: {s.last_error}" for s in sources if s.kind == "maps" and s.failures]
    lately = newest - timedelta(INPUT_DAYS) if newest else date.min
    bad_files = [str(bad.reason) for bad in recent_problems(session, 1) if bad.day >= lately]
    return "; ".join([_missing_input(session, newest, today), *(faults or bad_files)])


def _missing_input(session: Session, newest: date | None, today: date) -> str:
    if not newest:
        return "waiting for three days in a row of observed maps from an archive"
    refusal = session.get(Refusal, newest + timedelta(1))
    return refusal.reason if refusal else f"waiting for the maps of {today - timedelta(1)}"
