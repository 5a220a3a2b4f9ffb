"""Windows as training samples. Real maps are scarce, so each is drawn in many disguises."""

from functools import lru_cache

import numpy as np
from torch.utils.data import Dataset

from tecast.drivers.indices import Indices
from tecast.forecasting.inputs import INPUT_MAPS, NetworkInputs, network_inputs
from tecast.maps.dataset import Floats
from tecast.times import HOUR, MAPS_PER_DAY, Times
from tecast.training.corpus import Windows
from tecast.training.recipe import Recipe, Sampling
from tecast.training.split import TrainingData

Sample = tuple[NetworkInputs, Floats]  # The inputs, and the 25 maps that came true.


class PlainSamples(Dataset[Sample]):
    """A period's windows as they are, thinned evenly to about `limit`."""

    def __init__(self, windows: Windows, indices: Indices | None, limit: int = 60) -> None:
        self.windows, self.indices = windows, indices
        # Coprime with 12 and 24, so that every hour of the day starts some window.
        stride = 5 + 6 * (len(windows) // (6 * limit)) if len(windows) > limit else 1
        self.chosen = range(0, len(windows), stride)

    def __len__(self) -> int:
        return len(self.chosen)

    def __getitem__(self, index: int) -> Sample:
        window = self.chosen[index]
        return _sample(self.windows.maps(window), self.windows.starts[window], self.indices)


class EpochSamples(Dataset[Sample]):
    """One epoch's draws. Each depends only on seed, epoch and index, so a resumed run repeats."""

    def __init__(self, data: TrainingData, recipe: Recipe, seed: int, epoch: int) -> None:
        self.data, self.sampling, self.key = data, recipe.sampling, (seed, epoch)
        self.count: int = recipe.fitting.windows_per_epoch or int(
            np.count_nonzero(_odds(data.training, data.indices, self.sampling))
        )
        progress = epoch / max(1, recipe.fitting.epochs - 1)
        share = np.interp(progress, [0, 1], self.sampling.pretraining_share)
        self.pretraining_share = share if len(data.pretraining) else 0
        self.odds = _odds(data.training, data.indices, self.sampling)
        self.hours = _hour_of(data.training.starts)

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, index: int) -> Sample:
        random = np.random.default_rng([*self.key, index])
        pretrain = random.random() < self.pretraining_share
        windows = self.data.pretraining if pretrain else self.data.training
        window = _draw(_odds(windows, self.data.indices, self.sampling), random)
        maps, start = windows.maps(window), windows.starts[window]
        if random.random() < self.sampling.borrowed_weather:
            maps = maps * self._weather(start, random, strength=1.0 if pretrain else 0.6)
        low, high = self.sampling.pretraining_scale if pretrain else self.sampling.real_scale
        maps = maps * (low * (high / low) ** random.random())
        if random.random() < self.sampling.with_gaps:
            maps[_gap(random)] = np.nan
        with_indices = random.random() >= self.sampling.without_indices
        return _sample(maps, start, self.data.indices if with_indices else None)

    def _weather(
        self, start: np.datetime64, random: np.random.Generator, strength: float
    ) -> Floats:
        """A factor that lays a real window's day-to-day variability, or its opposite, over maps."""
        same_hour = (self.hours - _hour_of(np.asarray(start))) % 24 <= 1
        maps = self.data.training.maps(_draw(self.odds * (same_hour + 1e-9), random))
        logs = np.log(maps.clip(min=0) + 0.2 * np.nanmean(maps) + 0.1)
        first_days = logs[: INPUT_MAPS + MAPS_PER_DAY].reshape(-1, MAPS_PER_DAY, *maps.shape[1:])
        departure = logs - first_days.mean(axis=0)[np.arange(len(maps)) % MAPS_PER_DAY]
        departure[:INPUT_MAPS] = np.nan_to_num(departure[:INPUT_MAPS])
        amplitude = strength * random.uniform(0.5, 1.2) * (1 if random.random() < 0.5 else -1)
        return np.asarray(np.exp(amplitude * departure))


def _sample(maps: Floats, start: np.datetime64, indices: Indices | None) -> Sample:
    return network_inputs(maps[:INPUT_MAPS], start, indices), maps[INPUT_MAPS:]


@lru_cache(maxsize=2)
def _odds(windows: Windows, indices: Indices | None, sampling: Sampling) -> Floats:
    """How often to draw each window. Only its inputs decide, so the forecast is not biased."""
    days = windows.starts.astype("datetime64[D]")
    _, day, per_day = np.unique(days, return_inverse=True, return_counts=True)
    odds = windows.levels().clip(min=1) ** -sampling.quiet_emphasis
    odds /= np.ceil(per_day[day] / MAPS_PER_DAY)  # Hourly files start twice as many windows.
    odds[_hour_of(windows.starts) <= 1] *= sampling.midnight_emphasis
    if not sampling.odd_hours and (odd := _hour_of(windows.starts) % 2 == 1).mean() < 1:
        odds[odd] = 0
    if indices and sampling.storm_emphasis:
        histories = (indices.history(start) for start in windows.starts)
        recent_kp = np.array([history[0][-48:].max() if history else 0 for history in histories])
        odds *= 1 + sampling.storm_emphasis * (recent_kp - 4).clip(min=0)
    return np.asarray(odds)


def _draw(odds: Floats, random: np.random.Generator) -> int:
    return int(random.choice(len(odds), p=odds / odds.sum()))


def _gap(random: np.random.Generator) -> slice:
    """One of the two older days, or a few maps anywhere."""
    if random.random() < 0.7:
        first = MAPS_PER_DAY * int(random.integers(2))
        return slice(first, first + MAPS_PER_DAY)
    first = int(random.integers(INPUT_MAPS))
    return slice(first, min(INPUT_MAPS, first + int(random.integers(1, 4))))


def _hour_of(times: Times) -> Floats:
    return np.asarray((times - times.astype("datetime64[D]")) / HOUR)
