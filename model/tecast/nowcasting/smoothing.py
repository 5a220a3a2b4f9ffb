"""Blurring maps whose last two axes are the distinct nodes of the globe."""

from functools import cache

import numpy as np

from tecast.maps.dataset import Floats


def blur(maps: Floats, cells: float) -> Floats:
    """A Gaussian of this width, which wraps around the date line."""
    rows, columns = maps.shape[-2:]
    return np.asarray(
        _kernel(rows, cells, wraps=False) @ maps @ _kernel(columns, cells, wraps=True)
    )


@cache
def _kernel(size: int, width: float, *, wraps: bool) -> Floats:
    apart = np.abs(np.arange(size)[:, None] - np.arange(size))
    apart = np.minimum(apart, size - apart) if wraps else apart
    weights = np.exp(-0.5 * (apart / width) ** 2) * (apart <= 3 * width)
    return np.asarray(weights / weights.sum(axis=1, keepdims=True), np.float32)
