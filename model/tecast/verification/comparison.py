"""Two models on the same past days, as a promotion needs it."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import date
from typing import NamedTuple

import numpy as np

from tecast.drivers.indices import Indices
from tecast.forecasting.model import Model
from tecast.forecasting.observations import ReadDay
from tecast.verification.gains import Gain, gain
from tecast.verification.hindcasts import find_hindcasts
from tecast.verification.pairing import verify
from tecast.verification.scores import Scores, Sums, pool, scores


class Comparison(NamedTuple):
    candidate: Scores
    incumbent: Scores
    gain: Gain  # The candidate's.


def compare_models(
    candidate: Model,
    incumbent: Model,
    days: Iterable[date],
    read_day: ReadDay,
    indices: Indices | None,
) -> dict[int, Comparison]:
    """By lead day, for the runs of `days`. Days that either model has seen are left out."""
    days, models = sorted(days), {"candidate": candidate, "incumbent": incumbent}
    daily: defaultdict[int, list[list[Sums]]] = defaultdict(list)
    streams = (find_hindcasts(days, read_day, model.card.layout) for model in models.values())
    for pair in zip(*streams, strict=True):
        runs = {
            name: one.run(models[name], indices) for name, one in zip(models, pair, strict=True)
        }
        for target in min((one.targets for one in pair), key=len):
            unseen = not any(target.day in model.card.days for model in models.values())
            if unseen and (sums := verify(target.truth, runs, target.times)):
                daily[target.lead_day].append([pool(one) for one in sums.values()])
    by_model = {lead_day: np.array(sums).swapaxes(0, 1) for lead_day, sums in daily.items()}
    return {
        lead_day: Comparison(scores(ours), scores(theirs), gain(ours, theirs))
        for lead_day, (ours, theirs) in sorted(by_model.items())
    }
