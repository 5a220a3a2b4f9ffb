"""Windows as training samples. Real maps are scarce, so each is drawn in many disguises."""

from functools import lru_cache

import numpy as np
from torch.utils.data import Dataset

from tecast.drivers.indices import Indices
from tecast.forecasting.inputs import (
    INPUT_MAPS,
    NetworkInputs,
    index_inputs,
    map_inputs,
    network_inputs,
    sun_position,
)
from tecast.forecasting.layout import Layout
from tecast.maps.dataset import Floats
from tecast.times import DAY, HOUR, MAPS_PER_DAY, Times
from tecast.training.corpus import Windows
from tecast.training.recipe import Recipe, Sampling
from tecast.training.split import TrainingData

Sample = tuple[NetworkInputs, Floats]  # The inputs, and the 25 maps that came true.
_OWN_WEIGHT = (0.5, 0.9)  # In a blend of two windows.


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
        maps, start = self.windows.maps(window), self.windows.starts[window]
        return network_inputs(maps[:INPUT_MAPS], start, self.indices), maps[INPUT_MAPS:]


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
        random, sampling = np.random.default_rng([*self.key, index]), self.sampling
        pretrain = random.random() < self.pretraining_share
        windows = self.data.pretraining if pretrain else self.data.training
        window = _draw(_odds(windows, self.data.indices, sampling), random)
        indices = self.data.indices if random.random() >= sampling.without_indices else None
        start = windows.starts[window]
        maps, drivers = windows.maps(window), index_inputs(start, indices, Layout(), start)
        if random.random() < (sampling.pretraining_blends if pretrain else sampling.real_blends):
            real, other = self.data.training, self._at_the_hour_of(start, random)
            weight = random.uniform(*_OWN_WEIGHT)
            maps = _blend_maps(maps, real.maps(other), weight)
            drivers = _blend_drivers(
                drivers,
                index_inputs(real.starts[other], indices, Layout(), real.starts[other]),
                weight,
            )
        low, high = sampling.pretraining_scale if pretrain else sampling.real_scale
        maps = maps * (low * (high / low) ** random.random())
        if random.random() < sampling.with_gaps:
            maps[_gap(random)] = np.nan
        sun = {
            "sun": sun_position(
                start + round(random.normal(0, sampling.season_jitter)) * DAY
            ).astype(np.float32)
        }
        return map_inputs(maps[:INPUT_MAPS], Layout()) | sun | drivers, maps[INPUT_MAPS:]

    def _at_the_hour_of(self, start: np.datetime64, random: np.random.Generator) -> int:
        """A real window that has the sun in the same place, or as nearly as any has."""
        apart = np.abs((self.hours - _hour_of(np.asarray(start)) + 12) % 24 - 12)
        apart[self.odds == 0] = np.inf
        return _draw(self.odds * (apart == apart.min()), random)


def _blend_maps(own: Floats, other: Floats, weight: float) -> Floats:
    """Each counts by its weight, whatever its level of TEC."""
    level, other_level = (max(float(np.nanmean(one[:INPUT_MAPS])), 0.1) for one in (own, other))
    blend = weight * own / level + (1 - weight) * other / other_level
    return np.asarray(blend * (level**weight * other_level ** (1 - weight)))


def _blend_drivers(own: NetworkInputs, other: NetworkInputs, weight: float) -> NetworkInputs:
    for one in (own, other):
        if not one["has_indices"][0]:
            return one
    other = other | {"flux": other["flux"] * (own["flux"].mean() / other["flux"].mean())}
    return {name: own[name] + (1 - weight) * (other[name] - own[name]) for name in own}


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
