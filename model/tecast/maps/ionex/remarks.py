"""The comments by which a file of ours says what it is, under any name."""

from collections.abc import Iterator
from itertools import groupby

import numpy as np
import xarray as xr

from tecast.maps.dataset import axis, is_prediction, product_of
from tecast.maps.ionex.header import SIMULATED_MARK
from tecast.maps.ionex.identity import ORIGINAL_CENTRE
from tecast.maps.products import TECAST, Product

_WHAT = {
    Product.FINAL: "FINAL IONOSPHERE MAPS",
    Product.RAPID: "RAPID IONOSPHERE MAPS",
    Product.REALTIME: "REAL-TIME IONOSPHERE MAPS",
    Product.BROADCAST: "BROADCAST IONOSPHERE MODEL",
    Product.UNKNOWN: "IONOSPHERE MAPS OF UNKNOWN KIND",
}


def remarks(maps: xr.Dataset, title: str | None, *, own: bool) -> Iterator[str]:
    """`own` is false for a file that stands in for another centre's, as a simulated one does."""
    attrs, predicted = maps.attrs, is_prediction(maps)
    if own and predicted:
        yield "IONOSPHERE MAPS PREDICTED BY TECAST"
    elif own:
        yield f"{_WHAT[product_of(maps)]}, REWRITTEN BY TECAST"
        if attrs.get("centre", TECAST) != TECAST:
            yield f"{ORIGINAL_CENTRE}{attrs['centre']}"
        if attrs.get("middle_day"):
            yield "The middle day of a 3-day combination"
    if title:
        yield title
    if "kind" in maps.coords:
        yield from _kinds(maps)
    if attrs.get("simulated"):
        yield f"{SIMULATED_MARK}: NOT THE REAL IONOSPHERE"
    if predicted and "run_id" in attrs:
        lead = f", lead day {attrs['lead_day']}" if "lead_day" in attrs else ""
        yield f"Run {attrs['run_id']}{lead}"
        yield f"Model {attrs.get('model', 'unknown')}"
        yield "RMS maps hold the forecast's standard deviation"
    if attrs.get("degraded"):
        yield "DEGRADED: some input maps were missing"
    if predicted and attrs.get("code_biases"):
        yield "Satellite code biases are not predicted: they are carried over from the newest input"


def _kinds(maps: xr.Dataset) -> Iterator[str]:
    times = np.datetime_as_string(axis(maps, "time"), "m")
    for kind, stretch in groupby(zip(axis(maps, "kind"), times, strict=True), lambda one: one[0]):
        own = [time for _, time in stretch]
        yield f"{own[0]} to {own[-1]}: {kind}"
