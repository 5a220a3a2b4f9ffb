"""What one step of training does, and one of validation."""

import os
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from typing import Any

import lightning
import numpy as np
import torch
from torch import Tensor

from tecast.network.forecaster import Forecaster, batch_of_one
from tecast.network.published import PublishedNetwork
from tecast.training.batches import draw_batch
from tecast.training.corpus import Windows
from tecast.training.objective import forecast_loss, published_loss
from tecast.training.optimizer import make_optimizer
from tecast.training.pool import Pool, base_odds, load_pool, within_memory
from tecast.training.recipe import Recipe
from tecast.training.samples import samples
from tecast.training.split import TrainingData
from tecast.verification.gains import relative_gain
from tecast.verification.pairing import MODEL, PERSISTENCE
from tecast.verification.scores import Sums, scores

Network = Forecaster | PublishedNetwork
_WARM_UP_SHARE = 0.02
# Of each validation period: enough to stop on, or else just enough to follow progress.
_WINDOWS_TO_DECIDE, _WINDOWS_TO_WATCH = 60, 8


def training_loss(
    network: Network, pool: Pool, recipe: Recipe, pretraining_share: Tensor
) -> Tensor:
    """A whole step up to the loss. It traces as one graph."""
    with torch.autocast(pool.maps.device.type, enabled=False):
        batch = draw_batch(pool, recipe.sampling, recipe.fitting.batch, pretraining_share)
    if isinstance(network, Forecaster):
        return forecast_loss(network, batch, recipe.sampling)
    return published_loss(network, batch)


def processes() -> int:
    return int(os.environ.get("WORLD_SIZE", 1))


class Steps(lightning.LightningModule):
    """Each epoch depends only on the seeds and its number, so a resumed run repeats."""

    def __init__(self, network: Network, data: TrainingData, recipe: Recipe) -> None:
        super().__init__()
        self.network, self.recipe, fitting = network, recipe, recipe.fitting
        windows = fitting.windows_per_epoch or np.count_nonzero(
            base_odds(data.training, recipe.sampling)
        )
        self.steps_per_epoch = -(-int(windows) // (fitting.batch * processes()))
        self.loss = (
            torch.compile(training_loss, fullgraph=True, mode="reduce-overhead")
            if fitting.compile
            else training_loss
        )

        @lru_cache(maxsize=1)
        def load(training: Windows, pretraining: Windows, device: torch.device) -> Pool:
            part = replace(data, training=training, pretraining=pretraining)
            return load_pool(part, recipe.sampling, recipe.seeds, device)

        # Behind functions, which weight averaging's deep copy of this module leaves alone.
        self.data: Callable[[], TrainingData] = lambda: data
        self.load = load

    def train_dataloader(self) -> range:
        return range(self.steps_per_epoch)  # Each step draws its own batch.

    def val_dataloader(self) -> range:
        return range(1)

    def on_train_batch_start(self, batch: int, index: int) -> None:
        if index:
            return
        data, fitting = self.data(), self.recipe.fitting
        random = np.random.default_rng([*self.recipe.seeds, self.current_epoch, self.global_rank])
        parts = (
            within_memory(part, fitting.maps_in_memory, random)
            for part in (data.training, data.pretraining)
        )
        self.pool = self.load(*parts, self.device)
        progress = self.current_epoch / max(1, fitting.epochs - 1)
        share = np.interp(progress, [0, 1], self.recipe.sampling.pretraining_share)
        self.pretraining_share = torch.tensor(
            float(share) * bool(data.pretraining), device=self.device
        )
        torch.manual_seed(random.integers(2**63))

    def training_step(self, batch: int, index: int) -> Tensor:
        loss = self.loss(self.network, self.pool, self.recipe, self.pretraining_share)
        self.log(
            "loss", loss, on_step=False, on_epoch=True, prog_bar=True, batch_size=1, sync_dist=True
        )
        return loss

    def validation_step(self, batch: int, index: int) -> None:
        """`gain` is lead day 1's over persistence, with every period counting alike."""
        data = self.data()
        folds = data.folds(self.recipe.seeds).items()
        by_period = {n: self._errors(data.validation[n], members) for n, members in folds}
        ours, persistence = np.stack(list(by_period.values()), axis=1)
        gains = np.nan_to_num(relative_gain(ours, persistence), neginf=0).tolist()
        each = {f"gain_{period}": gain for period, gain in zip(by_period, gains, strict=True)}
        self.log_dict(each | {"mae": scores(ours).mae}, batch_size=1, sync_dist=True)
        self.log("gain", float(np.mean(gains)), prog_bar=True, batch_size=1, sync_dist=True)

    def _errors(self, windows: Windows, members: list[int]) -> Sums:
        network = (
            self.network.select(members) if isinstance(self.network, Forecaster) else self.network
        )
        limit = _WINDOWS_TO_DECIDE if self.recipe.fitting.early_stopping else _WINDOWS_TO_WATCH
        sums = []
        for sample in samples(windows, self.data().indices, limit):
            with torch.autocast(self.device.type, enabled=False):
                vtec, _ = network(**batch_of_one(sample.inputs, self.device))
            scored = sample.first_day_sums(vtec)
            sums.append([scored[MODEL], scored[PERSISTENCE]])
        return np.asarray(np.sum(sums, axis=0))

    def configure_optimizers(self) -> Any:
        fitting = self.recipe.fitting
        optimizer = make_optimizer(self.network, fitting)
        if not fitting.decay:
            return optimizer
        steps = self.steps_per_epoch * fitting.epochs
        warm_up, fall = _WARM_UP_SHARE * steps + 1, (1 - fitting.decay_to) / steps
        rise_and_fall = torch.optim.lr_scheduler.LambdaLR(
            optimizer, lambda step: min((step + 1) / warm_up, 1 - fall * step)
        )
        return [optimizer], [{"scheduler": rise_and_fall, "interval": "step"}]
