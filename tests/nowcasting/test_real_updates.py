"""CODE's rapid maps as input and truth, with JPL's standing in for a real-time stream."""

import json

import numpy as np
import pytest

from support.processes import tecast_command
from tecast import load_model, read_indices, read_ionex
from tecast.forecasting.given import GivenMaps
from tecast.maps.realtime import hourly_maps
from tecast.nowcasting.evaluation import evaluate_updates
from tecast.nowcasting.update import Updater
from tecast.times import DAY

pytestmark = pytest.mark.slow
TURNS_BAD = np.datetime64("2024-08-21T10:00")


def test_updates_beat_the_daily_run_and_their_error_bars_hold(shared, index_file):
    folders = shared / "rapid", "--realtime", shared / "realtime/jpl"
    done = tecast_command("evaluate", *folders, "--indices", index_file, "--json")
    rows = {row["lead_hours"]: row for row in json.loads(done.stdout)["updates"]["by_lead"]}
    for lead, least in {0: 0.36, 2: 0.23, 4: 0.13}.items():
        assert rows[lead]["gain"]["gain"] >= least and rows[lead]["cases"] > 100
        assert 0.6 <= rows[lead]["update"]["within_1_sigma"] <= 0.8


def from_some_hour(stream, vtec):
    return stream.assign(vtec=stream.vtec.where(stream.time < TURNS_BAD, vtec))


def noise(stream):
    return np.random.default_rng(0).uniform(0, 80, stream.vtec.shape)


SPOILED = {
    "five days off": lambda stream: stream.assign_coords(time=stream.time + 5 * DAY),
    "five days early": lambda stream: stream.assign_coords(time=stream.time - 5 * DAY),
    "frozen": lambda stream: from_some_hour(stream, stream.vtec.sel(time=TURNS_BAD, drop=True)),
    "doubled": lambda stream: from_some_hour(stream, 2 * stream.vtec),
    "noise": lambda stream: from_some_hour(stream, noise(stream)),
}


@pytest.mark.parametrize("fault", SPOILED)
def test_a_bad_stream_costs_at_most_one_percent(shared, index_file, fault):
    given, stream = GivenMaps(shared / "rapid"), read_ionex(shared / "realtime/jpl")
    stream = hourly_maps(SPOILED[fault](stream.drop_vars("origin", errors="ignore")))
    updater = Updater(load_model(), read_indices(index_file), given.observations, stream)
    # From the fault on, so that the good days before it cannot hide a loss.
    days = [day for day in given.days if "five" in fault or np.datetime64(day) > TURNS_BAD - DAY]
    result = evaluate_updates(updater, days)
    gains = {row.lead_hours: row.gain.gain for row in [*result.by_lead, result.as_served]}
    print(fault, result.hours_served, "of", result.hours, gains)
    assert min(gains.values()) >= -0.01
    assert result.hours_served == 0 or "five" not in fault
