"""Every score comes from sums over cells, so that any set of days pools exactly by addition."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field

from tecast.maps.dataset import LAT, Floats

Sums = NDArray[np.float64]  # The last axis runs over SUM_NAMES.
SUM_NAMES = (
    "cells",
    "error",
    "absolute_error",
    "squared_error",
    "truth",
    "squared_truth",
    "area",
    "area_squared_error",
    "sigma_cells",
    "within_1_sigma",
    "within_2_sigma",
)
LATITUDE_BANDS = {
    "60N-90N": (LAT >= 60),
    "30N-60N": (LAT >= 30) & (LAT < 60),
    "30S-30N": (np.abs(LAT) < 30),
    "60S-30S": (LAT <= -30) & (LAT > -60),
    "90S-60S": (LAT <= -60),
}
_CELLS, _SQUARED_ERROR = SUM_NAMES.index("cells"), SUM_NAMES.index("squared_error")


class Scores(BaseModel):
    mae: float = Field(description="Mean absolute error, TECU.")
    rmse: float = Field(description="Root mean square error, TECU.")
    r2: float | None = Field(description="1 - squared error / variance of the truth.")
    bias: float = Field(description="Mean of forecast minus truth, TECU.")
    area_rmse: float = Field(description="RMSE with cells weighted by their area, TECU.")
    within_1_sigma: float | None = Field(description="Share of cells with truth within one rms.")
    within_2_sigma: float | None = Field(description="Share of cells with truth within two.")


def error_sums(forecast: Floats, truth: Floats, rms: Floats | None = None) -> Sums:
    """(..., lat, lon) -> (..., lat, sum), over the cells that both forecast and truth have."""
    error = np.subtract(forecast, truth, dtype=np.float64)
    known = np.isfinite(error)
    error, truth = np.where(known, error, 0), np.where(known, truth, np.float64(0))
    size = np.abs(error)
    cells, squared = known.sum(axis=-1), np.square(error).sum(axis=-1)
    area = np.cos(np.radians(LAT))
    coverage: list[Any] = [np.zeros_like(cells)] * 3
    if rms is not None:
        stated = known & np.isfinite(rms)
        coverage = [
            (stated & within).sum(axis=-1) for within in (True, size <= rms, size <= 2 * rms)
        ]
    sums = [cells, error.sum(axis=-1), size.sum(axis=-1), squared]
    sums += [truth.sum(axis=-1), np.square(truth).sum(axis=-1), area * cells, area * squared]
    return np.stack([*sums, *coverage], axis=-1, dtype=np.float64)


def pool(sums: Sums) -> Sums:
    return np.asarray(sums.reshape(-1, len(SUM_NAMES)).sum(axis=0))


def squared_error(sums: Sums) -> Floats:
    return sums[..., _SQUARED_ERROR]


def rmse(sums: Sums) -> Floats:
    return np.asarray(np.sqrt(squared_error(sums) / sums[..., _CELLS]))


def scores(sums: Sums) -> Scores:
    total = pool(sums)
    s = dict(zip(SUM_NAMES, total.tolist(), strict=True))
    variation = s["squared_truth"] - s["truth"] ** 2 / s["cells"]
    stated = s["sigma_cells"]
    return Scores(
        mae=s["absolute_error"] / s["cells"],
        rmse=float(rmse(total)),
        r2=1 - s["squared_error"] / variation if variation > 1e-9 * s["squared_truth"] else None,
        bias=s["error"] / s["cells"],
        area_rmse=(s["area_squared_error"] / s["area"]) ** 0.5,
        within_1_sigma=s["within_1_sigma"] / stated if stated else None,
        within_2_sigma=s["within_2_sigma"] / stated if stated else None,
    )
