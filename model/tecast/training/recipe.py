"""Everything that decides a training run, other than the data."""

import tomllib
from pathlib import Path
from typing import Annotated, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, ValidationError

from tecast.errors import InputError
from tecast.forecasting.card import Period
from tecast.network.architecture import Architecture

PRESETS = Path(__file__).with_name("presets")
Config = TypeVar("Config", bound=BaseModel)
Share = Annotated[float, Field(ge=0, le=1)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class DataSplit(Section):
    training: list[Period] = Field([], description="If empty, every day that is left.")
    test: list[Period] = Field([], description="Never read, nor is the week on either side.")
    test_share: Share = Field(0, description="Of the newest days, as one more test period.")
    validation: list[Period] = Field([], description="If the maps have none: their last 15%.")
    rotate: bool = Field(False, description="Each seed holds out one, and trains on the others.")


class Sampling(Section):
    pretraining_share: tuple[float, float] = Field((0, 0), description="First and last epoch's.")
    quiet_emphasis: float = Field(0, description="Windows are drawn by mean TEC to minus this.")
    storm_emphasis: float = Field(0, description="Extra odds for each step of recent Kp over 4.")
    midnight_emphasis: float = Field(1, gt=0, description="Odds of windows that start as runs do.")
    real_blends: Share = Field(0, description="Share blended with a real window.")
    pretraining_blends: Share = 0
    season_jitter: float = Field(0, ge=0, description="Days by which the sun's position is off.")
    driver_noise: float = Field(0, ge=0, description="On the decoder's global inputs.")
    real_scale: tuple[PositiveFloat, PositiveFloat] = Field((1, 1), description="Random factor.")
    pretraining_scale: tuple[PositiveFloat, PositiveFloat] = (1, 1)
    mirror: bool = False
    odd_hours: bool = Field(True, description="Hourly files also start windows at odd hours.")
    without_indices: Share = 0
    with_gaps: Share = 0
    with_less_history: Share = Field(0.4, description="Share that loses some or all older days.")
    issued_on_time: Share = Field(0.35, description="Share that knows Kp as a daily run does.")


class Fitting(Section):
    epochs: int = Field(40, ge=1)
    windows_per_epoch: int | None = Field(None, ge=1, description="By default, as many as exist.")
    batch: int = Field(4, ge=1)
    learning_rate: float = Field(2e-3, gt=0)
    muon_rate: float = Field(0, ge=0, description="If set, Muon fits the hidden matrices.")
    weight_decay: float = Field(0.05, ge=0)
    beta2: float = Field(0.98, gt=0, lt=1)
    decay: bool = Field(True, description="Warm the learning rate up, then take it down.")
    decay_to: Share = Field(0, description="The share of it that is left at the end.")
    clip_gradients: bool = True
    average_weights: bool = True
    early_stopping: bool = Field(True, description="And keep the best epoch, not the last.")
    monitor: Literal["gain", "mae"] = Field("gain", description="What early stopping watches.")
    patience: int = Field(10, ge=1, description="Epochs without a better validation score.")
    precision: Literal["32-true", "bf16-mixed"] = "32-true"
    compile: bool = Field(False, description="The step as one graph; on CUDA, also captured.")
    maps_in_memory: int = Field(12_000, ge=1, description="Of each source, for one epoch.")


class Recipe(Section):
    seeds: list[int] = Field([0], min_length=1, description="One network each, averaged.")
    regression_share: tuple[Share, Share] = Field(
        (0, 0), description="Of quiet and active forecasts."
    )
    network: Architecture = Architecture()
    split: DataSplit = DataSplit()
    sampling: Sampling = Sampling()
    fitting: Fitting = Fitting()

    def overridden(self, *, epochs: int | None = None, seeds: list[int] | None = None) -> "Recipe":
        fitting = self.fitting.model_copy(update={"epochs": epochs or self.fitting.epochs})
        return self.model_copy(update={"fitting": fitting, "seeds": seeds or self.seeds})


def read_config(given: Path, kind: type[Config], presets: Path = PRESETS) -> Config:
    """`given` is a TOML file, or the name of one of the `presets`."""
    named = {preset.stem: preset for preset in sorted(presets.glob("*.toml"))}
    path = given if given.is_file() else named.get(str(given))
    if not path:
        raise InputError(f"{given}: is neither a file nor one of {', '.join(named)}")
    try:
        return kind.model_validate(tomllib.loads(path.read_text("utf-8-sig")))
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"{path}: {'.'.join(map(str, first['loc']))}: {first['msg']}") from None
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: {error}") from None
