from datetime import date

import numpy as np
import pytest

from tecast import read_ionex
from tecast.errors import InputError
from tecast.maps.dataset import make_maps
from tecast.times import DAY, HOUR, midnight
from tecast_service.queries.places import Places

START = np.datetime64("2026-01-01T06:00")


def flat_day(day):
    return make_maps(midnight(day) + np.arange(5) * 6 * HOUR, np.full((5, 71, 73), 10.0))


def test_a_point_may_span_the_92_days_that_it_says():
    places = Places(flat_day, date(2026, 1, 1))
    assert len(places.point(50, 5, START, START + 92 * DAY, 1440)["times"]) == 93
    with pytest.raises(InputError, match="92 days"):
        places.point(50, 5, START, START + 92 * DAY + HOUR, 1440)


def test_a_file_at_odd_hours_is_read_from_its_first_map_to_its_last(shared):
    maps = read_ionex(next(shared.glob("gim/2000/330/*")))
    answer = Places(lambda _: maps, date(2026, 1, 1)).point(50, 5, None, None, 120)
    assert answer["times"][0] == "2000-11-25T01:00:00Z"
    assert answer["vtec"] == pytest.approx(maps.vtec.sel(lat=50, lon=5).values)


def test_a_range_may_end_at_the_last_midnight_that_is_covered():
    def until_the_second(day):
        if day > date(2026, 1, 2):
            raise LookupError(day)
        return flat_day(day)

    places, end = Places(until_the_second, date(2026, 1, 1)), np.datetime64("2026-01-03")
    assert places.point(50, 5, START, end, 60)["vtec"][-1] == 10
    with pytest.raises(LookupError):
        places.point(50, 5, START, end + HOUR, 60)
