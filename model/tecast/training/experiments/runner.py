"""Training every network and testing it. Finished networks are not trained again."""

import logging
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import NamedTuple

import torch
import xarray as xr

from tecast.drivers.indices import Indices
from tecast.errors import InputError
from tecast.forecasting.inputs import network_inputs
from tecast.forecasting.model import load_model
from tecast.forecasting.observations import ReadDay
from tecast.forecasting.resampling import at_epochs
from tecast.forecasting.run import make_run
from tecast.maps.dataset import Floats, close_date_line, make_maps
from tecast.maps.products import Product
from tecast.network.architecture import LAYOUT
from tecast.network.forecaster import batch_of_one
from tecast.times import as_datetime, days_from
from tecast.training.experiments.plan import Plan
from tecast.training.experiments.tally import Tally
from tecast.training.fitting import fit
from tecast.training.sources import observed_maps
from tecast.training.split import split_data
from tecast.training.steps import Network
from tecast.verification.evaluation import baselines
from tecast.verification.hindcasts import find_hindcasts
from tecast.verification.pairing import PERSISTENCE

SHIPPED, TRUTH = "shipped model", "observed"
log = logging.getLogger(__name__)


class Source(NamedTuple):
    """Who made a forecast. Baselines have no training set."""

    name: str
    training: str | None = None
    seed: int = 0


@dataclass
class Results:
    tallies: dict[str, defaultdict[Source, Tally]] = field(default_factory=dict)  # By test set.
    cases: dict[date, tuple[str, dict[Source, Floats]]] = field(default_factory=dict)  # Test, maps.
    seen_by_shipped: defaultdict[str, int] = field(default_factory=lambda: defaultdict(int))
    simulated: bool = False


def run_experiment(
    plan: Plan, read_day: ReadDay, indices: Indices | None, checkpoints: Path
) -> Results | None:
    """Under torchrun, only the first process gets the results."""

    def final_maps(day: date) -> list[xr.Dataset]:
        """The paper's input is final maps, where a live run would take rapid ones."""
        return [maps for maps in read_day(day) if maps.attrs["product"] != Product.RAPID]

    for name, test in plan.tests.items():
        if not next(find_hindcasts(days_from(*test.days), final_maps, LAYOUT), None):
            raise InputError(
                f"test set {name}: no day from {test.days[0]} to {test.days[1]} can be scored"
            )
    if not (networks := dict(_trained(plan, final_maps, checkpoints))):
        return None
    results = Results()
    for name in plan.tests:
        log.info("testing on %s", name)
        _test(results, plan, name, networks, final_maps, indices)
    return results


def _trained(plan: Plan, read_day: ReadDay, checkpoints: Path) -> Iterator[tuple[Source, Network]]:
    for training, chosen in plan.training.items():
        data = split_data(observed_maps(chosen.days(), read_day), [], None, plan.split(training))
        for name in plan.entrants:
            recipe = plan.recipe(name)
            for seed in recipe.seeds:
                log.info("%s on %s, seed %d", name, training, seed)
                if network := fit(data, recipe.overridden(seeds=[seed]), checkpoints):
                    yield Source(name, training, seed), network


@torch.no_grad()
def _test(
    results: Results,
    plan: Plan,
    name: str,
    networks: dict[Source, Network],
    read_day: ReadDay,
    indices: Indices | None,
) -> None:
    shipped, tallies = load_model(), results.tallies.setdefault(name, defaultdict(Tally))
    for hindcast in find_hindcasts(days_from(*plan.tests[name].days), read_day, LAYOUT):
        history, target = hindcast.history, hindcast.targets[0]
        times, start = target.times, history.reference_time
        maps_only = batch_of_one(network_inputs(history.vtec, start, None, LAYOUT))
        forecasts = {
            source: make_maps(
                times, close_date_line(network(**maps_only)[0][0, : len(times)].numpy())
            )
            for source, network in networks.items()
        }
        forecasts |= {Source(code.upper()): maps for code, maps in target.references.items()}
        forecasts[Source(PERSISTENCE)] = baselines(history, times)[PERSISTENCE]
        # As in the paper, it is told nothing from the reference time on.
        forecasts[Source(SHIPPED)] = make_run(history, indices, shipped, as_datetime(start))
        for source, forecast in forecasts.items():
            tallies[source].add(forecast, target.truth, times)
        results.seen_by_shipped[name] += target.day in shipped.card.days
        results.simulated |= hindcast.simulated
        if target.day in (plan.storm_day, plan.quiet_day):
            shown = {Source(TRUTH): target.truth} | forecasts
            results.cases[target.day] = (
                name,
                {one: at_epochs(maps, times) for one, maps in shown.items()},
            )
