"""Past days as cases to score on: what a run would have read, and what then came true."""

import logging
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from functools import lru_cache

import xarray as xr

from tecast.errors import InputError
from tecast.forecasting.history import History, gather_history
from tecast.forecasting.inputs import LEAD_DAYS
from tecast.maps.dataset import Floats
from tecast.verification.contest import RIVAL_OF_LEAD_DAY, choose_inputs, choose_truth, day_maps

log = logging.getLogger(__name__)
ReadDay = Callable[[date], Iterable[xr.Dataset]]


@dataclass(frozen=True, eq=False)
class Outcome:
    day: date
    lead_day: int
    truth: Floats
    centre: str
    rivals: dict[str, Floats]  # CODE's own forecast, where there is one.


@dataclass(frozen=True, eq=False)
class Case:
    history: History
    outcomes: list[Outcome]
    simulated: bool


@dataclass(frozen=True, eq=False)
class _File:
    centre: str
    product: str
    day: date
    maps: xr.Dataset


def find_cases(days: Iterable[date], read_day: ReadDay) -> Iterator[Case]:
    """A case for each of `days` that has truth and its three input days, in order."""

    @lru_cache(maxsize=8)
    def files(day: date) -> list[_File]:
        return _files(day, read_day)

    for day in sorted(days):
        inputs = choose_inputs([f for age in (3, 2, 1) for f in files(day - timedelta(age))], day)
        if len(inputs) < 3 or not choose_truth(files(day)):
            continue
        try:
            history = gather_history([file.maps for file in inputs], day)
        except InputError as error:
            log.warning("skipped %s: %s", day, error)
            continue
        leads = range(1, LEAD_DAYS + 1)
        outcomes = [_outcome(files(day + timedelta(lead - 1)), lead) for lead in leads]
        simulated = any(file.maps.attrs.get("simulated") for file in inputs + files(day))
        yield Case(history, [outcome for outcome in outcomes if outcome], simulated)


def inputs_for(day: date, read_day: ReadDay) -> list[xr.Dataset]:
    """The files that a run for `day` reads."""
    earlier = [file for age in (4, 3, 2, 1) for file in _files(day - timedelta(age), read_day)]
    return [file.maps for file in choose_inputs(earlier, day)]


def truth_for(day: date, read_day: ReadDay) -> xr.Dataset | None:
    truth = choose_truth(_files(day, read_day))
    return truth.maps if truth else None


def _files(day: date, read_day: ReadDay) -> list[_File]:
    return [_File(maps.attrs["centre"], maps.attrs["product"], day, maps) for maps in read_day(day)]


def _outcome(files: list[_File], lead_day: int) -> Outcome | None:
    if not (truth := choose_truth(files)):
        return None
    rival = RIVAL_OF_LEAD_DAY[lead_day]
    rivals = {f.product: day_maps(f.maps, f.day) for f in files[::-1] if f.product == rival}
    return Outcome(truth.day, lead_day, day_maps(truth.maps, truth.day), truth.centre, rivals)
