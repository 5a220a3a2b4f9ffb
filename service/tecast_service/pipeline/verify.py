"""Scoring the model and its rivals when truth arrives, and again when better truth does."""

from collections.abc import Callable
from datetime import date, timedelta
from functools import cache, lru_cache

import xarray as xr
from sqlalchemy.orm import Session

from tecast.forecasting.card import ModelCard
from tecast.forecasting.inputs import LEAD_DAYS
from tecast.maps.dataset import Floats
from tecast.maps.products import CODE, Product
from tecast.times import days_from
from tecast.verification import contest as rules
from tecast.verification.scores import Sums
from tecast_service.catalogue.database import Catalogue
from tecast_service.catalogue.files import file_maps, files_between
from tecast_service.catalogue.runs import run_maps, runs_between
from tecast_service.catalogue.score_tables import Verification
from tecast_service.catalogue.scores import contests_between, replace_contest
from tecast_service.catalogue.tables import Run, SourceFile, StoredModel


def verify(catalogue: Catalogue, first: date, last: date) -> None:
    """Bring the scores of these days up to date. The caller holds the lock."""
    with catalogue.read() as session:
        scored = _Scorer(session, first, last).changed_contests()
    if scored:
        with catalogue.write(publish=True) as session:
            for contest, sums in scored:
                replace_contest(session, contest, sums)


class _Scorer:
    def __init__(self, session: Session, first: date, last: date) -> None:
        self._days = days_from(first, last)
        self._files = files_between(session, first - timedelta(LEAD_DAYS), last)
        runs = runs_between(session, first - timedelta(LEAD_DAYS), last)
        # Only a day's first run is scored: a later one could have been made to look good.
        self._runs = {run.day: run for run in runs if run.scored}
        self._held = {
            (c.day, c.lead_day): _entrants(c) for c in contests_between(session, first, last)
        }
        self._maps_of: Callable[[SourceFile], Floats] = lru_cache(8)(
            lambda file: rules.day_maps(file_maps(session, file), file.day)
        )
        self._forecast_of: Callable[[Run], xr.Dataset] = lru_cache(2)(
            lambda run: run_maps(session, run)
        )
        self._card_of: Callable[[str], ModelCard] = cache(
            lambda model_id: ModelCard.model_validate(session.get_one(StoredModel, model_id).card)
        )

    def changed_contests(self) -> list[tuple[Verification, dict[str, Sums]]]:
        leads = range(1, LEAD_DAYS + 1)
        return [
            result for day in self._days for lead in leads if (result := self._score(day, lead))
        ]

    def _score(self, day: date, lead_day: int) -> tuple[Verification, dict[str, Sums]] | None:
        files = [file for file in self._files if file.day == day]
        truth = rules.choose_truth(files)
        product = rules.RIVAL_OF_LEAD_DAY[lead_day]
        rival = next((f for f in files if (f.centre, f.product) == (CODE, product)), None)
        run = self._runs.get(day - timedelta(lead_day - 1))
        if run and day in self._card_of(run.model_id).days:
            run = None
        if not truth or not (run or rival):
            return None
        contest = Verification(
            day=day,
            lead_day=lead_day,
            truth_id=truth.id,
            reference_id=rival.id if rival else None,
            run_id=run.id if run else None,
            truth_centre=truth.centre,
            truth="final" if truth.product == Product.FINAL else "provisional",
            mode=("live" if run.live else "hindcast") if run else None,
            input=run.input_product if run else None,
        )
        if self._held.get((day, lead_day)) == _entrants(contest):
            return None
        entries, rms = {product.value: self._maps_of(rival)} if rival else {}, None
        if run:
            entries[rules.MODEL], rms = rules.lead_day_maps(self._forecast_of(run), day)
            newest_input = next(f for f in self._files if f.sha256 == run.inputs[-1]["sha256"])
            entries[rules.PERSISTENCE] = self._maps_of(newest_input)
        return contest, rules.score_entries(self._maps_of(truth), entries, rms)


def _entrants(contest: Verification) -> tuple[object, ...]:
    return contest.truth_id, contest.reference_id, contest.run_id
