"""Global means that jump from map to map, or that stand apart from the days around them.

Levels are compared as logarithms. Over the real maps at hand, storms included, the global mean
changes by a factor of at most 1.18 in two hours, and a day's by 1.4 from any within three days.
"""

import numpy as np

from tecast.maps.dataset import Floats, Mask
from tecast.maps.quality.summary import REACH, Faults, Summary
from tecast.times import HOUR, Times

MAX_JUMP = np.log(1.27)  # In two hours. It grows with the root of the time, up to MAX_OFFSET.
MAX_OFFSET = np.log(1.6)
MAX_SEAM = np.log(1.45)  # From one file to the next, which may be another centre's.
NO_STORM = np.log(4)
TYPICAL = np.log(20)
_SEAM_GAP = 3 * HOUR


def check_levels(own: Summary, neighbours: list[Summary]) -> Faults:
    if not len(own.times):
        return {}
    order = own.times.argsort()
    steady = np.empty(len(order), bool)
    steady[order] = _steady(own.times[order], np.log(own.levels[order]), neighbours)
    faults = {"a jump in the global mean": ~steady}
    if neighbours and (usual := _outvoted_by(kept := own.only(steady), neighbours)):
        here, there = np.exp([_level(kept), usual])
        faults[f"a global mean of {here:.0f} TECU, where nearby days have {there:.0f},"] = steady
    return faults


def _level(maps: Summary) -> float:
    return float(np.log(np.sort(maps.levels)[len(maps.levels) // 2]))


def _allowed(apart: np.ndarray) -> Floats:
    growing = MAX_JUMP * np.sqrt(np.maximum(apart / (2 * HOUR), 1))
    return np.where(apart < REACH, np.minimum(growing, MAX_OFFSET), np.inf)


def _steady(times: Times, levels: Floats, neighbours: list[Summary]) -> Mask:
    """The most credible stretch without a jump, and the maps that carry on from it."""
    jumps = np.abs(np.diff(levels)) > _allowed(np.diff(times))
    if not jumps.any():
        return np.ones(len(times), bool)
    stretch = np.concatenate([[0], jumps.cumsum()])
    credit = np.ones(len(times))
    if neighbours:
        usual = np.median([_level(other) for other in neighbours])
        credit = np.exp(-np.square((levels - usual) / MAX_JUMP))
    steady = stretch == np.bincount(stretch, credit).argmax()
    first, last = np.flatnonzero(steady)[[0, -1]]
    for newest, onward in ((first, range(first - 1, -1, -1)), (last, range(last + 1, len(times)))):
        for index in onward:
            # The far side of a jump does not become right by lasting.
            if abs(levels[index] - levels[newest]) <= MAX_JUMP:
                steady[index], newest = True, index
    return np.asarray(steady)


def _outvoted_by(own: Summary, neighbours: list[Summary]) -> float | None:
    """The neighbours' level, if this file's cannot be right beside it."""
    level, theirs = _level(own), np.array([_level(other) for other in neighbours])
    ranked = np.sort([level, *theirs])
    low, high = ranked[(len(ranked) - 1) // 2], ranked[len(ranked) // 2]
    if tied := high - low > MAX_OFFSET:
        usual = high if level <= low else low
        # Two camps of one size. Neither is believed, unless one is far less like an ionosphere.
        if high - low > NO_STORM and abs(level - TYPICAL) < abs(usual - TYPICAL):
            return None
    else:
        usual = (low + high) / 2
    if (offset := abs(level - usual)) < MAX_JUMP:
        return None
    # A storm changes the level gradually. A wrong scale shows as a step at midnight.
    sound = [n for n, its in zip(neighbours, theirs, strict=True) if abs(its - usual) < offset / 2]
    sound += [n for n in neighbours if any(_seam(n, other) < MAX_JUMP for other in sound)]
    seams = [step for other in sound if (step := _seam(own, other)) < np.inf]
    wrong = min(seams) > MAX_SEAM if seams else tied or offset > MAX_OFFSET
    return float(usual) if wrong else None


def _seam(own: Summary, other: Summary) -> float:
    """The typical step between two files' maps that are close in time; infinite if none are."""
    mine, theirs = np.nonzero(np.abs(own.times[:, None] - other.times) <= _SEAM_GAP)
    steps = np.log(own.levels[mine] / other.levels[theirs])
    return abs(float(np.median(steps))) if len(steps) else np.inf
