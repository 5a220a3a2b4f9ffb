"""What the real-time maps saw that the daily run did not expect.

Real-time products are several TECU from CODE's, so only their departures from their own recent days
are used. An hour's result depends on no later map.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import xarray as xr

from tecast.forecasting.inputs import maps_present
from tecast.forecasting.resampling import at_epochs
from tecast.maps.dataset import Floats, axis, distinct_nodes, field, first_day
from tecast.maps.smoothing import blur
from tecast.times import HOUR, Times, hour_of_day, iso

COMMON_DAYS = 10  # How far back the stream is compared with the observed maps.
USUAL_DAYS = 3  # The newest of those, whose mean is an hour's usual map.
# The stream's level over CODE's. A change from day to day means that the stream has changed.
MAX_DRIFT = 1.3
# Its level over the daily run's. The storm of May 2024 changed the global mean by 0.52 in a day.
MAX_SURPRISE = 1.7
NEAR, FAR = 2, 6  # Widths of blurring, in cells.
EARLIER = 2 * HOUR


class Predictors(NamedTuple):
    """Maps in TECU, whose weighted sum corrects the daily run at one hour."""

    innovation: Floats  # The stream's departure from its usual map, less the daily run's.
    near_innovation: Floats
    far_innovation: Floats
    # A damped stream needs more weight on its own departure than the daily run's loses.
    expected: Floats
    near_expected: Floats
    far_expected: Floats
    # Times a Kalman gain: more where the run is unsure, and less where the stream has been poor.
    trusted: Floats
    near_trusted: Floats
    earlier: Floats  # The innovation of two hours before.
    # The stream's usual bias, less its bias over more days, on the newest day, and at all hours.
    longer_bias: Floats
    newest_bias: Floats
    all_day_bias: Floats


@dataclass(frozen=True, eq=False)
class Innovations:
    by_hour: dict[np.datetime64, Floats]  # (predictor, lat, lon)
    refused: dict[np.datetime64, str]  # The hours whose map cannot be used, and why.

    def hours(self, until: np.datetime64) -> Times:
        return np.array([hour for hour in self.by_hour if hour <= until])


class _Past(NamedTuple):
    """One hour of the day, on the days that both sources have."""

    usual: Floats  # The observed maps' mean.
    scale: float  # Brings the stream to their level.
    misfit: Floats  # (day, lat, lon): the scaled stream less the observed maps, oldest first.


def find_innovations(
    daily: xr.Dataset, observed: list[xr.Dataset], stream: xr.Dataset
) -> Innovations:
    """For each hour of `stream` that the daily run covers. `observed` are the days before it."""
    covered, times = axis(daily, "time"), axis(stream, "time")
    seen = distinct_nodes(field(stream))
    chosen = (covered[0] <= times) & (times <= covered[-1]) & maps_present(seen)
    hours, past = times[chosen], _common_past(observed, times, seen)
    by_hour: dict[np.datetime64, Floats] = {}
    refused: dict[np.datetime64, str] = {}
    if not past:
        return Innovations({}, dict.fromkeys(hours, "no earlier day has both it and observed maps"))
    all_day_bias = np.mean([one.misfit[-USUAL_DAYS:].mean(axis=0) for one in past.values()], axis=0)
    # With one common day there is no scatter yet, and the floor leaves the gain to the run's sigma.
    noise = blur(np.mean([one.misfit.var(axis=0) for one in past.values()], axis=0), NEAR) + 0.01
    background, sigma = (at_epochs(daily, hours, name) for name in ("vtec", "rms"))
    for hour, values, run, spread in zip(hours, seen[chosen], background, sigma, strict=True):
        if not (own := past.get(int(hour_of_day(hour)))):
            refused[hour] = f"no earlier day has both it and observed maps at {iso(hour)[11:16]}"
            continue
        ratio = own.scale * np.nanmean(values) / run.mean()
        if max(ratio, 1 / ratio) > MAX_SURPRISE:
            refused[hour] = f"its map of {iso(hour)} has {ratio:.1f} times the expected TEC"
            continue
        bias = own.misfit[-USUAL_DAYS:].mean(axis=0)
        innovation = np.nan_to_num(own.scale * values - bias - run)
        near, expected = blur(innovation, NEAR), run - own.usual
        variance = spread**2 / np.mean(spread**2)
        gain = variance / (variance + noise / noise.mean())
        before = by_hour.get(hour - EARLIER)
        predictors = Predictors(
            innovation=innovation,
            near_innovation=near,
            far_innovation=blur(innovation, FAR),
            expected=expected,
            near_expected=blur(expected, NEAR),
            far_expected=blur(expected, FAR),
            trusted=gain * innovation,
            near_trusted=gain * near,
            earlier=near if before is None else Predictors(*before).near_innovation,
            longer_bias=bias - own.misfit.mean(axis=0),
            newest_bias=bias - own.misfit[-1],
            all_day_bias=bias - all_day_bias,
        )
        by_hour[hour] = np.array(predictors, np.float32)
    return Innovations(by_hour, refused)


def _common_past(observed: list[xr.Dataset], times: Times, seen: Floats) -> dict[int, _Past]:
    pairs: dict[int, list[Floats]] = {}
    for maps in observed[-COMMON_DAYS:]:
        of_day = times.astype("datetime64[D]") == np.datetime64(first_day(maps))
        for time, *pair in zip(
            times[of_day], seen[of_day], at_epochs(maps, times[of_day]), strict=True
        ):
            if maps_present(both := np.array(pair, np.float32)).all():
                pairs.setdefault(int(hour_of_day(time)), []).append(both)
    return {hour: _compare(*np.array(days).swapaxes(0, 1)) for hour, days in pairs.items()}


def _compare(streamed: Floats, observed: Floats) -> _Past:
    ratios = np.nanmean(observed, axis=(1, 2)) / np.nanmean(streamed, axis=(1, 2))
    alike = np.abs(np.log(ratios / ratios[-1])) <= np.log(MAX_DRIFT)
    scale = float(ratios[alike][-USUAL_DAYS:].mean())
    streamed, observed = scale * streamed[alike], observed[alike]
    usual = np.nan_to_num(
        np.where(np.isnan(observed), streamed, observed)[-USUAL_DAYS:].mean(axis=0)
    )
    return _Past(usual, scale, np.nan_to_num(streamed - observed))
