"""Which days train, which validate, and which are never read."""

import hashlib
from collections.abc import Container, Iterable
from dataclasses import dataclass
from datetime import date

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from tecast.drivers.indices import FLUX_DAYS, Indices
from tecast.errors import InputError
from tecast.forecasting.card import Period, as_periods
from tecast.network.architecture import LAYOUT
from tecast.times import DAY, Times, days_from, midnight
from tecast.training.corpus import Corpus, Windows
from tecast.training.recipe import DataSplit

TEST_MARGIN_DAYS = 7
_VALIDATION_SHARE = 0.15
_WINDOW_DAYS = LAYOUT.input_days + 1
# Promotion needs a week of forecasts after their input days, and reads at most half a year.
_TEST_DAYS = (7 + LAYOUT.input_days, 180)


@dataclass(frozen=True)
class TrainingData:
    training: Windows
    pretraining: Windows
    validation: list[Windows]  # One for each period.
    indices: Indices | None
    rotate: bool = False  # If so, `training` holds the validation periods too.

    def folds(self, seeds: list[int]) -> dict[int, list[int]]:
        """For each validation period, the members that hold it out, if any do.

        Rotating lets an ensemble learn from every day, yet be checked out of fold.
        """
        folds: dict[int, list[int]] = {}
        count = len(self.validation)
        for period in range(count):
            held = [n for n, seed in enumerate(seeds) if not self.rotate or seed % count == period]
            folds |= {period: held} if held else {}
        return folds

    def trains_on(self, seed: int, starts: Times) -> NDArray[np.bool_]:
        """Which windows have neither required maps nor truth in the seed's own held-out period."""
        if not self.rotate:
            return np.ones(len(starts), bool)
        days = self.validation[seed % len(self.validation)].days()
        first = midnight(days[0]) - LAYOUT.lead_days * DAY
        return (starts < first) | (starts >= midnight(days[-1]) + _WINDOW_DAYS * DAY)

    def has_indices(self) -> bool:
        return bool(self.indices and any(map(self.indices.history, self.training.starts)))

    def fingerprint(self, settings: str) -> str:
        """Checkpoints are filed under this, so other data or settings never resume from them."""
        digest = hashlib.sha256(settings.encode())
        for windows in filter(len, (self.training, self.pretraining, *self.validation)):
            starts = windows.starts
            digest.update(starts.tobytes() + windows.corpus.levels.round(2).tobytes())
            if self.indices:
                reach = (max(FLUX_DAYS, LAYOUT.history_days) + 2) * DAY
                read = self.indices.between(
                    starts.min() - reach, starts.max() + LAYOUT.lead_days * DAY
                )
                digest.update(read.days.tobytes() + read.kp.tobytes() + read.flux.tobytes())
        return digest.hexdigest()[:12]


def with_newest_as_test(split: DataSplit, days: Iterable[date], seen: Container[date]) -> DataSplit:
    """Turn `test_share` into a period, of the newest days that the parent model has not seen."""
    unseen = sorted(day for day in days if day not in seen)
    if not (split.test_share and unseen):
        return split
    newest = unseen[-np.clip(round(split.test_share * len(unseen)), *_TEST_DAYS) :]
    return split.model_copy(
        update={"test": [*split.test, (newest[0], newest[-1])], "test_share": 0}
    )


def split_data(
    observed: Iterable[xr.Dataset],
    pretraining: Iterable[xr.Dataset],
    indices: Indices | None,
    split: DataSplit,
    seen: Container[date] = (),
    name: str = "the recipe",
) -> TrainingData:
    """`seen` is what the parent model has seen. Those days can train, but never validate."""

    def far_from_tests(times: Times) -> NDArray[np.bool_]:
        return ~within(times, split.test, TEST_MARGIN_DAYS)

    def wanted(times: Times) -> NDArray[np.bool_]:
        named = within(times, split.training + split.validation) if split.training else True
        return far_from_tests(times) & named

    def unseen_windows(period: Period) -> Windows:
        unseen = as_periods([day for day in days_from(*period) if day not in seen])
        return corpus.windows(lambda times: within(times, unseen))

    corpus = Corpus(observed, wanted)
    periods = [period for period in split.validation if len(unseen_windows(period))]
    periods = periods or _last_days([day for day in corpus.days() if day not in seen])

    def not_validating(times: Times) -> NDArray[np.bool_]:
        return ~within(times, periods)

    rotate = split.rotate and len(periods) > 1
    data = TrainingData(
        training=corpus.windows(wanted if rotate else not_validating),
        pretraining=Corpus(pretraining, far_from_tests).windows(not_validating),
        validation=[unseen_windows(period) for period in periods],
        indices=indices,
        rotate=rotate,
    )
    if not (len(data.training) and periods and all(map(len, data.validation))):
        unseen = (
            ", and validation days must be new to the model that it starts from" if seen else ""
        )
        raise InputError(
            f"too few days to train on: training and validation each need {_WINDOW_DAYS} days in a "
            f"row{unseen}. With {name}, the test periods ({_listed(split.test)}) and "
            f"{TEST_MARGIN_DAYS} days on either side are left out. The maps that remain are "
            f"{_listed(as_periods(corpus.days()))}, of which validation takes {_listed(periods)}"
        )
    return data


def within(times: Times, periods: list[Period], margin_days: int = 0) -> NDArray[np.bool_]:
    inside = np.zeros(len(times), bool)
    margin = margin_days * DAY
    for first, last in periods:
        inside |= (midnight(first) - margin <= times) & (times < midnight(last) + DAY + margin)
    return inside


def _last_days(days: list[date]) -> list[Period]:
    """Enough for one window to reach every lead day, if as many again are left to train on."""
    least = np.clip(
        len(days) - 2 * _WINDOW_DAYS, _WINDOW_DAYS, LAYOUT.input_days + LAYOUT.lead_days
    )
    tail = days[-max(int(least), round(_VALIDATION_SHARE * len(days))) :]
    return [(tail[0], tail[-1])] if tail else []


def _listed(periods: list[Period]) -> str:
    return ", ".join(f"{first} to {last}" for first, last in periods[-6:]) or "none"
