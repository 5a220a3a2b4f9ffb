"""Training every entrant and testing it. Finished networks are not trained again."""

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
from tecast.maps.dataset import Floats
from tecast.maps.products import Product
from tecast.times import MAPS_PER_DAY, days_from, midnight
from tecast.training.ensemble import batch_of_one
from tecast.training.experiments.plan import Plan
from tecast.training.experiments.tally import Tally
from tecast.training.fitting import Network, fit
from tecast.training.sources import observed_maps
from tecast.training.split import split_data
from tecast.verification.cases import ReadDay, find_cases
from tecast.verification.contest import PERSISTENCE
from tecast.verification.evaluation import baselines

SHIPPED, TRUTH = "shipped model", "observed"
log = logging.getLogger(__name__)


class Runner(NamedTuple):
    """Who made a forecast. Baselines have no training set."""

    name: str
    training: str | None = None
    seed: int = 0


@dataclass
class Results:
    tallies: dict[str, defaultdict[Runner, Tally]] = field(default_factory=dict)  # By test set.
    cases: dict[date, tuple[str, dict[Runner, Floats]]] = field(default_factory=dict)  # Test, maps.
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
        if not next(find_cases(days_from(*test.days), final_maps), None):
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


def _trained(plan: Plan, read_day: ReadDay, checkpoints: Path) -> Iterator[tuple[Runner, Network]]:
    for training, chosen in plan.training.items():
        data = split_data(observed_maps(chosen.days(), read_day), [], None, plan.split(training))
        for entrant in plan.entrants:
            recipe = plan.recipe(entrant)
            for seed in recipe.seeds:
                log.info("%s on %s, seed %d", entrant, training, seed)
                if network := fit(data, recipe, seed, checkpoints):
                    yield Runner(entrant, training, seed), network


@torch.no_grad()
def _test(
    results: Results,
    plan: Plan,
    name: str,
    networks: dict[Runner, Network],
    read_day: ReadDay,
    indices: Indices | None,
) -> None:
    shipped, tallies = load_model(), results.tallies.setdefault(name, defaultdict(Tally))
    for case in find_cases(days_from(*plan.tests[name].days), read_day):
        day, outcome = case.history.day, case.outcomes[0]
        maps_only = network_inputs(case.history.vtec, midnight(day), None)
        batch = batch_of_one(maps_only)
        forecasts = {
            who: network(**batch)[0][0, :MAPS_PER_DAY].numpy() for who, network in networks.items()
        }
        forecasts |= {Runner(rival.upper()): maps for rival, maps in outcome.rivals.items()}
        forecasts[Runner(PERSISTENCE)] = baselines(maps_only["maps"])[PERSISTENCE]
        with_indices = network_inputs(case.history.vtec, midnight(day), indices)
        forecasts[Runner(SHIPPED)] = shipped.predict(with_indices).vtec[:MAPS_PER_DAY]
        for who, forecast in forecasts.items():
            tallies[who].add(forecast, outcome.truth)
        results.seen_by_shipped[name] += day in shipped.card.days
        results.simulated |= case.simulated
        if day in (plan.storm_day, plan.quiet_day):
            results.cases[day] = name, {Runner(TRUTH): outcome.truth} | forecasts
