from datetime import date

import numpy as np
import pytest

from tecast import forecast, read_ionex, simulation
from tecast.disturbances.alerts import find_alerts
from tecast.disturbances.departures import median_maps, with_departure
from tecast.disturbances.probabilities import Condition, excess, probability
from tecast.drivers.index_files import read_indices
from tecast.maps.dataset import LAT, LON, first_day, make_maps, without_closing_map
from tecast.times import DAY, HOUR, midnight

TODAY = date(2026, 3, 20)
HOURS = midnight(TODAY) + HOUR * np.arange(24)
TEST_SETS = {"high": "gim/2025", "storm": "gim/2024", "low": "gim/2019", "rapid": "rapid/2024"}


def flat(times, value, rms=None, **attrs):
    shape = (len(times), len(LAT), len(LON))
    return make_maps(times, np.full(shape, value * 1.0), rms and np.full(shape, rms), **attrs)


USUAL = median_maps([flat(HOURS - age * DAY, 40) for age in (1, 2, 3)], TODAY)


def files_of(shared, name):
    return [read_ionex(path) for path in sorted(shared.glob(f"{TEST_SETS[name]}/*/*"))]


def observed_alerts(files):
    """For each day that has a median."""
    return {
        first_day(maps): find_alerts(without_closing_map(maps), median_maps(files, first_day(maps)))
        for maps in files[3:]
    }


def test_the_median_is_of_that_hour_on_the_27_days_before():
    times = midnight(TODAY) + 2 * HOUR * np.arange(-30 * 12, 13)
    vtec = np.random.default_rng(0).uniform(1, 90, (len(times), len(LAT), len(LON)))
    vtec[100:130] = np.nan
    median = median_maps(make_maps(times, vtec), TODAY)
    expected = np.nanmedian(vtec[36:360].reshape(27, 12, len(LAT), -1), axis=0)
    np.testing.assert_allclose(median.vtec, [*expected, expected[0]], atol=0.006)
    assert median.days == 25 and median.time[0] == midnight(TODAY)


def test_maps_at_odd_hours_give_nearly_the_same_median():
    times = midnight(TODAY) + 2 * HOUR * np.arange(-60, 0)
    even, odd = (
        median_maps(make_maps(t, simulation.vtec(t)), TODAY) for t in (times, times + HOUR)
    )
    assert np.abs(even.vtec - odd.vtec).mean() < 0.04 * even.vtec.mean()


def test_departure_is_in_percent_on_any_day_and_unknown_without_three_days():
    assert (with_departure(flat(HOURS + DAY, 50), USUAL).departure == 25).all()
    too_few = median_maps([flat(HOURS - age * DAY, 40) for age in (1, 2)], TODAY)
    assert with_departure(flat(HOURS, 50), too_few).departure.isnull().all()
    assert {alert.condition for alert in find_alerts(flat(HOURS, 130), too_few)} == {
        "icao_moderate"
    }


def test_an_alert_says_where_when_and_how_likely():
    maps = flat(HOURS, 40, 10.0)
    place = {"time": HOURS[[3, 4, 8, 20]], "lat": [10, 7.5], "lon": [-180, -175, 170, 180]}
    maps.vtec.loc[place] = 126
    maps.vtec.loc[HOURS[4], 10, -175] = 135
    first, second = find_alerts(maps, USUAL)
    assert (first.condition, first.zone) == ("icao_moderate", "tropics")
    assert (first.start.hour, first.end.hour, second.start.hour) == (3, 8, 20)
    assert (first.south, first.north, first.west, first.east) == (7.5, 10, 170, -175)
    assert (first.probability, first.peak.departure, first.peak.kind) == (0.84, 237.5, "forecast")
    assert "135 TECU at latitude 10, longitude -175" in first.headline
    assert find_alerts(maps.assign_coords(kind=("time", ["rapid"] * 24)), USUAL)[0].probability == 1


def test_a_departure_needs_a_large_area():
    maps = flat(HOURS, 40, product="final")
    maps.vtec.loc[:, -32.5:, :-100] = 15
    assert find_alerts(maps, USUAL) == []
    maps.vtec.loc[:, -32.5:, :0] = 15
    (alert,) = find_alerts(maps, USUAL)
    assert (alert.condition, alert.zone, alert.area) == ("depleted", "south", 0.514)


def test_the_storm_of_may_2024_raises_alerts(shared):
    by_day = observed_alerts(files_of(shared, "storm"))
    print(
        {str(day): [f"{a.condition} {a.zone}" for a in one] for day, one in by_day.items() if one}
    )
    assert ("depleted", "north") in {(a.condition, a.zone) for a in by_day[date(2024, 5, 11)]}
    assert "icao_moderate" in {alert.condition for alert in by_day[date(2024, 5, 11)]}


def test_at_most_one_day_in_ten_of_the_low_set_raises_one(shared):
    by_day = observed_alerts(files_of(shared, "low"))
    print(f"{sum(map(bool, by_day.values()))} of {len(by_day)} days")
    assert len(by_day) == 19 and sum(map(bool, by_day.values())) <= 1


@pytest.mark.slow
def test_probabilities_are_reliable_on_the_test_sets(shared, index_file):
    """Prints the table of docs/alerts.md."""
    indices, edges = read_indices(index_file), [0, 0.1, 0.3, 0.5, 0.7, 0.9, 1]
    sums = {condition: np.zeros((3, len(edges) - 1)) for condition in Condition}
    for name in TEST_SETS:
        files, alerted = files_of(shared, name), 0
        for index, truth in enumerate(files[3:], 3):
            day = first_day(truth)
            run = forecast(files[:index], indices, day=day, issued_at=f"{day}T06:20")
            median = median_maps(files[:index], day)
            run = with_departure(run.sel(time=str(day)), median)
            alerted += bool(find_alerts(run, median))
            for condition, total in sums.items():
                said, came = (
                    excess(condition, maps.vtec.values, run["median"].values)[..., :-1]
                    for maps in (run, truth.sel(time=run.time))
                )
                chance = probability(said, run.rms.values[..., :-1])
                total += [
                    np.histogram(chance, edges, weights=w)[0]
                    for w in (None, chance, 1.0 * (came > 0))
                ]
        print(f"{name}: the forecast raised an alert on {alerted} of {len(files) - 3} days")
        assert name != "low" or alerted <= 1
    for condition, (nodes, said, came) in {**sums, "all": sum(sums.values())}.items():
        cells = zip(nodes, said, came, strict=True)
        print(
            condition,
            *(f"| {s / n:.1%}, {c / n:.1%} ({n:,.0f})" if n else "|" for n, s, c in cells),
        )
    assert (np.abs(said - came) / nodes).max() < 0.15
