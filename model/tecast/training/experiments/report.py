"""An experiment's results as report.md, with its figures beside it."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from tecast.maps.dataset import Floats
from tecast.training.experiments.figures import Tallies, case_figure, error_figure
from tecast.training.experiments.plan import Plan
from tecast.training.experiments.runner import SHIPPED, Results
from tecast.training.experiments.tally import BOUNDARY_COLUMNS, Tally
from tecast.verification.report import table
from tecast.verification.scores import Scores, scores

_EDGES = f"Left and right are the {BOUNDARY_COLUMNS} columns on either side of 180 degrees."
_SEAM = (
    "Seam is the change of error across 180 degrees over that of the steps beside it; 1 is none."
)


def write_report(plan: Plan, results: Results, folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    label = "SIMULATED MAPS: " if results.simulated else ""
    parts = [
        f"# {label}{plan.title}",
        "Errors in TECU: the mean over seeds, with their range.",
        _EDGES,
        _SEAM,
    ]
    for heading, crossing in ("Within a level of solar activity", False), ("Across levels", True):
        parts.append(f"## {heading}")
        for training, trained in plan.training.items():
            for test, tested in plan.tests.items():
                if (trained.level != tested.level) == crossing:
                    parts += _pairing(results, training, test, label, folder)
    parts += _cases(plan, results, label, folder)
    (path := folder / "report.md").write_text("\n\n".join(parts) + "\n", "utf-8")
    return path


def _pairing(results: Results, training: str, test: str, label: str, folder: Path) -> Iterator[str]:
    tallies: Tallies = defaultdict(list)
    for source, tally in results.tallies[test].items():
        if source.training in (training, None):
            tallies[source.name].append(tally)
    title = f"{label}Trained on {training}, tested on {test}"
    yield f"### {title}"
    header = [
        "",
        "Days",
        "Seeds",
        "MAE",
        "RMSE",
        "R²",
        "Left MAE",
        "Left RMSE",
        "Right MAE",
        "Right RMSE",
        "Seam",
    ]
    yield table(header, [[name, *_cells(seeds)] for name, seeds in tallies.items()])
    if seen := results.seen_by_shipped[test]:
        yield f"The {SHIPPED} has seen {seen} of these days, so its row is no measure of skill."
    picture = _file_name(f"errors {training} {test}")
    error_figure(tallies, title, folder / picture)
    yield f"![Error by lead, and the histogram of errors]({picture})"


def _cells(seeds: list[Tally]) -> list[str]:
    def of(pick: Callable[[Tally], object]) -> list[Scores]:
        return [scores(np.array(pick(tally))) for tally in seeds]

    whole, left, right = of(Tally.sums), of(lambda tally: tally.left), of(lambda tally: tally.right)
    columns = [[s.mae for s in whole], [s.rmse for s in whole], [s.r2 or 0 for s in whole]]
    columns += [
        [getattr(s, name) for s in side] for side in (left, right) for name in ("mae", "rmse")
    ]
    columns.append([tally.seam() for tally in seeds])
    return [str(len(seeds[0].by_hour)), str(len(seeds)), *map(_mean_and_range, columns)]


def _mean_and_range(values: list[float]) -> str:
    return f"{np.mean(values):.2f}" + (
        f" ({min(values):.2f}-{max(values):.2f})" if values[1:] else ""
    )


def _cases(plan: Plan, results: Results, label: str, folder: Path) -> Iterator[str]:
    for day, (test, forecasts) in results.cases.items():
        alike = (name for name, one in plan.training.items() if one.level == plan.tests[test].level)
        training = next(alike, next(iter(plan.training)))
        maps: dict[str, Floats] = {}
        for source, values in forecasts.items():
            if source.training in (training, None):
                maps.setdefault(source.name, values)
        kind = "storm" if day == plan.storm_day else "quiet"
        yield f"## A {kind} day: {day}"
        for what in ("maps", "errors"):
            picture = _file_name(f"{kind} day {what}")
            case_figure(
                maps,
                f"{label}{day}: {what}, trained on {training}",
                folder / picture,
                errors=what == "errors",
            )
            yield f"![The {what} of {day}]({picture})"


def _file_name(words: str) -> str:
    return re.sub(r"\W+", "-", words) + ".png"
