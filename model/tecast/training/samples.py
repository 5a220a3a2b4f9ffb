"""Windows as they are, built as a served run's inputs are: for validation and calibration."""

from collections.abc import Iterator
from typing import NamedTuple

import xarray as xr
from torch import Tensor

from tecast.drivers.indices import Indices
from tecast.forecasting.history import History
from tecast.forecasting.inputs import NetworkInputs, network_inputs
from tecast.forecasting.run import USUAL_ISSUE_DELAY
from tecast.maps.dataset import Floats, close_date_line, make_maps
from tecast.network.architecture import LAYOUT
from tecast.training.corpus import TRUTH, Windows
from tecast.verification.evaluation import baselines
from tecast.verification.pairing import MODEL, verify
from tecast.verification.scores import Sums, pool


class Sample(NamedTuple):
    history: History
    inputs: NetworkInputs
    truth: Floats  # (lead, lat, lon)

    def first_day_sums(self, vtec: Tensor, rms: Tensor | None = None) -> dict[str, Sums]:
        """For a forecast of one window, and for the baselines."""
        times = LAYOUT.output_times(self.history.reference_time)[: LAYOUT.maps_per_day]

        def as_maps(*fields: Floats) -> xr.Dataset:
            vtec, *rms = (close_date_line(values[: len(times)]) for values in fields)
            return make_maps(times, vtec, *rms)

        forecast = as_maps(*(one[0].cpu().numpy() for one in (vtec, rms) if one is not None))
        sums = verify(
            as_maps(self.truth), {MODEL: forecast} | baselines(self.history, times), times
        )
        return {name: pool(one) for name, one in sums.items()}


def samples(windows: Windows, indices: Indices | None, limit: int = 60) -> Iterator[Sample]:
    """Thinned evenly to at most about `limit`."""
    # Coprime with 12 and 24, so that every hour of the day starts some window.
    stride = 5 + 6 * (len(windows) // (6 * limit)) if len(windows) > limit else 1
    windows = windows[::stride]
    for window, start in enumerate(windows.starts):
        maps = windows.maps(window)
        history = History(start, LAYOUT, maps[: TRUTH.start], [])
        inputs = network_inputs(history.vtec, start, indices, LAYOUT, start + USUAL_ISSUE_DELAY)
        yield Sample(history, inputs, maps[TRUTH])
