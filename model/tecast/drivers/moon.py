"""Where the moon stands."""

import numpy as np

from tecast.drivers.indices import Floats
from tecast.times import DAY, Times

SYNODIC_MONTH_DAYS = 29.530589
_MEAN_NEW_MOON = np.datetime64("2000-01-06T14:21")


def lunar_phase(time: np.datetime64 | Times) -> Floats:
    """Degrees by which the mean moon is east of the mean sun: 0 when new, and 180 when full."""
    return np.asarray(360 * ((time - _MEAN_NEW_MOON) / DAY / SYNODIC_MONTH_DAYS % 1))
