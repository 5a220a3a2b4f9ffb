"""The arrays that a model file takes. Training and serving both build them here."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tecast.drivers.indices import FLUX_DAYS, KP_SLOT, Indices
from tecast.drivers.moon import lunar_phase
from tecast.drivers.sun import subsolar_point
from tecast.errors import InputError
from tecast.forecasting.layout import Layout
from tecast.maps.dataset import Floats
from tecast.times import DAY, HOUR, Times

MIN_SHARE_OF_CELLS = 0.9

NetworkInputs = dict[str, NDArray[np.float32]]


def network_inputs(
    history: Floats,
    reference_time: np.datetime64,
    indices: Indices | None,
    layout: Layout,
    issued_at: np.datetime64 | None = None,
) -> NetworkInputs:
    """Inputs for the forecast that begins at `reference_time`.

    `history` has a map for each of the layout's history times, on the distinct nodes, with NaN for
    gaps. No index value is read that was unfinished at `issued_at`, by default the reference time.
    """
    issued_at = reference_time if issued_at is None else issued_at
    return (
        map_inputs(history, layout)
        | _as_inputs(sun=sun_position(reference_time), tide=lunar_tide(reference_time))
        | index_inputs(reference_time, indices, layout, issued_at)
    )


def map_inputs(history: Floats, layout: Layout) -> NetworkInputs:
    """Gaps in the required maps are filled. An older map with any gap counts for nothing."""
    older, recent = np.split(history, [-layout.input_maps])
    inputs = _as_inputs(maps=_fill_gaps(recent, layout).clip(min=0), present=maps_present(recent))
    if not len(older):
        return inputs
    whole = np.isfinite(older).all(axis=(1, 2))
    inputs |= _as_inputs(older_maps=np.maximum(older, 0, dtype=np.float32), older_present=whole)
    inputs["older_maps"][~whole] = 0
    return inputs


def sun_position(times: np.datetime64 | Times) -> Floats:
    """(..., 3), in radians: the sun's latitude and longitude, and how far north it moves a day."""
    lat, lon = subsolar_point(times)
    return np.asarray(np.radians(np.stack([lat, lon, subsolar_point(times + DAY)[0] - lat], -1)))


def lunar_tide(times: np.datetime64 | Times) -> Floats:
    """(..., 2): the cosine and sine of twice the moon's phase. Unlike an angle, these blend."""
    angle = 2 * np.radians(lunar_phase(times))
    return np.stack([np.cos(angle), np.sin(angle)], -1)


def index_inputs(
    reference_time: np.datetime64, indices: Indices | None, layout: Layout, issued_at: np.datetime64
) -> NetworkInputs:
    """A model that reads Kp ahead gets it by the hour, and `kp_until`, the hour where it ends."""
    if not indices:
        return no_indices(layout)
    reach = (max(layout.history_days, FLUX_DAYS) + 2) * DAY
    known = indices.between(reference_time - reach, issued_at).known_at(issued_at)
    if not (recent := known.history(reference_time)):
        return no_indices(layout)
    bridged_kp, flux = recent
    if not layout.kp_ahead_hours:
        kp = bridged_kp.reshape(layout.input_maps, -1).mean(axis=1)
        return _as_inputs(kp=kp, flux=flux, has_indices=[1])
    hours = kp_hours(layout)
    kp = _hourly_kp(known, reference_time + hours * HOUR)
    given = np.isfinite(kp)
    # Before the indices begin, days count as quiet. Later gaps are bridged.
    kp = np.interp(hours, hours[given], kp[given], left=0)
    return _as_inputs(kp=kp, kp_until=hours[given][-1:] + 1, flux=flux, has_indices=[1])


def no_indices(layout: Layout) -> NetworkInputs:
    others = _as_inputs(flux=np.ones(FLUX_DAYS), has_indices=[0])
    if not layout.kp_ahead_hours:
        return _as_inputs(kp=np.zeros(layout.input_maps)) | others
    return _as_inputs(kp=np.zeros(len(kp_hours(layout))), kp_until=[0]) | others


def kp_hours(layout: Layout) -> NDArray[np.int64]:
    """When each hourly value of Kp begins, in hours from the reference time."""
    return np.arange(-layout.history_days * (DAY // HOUR), layout.kp_ahead_hours)


def maps_present(history: Floats) -> NDArray[np.bool_]:
    return np.asarray(np.isfinite(history).mean(axis=(1, 2)) >= MIN_SHARE_OF_CELLS)


def _as_inputs(**arrays: ArrayLike) -> NetworkInputs:
    return {name: np.asarray(values, np.float32) for name, values in arrays.items()}


def _hourly_kp(indices: Indices, hours: Times) -> Floats:
    day = (np.searchsorted(indices.days, hours, side="right") - 1).clip(min=0)
    slot = (hours - indices.days[day]) // KP_SLOT
    listed = (slot >= 0) & (slot < indices.kp.shape[1])
    return np.where(listed, indices.kp[day, slot * listed], np.nan)


def _fill_gaps(recent: Floats, layout: Layout) -> Floats:
    """Give each gap the same hour's mean over the other days, or else its latitude's mean."""
    if np.isfinite(recent).all():
        return recent
    days = recent.reshape(layout.input_days, layout.maps_per_day, *recent.shape[1:])
    for along in (0, -1):
        known = np.isfinite(days)
        with np.errstate(invalid="ignore"):
            mean = days.sum(along, where=known, keepdims=True) / known.sum(along, keepdims=True)
        days = np.where(known, days, mean)
    if not np.isfinite(days).all():
        raise InputError("some latitude has no value at the same hour of every input day")
    return days.reshape(recent.shape)
