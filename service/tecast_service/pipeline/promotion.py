"""Putting a model in service only when past days show that it is better."""

from dataclasses import dataclass
from functools import partial

from tecast.errors import ModelError
from tecast.forecasting.model import Model
from tecast.verification.comparison import Comparison, compare_models
from tecast.verification.gains import Gain
from tecast.verification.scores import Scores
from tecast_service.catalogue import models, state
from tecast_service.catalogue.database import Catalogue
from tecast_service.catalogue.files import maps_of_day, observed_days
from tecast_service.catalogue.indices import load_indices
from tecast_service.pipeline.deployment import ModelInService

MIN_TRIAL_DAYS, MAX_TRIAL_DAYS = 7, 180
# Error bars are right when this share of the truth lies within one of them.
RIGHT_COVERAGE, COVERAGE_TOLERANCE = 0.683, 0.03


@dataclass(frozen=True)
class Trial:
    """Both models on the newest days that neither was trained on."""

    by_lead_day: dict[int, Comparison]

    @property
    def gain(self) -> Gain:
        return self.by_lead_day[1].gain

    def objection(self) -> str | None:
        if not self.gain.interval or self.gain.interval[0] <= 0:
            return "it is no better, beyond what chance allows"
        for lead_day, (candidate, incumbent, _) in self.by_lead_day.items():
            if candidate.rmse > incumbent.rmse:
                return (
                    f"it is worse on lead day {lead_day}, with an RMSE of {candidate.rmse:.3f} "
                    f"against {incumbent.rmse:.3f} TECU"
                )
            if _miscoverage(candidate) > _miscoverage(incumbent) + COVERAGE_TOLERANCE:
                return (
                    f"its error bars hold {candidate.within_1_sigma:.0%} of the truth on lead day "
                    f"{lead_day} against {incumbent.within_1_sigma:.0%}, where "
                    f"{RIGHT_COVERAGE:.0%} is right"
                )
        return None

    def __str__(self) -> str:
        candidate, incumbent, gain = self.by_lead_day[1]
        interval = " (95% interval of the gain: {:.1%} to {:.1%})" if gain.interval else ""
        return (
            f"RMSE {candidate.rmse:.3f} against {incumbent.rmse:.3f} TECU on {gain.days} days "
            f"that neither was trained on{interval.format(*gain.interval or ())}"
        )


def promote(catalogue: Catalogue, candidate: Model, device: str) -> Trial:
    serving = ModelInService(catalogue, device).current()
    _require_eligible(catalogue, candidate, serving)
    trial = _hold_trial(catalogue, candidate, serving)
    if objection := trial.objection():
        raise ModelError(
            f"{candidate.label} is refused beside {serving.label}: {objection}; {trial}"
        )
    with catalogue.write(publish=True) as session:
        models.add_model(session, candidate, catalogue.clock.now())
        models.deploy(session, candidate.id, catalogue.clock.now())
    return trial


def _require_eligible(catalogue: Catalogue, candidate: Model, serving: Model) -> None:
    if candidate.id == serving.id:
        raise ModelError(f"{candidate.label} is in service already")
    if (days := candidate.card.layout.lead_days) < (needed := serving.card.layout.lead_days):
        raise ModelError(
            f"{candidate.label} is refused: it has {days} lead days, and {serving.label} {needed}"
        )
    with catalogue.read() as session:
        if candidate.card.simulated and not state.is_simulated(session):
            raise ModelError(f"{candidate.label} was trained on simulated maps, and these are real")


def _hold_trial(catalogue: Catalogue, candidate: Model, serving: Model) -> Trial:
    with catalogue.read() as session:
        days, indices = observed_days(session), load_indices(session)
    seen = candidate.card.days.plus(serving.card.days)
    unseen = [day for day in days if day not in seen][-MAX_TRIAL_DAYS:]
    compared = compare_models(candidate, serving, unseen, partial(maps_of_day, catalogue), indices)
    if (count := compared[1].gain.days if 1 in compared else 0) < MIN_TRIAL_DAYS:
        raise ModelError(
            f"only {count} days can be scored that neither model was trained on, and a "
            f"promotion needs {MIN_TRIAL_DAYS}: backfill more, or train with a test period"
        )
    return Trial(compared)


def _miscoverage(scores: Scores) -> float:
    return abs((scores.within_1_sigma or 0) - RIGHT_COVERAGE)
