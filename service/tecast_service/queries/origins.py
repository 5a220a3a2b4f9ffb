"""Where each value of an answer came from."""

from datetime import date
from typing import Any

import numpy as np
import xarray as xr

from tecast.maps.dataset import Mask, first_day
from tecast.times import Times
from tecast_service.queries.layers import Kind, kinds_at


class Origins:
    def __init__(self, count: int, today: date) -> None:
        self.kinds, self._today = np.full(count, None), today
        self._runs: dict[date, dict[str, Any]] = {}
        self._simulated = False

    def note(self, maps: xr.Dataset, times: Times, chosen: Mask) -> None:
        # Shared strings: one for each of 100,000 values would take megabytes.
        names, index = np.unique(kinds_at(maps, times[chosen]), return_inverse=True)
        self.kinds[chosen] = np.array([name or None for name in names.tolist()], object)[index]
        day, attrs = first_day(maps), maps.attrs
        self._simulated |= bool(attrs.get("simulated"))
        if "run_id" in attrs and Kind.FORECAST in names:
            run = {"day": day, "run_id": attrs["run_id"], "lead_day": attrs.get("lead_day")}
            run["issued_at"] = attrs.get("issued_at")
            flags = {flag: bool(attrs.get(flag)) for flag in ("degraded", "simulated")}
            self._runs[day] = run | {"stale": is_stale(maps, self._today)} | flags

    def summary(self) -> dict[str, Any]:
        runs = list(self._runs.values())
        flags = {flag: any(run[flag] for run in runs) for flag in ("stale", "degraded")}
        return flags | {"simulated": self._simulated, "runs": runs}


def is_stale(maps: xr.Dataset, today: date) -> bool:
    """Whether these maps of one day hold a forecast, though the day has passed."""
    return "run_id" in maps.attrs and first_day(maps) < today
