"""An epoch's maps and indices as tensors on the device, which a step draws its windows from."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from tecast.forecasting.inputs import index_inputs, kp_hours, lunar_tide, sun_position
from tecast.maps.dataset import Floats
from tecast.network.architecture import COLUMNS, LAYOUT, ROWS
from tecast.times import DAY, HOUR, Times
from tecast.training.corpus import OLDER, Windows
from tecast.training.recipe import Sampling
from tecast.training.split import TrainingData

HOURS_PER_DAY, DAYS_PER_YEAR = 24, 365
_STRETCH = 60 * DAY  # Long enough that most of a stretch's maps are more than just history.
_STORM_HOURS, _CALM_KP = 48, 4


class Pool(NamedTuple):
    maps: Tensor  # (map, cell). The first is all zero, and stands for every missing one.
    rows: Tensor  # (window, step): which map.
    levels: Tensor  # (window,): mean TEC.
    hours: Tensor  # (window,): of the day, at the reference time.
    days: Tensor  # (window,): of the year.
    tides: Tensor  # (window, 2)
    indices: dict[str, Tensor]  # (window, ...): `index_inputs`, with all the Kp that there is.
    trains: Tensor  # (window, member): 0 where the member holds it out.
    is_pretraining: Tensor  # (window,)
    odds: Tensor  # (2, window): cumulative, over the real and over the pretraining windows.
    partner_odds: Tensor  # (hour, window): cumulative, over the real windows nearest that hour.
    sun: Tensor  # (day of the year, hour, 3)


def within_memory(windows: Windows, limit: int, random: np.random.Generator) -> Windows:
    """All of them, or else random stretches of days that have about `limit` maps."""
    if len(windows.corpus.levels) <= limit:
        return windows
    stretch = (windows.starts - np.datetime64(0, "s")) // _STRETCH
    chosen, maps = np.zeros(len(windows), bool), 0
    for one in random.permutation(np.unique(stretch)):
        chosen |= stretch == one
        if (maps := maps + len(np.unique(windows[stretch == one].rows()))) >= limit:
            break
    return windows[chosen]


def load_pool(
    data: TrainingData, sampling: Sampling, seeds: list[int], device: torch.device
) -> Pool:
    parts = data.training, data.pretraining
    starts = np.concatenate([part.starts for part in parts])
    is_pretraining = np.arange(len(starts)) >= len(data.training)
    hindsight = LAYOUT.kp_ahead_hours * HOUR
    known = [index_inputs(start, data.indices, LAYOUT, start + hindsight) for start in starts]
    indices = {name: np.stack([one[name] for one in known]) for name in known[0]}
    lately = (kp_hours(LAYOUT) >= -_STORM_HOURS) & (kp_hours(LAYOUT) < 0)
    odds = np.concatenate([base_odds(part, sampling) for part in parts])
    odds *= 1 + sampling.storm_emphasis * (indices["kp"][:, lately].max(axis=1) - _CALM_KP).clip(0)
    real_odds = odds * ~is_pretraining
    year = np.datetime64("2001-01-01") + np.arange(DAYS_PER_YEAR * HOURS_PER_DAY) * HOUR

    def tensor(values: np.ndarray) -> Tensor:
        return torch.as_tensor(
            values, dtype=torch.float32 if values.dtype.kind == "f" else None, device=device
        )

    maps, rows = _maps_and_rows(parts)
    return Pool(
        maps=tensor(maps),
        rows=tensor(rows),
        levels=tensor(np.concatenate([part.levels() for part in parts]).clip(min=0.1)),
        hours=tensor(_hour_of(starts)),
        days=tensor((starts - starts.astype("datetime64[Y]")) // DAY),
        tides=tensor(lunar_tide(starts)),
        indices={name: tensor(values) for name, values in indices.items()},
        trains=tensor(np.stack([data.trains_on(seed, starts) for seed in seeds], axis=1)),
        is_pretraining=tensor(is_pretraining),
        odds=tensor(_cumulative(np.stack([real_odds, odds * is_pretraining]))),
        partner_odds=tensor(_cumulative(_by_nearest_hour(real_odds, _hour_of(starts)))),
        sun=tensor(sun_position(year).reshape(DAYS_PER_YEAR, HOURS_PER_DAY, -1)),
    )


def base_odds(windows: Windows, sampling: Sampling) -> Floats:
    """How often to draw each window. Only its inputs decide, so the forecast is not biased."""
    days, hours = windows.starts.astype("datetime64[D]"), _hour_of(windows.starts)
    _, day, per_day = np.unique(days, return_inverse=True, return_counts=True)
    odds = windows.levels().clip(min=1) ** -sampling.quiet_emphasis
    odds /= np.ceil(per_day[day] / LAYOUT.maps_per_day)  # Hourly files start more windows.
    odds[hours < LAYOUT.cadence_hours] *= sampling.midnight_emphasis
    if not (sampling.odd_hours or (odd := hours % LAYOUT.cadence_hours > 0).all()):
        odds[odd] = 0
    return np.asarray(odds)


def _maps_and_rows(parts: tuple[Windows, ...]) -> tuple[Floats, np.ndarray]:
    stored = [part.rows() for part in parts]
    wanted = [np.unique(rows[rows >= 0]) for rows in stored]
    maps = np.zeros((1 + sum(map(len, wanted)), ROWS * COLUMNS), np.float32)
    whole, first = np.ones(len(maps), bool), 1
    for part, rows, used in zip(parts, stored, wanted, strict=True):
        for place, row in enumerate(used.tolist(), first):
            maps[place] = part.corpus.read(row).ravel().clip(min=0)
            whole[place] = np.isfinite(maps[place]).all()
        rows[:] = np.where(rows >= 0, first + np.searchsorted(used, rows), 0)
        first += len(used)
    rows = np.concatenate(stored)
    rows[:, OLDER] *= whole[rows[:, OLDER]]  # As in `map_inputs`.
    return maps, rows


def _by_nearest_hour(odds: Floats, hours: np.ndarray) -> Floats:
    """(hour, window): the odds of those windows that have the sun in the same place, or nearly."""
    ahead = (hours - np.arange(HOURS_PER_DAY)[:, None]) % HOURS_PER_DAY
    apart = np.where(odds > 0, np.minimum(ahead, HOURS_PER_DAY - ahead), np.inf)
    return np.asarray(odds * (apart == apart.min(axis=1, keepdims=True)))


def _cumulative(odds: Floats) -> Floats:
    sums = odds.cumsum(axis=-1)
    return np.asarray(sums / sums[..., -1:].clip(min=1e-30))


def _hour_of(times: Times) -> np.ndarray:
    return np.asarray((times - times.astype("datetime64[D]")) // HOUR)
