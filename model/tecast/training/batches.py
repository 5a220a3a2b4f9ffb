"""Drawing and augmenting a batch. Real maps are scarce, so each is drawn in many variations.

All of it is tensor operations of fixed shapes on the pool's device. Nothing asks Python for a
random number or branches on a value, so a step can be compiled, or captured as a CUDA graph.
"""

import math
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from tecast.drivers.indices import KP_SLOT
from tecast.forecasting.run import USUAL_ISSUE_DELAY
from tecast.network.architecture import COLUMNS, DAY_STEPS, INPUT_DAYS, LAYOUT, ROWS
from tecast.times import HOUR
from tecast.training.corpus import OLDER, RECENT, TRUTH
from tecast.training.pool import DAYS_PER_YEAR, Pool
from tecast.training.recipe import Sampling

_DAILY_ISSUE_HOUR = int(USUAL_ISSUE_DELAY // HOUR)
_EARLIEST_ISSUE_HOUR = -5  # An update is issued before its reference time, and Kp may be late.
_SLOT_HOURS = int(KP_SLOT // HOUR)
_OWN_SHARE = (0.5, 0.9)  # In a blend of two windows.
_WHOLE_DAY_GAPS, _LONGEST_SHORT_GAP = 0.7, 3  # Most gaps are a file that is missing.


class Batch(NamedTuple):
    inputs: dict[str, Tensor]  # As `network_inputs` gives them.
    truth: Tensor  # (window, lead, lat, lon), with NaN for gaps.
    trains: Tensor  # (window, member): False where the member must not learn from it.


def draw_batch(pool: Pool, sampling: Sampling, size: int, pretraining_share: Tensor) -> Batch:
    """Each window is a blend of two, its own and a partner. Most often they are the same one."""
    chance = torch.rand(size, device=pool.maps.device)
    own = _draw(pool.odds[(chance < pretraining_share).long()])
    pretraining, hours = pool.is_pretraining[own], pool.hours[own]
    blends = torch.where(pretraining, sampling.pretraining_blends, sampling.real_blends)
    partner = torch.where(_uniform(own) < blends, _draw(pool.partner_odds[hours]), own)
    pairs, own_share = torch.stack([own, partner], dim=1), _uniform(own, *_OWN_SHARE)
    shares = torch.stack([own_share, 1 - own_share], dim=1)
    factor = torch.where(
        pretraining,
        _log_uniform(own, *sampling.pretraining_scale),
        _log_uniform(own, *sampling.real_scale),
    )
    # Each counts by its share, whatever its level of TEC.
    levels = pool.levels[pairs]
    weights = shares / levels * ((levels**shares).prod(dim=1) * factor)[:, None]
    rows = pool.rows[pairs].mT
    present = (rows > 0).all(dim=-1)

    def blended(steps: slice, kept: Tensor) -> Tensor:
        """Gathers, weighs and adds in one pass over the maps."""
        chosen = (rows[:, steps] * kept[..., None]).flatten(0, 1)
        each = weights[:, None].expand(-1, kept.shape[1], -1).flatten(0, 1)
        maps = functional.embedding_bag(chosen, pool.maps, mode="sum", per_sample_weights=each)
        return maps.reshape(size, -1, ROWS, COLUMNS)

    def with_gaps(steps: slice, kept: Tensor) -> Tensor:
        return blended(steps, kept) * torch.where(kept, 1, torch.nan)[..., None, None]

    older = present[:, OLDER] & _kept_history(own, sampling.with_less_history)
    recent = _kept_recent_maps(own, sampling.with_gaps)
    jitter = (sampling.season_jitter * torch.randn_like(chance)).round().long()
    inputs = {
        "maps": fill_gaps(with_gaps(RECENT, recent)),
        "present": recent.float(),
        "older_maps": blended(OLDER, older),
        "older_present": older.float(),
        "sun": pool.sun[(pool.days[own] + jitter) % DAYS_PER_YEAR, hours],
        "tide": (shares[..., None] * pool.tides[pairs]).sum(dim=1),
    } | _indices(pool, pairs, shares, sampling)
    return Batch(inputs, with_gaps(TRUTH, present[:, TRUTH]), pool.trains[pairs].all(dim=1))


def fill_gaps(maps: Tensor) -> Tensor:
    """As `map_inputs` does: with the same hour's mean, or else the latitude's."""
    days = maps.unflatten(1, (INPUT_DAYS, -1))
    by_hour = days.nanmean(dim=1, keepdim=True)
    days = torch.where(days.isnan(), by_hour, days)
    by_row = days.nanmean(dim=-1, keepdim=True).nan_to_num()
    return torch.where(days.isnan(), by_row, days).flatten(1, 2)


def _indices(pool: Pool, pairs: Tensor, shares: Tensor, sampling: Sampling) -> dict[str, Tensor]:
    own, both = pairs[:, 0], {name: values[pairs] for name, values in pool.indices.items()}
    given = both["has_indices"].amin(dim=1) * (_uniform(own) >= sampling.without_indices)[:, None]
    any_time = _uniform(own, _EARLIEST_ISSUE_HOUR, LAYOUT.kp_ahead_hours + 1).floor()
    issued = torch.where(_uniform(own) < sampling.issued_on_time, _DAILY_ISSUE_HOUR, any_time)
    finished = issued - (pool.hours[own] + issued) % _SLOT_HOURS
    flux_levels = both["flux"].mean(dim=-1, keepdim=True)
    flux = (shares[..., None] * both["flux"] / flux_levels).sum(dim=1) * flux_levels[:, 0]
    return {
        "kp": given * (shares[..., None] * both["kp"]).sum(dim=1),
        "kp_until": given * both["kp_until"].amin(dim=1).minimum(finished[:, None]),
        "flux": torch.where(given > 0, flux, 1),
        "has_indices": given,
    }


def _kept_history(windows: Tensor, share: float) -> Tensor:
    """(window, older map). The cube favours short histories, where each day matters most."""
    days = LAYOUT.history_days - INPUT_DAYS
    kept = torch.where(_uniform(windows) < share, (days * _uniform(windows) ** 3).floor(), days)
    day = torch.arange(OLDER.stop, device=windows.device) // DAY_STEPS
    return day >= days - kept[:, None]


def _kept_recent_maps(windows: Tensor, share: float) -> Tensor:
    """(window, required map). A gap is a day other than the newest, or a few maps anywhere."""
    whole_day, day = _uniform(windows) < _WHOLE_DAY_GAPS, DAY_STEPS
    first = torch.where(
        whole_day,
        day * _uniform(windows, 0, INPUT_DAYS - 1).floor(),
        _uniform(windows, 0, LAYOUT.input_maps).floor(),
    )
    length = torch.where(whole_day, day, _uniform(windows, 1, _LONGEST_SHORT_GAP + 1).floor())
    into_gap = torch.arange(LAYOUT.input_maps, device=windows.device) - first[:, None]
    return (into_gap < 0) | (into_gap >= (length * (_uniform(windows) < share))[:, None])


def _draw(cumulative_odds: Tensor) -> Tensor:
    return (cumulative_odds <= torch.rand_like(cumulative_odds[:, :1])).sum(dim=1)


def _uniform(windows: Tensor, low: float = 0, high: float = 1) -> Tensor:
    return low + (high - low) * torch.rand_like(windows, dtype=torch.float32)


def _log_uniform(windows: Tensor, low: float, high: float) -> Tensor:
    return _uniform(windows, math.log(low), math.log(high)).exp()
