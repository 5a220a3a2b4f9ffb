"""Onward from the analysis: the network's new forecast, blended with the daily run."""

from typing import NamedTuple

import numpy as np
import xarray as xr

from tecast.forecasting.resampling import at_epochs
from tecast.maps.dataset import Floats, axis, close_date_line, distinct_nodes, field, make_maps
from tecast.maps.interpolation import turned
from tecast.maps.smoothing import blur
from tecast.nowcasting.calibration import Calibration, lead_group
from tecast.nowcasting.innovations import NEAR
from tecast.times import DAY, HOUR, Times


class Outlook(NamedTuple):
    """Maps are (time, lat, lon), at the network's epochs."""

    times: Times
    background: Floats  # The daily run, and past its end the network's forecast.
    predictors: Floats  # (predictor, time, lat, lon)
    vtec: Floats
    sigma: Floats  # The network's own.
    rms: Floats  # Calibrated by lead.


def blend(
    daily: xr.Dataset,
    onward: xr.Dataset,
    hour: np.datetime64,
    increment: Floats,
    calibration: Calibration,
) -> Outlook:
    """`onward` is the network's run from the analysis, which added `increment` at `hour`."""
    times, network = axis(onward, "time"), distinct_nodes(field(onward))
    covered, background = times <= axis(daily, "time")[-1], network.copy()
    background[covered] = at_epochs(daily, times[covered])
    change = network - background
    newest = make_maps([hour], close_date_line(increment[None]))
    carried = distinct_nodes(np.array([turned(newest, 0, time) for time in times]))
    # The last lead group has no end, and an increment does.
    lasts = (times - hour < DAY)[:, None, None]
    predictors = np.array([change, blur(change, NEAR), increment * lasts, carried * lasts])
    groups, sigma = lead_group((times - hour) // HOUR), distinct_nodes(field(onward, "rms"))
    vtec = background + np.einsum("tp,ptyx->tyx", calibration.blends[groups], predictors)
    rms = sigma * calibration.sigma_factors[groups, None, None]
    return Outlook(times, background, predictors, vtec, sigma, rms)
