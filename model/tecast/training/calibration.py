"""Error bars and scores, from the periods that members were not trained on."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from tecast.drivers.indices import Indices
from tecast.maps.dataset import Floats
from tecast.network.architecture import LAYOUT
from tecast.network.forecaster import batch_of_one
from tecast.training.corpus import Windows
from tecast.training.ensemble import ACTIVE_TECU, QUIET_TECU, Ensemble
from tecast.training.samples import Sample, samples
from tecast.verification.scores import Sums, scores

_WITHIN_1_AND_2_SIGMA = (0.683, 0.954)  # Of a normal distribution.


class HeldOut(NamedTuple):
    period: Windows
    indices: Indices | None
    out_of_fold: Ensemble  # The members that never trained on it.

    @torch.no_grad()
    def forecasts(self) -> Iterator[tuple[Sample, Tensor, Tensor]]:
        for sample in samples(self.period, self.indices):
            vtec, rms, _ = self.out_of_fold(**batch_of_one(sample.inputs))
            yield sample, vtec, rms

    def errors_in_sigmas(self) -> Floats:
        """(window, lead, lat, lon), of every other cell."""
        return np.stack(
            [
                (abs(vtec[0].numpy() - sample.truth) / rms[0].numpy())[:, ::2, ::2]
                for sample, vtec, rms in self.forecasts()
            ]
        )


def sigma_factors(errors_in_sigmas: list[Floats], mean_tec: list[float]) -> Tensor:
    """(quiet or active, lead, 1, 1), from each period's errors and level.

    A level that has no period of its own takes the other's.
    """
    periods = list(zip(errors_in_sigmas, mean_tec, strict=True))
    quiet = [errors for errors, tec in periods if tec < (QUIET_TECU + ACTIVE_TECU) / 2]
    active = [errors for errors, tec in periods if tec >= (QUIET_TECU + ACTIVE_TECU) / 2]
    by_level = [_factors_by_lead(quiet or active), _factors_by_lead(active or quiet)]
    return torch.tensor(np.stack(by_level), dtype=torch.float32)[..., None, None]


def _factors_by_lead(periods: list[Floats]) -> Floats:
    """For each lead day, what makes sigma cover errors as a normal one would.

    Errors have longer tails than that, so this splits the difference between 1 and 2 sigma.
    Periods differ too, so it takes the factor that misses the worst of them by least.
    """
    day = (np.arange(LAYOUT.output_maps) // LAYOUT.maps_per_day).clip(max=LAYOUT.lead_days - 1)
    factors = np.ones(LAYOUT.output_maps)
    for lead_day in range(LAYOUT.lead_days):
        parts = [part[np.isfinite(part)] for part in (one[:, day == lead_day] for one in periods)]
        quantiles = [np.quantile(part, _WITHIN_1_AND_2_SIGMA) for part in parts if len(part)]
        if wanted := [(one * two / 2) ** 0.5 for one, two in quantiles]:
            # The later days too, in case the periods are too short to have their truth.
            factors[day >= lead_day] = (min(wanted) * max(wanted)) ** 0.5
    return factors


def validation_scores(held_out: list[HeldOut]) -> dict[str, dict[str, float | None]]:
    """Lead day 1, pooled over the windows."""
    totals: dict[str, list[Sums]] = defaultdict(list)
    for one in held_out:
        for sample, vtec, rms in one.forecasts():
            for name, sums in sample.first_day_sums(vtec, rms).items():
                totals[name].append(sums)
    return {name: scores(np.array(sums)).model_dump() for name, sums in totals.items()}
