"""Which model is in service, and how that changes."""

import logging
from dataclasses import dataclass
from functools import partial

import numpy as np

from tecast.errors import ModelError
from tecast.forecasting.model import SHIPPED_MODEL, Model, load_model, model_id
from tecast.forecasting.run import make_run
from tecast.verification.cases import find_cases
from tecast.verification.contest import lead_day_maps
from tecast.verification.gains import Gain, gain
from tecast.verification.scores import error_sums, pool, rmse
from tecast_service.catalogue import models, state
from tecast_service.catalogue.database import Catalogue
from tecast_service.catalogue.files import maps_of_day, observed_days
from tecast_service.catalogue.indices import load_indices
from tecast_service.catalogue.tables import StoredModel

MIN_TRIAL_DAYS, MAX_TRIAL_DAYS = 7, 180
log = logging.getLogger(__name__)


class ModelInService:
    """Follows the catalogue, so that a promotion or rollback needs no restart."""

    def __init__(self, catalogue: Catalogue, device: str) -> None:
        self._catalogue, self._device = catalogue, device
        self._loaded: Model | None = None
        adopt_shipped(catalogue)

    def current(self) -> Model:
        with self._catalogue.read() as session:
            stored = models.model_in_service(session)
            assert stored
            if self._loaded and self._loaded.id == stored.id:
                return self._loaded
            model = Model(stored.content, f"model {stored.id} in the catalogue", self._device)
        log.info("forecasting with %s on %s", model.label, model.provider)
        self._loaded = model
        return model


def adopt_shipped(catalogue: Catalogue) -> None:
    """A new release's model takes over from an older release's, never from an operator's."""
    shipped_id, now = model_id(SHIPPED_MODEL.read_bytes()), catalogue.clock.now()
    with catalogue.lock("migration"), catalogue.write() as session:
        if session.get(StoredModel, shipped_id):
            return
        serving = models.model_in_service(session)
        models.add_model(session, load_model(SHIPPED_MODEL, "cpu"), now, shipped=True)
        if not serving or serving.shipped:
            models.deploy(session, shipped_id, now)


@dataclass(frozen=True)
class Trial:
    candidate_rmse: float
    serving_rmse: float
    gain: Gain

    def __str__(self) -> str:
        return (
            f"RMSE {self.candidate_rmse:.3f} against {self.serving_rmse:.3f} TECU "
            f"on {self.gain.days} days that neither was trained on"
        )


def _hold_trial(catalogue: Catalogue, candidate: Model, serving: Model) -> Trial:
    """Both models forecast lead day 1 of the newest days that neither has seen."""
    with catalogue.read() as session:
        days, indices, now = observed_days(session), load_indices(session), catalogue.clock.now()
    unseen = [
        day for day in days if day not in candidate.card.days and day not in serving.card.days
    ]
    sums = []
    for case in find_cases(unseen[-MAX_TRIAL_DAYS:], partial(maps_of_day, catalogue)):
        runs = [make_run(case.history, indices, model, now) for model in (candidate, serving)]
        truth = case.outcomes[0].truth
        sums.append(
            [pool(error_sums(lead_day_maps(run, case.history.day)[0], truth)) for run in runs]
        )
    if len(sums) < MIN_TRIAL_DAYS:
        raise ModelError(
            f"only {len(sums)} days can be scored that neither model was trained on, and a "
            f"promotion needs {MIN_TRIAL_DAYS}: backfill more, or train with a test period"
        )
    ours, theirs = np.array(sums).swapaxes(0, 1)
    return Trial(float(rmse(pool(ours))), float(rmse(pool(theirs))), gain(ours, theirs))


def promote(catalogue: Catalogue, candidate: Model, device: str) -> Trial:
    serving = ModelInService(catalogue, device).current()
    if candidate.id == serving.id:
        raise ModelError(f"{candidate.label} is in service already")
    with catalogue.read() as session:
        if candidate.card.simulated and not state.is_simulated(session):
            raise ModelError(f"{candidate.label} was trained on simulated maps, and these are real")
    trial = _hold_trial(catalogue, candidate, serving)
    if trial.candidate_rmse >= trial.serving_rmse:
        raise ModelError(
            f"{candidate.label} is refused: it is no better than {serving.label}: {trial}"
        )
    with catalogue.write(publish=True) as session:
        models.add_model(session, candidate, catalogue.clock.now())
        models.deploy(session, candidate.id, catalogue.clock.now())
    return trial


def roll_back(catalogue: Catalogue) -> str:
    """Put the model before this one back in service, and return its id."""
    with catalogue.write(publish=True) as session:
        standing = models.deployments(session)
        if len(standing) < 2:
            raise ModelError("there is no earlier model to roll back to")
        standing[0].rolled_back_at = catalogue.clock.now()
        return standing[1].model_id
