"""Running a fit with Lightning: checkpoints, resume, early stopping, averaged weights."""

import logging
import os
import warnings
from pathlib import Path

import lightning
import torch
from lightning.pytorch import callbacks
from lightning.pytorch.loggers import CSVLogger

from tecast.network.forecaster import Forecaster
from tecast.network.published import PublishedNetwork
from tecast.training.recipe import Recipe
from tecast.training.split import TrainingData
from tecast.training.steps import Network, Steps, processes

log = logging.getLogger(__name__)


def fit(
    data: TrainingData, recipe: Recipe, checkpoints: Path, start: Forecaster | None = None
) -> Network | None:
    """Train a member for each seed, all together, going on from the last checkpoint.

    A published network has one member only. Under torchrun, only the first process gets the result.
    """
    logging.getLogger("lightning.pytorch").setLevel(logging.WARNING)
    torch.manual_seed(hash(tuple(recipe.seeds)))
    module = Steps(start or _untrained(data, recipe), data, recipe)
    folder = checkpoints / data.fingerprint(recipe.model_dump_json(exclude={"regression_share"}))
    latest, best, finished = folder / "latest.ckpt", folder / "best.ckpt", folder / "finished"
    if not finished.exists():
        doing, seeds = (
            "resuming" if latest.exists() else "training",
            ", ".join(map(str, recipe.seeds)),
        )
        log.info("%s seed %s, with checkpoints in %s", doing, seeds, folder)
        trainer = _trainer(recipe, folder, module.steps_per_epoch)
        torch.set_flush_denormal(True)  # They creep into saturated gates, and are very slow.
        try:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", module="lightning")
                module.train()
                trainer.fit(
                    module, ckpt_path=latest if latest.exists() else None, weights_only=True
                )
        finally:
            torch.set_flush_denormal(False)
    if int(os.environ.get("RANK", 0)):
        return None
    finished.touch()
    kept = best if recipe.fitting.early_stopping else latest
    module.load_state_dict(torch.load(kept, "cpu", weights_only=True)["state_dict"])
    return module.network.cpu().eval()


def _untrained(data: TrainingData, recipe: Recipe) -> Network:
    if recipe.network.kind == "tecast":
        return Forecaster(recipe.network, len(recipe.seeds))
    return PublishedNetwork(recipe.network, data.training.extremes())


def _trainer(recipe: Recipe, folder: Path, steps_per_epoch: int) -> lightning.Trainer:
    fitting = recipe.fitting
    watch, mode = fitting.monitor, "max" if fitting.monitor == "gain" else "min"
    hooks = [
        callbacks.TQDMProgressBar(refresh_rate=10),
        callbacks.ModelCheckpoint(folder, "latest", enable_version_counter=False),
    ]
    if fitting.early_stopping:
        hooks += [
            callbacks.EarlyStopping(watch, mode=mode, patience=fitting.patience),
            callbacks.ModelCheckpoint(
                folder, "best", watch, mode=mode, enable_version_counter=False
            ),
        ]
    if fitting.average_weights:
        over_an_epoch = steps_per_epoch / (steps_per_epoch + 1)
        hooks.append(callbacks.EMAWeightAveraging(decay=over_an_epoch, use_buffers=False))
    here, everywhere = int(os.environ.get("LOCAL_WORLD_SIZE", 1)), processes()
    return lightning.Trainer(
        accelerator="cuda" if torch.cuda.is_available() else "cpu",
        strategy="ddp" if everywhere > 1 else "auto",
        devices=here,
        num_nodes=everywhere // here,
        max_epochs=fitting.epochs,
        precision=fitting.precision,
        # The members' gradients make one vector, of which each has a norm of at most about 1.
        gradient_clip_val=len(recipe.seeds) ** 0.5 if fitting.clip_gradients else None,
        num_sanity_val_steps=0,
        enable_model_summary=False,
        logger=CSVLogger(folder, name="log"),
        callbacks=hooks,
    )
