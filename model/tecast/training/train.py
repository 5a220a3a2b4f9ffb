"""From maps and a recipe to a model file."""

import logging
from pathlib import Path

import numpy as np

from tecast.errors import InputError
from tecast.forecasting.card import ModelCard, SeenDays, as_periods
from tecast.forecasting.inputs import no_indices
from tecast.forecasting.model import Model
from tecast.network.architecture import LAYOUT
from tecast.network.forecaster import Forecaster
from tecast.training.calibration import HeldOut, sigma_factors, validation_scores
from tecast.training.ensemble import Ensemble
from tecast.training.export import export, restore
from tecast.training.fitting import fit
from tecast.training.recipe import Recipe
from tecast.training.regression import fit_regressions
from tecast.training.samples import samples
from tecast.training.split import TrainingData

NAME = "ED-iSwinLSTM-ND"
_REGRESSION_WINDOWS, _EXPORT_CHECKS = 1500, 6
# A regression on a few days is worse than the parent's, so that counts as this many days more.
_PARENTS_DAYS = 130
log = logging.getLogger(__name__)


def train(
    data: TrainingData, recipe: Recipe, checkpoints: Path, parent: Model | None = None
) -> bytes | None:
    """Fit, calibrate and export. The same call after an interruption goes on where it stopped.

    With a `parent`, training starts from its weights, and `data` must validate on other days than
    it has seen. Under torchrun, only the first process gets the file.
    """
    start, inherited = None, None
    if parent:
        inherited = restore(parent)
        network = inherited.network
        start = network.select([place % network.count for place in range(len(recipe.seeds))])
        recipe = recipe.model_copy(update={"network": network.shape})
        checkpoints /= f"from-{parent.id}"
    log.info("%d training and %d pretraining windows", len(data.training), len(data.pretraining))
    if not isinstance(fitted := fit(data, recipe, checkpoints, start), Forecaster):
        return None
    ensemble, held_out = _with_regressions(fitted, recipe, data, inherited)
    factors = sigma_factors(
        [one.errors_in_sigmas() for one in held_out],
        [float(one.period.levels().mean()) for one in held_out],
    )
    for each in (ensemble, *(one.out_of_fold for one in held_out)):
        each.sigma_factors.copy_(factors)
    days = SeenDays(
        training=as_periods(data.training.days()),
        validation=as_periods([day for period in data.validation for day in period.days()]),
        pretraining=as_periods(data.pretraining.days()),
    )
    saw_indices = data.has_indices() and recipe.sampling.without_indices < 1
    card = ModelCard(
        name=NAME,
        layout=LAYOUT,
        days=days.plus(parent.card.days) if parent else days,
        simulated=data.training.corpus.simulated or bool(parent and parent.card.simulated),
        uses_indices=saw_indices or bool(parent and parent.card.uses_indices),
        recipe=recipe.model_dump(mode="json"),
        validation_scores=validation_scores(held_out),
    )
    examples = [sample.inputs for sample in samples(data.training, data.indices, _EXPORT_CHECKS)]
    return export(ensemble, card, [*examples, examples[0] | no_indices(LAYOUT)])


def _with_regressions(
    network: Forecaster, recipe: Recipe, data: TrainingData, parent: Ensemble | None
) -> tuple[Ensemble, list[HeldOut]]:
    """The whole ensemble, and for each validation period the part that has not seen it."""
    folds = data.folds(recipe.seeds)

    def in_fits(start: np.datetime64) -> list[bool]:
        seeds = (recipe.seeds[members[0]] for members in folds.values())
        return [True, *(data.trains_on(seed, np.array([start])).item() for seed in seeds)]

    def ensemble(members: Forecaster, fit: int) -> Ensemble:
        result = Ensemble(members, recipe.regression_share).eval()
        result.coefficients.copy_(coefficients[fit])
        return result

    windows = samples(data.training, data.indices, _REGRESSION_WINDOWS)
    coefficients = fit_regressions(
        network, ((sample, in_fits(sample.history.reference_time)) for sample in windows)
    )
    if parent:
        days = len(data.training.days())
        coefficients = parent.coefficients.lerp(coefficients, days / (days + _PARENTS_DAYS))
    return ensemble(network, 0), [
        HeldOut(data.validation[period], data.indices, ensemble(network.select(members), fit))
        for fit, (period, members) in enumerate(folds.items(), 1)
    ]


def require_servable(recipe: Recipe) -> None:
    if recipe.network.kind != "tecast":
        raise InputError(
            f"{recipe.network.kind} as published has no second day or error bars, so it cannot be "
            "served: train it with `tecast experiment`"
        )
