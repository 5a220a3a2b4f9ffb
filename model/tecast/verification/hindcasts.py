"""Past days to score on: what a run would have read, and what then came true."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from functools import lru_cache

import numpy as np
import xarray as xr

from tecast.drivers.indices import Indices
from tecast.errors import InputError
from tecast.forecasting.history import History
from tecast.forecasting.layout import Layout
from tecast.forecasting.model import Model
from tecast.forecasting.observations import Observations, ReadDay
from tecast.forecasting.resampling import even_hours
from tecast.forecasting.run import USUAL_ISSUE_DELAY, make_run
from tecast.maps.dataset import first_day, without_closing_map
from tecast.times import Times, as_datetime
from tecast.verification.pairing import REFERENCE_OF_LEAD_DAY

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Target:
    """One lead day of a hindcast."""

    day: date
    lead_day: int
    truth: xr.Dataset
    references: dict[str, xr.Dataset]  # CODE's own forecast at this lead, where there is one.

    @property
    def times(self) -> Times:
        return even_hours(self.day)


@dataclass(frozen=True, eq=False)
class Hindcast:
    history: History
    targets: list[Target]  # The lead days that have truth. The first always has.

    @property
    def issued_at(self) -> np.datetime64:
        return self.history.reference_time + USUAL_ISSUE_DELAY

    @property
    def simulated(self) -> bool:
        files = [*self.history.sources, *(target.truth for target in self.targets)]
        return any(maps.attrs.get("simulated") for maps in files)

    def run(self, model: Model, indices: Indices | None) -> xr.Dataset:
        return make_run(self.history, indices, model, as_datetime(self.issued_at))


def find_hindcasts(days: Iterable[date], read_day: ReadDay, layout: Layout) -> Iterator[Hindcast]:
    """One for each of `days` that has truth and a file for every required day, in order."""
    files = lru_cache(2 * layout.lead_days)(lambda day: list(read_day(day)))
    observations = Observations(files)
    truth_of = lru_cache(layout.lead_days)(observations.truth)

    def target(day: date, lead_day: int) -> Target | None:
        if (truth := truth_of(day)) is None:
            return None
        product = REFERENCE_OF_LEAD_DAY.get(lead_day)
        # Only the first version counts: a later one could have been made to look good.
        first = [maps for maps in files(day) if maps.attrs["product"] == product][:1]
        references = {str(product): without_closing_map(maps) for maps in first}
        return Target(day, lead_day, without_closing_map(truth), references)

    for day in sorted(days):
        try:
            history = observations.history(day, layout)
        except InputError:
            continue
        held = [(day - first_day(maps)).days <= layout.input_days for maps in history.sources]
        if sum(held) == layout.input_days and truth_of(day) is not None:
            targets = (target(day + timedelta(n), n + 1) for n in range(layout.lead_days))
            yield Hindcast(history, [one for one in targets if one])
    for finding in observations.findings:
        log.warning("warning: %s", finding)
