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


def gaussian(distance: Floats, width: float) -> Floats:
    """Weights that sum to one along each row of `distance`."""
    # Cut off, since the far tail would be denormal floats, which are very slow.
    weights = np.exp(-0.5 * (distance / width) ** 2) * (np.abs(distance) <= 3 * width)
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))


@cache
def _kernel(size: int, width: float, *, wraps: bool) -> Floats:
    apart = np.abs(np.arange(size)[:, None] - np.arange(size))
    apart = np.minimum(apart, size - apart) if wraps else apart
    return gaussian(apart.astype(float), width).astype(np.float32)
