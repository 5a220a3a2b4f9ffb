"""One update from datasets or files, with no catalogue."""

import logging
import os
from datetime import timedelta
from typing import cast

import numpy as np
import xarray as xr

from tecast.errors import InputError
from tecast.forecasting.given import GivenMaps, Maps, one_or_several
from tecast.forecasting.run import GivenIndices, GivenModel, as_indices, as_model
from tecast.maps.dataset import axis
from tecast.maps.realtime import hourly_maps, read_realtime
from tecast.nowcasting.replay import Replay
from tecast.nowcasting.study import STREAM_DELAY
from tecast.nowcasting.update import FORECAST, Updater
from tecast.times import as_datetime, midnight

log = logging.getLogger(__name__)


def nowcast(
    maps: Maps, realtime: Maps, indices: GivenIndices = None, *, model: GivenModel = None
) -> xr.Dataset:
    """Correct the daily run after `maps` by the real-time maps, and forecast on from the newest.

    Both are datasets, files or folders. The weights are fitted on the days that both have. Returns
    `vtec`, `rms` and `kind` from the end of `maps` on, hourly as far as the analysis goes. Where
    real-time maps have not been helping, it returns the daily run, whose attribute `objection`
    says why.
    """
    given, stream, model = GivenMaps(maps), _as_stream(realtime), as_model(model)
    day, layout = given.days[-1] + timedelta(1), model.card.layout
    given.require_one_centre(day, layout)
    given.observations.history(day, layout)  # Says why, if there is no daily run.
    times = axis(stream, "time")
    hour = times[times <= layout.output_times(midnight(day))[-1]].max(initial=midnight(day))
    replay = Replay(Updater(model, as_indices(indices), given.observations, stream), until=hour)
    daily = replay.daily_run(day)
    assert daily is not None
    try:
        calibration, issued_at = replay.calibration(day), as_datetime(hour + STREAM_DELAY)
        return replay.updater.gated_update(daily, hour, calibration, issued_at)
    except InputError as error:
        log.warning("warning: this is the daily run, not an update: %s", error)
        kinds = np.full(daily.sizes["time"], FORECAST)
        return daily.assign_coords(kind=("time", kinds)).assign_attrs(objection=str(error))


def _as_stream(realtime: Maps) -> xr.Dataset:
    parts = one_or_several(realtime)
    if all(isinstance(part, str | os.PathLike) for part in parts):
        return read_realtime(cast("list[str]", parts))
    return hourly_maps(cast("list[xr.Dataset]", parts))
