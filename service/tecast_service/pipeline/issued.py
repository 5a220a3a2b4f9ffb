"""The forecasts that were issued for some days, ours and CODE's, as scoring reads them."""

from datetime import date, timedelta
from functools import cache, lru_cache, partial

import xarray as xr
from sqlalchemy import select

from tecast.forecasting.card import SeenDays
from tecast.forecasting.resampling import even_hours
from tecast.maps.dataset import without_closing_map
from tecast.maps.products import CODE, OBSERVED, Product
from tecast.verification.pairing import PERSISTENCE, REFERENCE_OF_LEAD_DAY, persistence
from tecast_service.catalogue.database import Catalogue
from tecast_service.catalogue.files import all_files, file_maps, files_between
from tecast_service.catalogue.observations import checked_maps
from tecast_service.catalogue.runs import LONGEST_HORIZON, run_maps, runs_between, scored_run
from tecast_service.catalogue.scores import HINDCAST, LIVE, MIDDLE_DAY
from tecast_service.catalogue.source_tables import IndexDay
from tecast_service.catalogue.tables import FileStatus, Run, SourceFile, StoredModel
from tecast_service.catalogue.updates import updates_between
from tecast_service.clock import start_of


class Issued:
    def __init__(self, catalogue: Catalogue, first: date, last: date) -> None:
        self._catalogue = catalogue
        with catalogue.read() as session:
            self.files = files_between(session, first - timedelta(1), last + timedelta(1))
            self._runs = runs_between(session, first - LONGEST_HORIZON, last)
            storms = select(IndexDay.day, IndexDay.storm).where(IndexDay.day.between(first, last))
            self.storms = dict(session.execute(storms).all())
        # Not bound methods, whose cycles would keep these maps until the collector next runs.
        self.maps_of = lru_cache(6)(partial(_read_run, catalogue))
        self.reference_maps = lru_cache(2)(partial(_read_file, catalogue))
        self._last_input = lru_cache(6)(partial(_read_input, catalogue))
        self._seen_by = cache(partial(_read_seen_days, catalogue))

    def has_observed(self, day: date) -> bool:
        return any(file.day == day and file.product in OBSERVED for file in self.files)

    def file_with(self, day: date, sha256: str, product: str) -> SourceFile:
        return next(f for f in self.files if (f.day, f.sha256, f.product) == (day, sha256, product))

    def runs_covering(self, day: date) -> list[Run]:
        return [run for run in self._runs if run.day <= day <= run.last_day]

    def updates_for(self, day: date) -> list[Run]:
        """Those of the day and of its eve."""
        start = start_of(day)
        with self._catalogue.read() as session:
            updates = updates_between(session, start - timedelta(1), start + timedelta(hours=23))
        return [update for update in updates if not self.has_seen(update, day)]

    def has_seen(self, run: Run, day: date) -> bool:
        """Its model was trained on that day, so a score would measure nothing."""
        return day in self._seen_by(run.model_id)

    def scored_run(self, run_day: date, day: date) -> Run | None:
        runs = [run for run in self._runs if run.day == run_day]
        run = scored_run(runs) if runs else None
        return run if run and day <= run.last_day and not self.has_seen(run, day) else None

    def reference(self, day: date, lead_day: int) -> SourceFile | None:
        """The first version seen of CODE's forecast: a later one could have been improved."""
        wanted = day, CODE, REFERENCE_OF_LEAD_DAY.get(lead_day)
        versions = (file for file in self.files if (file.day, file.centre, file.product) == wanted)
        return min(versions, key=lambda file: file.id, default=None)

    def persistence(self, run: Run, day: date) -> dict[str, xr.Dataset]:
        """The last day that the run read, repeated. Empty if that file has been lost."""
        maps = self._last_input(run.inputs[-1]["day"], run.inputs[-1]["sha256"])
        return {} if maps is None else {PERSISTENCE: persistence(maps, even_hours(day))}


def mode_of(runs: list[Run]) -> str:
    return LIVE if all(run.live for run in runs) else HINDCAST


def input_of(runs: list[Run]) -> str:
    """Final maps, and any middle day of a three-day solution, have seen the day to forecast."""
    if any(run.input_product == Product.FINAL for run in runs):
        return Product.FINAL.value
    return MIDDLE_DAY if any(run.middle_day for run in runs) else Product.RAPID.value


def _read_run(catalogue: Catalogue, run: Run) -> xr.Dataset:
    with catalogue.read() as session:
        return run_maps(session, run)


def _read_file(catalogue: Catalogue, file: SourceFile) -> xr.Dataset:
    with catalogue.read() as session:
        return without_closing_map(file_maps(session, file, with_rms=False))


def _read_input(catalogue: Catalogue, day: str, sha256: str) -> xr.Dataset | None:
    with catalogue.read() as session:
        files = all_files(session, date.fromisoformat(day), date.fromisoformat(day))
    whole = [f for f in files if f.sha256 == sha256 and f.status != FileStatus.DAMAGED]
    maps = checked_maps(catalogue, whole[0]) if whole else None
    return None if maps is None else without_closing_map(maps)


def _read_seen_days(catalogue: Catalogue, model_id: str) -> SeenDays:
    with catalogue.read() as session:
        return SeenDays.model_validate(session.get_one(StoredModel, model_id).card["days"])
