"""Which days train, which validate, and which are never read."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from tecast.drivers.indices import Indices
from tecast.errors import InputError
from tecast.forecasting.card import Period, as_periods
from tecast.times import DAY, Times, day_of, midnight
from tecast.training.corpus import Corpus, Windows
from tecast.training.recipe import Split

TEST_MARGIN_DAYS = 7
_VALIDATION_SHARE = 0.15


@dataclass(frozen=True)
class TrainingData:
    training: Windows
    pretraining: Windows
    validation: list[Windows]  # One for each period.
    indices: Indices | None
    rotate: bool = False  # If so, `training` holds the validation periods too.

    def for_seed(self, seed: int) -> "TrainingData":
        """What one network sees. Rotating lets an ensemble learn from every day, yet be checked."""
        if not self.rotate:
            return self
        held_out = self.validation[seed % len(self.validation)]
        days = as_periods(held_out.days())
        training = self.training.corpus.windows(lambda times: ~within(times, days))
        return replace(self, training=training, validation=[held_out], rotate=False)

    def has_indices(self) -> bool:
        return bool(self.indices and any(map(self.indices.history, self.training.starts)))

    def fingerprint(self, settings: str) -> str:
        """Checkpoints are filed under this, so other data or settings never resume from them."""
        digest = hashlib.sha256(f"{settings} {self.indices is not None}".encode())
        for windows in (self.training, self.pretraining, *self.validation):
            digest.update(windows.starts.tobytes() + windows.levels().round(2).tobytes())
        return digest.hexdigest()[:12]


def split_data(
    observed: Iterable[xr.Dataset],
    pretraining: Iterable[xr.Dataset],
    indices: Indices | None,
    split: Split,
) -> TrainingData:
    def far_from_tests(times: Times) -> NDArray[np.bool_]:
        return ~within(times, split.test, TEST_MARGIN_DAYS)

    def wanted(times: Times) -> NDArray[np.bool_]:
        named = within(times, split.training + split.validation) if split.training else True
        return far_from_tests(times) & named

    corpus = Corpus(observed, wanted)
    periods = [period for period in split.validation if len(_windows_in(corpus, period))]
    periods = periods or _last_days(corpus)

    def not_validating(times: Times) -> NDArray[np.bool_]:
        return ~within(times, periods)

    rotate = split.rotate and len(periods) > 1
    data = TrainingData(
        training=corpus.windows(wanted if rotate else not_validating),
        pretraining=Corpus(pretraining, far_from_tests).windows(not_validating),
        validation=[_windows_in(corpus, period) for period in periods],
        indices=indices,
        rotate=rotate,
    )
    if not (len(data.training) and all(map(len, data.validation))):
        raise InputError(
            "too few days to train on: training and validation each need 4 days in a row, "
            f"more than {TEST_MARGIN_DAYS} days from any test period"
        )
    return data


def within(times: Times, periods: list[Period], margin_days: int = 0) -> NDArray[np.bool_]:
    inside = np.zeros(len(times), bool)
    margin = margin_days * DAY
    for first, last in periods:
        inside |= (midnight(first) - margin <= times) & (times < midnight(last) + DAY + margin)
    return inside


def _windows_in(corpus: Corpus, period: Period) -> Windows:
    return corpus.windows(lambda times: within(times, [period]))


def _last_days(corpus: Corpus) -> list[Period]:
    days = sorted({day_of(time) for time in corpus.times})
    tail = days[-max(4, round(_VALIDATION_SHARE * len(days))) :]
    return [(tail[0], tail[-1])] if tail else []
