"""Cells that do not fit those around them. The ionosphere has steep slopes, but no cliffs."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tecast.maps.dataset import Floats, Mask

RANGE_TECU = (-20.0, 400.0)  # Some centres' fits dip a little below zero.
# The limits below are shares of the map's mean. In the real maps at hand, cliffs average up to
# 0.024 and reach 0.89 in UPC's rough kriging; in all others 0.006 and 0.49.
MAX_ROUGHNESS = 0.05
MAX_CLIFF, MAX_CLIFF_OVER_ROUGHNESS = 0.6, 55
MAX_CLIFF_TO_ZERO = 0.25  # Centres cut negative values off at zero, which leaves no step.
# JPL's early fits can tear just east of the date line, by up to 1.7.
_LENIENCE = np.where(np.arange(72) < 4, 3, 1).astype(np.float32)
_BLOB_WINDOW = (9, 7)


def check_cells(vtec: Floats) -> tuple[Mask, dict[str, Mask]]:
    """The bad cells of (time, lat, lon), and by reason the maps that are beyond mending."""
    bad = (vtec < RANGE_TECU[0]) | (vtec > RANGE_TECU[1])
    vtec = np.where(bad, np.nan, vtec) if bad.any() else vtec
    noisy, torn = np.zeros((2, len(vtec)), bool)
    for index, values in enumerate(vtec):
        cliffs, level = _cliffs(values), max(_mean(values), 1.0)
        roughness = _mean(np.minimum(cliffs[0], 0.2 * level)) / level
        limit = level * max(MAX_CLIFF, MAX_CLIFF_OVER_ROUGHNESS * roughness)
        if roughness > MAX_ROUGHNESS:
            noisy[index] = True
        elif (cliffs > MAX_CLIFF_TO_ZERO * level).any():
            mended = _without_patches(values, cliffs, level, limit * _LENIENCE)
            if (_cliffs(mended) > limit * _LENIENCE).any():
                mended = _without_blobs(mended, limit * _LENIENCE / 2)
                torn[index] = (_cliffs(mended) > limit * _LENIENCE).any()
            bad[index] |= np.isnan(mended) & ~np.isnan(values)
    return bad, {"noise": noisy, "a step that no ionosphere has": torn}


def _mean(values: Floats) -> float:
    if np.isnan(mean := values.mean()):
        mean = np.nansum(values) / (np.count_nonzero(~np.isnan(values)) or 1)
    return float(mean)


def _cliffs(values: Floats) -> Floats:
    """(2, lat, lon): how far a cell's step from the west, and from the north, stands out.

    A step stands out by what it differs from the nearer of the steps before and after it.
    """
    ring = np.concatenate([values[:, -2:], values, values[:, :1]], axis=1).T
    column = np.concatenate([values[:1], values[:1], values, values[-1:]])
    cliffs = []
    for padded in (ring, column):
        steps = padded[1:] - padded[:-1]
        before, step, after = steps[:-2], steps[1:-1], steps[2:]
        below, above = np.fmin(before, after) - step, step - np.fmax(before, after)
        cliffs.append(np.maximum(np.maximum(below, above), 0))
    return np.array([cliffs[0].T, cliffs[1]])


def _beside(cliffs: Mask) -> Mask:
    """The cells on either side."""
    return np.asarray(cliffs.any(axis=0) | np.roll(cliffs[0], -1, 1) | np.roll(cliffs[1], -1, 0))


def _without_patches(values: Floats, cliffs: Floats, level: float, limit: Floats) -> Floats:
    """A patch, row or column of one value that ends in a cliff, as when zeroed or saturated."""
    flat = np.zeros(values.shape, bool)
    for along in (0, 1):
        middle = (values == np.roll(values, 1, along)) & (values == np.roll(values, -1, along))
        flat |= middle | np.roll(middle, 1, along) | np.roll(middle, -1, along)
    edge = _beside(cliffs > limit) | (_beside(cliffs > MAX_CLIFF_TO_ZERO * level) & (values == 0))
    fills, counts = np.unique(values[flat & edge], return_counts=True)
    fills = fills[counts >= max(4, counts.max(initial=0) / 2)]  # Not the cliff's other side.
    return np.where(flat & np.isin(values, fills), np.nan, values)


def _without_blobs(values: Floats, limit: Floats) -> Floats:
    """Near a cliff, cells that are far from the median of their surroundings."""
    rows, columns = (size // 2 for size in _BLOB_WINDOW)

    def windows(array: np.ndarray) -> np.ndarray:
        padded = np.pad(array, [(rows, rows), (0, 0)], "reflect")
        return sliding_window_view(np.pad(padded, [(0, 0), (columns,) * 2], "wrap"), _BLOB_WINDOW)

    near = windows(_beside(_cliffs(values) > 2 * limit))[:, :, 2:-2, 1:-1].any(axis=(2, 3))
    near &= ~np.isnan(values)
    usual = values.copy()
    usual[near] = np.nanmedian(windows(values)[near], axis=(1, 2))
    return np.where(np.abs(values - usual) > limit, np.nan, values)
