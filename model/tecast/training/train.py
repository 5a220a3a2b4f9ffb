"""From maps and a recipe to a model file."""

import logging
from itertools import cycle
from pathlib import Path

import numpy as np
import torch
from torch.utils.data import Dataset

from tecast.errors import InputError
from tecast.forecasting.card import ModelCard, SeenDays, as_periods
from tecast.forecasting.model import Model
from tecast.network.forecaster import Forecaster
from tecast.times import MAPS_PER_DAY
from tecast.training.ensemble import Ensemble
from tecast.training.export import batch_of_one, export, restore
from tecast.training.fitting import Network, fit
from tecast.training.recipe import Recipe
from tecast.training.samples import EpochSamples, PlainSamples, Sample
from tecast.training.split import TrainingData
from tecast.verification.evaluation import REGRESSION, baselines
from tecast.verification.scores import error_sums, pool, scores

NAME = "ED-iSwinLSTM-ND"
log = logging.getLogger(__name__)


def train(
    data: TrainingData, recipe: Recipe, checkpoints: Path, parent: Model | None = None
) -> bytes | None:
    """Fit, calibrate and export. The same call after an interruption goes on where it stopped.

    With a `parent`, training starts from its weights. Under torchrun, only the first process gets
    the file. The recipe must pass `require_servable`.
    """
    starts: list[Network | None] = [None]
    if parent:
        starts = [member for member in restore(parent).members if isinstance(member, Forecaster)]
        recipe = recipe.model_copy(update={"network": Recipe(**parent.card.recipe).network})
    days = SeenDays(
        training=as_periods(data.training.days()),
        validation=as_periods([day for period in data.validation for day in period.days()]),
        pretraining=as_periods(data.pretraining.days()),
    )
    log.info(
        "%d training and %d pretraining windows",
        len(data.training), len(data.pretraining),
    )  # fmt: skip
    folder = checkpoints / f"from-{parent.id}" if parent else checkpoints
    fitted = [
        fit(data, recipe, seed, folder, start) for seed, start in zip(recipe.seeds, cycle(starts))
    ]
    if not (members := [member for member in fitted if isinstance(member, Forecaster)]):
        return None
    ensemble = Ensemble(members).eval()
    ensemble.fit_regression(PlainSamples(data.training, data.indices, limit=1500))
    validation: list[Dataset[Sample]] = [PlainSamples(p, data.indices) for p in data.validation]
    ensemble.calibrate(validation)
    card = ModelCard(
        name=NAME,
        days=days.plus(parent.card.days) if parent else days,
        simulated=data.training.corpus.simulated or bool(parent and parent.card.simulated),
        recipe=recipe.model_dump(mode="json"),
        validation_scores=_validation_scores(ensemble, validation),
    )
    drawn = EpochSamples(data, recipe, seed=0, epoch=0)
    return export(ensemble, card, [drawn[index][0] for index in range(12)])


def require_servable(recipe: Recipe) -> None:
    if recipe.network.kind != "tecast":
        raise InputError(
            f"{recipe.network.kind} as published has no second day or error bars, so it cannot be "
            "served: train it with `tecast experiment`"
        )


@torch.no_grad()
def _validation_scores(
    ensemble: Ensemble, periods: list[Dataset[Sample]]
) -> dict[str, dict[str, float | None]]:
    """Lead day 1, pooled over the validation windows."""
    totals: dict[str, list[np.ndarray]] = {}
    for period in periods:
        for inputs, truth in iter(period):
            vtec, rms, linear = (
                o[0, :MAPS_PER_DAY].numpy() for o in ensemble(**batch_of_one(inputs))
            )
            for name, values in {
                "model": vtec,
                REGRESSION: linear,
                **baselines(inputs["maps"]),
            }.items():
                sums = error_sums(values, truth[:MAPS_PER_DAY], rms if name == "model" else None)
                totals.setdefault(name, []).append(pool(sums))
    return {name: scores(np.array(sums)).model_dump() for name, sums in totals.items()}
