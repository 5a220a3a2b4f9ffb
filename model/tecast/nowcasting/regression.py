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
        columns = np.ascontiguousarray(predictors[:, known], np.float64)
        # Not `@`: for products this small, its threads only wait for each other on a busy machine.
        gram = np.einsum("in,jn->ij", columns, columns)
        return cls(gram=gram.tolist(), moment=np.einsum("in,n", columns, wanted[known]).tolist())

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
