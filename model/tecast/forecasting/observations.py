"""Which of the files on hand are a run's input, and which are a day's truth.

The library, the commands, the service and training all choose here, after quality control.
"""

from collections.abc import Callable, Collection, Iterable
from datetime import date, timedelta
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np
import xarray as xr
from cachetools import LRUCache

from tecast.errors import InputError
from tecast.forecasting.history import History, assemble_history, names_of
from tecast.forecasting.inputs import maps_present
from tecast.forecasting.layout import Layout
from tecast.forecasting.resampling import at_epochs, even_hours
from tecast.maps.dataset import first_day, source_of, without_closing_map
from tecast.maps.products import CODE, OBSERVED, Product, centre_rank
from tecast.maps.quality import quality_control
from tecast.times import days_from, midnight

ReadDay = Callable[[date], Iterable[xr.Dataset]]  # A day's files, older versions first.

# A final map has seen the day after it, which the input of a live forecast never has.
INPUT_ORDER = (Product.RAPID, Product.FINAL, Product.UNKNOWN)
TRUTH_ORDER = (Product.FINAL, Product.RAPID, Product.UNKNOWN)
ENOUGH = 0.75  # A file with a smaller share of its day's maps gives way to the next best.
_INPUTS_KEPT = 34  # A run's, and those that the next day's run judges anew.
_DAYS_BACK, _DAYS_AHEAD = timedelta(5), timedelta(2)  # The neighbours that judge a file.


class Finding(NamedTuple):
    """What quality control took out of a file."""

    day: date
    source: str
    sha256: str | None
    reason: str

    def __str__(self) -> str:
        return f"{self.source}: {self.reason}"


class Observations:
    """Remembers what it has read, so make a new one when the files change."""

    def __init__(self, read_day: ReadDay, products: Collection[Product] = OBSERVED) -> None:
        self._findings: dict[Finding, None] = {}
        # Neither cache refers back to this object, so its maps are freed as soon as it is dropped.
        days_in_reach = (_DAYS_BACK + _DAYS_AHEAD).days + 3
        self._files = lru_cache(days_in_reach)(partial(_files_of, read_day, products))
        self._inputs = LRUCache[tuple[date, str, date], xr.Dataset | None](_INPUTS_KEPT)

    @property
    def findings(self) -> list[Finding]:
        """Those of every file that has been considered so far."""
        return list(self._findings)

    def truth(self, day: date) -> xr.Dataset | None:
        """CODE final, else CODE rapid, else another centre's maps, with those that fail as gaps."""
        files = self._files(day)[::-1]  # Of equals, the newest version.
        files.sort(key=lambda f: (_centre(f) != CODE, _place(f, TRUTH_ORDER), _rank(_centre(f))))
        return self._first_with_enough(files, day + _DAYS_AHEAD)

    def history(self, day: date, layout: Layout) -> History:
        """What the daily run of `day` reads, or an `InputError` that says why there is none."""
        return assemble_history(self.inputs(day, layout), midnight(day), layout, self.findings)

    def inputs(self, day: date, layout: Layout) -> list[xr.Dataset]:
        """One centre's best file for each of the days before `day`, oldest first.

        Nothing of `day` or later is read, not even to judge them.
        """
        newest = day - timedelta(1)
        required = days_from(day - timedelta(layout.input_days), newest)

        def inputs_of(centre: str, days: list[date]) -> list[xr.Dataset]:
            found = (self._input(one, centre, min(one + _DAYS_AHEAD, newest)) for one in days)
            return [maps for maps in found if maps is not None]

        def shortfall(centre: str) -> tuple[bool, int, tuple[int, str]]:
            held = [first_day(maps) for maps in inputs_of(centre, required)]
            return newest not in held, -len(held), _rank(centre)

        at_hand = [file for one in required for file in self._files(one)]
        centre = min(map(_centre, at_hand), key=shortfall, default="")
        # Where a record simply begins, nothing has gone missing: there is not enough of it yet.
        earliest = [*self._files(required[0] - timedelta(1)), *self._files(required[0])]
        if not any(_centre(file) == centre or not centre for file in earliest):
            raise InputError(
                f"too few days: a forecast for {day} needs the maps of {required[0]} to {newest}, "
                f"and {required[0]} is not in {names_of(at_hand) or 'the maps at hand'}"
            )
        return inputs_of(centre, days_from(day - timedelta(layout.history_days), newest))

    def _input(self, day: date, centre: str, last_known: date) -> xr.Dataset | None:
        if (key := (day, centre, last_known)) not in self._inputs:
            self._inputs[key] = self._choose_input(*key)
        return self._inputs[key]

    def _choose_input(self, day: date, centre: str, last_known: date) -> xr.Dataset | None:
        files = [file for file in self._files(day)[::-1] if _centre(file) == centre]
        files.sort(key=lambda file: _place(file, INPUT_ORDER))
        best = self._first_with_enough(files, last_known)
        return None if best is None else without_closing_map(best).drop_vars("rms", errors="ignore")

    def _first_with_enough(self, files: list[xr.Dataset], last_known: date) -> xr.Dataset | None:
        """Or else the one that has most, unless that is nothing."""
        fullest, most = None, 0.0
        for file in files:
            checked, day = self._check(file, last_known), first_day(file)
            share = maps_present(at_epochs(without_closing_map(checked), even_hours(day)))
            if np.mean(share) >= ENOUGH:
                return checked
            if np.mean(share) > most:
                fullest, most = checked, float(np.mean(share))
        return fullest

    def _check(self, file: xr.Dataset, last_known: date) -> xr.Dataset:
        day = first_day(file)
        # One vote a day, or a day's versions and products could outvote the days around it.
        others = (
            [f for f in self._files(one) if f is not file]
            for one in days_from(day - _DAYS_BACK, last_known)
        )
        checked = quality_control(file, [files[-1] for files in others if files])
        if reason := checked.attrs["quality"]:
            self._findings[Finding(day, source_of(file), file.attrs.get("sha256"), reason)] = None
        return checked


def _files_of(read_day: ReadDay, products: Collection[Product], day: date) -> list[xr.Dataset]:
    return [file for file in read_day(day) if _product(file) in products]


def _centre(file: xr.Dataset) -> str:
    return str(file.attrs.get("centre", "unknown"))


def _product(file: xr.Dataset) -> str:
    return str(file.attrs.get("product", Product.UNKNOWN))


def _place(file: xr.Dataset, order: tuple[Product, ...]) -> int:
    return order.index(Product(_product(file)))


def _rank(centre: str) -> tuple[int, str]:
    return centre_rank(centre), centre
