"""Error bars and scores, from the periods that networks were not trained on."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from tecast.forecasting.inputs import OUTPUT_MAPS
from tecast.maps.dataset import Floats
from tecast.times import MAPS_PER_DAY
from tecast.training.ensemble import Ensemble, batch_of_one
from tecast.training.samples import PlainSamples
from tecast.verification.contest import MODEL
from tecast.verification.evaluation import baselines
from tecast.verification.scores import error_sums, pool, scores


class HeldOut(NamedTuple):
    period: PlainSamples
    unaware: Ensemble  # The members that never trained on it, not yet calibrated.

    @torch.no_grad()
    def forecasts(self) -> Iterator[tuple[Floats, Floats, Floats, Floats]]:
        """Each window's input maps, forecast, standard deviation and truth."""
        for inputs, truth in iter(self.period):
            vtec, rms, _ = self.unaware(**batch_of_one(inputs))
            yield inputs["maps"], vtec[0].numpy(), rms[0].numpy(), truth


def sigma_factors(held_out: list[HeldOut]) -> Tensor:
    """For each lead day, what makes sigma cover errors as a normal one would.

    Errors have longer tails than that, so this splits the difference between 1 and 2 sigma.
    Periods differ too, so it takes the factor that misses the worst of them by least.
    """
    ratios = [
        np.stack(
            [(abs(vtec - truth) / rms)[:, ::2, ::2] for _, vtec, rms, truth in one.forecasts()]
        )
        for one in held_out
    ]
    factors, factor = torch.ones(OUTPUT_MAPS, 1, 1), 1.0
    for leads in (slice(MAPS_PER_DAY), slice(MAPS_PER_DAY, None)):
        parts = [part[np.isfinite(part)] for part in (ratio[:, leads] for ratio in ratios)]
        quantiles = [np.quantile(part, [0.683, 0.954]) for part in parts if len(part)]
        if wanted := [(one * two / 2) ** 0.5 for one, two in quantiles]:
            factor = float(min(wanted) * max(wanted)) ** 0.5
        factors[leads] = factor
    return factors


def validation_scores(
    held_out: list[HeldOut], factors: Tensor
) -> dict[str, dict[str, float | None]]:
    """Lead day 1, pooled over the windows."""
    day = slice(MAPS_PER_DAY)
    totals: dict[str, list[np.ndarray]] = {}
    for one in held_out:
        for maps, vtec, rms, truth in one.forecasts():
            sigma = (rms * factors.numpy())[day]
            for name, values in {MODEL: vtec[day], **baselines(maps)}.items():
                sums = error_sums(values, truth[day], sigma if name == MODEL else None)
                totals.setdefault(name, []).append(pool(sums))
    return {name: scores(np.array(sums)).model_dump() for name, sums in totals.items()}
