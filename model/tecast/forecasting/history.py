"""From whatever maps a user has to the 36 that a run reads, or to the reason why not."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np
import xarray as xr

from tecast.errors import InputError
from tecast.forecasting.inputs import INPUT_DAYS, INPUT_MAPS, maps_present
from tecast.maps.dataset import (
    LAT,
    LON,
    Floats,
    axis,
    distinct_nodes,
    field,
    require_plausible,
    require_standard_grid,
    source_of,
    without_closing_map,
)
from tecast.maps.interpolation import MAX_CADENCE, interpolate, turned
from tecast.maps.origins import split_by_origin
from tecast.maps.products import OBSERVED, Product
from tecast.times import DAY, HOUR, MAPS_PER_DAY, Times, day_of, epochs, midnight

MAX_MISSING_MAPS = 15  # An older day, and three more.
MAX_MISSING_OF_NEWEST_DAY = 3


@dataclass(frozen=True, eq=False)
class History:
    day: date  # The first day to forecast.
    vtec: Floats  # (36, 71, 72), NaN for gaps.
    sources: list[xr.Dataset]
    missing: Times


def gather_history(maps: xr.Dataset | Iterable[xr.Dataset], day: date | None = None) -> History:
    """The maps of the three days before `day`, which by default follows the newest map."""
    files = _as_files(maps)
    for file in files:
        require_input(file)
    files = [without_closing_map(file) for file in files]
    day = day or day_of(max(axis(file, "time")[-1] for file in files)) + timedelta(1)
    start, end = midnight(day) - INPUT_DAYS * DAY, midnight(day)
    sources = [file for file in files if _has_maps(file, start, end)]
    # Where a record simply begins, nothing has gone missing: there is not enough of it yet.
    if not any(_has_maps(file, start - DAY, start + DAY) for file in files):
        raise InputError(
            f"too few days: a forecast for {day} needs the maps of {day_of(start)} to "
            f"{day - timedelta(1)}, and {day_of(start)} is not in {_names(sources or files)}"
        )
    _require_one_centre(sources)

    times = epochs(start, INPUT_MAPS)
    vtec = np.full((INPUT_MAPS, len(LAT), len(LON) - 1), np.nan)
    used = []
    for file in _best_of_each_period(sources):
        known, values = on_epochs(file, times, before=end)
        vtec[known] = distinct_nodes(values)
        used.append(file)
    present = maps_present(vtec)
    vtec[~present] = np.nan
    _require_enough(present, day, sources or files)
    return History(day, vtec, used, times[~present])


def require_input(maps: xr.Dataset) -> None:
    require_standard_grid(maps)
    product = maps.attrs.get("product", Product.FINAL)
    if product not in OBSERVED:
        kind = "the broadcast model" if product == Product.BROADCAST else "a prediction"
        raise InputError(f"{source_of(maps)}: is {kind} ({product}), and input must be observed")
    require_plausible(maps)


def on_epochs(maps: xr.Dataset, times: Times, before: np.datetime64) -> tuple[np.ndarray, Floats]:
    """Which of `times` these maps can speak for, and their values then."""
    own = axis(maps, "time")
    own = own[own < before]
    cadence = min(np.median(np.diff(own)), MAX_CADENCE) if len(own) > 1 else 0 * HOUR
    values, known, found = field(maps), np.zeros(len(times), bool), []
    in_own_days = np.isin(times.astype("datetime64[D]"), own.astype("datetime64[D]"))
    for index in np.flatnonzero(in_own_days):
        time = times[index]
        later = int(np.searchsorted(own, time))
        nearest = int(np.abs(own - time).argmin())
        if own[nearest] == time:
            found.append(values[nearest])
        elif 0 < later < len(own) and own[later] - own[later - 1] <= max(cadence, 2 * HOUR):
            found.append(interpolate(maps, time, LAT[:, None], LON))
        elif abs(own[nearest] - time) < cadence:
            found.append(turned(maps, nearest, time))
        else:
            continue
        known[index] = True
    return known, np.array(found).reshape(-1, len(LAT), len(LON))


def _as_files(maps: xr.Dataset | Iterable[xr.Dataset]) -> list[xr.Dataset]:
    """One dataset for each file, in order of time, also where several have been joined."""
    files = []
    for given in [maps] if isinstance(maps, xr.Dataset) else maps:
        if not isinstance(given, xr.Dataset):
            raise InputError(f"maps must be datasets such as read_ionex gives, not {given!r:.60}")
        field(given)
        files += split_by_origin(given)
    if not (files := [_in_order(file) for file in files if file.sizes["time"]]):
        raise InputError("too few days: there are no maps")
    return files


def _in_order(maps: xr.Dataset) -> xr.Dataset:
    times = axis(maps, "time")
    if times.dtype.kind != "M":
        raise InputError(f"{source_of(maps)}: its times must be datetime64")
    if (times[1:] > times[:-1]).all():
        return maps
    return maps.drop_duplicates("time", keep="last").sortby("time")


def _has_maps(maps: xr.Dataset, start: np.datetime64, end: np.datetime64) -> bool:
    times = axis(maps, "time")
    return bool(((start <= times) & (times < end)).any())


def _require_one_centre(files: list[xr.Dataset]) -> None:
    by_centre = {file.attrs["centre"]: file for file in files if "centre" in file.attrs}
    if len(by_centre) > 1:
        mixed = ", ".join(
            f"{source_of(file)} is from {centre}" for centre, file in by_centre.items()
        )
        raise InputError(f"mixed centres: {mixed}; a forecast reads one centre's maps")


def _best_of_each_period(files: list[xr.Dataset]) -> list[xr.Dataset]:
    """Final maps before rapid ones, whatever the order in which they were given."""
    best: dict[tuple[date, date], xr.Dataset] = {}
    for file in sorted(files, key=lambda file: file.attrs.get("product") == Product.RAPID):
        times = axis(file, "time")
        kept = best.setdefault((day_of(times[0]), day_of(times[-1])), file)
        alike = kept.attrs.get("product") == file.attrs.get("product")
        if (
            kept is not file
            and alike
            and not np.array_equal(field(kept), field(file), equal_nan=True)
        ):
            raise InputError(f"{_names([kept, file])}: differ, yet both are for {day_of(times[0])}")
    return [best[period] for period in sorted(best)]


def _require_enough(present: np.ndarray, day: date, files: list[xr.Dataset]) -> None:
    by_day = (~present).reshape(INPUT_DAYS, MAPS_PER_DAY)
    if by_day[-1].sum() > MAX_MISSING_OF_NEWEST_DAY:
        problem = f"{by_day[-1].sum()} of the 12 maps of {day - timedelta(1)} are missing"
        limit = f" (the limit is {MAX_MISSING_OF_NEWEST_DAY})"
    elif by_day.sum() > MAX_MISSING_MAPS:
        problem = f"{by_day.sum()} of the {INPUT_MAPS} input maps are missing"
        limit = f" (the limit is {MAX_MISSING_MAPS})"
    elif by_day.all(axis=0).any():
        problem, limit = f"hour {2 * by_day.all(axis=0).argmax()} is missing on every day", ""
    else:
        return
    raise InputError(f"too few maps to forecast {day}: {problem} from {_names(files)}{limit}")


def _names(files: list[xr.Dataset]) -> str:
    return ", ".join(source_of(file) for file in files[-4:])
