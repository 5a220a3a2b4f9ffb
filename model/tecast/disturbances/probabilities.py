"""The chance that TEC lies beyond a threshold, from a map's own error bars."""

from enum import StrEnum

import numpy as np
import xarray as xr

from tecast.maps.dataset import Floats, axis, field, is_prediction
from tecast.maps.products import OBSERVED

MODERATE_TECU, SEVERE_TECU = 125.0, 175.0  # Those of ICAO's space weather advisories.
# A strong departure is both of these. They were chosen on the training days, with
# `alerts.MIN_AREA`; docs/alerts.md has the figures.
STRONG_SHARE, STRONG_TECU = 0.5, 5.0
# A logistic curve of this slope has 68.3% within one sigma, as the error bars do. Its tails are
# heavier than a normal curve's, as those of real errors are.
_SLOPE = 1.668


class Condition(StrEnum):
    ENHANCED = "enhanced"
    DEPLETED = "depleted"
    MODERATE = "icao_moderate"
    SEVERE = "icao_severe"


def excess(condition: Condition, vtec: Floats, median: Floats) -> Floats:
    """How far TEC is beyond the condition's threshold, in TECU. NaN without a median it needs."""
    if condition in (Condition.MODERATE, Condition.SEVERE):
        return vtec - (MODERATE_TECU if condition == Condition.MODERATE else SEVERE_TECU)
    away = vtec - median if condition == Condition.ENHANCED else median - vtec
    return np.asarray(away - np.maximum(STRONG_SHARE * median, STRONG_TECU))


def probability(beyond: Floats, sigma: Floats) -> Floats:
    """Of an `excess`. Where `sigma` is zero or NaN, the value is taken as it stands."""
    return np.asarray(0.5 + 0.5 * np.tanh(_SLOPE / 2 * beyond / np.fmax(sigma, 1e-9)))


def kinds_of(maps: xr.Dataset) -> np.ndarray:
    """For each map: final, rapid, analysis or forecast."""
    if "kind" in maps.coords:
        return axis(maps, "kind").astype(str)
    return np.full(maps.sizes["time"], "forecast" if is_prediction(maps) else maps.attrs["product"])


def sigma_of(maps: xr.Dataset) -> Floats:
    """Zero for observed maps, whose RMS is only the formal error of a fit."""
    rms = field(maps, "rms") if "rms" in maps else np.zeros_like(field(maps))
    return np.where(np.isin(kinds_of(maps), OBSERVED)[:, None, None], 0, rms)
