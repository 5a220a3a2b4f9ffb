"""Weights, error bars and the gate, from what updates would have done on the days before."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import BaseModel

from tecast.maps.dataset import Floats
from tecast.nowcasting import analysis
from tecast.nowcasting.regression import NormalEquations, ridge
from tecast.verification.gains import relative_gain

CALIBRATION_DAYS = 14
GATE_DAYS = 7
# At the analysis hour. Chance, with a stream that says nothing, gives a percent or two.
LEAST_GAIN = 0.05
LEAD_HOURS = (0, 2, 4, 6, 8, 12, 18, 24)  # Those that are scored.
LEAD_GROUPS = (0, 1, 4, 6, 10, 16, 24)  # The first hour of each. Later leads have few cases a day.
# The network's change from the daily run, raw and blurred; the last increment, held and carried.
BLEND_PRIOR = np.array([0.7, 0, 0, 0])
_BLEND_STIFFNESS = 2  # In days. Each has few forecasts, and its own weather.
# Sigma over the mean absolute error. Errors lie between Laplace's 1.15 and the normal 1.25.
_SIGMA_OVER_MAE = 1.18


class LeadStatistics(BaseModel):
    equations: NormalEquations  # Of the analysis at lead 0, and of the blend after it.
    cells: int
    relative_error: float  # Summed over the cells, in units of the uncalibrated sigma.


class DayStatistics(BaseModel):
    """All that a verified day has to teach. It is small, and can be stored as JSON."""

    day: date
    leads: dict[int, LeadStatistics]  # By lead group.
    # By lead in hours, the error sums of the updates and of the daily run.
    scores: dict[int, tuple[list[float], list[float]]]


@dataclass(frozen=True, eq=False)
class Calibration:
    weights: Floats  # Of the analysis.
    blends: Floats  # (lead group, predictor)
    sigma_factors: Floats  # (lead group,)
    gain: float | None  # Of recent updates over the daily run, at the analysis hour.
    objection: str | None  # Why updates must not serve.


def calibrate(days: Sequence[DayStatistics]) -> Calibration:
    """`days` are in order. With none, updates can be made and studied, but do not serve."""
    days = days[-CALIBRATION_DAYS:]
    groups = [[day.leads[lead] for day in days if lead in day.leads] for lead in LEAD_GROUPS]
    at_analysis, *later = ([one.equations for one in group] for group in groups)
    blends = [ridge(equations, BLEND_PRIOR, _BLEND_STIFFNESS) for equations in later]
    return Calibration(
        ridge(at_analysis, analysis.PRIOR.ravel(), analysis.STIFFNESS),
        np.array([np.zeros_like(BLEND_PRIOR), *blends]),
        np.array([_sigma_factor(group) for group in groups]),
        *_gate(days[-GATE_DAYS:]),
    )


def lead_group(hours: ArrayLike) -> NDArray[np.intp]:
    return np.asarray(np.searchsorted(LEAD_GROUPS, hours, side="right") - 1)


def _sigma_factor(days: list[LeadStatistics]) -> float:
    cells = sum(day.cells for day in days)
    return _SIGMA_OVER_MAE * sum(day.relative_error for day in days) / cells if cells else 1


def _gate(days: Sequence[DayStatistics]) -> tuple[float | None, str | None]:
    if not days:
        return None, "no day has both real-time maps and truth yet, so updates are unproven"
    update, daily = np.array([day.scores[0] for day in days]).swapaxes(0, 1)
    gain = float(relative_gain(update.sum(axis=0), daily.sum(axis=0)))
    if not gain >= LEAST_GAIN:
        return gain, (
            f"over the last {len(days)} scored day(s), updates gained {gain:.0%} on the daily run, "
            f"and they need {LEAST_GAIN:.0%}"
        )
    # A stream that has just turned bad must not live on its earlier days.
    if not relative_gain(update[-1], daily[-1]) > 0:
        return gain, f"on {days[-1].day}, updates were no better than the daily run"
    return gain, None
