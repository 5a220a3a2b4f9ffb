"""Fitting one network with Lightning: checkpoints, resume, early stopping, averaged weights."""

import logging
import os
import warnings
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

import lightning
import numpy as np
import torch
from lightning.pytorch import callbacks
from lightning.pytorch.loggers import CSVLogger
from torch import Tensor
from torch.utils.data import DataLoader

from tecast.network.forecaster import Forecaster
from tecast.network.published import PublishedNetwork
from tecast.times import MAPS_PER_DAY
from tecast.training.objective import forecast_loss, published_loss
from tecast.training.optimizer import make_optimizer
from tecast.training.recipe import Recipe
from tecast.training.samples import EpochSamples, PlainSamples, Sample
from tecast.training.split import TrainingData
from tecast.verification.gains import relative_gain
from tecast.verification.scores import Sums, error_sums, pool, scores

Batch = tuple[dict[str, Tensor], Tensor]
Network = Forecaster | PublishedNetwork
log = logging.getLogger(__name__)


class Fit(lightning.LightningModule):
    def __init__(self, data: TrainingData, recipe: Recipe, seed: int) -> None:
        super().__init__()
        shape = recipe.network
        self.network: Network = (
            Forecaster(shape)
            if shape.kind == "tecast"
            else PublishedNetwork(shape, data.training.extremes())
        )
        self.recipe, self.seed = recipe, seed
        # Behind a function, which weight averaging's deep copy of this module leaves alone.
        self.data: Callable[[], TrainingData] = lambda: data
        self.sums: defaultdict[int, list[Sums]] = defaultdict(list)

    def train_dataloader(self) -> DataLoader[Sample]:
        samples = EpochSamples(self.data(), self.recipe, self.seed, self.current_epoch)
        return self._loader(samples)

    def val_dataloader(self) -> list[DataLoader[Sample]]:
        data = self.data()
        return [self._loader(PlainSamples(period, data.indices)) for period in data.validation]

    def _loader(self, samples: EpochSamples | PlainSamples) -> DataLoader[Sample]:
        workers = 4 if self.device.type == "cuda" else 0
        return DataLoader(samples, self.recipe.fitting.batch, num_workers=workers)

    def training_step(self, batch: Batch, index: int) -> Tensor:
        torch.manual_seed(hash((self.seed, self.global_step, self.global_rank)) % 2**32)
        if isinstance(self.network, Forecaster):
            loss = forecast_loss(self.network, *batch, self.recipe.sampling)
        else:
            loss = published_loss(self.network, *batch)
        self.log(
            "loss", loss, on_step=False, on_epoch=True, prog_bar=True, batch_size=1, sync_dist=True
        )
        return loss

    def validation_step(self, batch: Batch, index: int, dataloader_idx: int = 0) -> None:
        inputs, truth = batch
        with torch.autocast(self.device.type, enabled=False):
            vtec, _ = self.network(**inputs)
        observed = truth[:, :MAPS_PER_DAY].cpu().numpy()
        rivals = (vtec[:, :MAPS_PER_DAY], inputs["maps"][:, -MAPS_PER_DAY:])
        sums = [pool(error_sums(rival.cpu().numpy(), observed)) for rival in rivals]
        self.sums[dataloader_idx].append(np.stack(sums))

    def on_validation_epoch_end(self) -> None:
        """`gain` is lead day 1's over persistence, with every period counting alike."""
        periods = np.array([np.sum(sums, axis=0) for sums in self.sums.values()])
        self.sums.clear()
        gains = np.nan_to_num(relative_gain(periods[:, 0], periods[:, 1]), neginf=0).tolist()
        self.log_dict({f"gain_{period}": gain for period, gain in enumerate(gains)}, sync_dist=True)
        self.log("gain", float(np.mean(gains)), prog_bar=True, sync_dist=True)
        self.log("mae", scores(periods[:, 0]).mae, sync_dist=True)

    def configure_optimizers(self) -> Any:
        fitting = self.recipe.fitting
        optimizer = make_optimizer(self.network, fitting)
        if not fitting.decay:
            return optimizer
        steps = int(self.trainer.estimated_stepping_batches)
        warm_up, fall = 0.02 * steps + 1, (1 - fitting.decay_to) / steps
        rise_and_fall = torch.optim.lr_scheduler.LambdaLR(
            optimizer, lambda step: min((step + 1) / warm_up, 1 - fall * step)
        )
        return [optimizer], [{"scheduler": rise_and_fall, "interval": "step"}]


def fit(
    data: TrainingData, recipe: Recipe, seed: int, checkpoints: Path, start: Network | None = None
) -> Network | None:
    """Train one network, going on from its last checkpoint.

    Under torchrun, only the first process gets it.
    """
    logging.getLogger("lightning.pytorch").setLevel(logging.WARNING)
    torch.set_flush_denormal(True)  # They creep into saturated gates, and are very slow.
    lightning.seed_everything(seed, verbose=False)
    module = Fit(data, recipe, seed)
    if start:
        module.network.load_state_dict(start.state_dict())
    settings = recipe.model_dump_json(exclude={"seeds", "regression_share"})
    folder = checkpoints / data.fingerprint(settings) / f"seed-{seed}"
    latest, best, finished = folder / "latest.ckpt", folder / "best.ckpt", folder / "finished"
    trainer = _trainer(recipe, folder, len(EpochSamples(data, recipe, seed, 0)))
    if not finished.exists():
        log.info(
            "%s seed %d, with checkpoints in %s",
            "resuming" if latest.exists() else "training",
            seed,
            folder,
        )
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="lightning")
            trainer.fit(module, ckpt_path=latest if latest.exists() else None, weights_only=True)
    torch.set_flush_denormal(False)
    if int(os.environ.get("RANK", 0)):
        return None
    finished.touch()
    kept = best if recipe.fitting.early_stopping else latest
    module.load_state_dict(torch.load(kept, "cpu", weights_only=True)["state_dict"])
    return module.network.cpu().eval()


def _trainer(recipe: Recipe, folder: Path, windows_per_epoch: int) -> lightning.Trainer:
    fitting = recipe.fitting
    watch, mode = fitting.monitor, "max" if fitting.monitor == "gain" else "min"
    helpers = [
        callbacks.TQDMProgressBar(refresh_rate=10),
        callbacks.ModelCheckpoint(folder, "latest", enable_version_counter=False),
    ]
    if fitting.early_stopping:
        helpers += [
            callbacks.EarlyStopping(watch, mode=mode, patience=fitting.patience),
            callbacks.ModelCheckpoint(
                folder, "best", watch, mode=mode, enable_version_counter=False
            ),
        ]
    if fitting.average_weights:
        over_an_epoch = windows_per_epoch / (windows_per_epoch + fitting.batch)
        helpers.append(callbacks.EMAWeightAveraging(decay=over_an_epoch, use_buffers=False))
    here, everywhere = (int(os.environ.get(name, 1)) for name in ("LOCAL_WORLD_SIZE", "WORLD_SIZE"))
    return lightning.Trainer(
        accelerator="cuda" if torch.cuda.is_available() else "cpu",
        strategy="ddp" if everywhere > 1 else "auto",
        devices=here,
        num_nodes=everywhere // here,
        max_epochs=fitting.epochs,
        precision=fitting.precision,
        gradient_clip_val=1.0 if fitting.clip_gradients else None,
        reload_dataloaders_every_n_epochs=1,
        num_sanity_val_steps=0,
        enable_model_summary=False,
        logger=CSVLogger(folder, name="log"),
        callbacks=helpers,
    )
