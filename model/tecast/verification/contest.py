"""The rules of a fair comparison: which maps are truth, which are input, and what is compared."""

from collections.abc import Iterable
from datetime import date
from typing import Protocol, TypeVar

import numpy as np
import xarray as xr

from tecast.forecasting.resampling import at_epochs, even_hours
from tecast.maps.dataset import LAT, Floats, axis, distinct_nodes, field, without_closing_map
from tecast.maps.products import CODE, OBSERVED, Product
from tecast.times import MAPS_PER_DAY, midnight
from tecast.verification.scores import Sums, error_sums

MODEL, PERSISTENCE = "model", "persistence"
RIVAL_OF_LEAD_DAY = {1: Product.C1PG, 2: Product.C2PG}
LATITUDE_BANDS = {
    "60N-90N": (LAT >= 60),
    "30N-60N": (LAT >= 30) & (LAT < 60),
    "30S-30N": (np.abs(LAT) < 30),
    "60S-30S": (LAT <= -30) & (LAT > -60),
    "90S-60S": (LAT <= -60),
}


class DailyFile(Protocol):
    @property
    def centre(self) -> str: ...
    @property
    def product(self) -> str: ...
    @property
    def day(self) -> date: ...


File = TypeVar("File", bound=DailyFile)


def choose_truth(files: Iterable[File]) -> File | None:
    """CODE final, else CODE rapid, else another centre. Of equals, the last one given."""
    observed = [file for file in files if file.product in OBSERVED][::-1]
    return min(
        observed,
        key=lambda file: (file.centre != CODE, file.product != Product.FINAL, _rank(file.centre)),
        default=None,
    )


def choose_inputs(files: Iterable[File], day: date) -> list[File]:
    """One centre's file for each of the days before `day`, oldest first.

    Rapid maps come before final ones: a final map has seen the day after it, which no live forecast
    has. A fourth day back is included, to tell a missing first day from the start of the record.
    """
    by_centre: dict[str, dict[int, File]] = {}
    for file in sorted(files, key=lambda file: file.product == Product.RAPID):
        if file.product in OBSERVED and 1 <= (age := (day - file.day).days) <= 4:
            by_centre.setdefault(file.centre, {})[age] = file

    def shortfall(centre: str) -> tuple[bool, int, tuple[int, str]]:
        ages = by_centre[centre].keys()
        return 1 not in ages, len({1, 2, 3} - ages), _rank(centre)

    best = by_centre[min(by_centre, key=shortfall)] if by_centre else {}
    return [best[age] for age in (4, 3, 2, 1) if age in best and not (age == 4 and 3 in best)]


def day_maps(maps: xr.Dataset, day: date) -> Floats:
    """(12, 71, 72): the day's two-hourly maps on the distinct nodes, NaN where it has none."""
    return at_epochs(without_closing_map(maps), even_hours(day))


def lead_day_maps(run: xr.Dataset, day: date) -> tuple[Floats, Floats]:
    """A run's TEC and standard deviation for `day`, shaped like `day_maps`."""
    first = int(np.searchsorted(axis(run, "time"), midnight(day)))
    vtec, rms = (field(run, name)[first : first + MAPS_PER_DAY] for name in ("vtec", "rms"))
    return distinct_nodes(vtec), distinct_nodes(rms)


def score_entries(
    truth: Floats, entries: dict[str, Floats], model_rms: Floats | None = None
) -> dict[str, Sums]:
    """(hour, lat, sum) for each entry, all on the cells that every one of them has."""
    shared = np.logical_and.reduce([np.isfinite(values) for values in (truth, *entries.values())])
    if not shared.any():
        return {}
    truth = np.where(shared, truth, np.nan)
    return {
        name: error_sums(values, truth, model_rms if name == MODEL else None)
        for name, values in entries.items()
    }


def _rank(centre: str) -> tuple[int, str]:
    return {CODE: 0, "IGS": 1}.get(centre, 2), centre
