"""From maps and a recipe to a model file."""

import logging
from functools import cache
from itertools import cycle
from pathlib import Path

from tecast.errors import InputError
from tecast.forecasting.card import ModelCard, SeenDays, as_periods
from tecast.forecasting.model import Model
from tecast.network.forecaster import Forecaster
from tecast.training.calibration import HeldOut, sigma_factors, validation_scores
from tecast.training.ensemble import Ensemble
from tecast.training.export import export, restore
from tecast.training.fitting import Network, fit
from tecast.training.recipe import Recipe
from tecast.training.samples import EpochSamples, PlainSamples
from tecast.training.split import TrainingData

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
        networks = restore(parent).networks()
        starts, recipe = [*networks], recipe.model_copy(update={"network": networks[0].shape})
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
    shares = [data.for_seed(seed) for seed in recipe.seeds]
    fitted = [
        fit(share, recipe, seed, folder, start)
        for share, seed, start in zip(shares, recipe.seeds, cycle(starts))
    ]
    if not (members := [member for member in fitted if isinstance(member, Forecaster)]):
        return None

    @cache  # Unless validation rotates, every period has the same networks.
    def assemble(unaware: tuple[int, ...]) -> Ensemble:
        networks = [members[n] for n in unaware]
        return _with_regression(networks, recipe, shares[unaware[0]], windows=300)

    held_out = []
    for period in data.validation:
        if unaware := tuple(n for n, share in enumerate(shares) if period in share.validation):
            held_out.append(HeldOut(PlainSamples(period, data.indices), assemble(unaware)))
    ensemble = _with_regression(members, recipe, data, windows=1500)
    ensemble.sigma_factor.copy_(sigma_factors(held_out))
    card = ModelCard(
        name=NAME,
        days=days.plus(parent.card.days) if parent else days,
        simulated=data.training.corpus.simulated or bool(parent and parent.card.simulated),
        uses_indices=data.has_indices() or bool(parent and parent.card.uses_indices),
        recipe=recipe.model_dump(mode="json"),
        validation_scores=validation_scores(held_out, ensemble.sigma_factor),
    )
    drawn = EpochSamples(data, recipe, seed=0, epoch=0)
    return export(ensemble, card, [drawn[index][0] for index in range(12)])


def _with_regression(
    networks: list[Forecaster], recipe: Recipe, data: TrainingData, windows: int
) -> Ensemble:
    ensemble = Ensemble(networks, recipe.regression_share).eval()
    ensemble.fit_regression(PlainSamples(data.training, data.indices, windows))
    return ensemble


def require_servable(recipe: Recipe) -> None:
    if recipe.network.kind != "tecast":
        raise InputError(
            f"{recipe.network.kind} as published has no second day or error bars, so it cannot be "
            "served: train it with `tecast experiment`"
        )
