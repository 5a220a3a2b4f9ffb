"""Maps that repeat an earlier one, or that fit their neighbours only when flipped or turned."""

import numpy as np

from tecast.maps.dataset import Floats, Mask
from tecast.maps.quality.summary import Faults, Summary
from tecast.times import hour_of_day

MAX_REPEAT = np.timedelta64(45, "m")  # A stream may write its newest map a few times.
# The misfit when flipped or turned, over the misfit as it stands. One map can be nearly symmetric.
MAX_MISFIT_OF_MAP, MAX_MISFIT_OF_FILE = 0.4, 0.9
_MAPS_OF_A_FILE = 4
_MIN_TURN = 3  # Nodes of 15°. Neighbours' maps can be an hour off.
_VOTERS = 4


def check_patterns(own: Summary, neighbours: list[Summary]) -> Faults:
    return {
        "an earlier map repeated": _repeated(own, neighbours),
        "north and south swapped, or longitudes shifted": _misplaced(own, neighbours[:_VOTERS]),
    }


def _repeated(own: Summary, neighbours: list[Summary]) -> Mask:
    first_seen: dict[bytes, np.datetime64] = {}
    for summary in (own, *neighbours):
        for time, nodes in zip(summary.times, summary.nodes, strict=True):
            key = nodes.tobytes()
            first_seen[key] = min(time, first_seen.get(key, time))
    first = np.array([first_seen[nodes.tobytes()] for nodes in own.nodes], own.times.dtype)
    return np.asarray(own.times - first > MAX_REPEAT)


def _misplaced(own: Summary, neighbours: list[Summary]) -> Mask:
    """Each neighbour votes with its maps of the same hours, on each map and on the whole file."""
    shapes, hours = _shapes(own.filled), hour_of_day(own.times)
    on_maps, on_file, columns = np.zeros(len(shapes)), 0, np.arange(shapes.shape[2])
    for other in neighbours:
        apart = np.abs((hours[:, None] - hour_of_day(other.times) + 12) % 24 - 12)
        theirs, paired = _shapes(other.filled[apart.argmin(axis=1)]), apart.min(axis=1) <= 1
        products = shapes.swapaxes(1, 2) @ theirs
        turned = products[:, columns, (columns[:, None] + columns) % len(columns)].sum(axis=2)
        flipped = (shapes[:, ::-1] * theirs).sum(axis=(1, 2))
        misfit = 1 - turned[:, 0]
        moved = 1 - np.column_stack([flipped, turned[:, _MIN_TURN : 1 - _MIN_TURN]])
        on_maps += paired * np.sign(MAX_MISFIT_OF_MAP * misfit - moved.min(axis=1))
        if paired.sum() >= _MAPS_OF_A_FILE:
            as_whole = moved[paired].sum(axis=0).min() / max(misfit[paired].sum(), 1e-6)
            on_file += 1 if as_whole < MAX_MISFIT_OF_FILE else -1
    return np.asarray((on_maps > 0) | (on_file > 0))


def _shapes(nodes: Floats) -> Floats:
    """Scaled so that the sum of two maps' product is their correlation."""
    nodes = nodes - nodes.mean(axis=(1, 2), keepdims=True)
    return np.asarray(nodes / np.sqrt(np.square(nodes).sum(axis=(1, 2), keepdims=True)))
