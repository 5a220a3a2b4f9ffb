"""Ridge regression from sums, so that days pool by addition and need not be kept."""

from typing import Self

import numpy as np
from pydantic import BaseModel

from tecast.maps.dataset import Floats


class NormalEquations(BaseModel):
    gram: list[list[float]]
    moment: list[float]

    @classmethod
    def of(cls, predictors: Floats, wanted: Floats) -> Self:
        """`predictors` is (predictor, ...), each shaped like `wanted`, which may have gaps."""
        known = np.isfinite(wanted)
        columns = predictors[:, known].astype(np.float64)
        return cls(gram=(columns @ columns.T).tolist(), moment=(columns @ wanted[known]).tolist())

    @classmethod
    def pooled(cls, parts: list[Self]) -> Self:
        gram, moment = (np.sum([getattr(p, n) for p in parts], axis=0) for n in ("gram", "moment"))
        return cls(gram=gram.tolist(), moment=moment.tolist())


def ridge(parts: list[NormalEquations], prior: Floats, stiffness: Floats | float) -> Floats:
    """The weights, held to `prior` as firmly as by `stiffness` parts. More parts count for more."""
    if not parts:
        return prior
    total = NormalEquations.pooled(parts)
    gram = np.array(total.gram)
    # Each weight by its own predictor's size; the last term is for one that is always zero.
    penalty = np.diag(stiffness * gram.diagonal() / len(parts) + 1e-6)
    return np.linalg.solve(gram + penalty, total.moment + penalty @ prior)
