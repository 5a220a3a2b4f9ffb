"""The report's figures."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from tecast.maps.dataset import Floats, close_date_line
from tecast.maps.picture import draw_map
from tecast.network.architecture import LAYOUT
from tecast.training.experiments.runner import TRUTH
from tecast.training.experiments.tally import HISTOGRAM_EDGES, Tally
from tecast.verification.scores import rmse, scores

_CASE_HOURS = (0, 6, 12, 18)
Tallies = dict[str, list[Tally]]  # For each name, one a seed.


def error_figure(tallies: Tallies, title: str, path: Path) -> None:
    """MAE and RMSE by lead, and the histogram of errors."""
    figure = Figure(figsize=(15, 4.4), layout="constrained")
    by_mae, by_rmse, spread = figure.subplots(1, 3)
    leads = LAYOUT.cadence_hours * np.arange(1, LAYOUT.maps_per_day + 1)
    middles = (HISTOGRAM_EDGES[1:] + HISTOGRAM_EDGES[:-1]) / 2
    reach = 0.0
    for index, (name, seeds) in enumerate(tallies.items()):
        style = {"label": name, "color": f"C{index}", "linestyle": "-" if index < 10 else "--"}
        by_hour = np.sum([tally.sums().sum(axis=0) for tally in seeds], axis=0)
        by_mae.plot(leads, [scores(hour).mae for hour in by_hour], **style)
        by_rmse.plot(leads, rmse(by_hour), **style)
        spread.plot(middles, 100 * sum(t.histogram for t in seeds) / by_hour[:, 0].sum(), **style)
        reach = min(reach or np.inf, 4 * scores(by_hour).rmse)
    by_mae.set(xlabel="Hours after the newest map", ylabel="MAE (TECU)")
    by_rmse.set(xlabel="Hours after the newest map", ylabel="RMSE (TECU)")
    spread.set(xlabel="Forecast minus observed (TECU)", ylabel="% of cells", xlim=(-reach, reach))
    figure.legend(*spread.get_legend_handles_labels(), loc="outside right center")
    figure.suptitle(title)
    figure.savefig(path, dpi=90)


def case_figure(maps: dict[str, Floats], title: str, path: Path, *, errors: bool) -> None:
    """A row for each forecaster, and a column for each of four hours."""
    truth = maps[TRUTH]
    shown = {name: one - truth for name, one in maps.items() if name != TRUTH} if errors else maps
    high = float(np.nanpercentile(np.abs(list(shown.values())), 99.5))
    figure = Figure(figsize=(13, 1.55 * len(shown) + 0.6), layout="constrained")
    grid = figure.subplots(len(shown), len(_CASE_HOURS), squeeze=False)
    for row, (name, values) in zip(grid, shown.items(), strict=True):
        for axes, hour in zip(row, _CASE_HOURS, strict=True):
            colours, low = ("RdBu_r", -high) if errors else ("inferno", 0)
            image = draw_map(
                axes, close_date_line(values[hour // LAYOUT.cadence_hours]), colours, low, high
            )
            axes.set(xticks=[], yticks=[])
        row[0].set_ylabel(name, size=8)
    for axes, hour in zip(grid[0], _CASE_HOURS, strict=True):
        axes.set_title(f"{hour:02}:00 UTC", size=10)
    figure.colorbar(image, ax=grid, label="TECU", shrink=0.4)
    figure.suptitle(title)
    figure.savefig(path, dpi=80)
