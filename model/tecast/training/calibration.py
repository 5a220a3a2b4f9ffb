"""Error bars and scores, from the periods that members were not trained on."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from tecast.drivers.indices import Indices
from tecast.maps.dataset import Floats
from tecast.network.architecture import DAY_STEPS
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
        """Of lead day 1, at every other cell.

        The networks' own sigma grows with the lead. A short period has few forecasts with truth
        for the later days, so one storm would decide a factor of their own.
        """
        ratios = [
            (abs(vtec[0].numpy() - sample.truth) / rms[0].numpy())[:DAY_STEPS, ::2, ::2]
            for sample, vtec, rms in self.forecasts()
        ]
        return np.stack(ratios)


def sigma_factors(errors_in_sigmas: list[Floats], mean_tec: list[float]) -> Tensor:
    """For quiet and for active days, what makes sigma cover errors as a normal one would.

    Errors have longer tails than that, so this splits the difference between 1 and 2 sigma.
    Periods differ too, so it takes the factor that misses the worst of them by least. A level that
    has no period of its own takes the other's.
    """
    quiet: list[float] = []
    active: list[float] = []
    for errors, tec in zip(errors_in_sigmas, mean_tec, strict=True):
        one, two = np.nanquantile(errors, _WITHIN_1_AND_2_SIGMA)
        (quiet if tec < (QUIET_TECU + ACTIVE_TECU) / 2 else active).append((one * two / 2) ** 0.5)
    by_level = quiet or active, active or quiet
    return torch.tensor([float(min(wanted) * max(wanted)) ** 0.5 for wanted in by_level])


def validation_scores(held_out: list[HeldOut]) -> dict[str, dict[str, float | None]]:
    """Lead day 1, pooled over the windows."""
    totals: dict[str, list[Sums]] = defaultdict(list)
    for one in held_out:
        for sample, vtec, rms in one.forecasts():
            for name, sums in sample.first_day_sums(vtec, rms).items():
                totals[name].append(sums)
    return {name: scores(np.array(sums)).model_dump() for name, sums in totals.items()}
