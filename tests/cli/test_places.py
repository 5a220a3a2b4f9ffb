"""`tecast point` and `tecast delay`."""

import csv
import json
from datetime import date

import numpy as np
import pytest

import tecast
from support.files import write_days
from support.processes import invoke
from tecast.errors import InputError

SITES = "--lat", 52.9, "--lon", 6.9, "--lat", -33.9, "--lon", 151.2


def rows(*arguments):
    return list(csv.DictReader(invoke(*arguments).stdout.splitlines()))


@pytest.fixture
def files(tmp_path):
    return write_days(tmp_path / "maps", date(2026, 3, 17), date(2026, 3, 19))


def test_a_file_of_odd_hours_needs_no_start(shared):
    found = rows("point", *(shared / "gim/2000/330").iterdir(), "--lat", 0, "--lon", 0)
    assert [row["time"][11:13] for row in found] == [f"{hour:02}" for hour in range(1, 24, 2)]


def test_several_places_over_files_or_their_folder(files):
    span = "--start", "2026-03-17T23:00", "--end", "2026-03-18T01:00"
    found = rows("point", *files[::-1], *SITES, *span)
    assert found == rows("point", files[0].parent, *SITES, *span)
    assert [row["lat"] for row in found] == ["52.9", "52.9", "-33.9", "-33.9"]
    expected = tecast.interpolate(tecast.read_ionex(files[1]), "2026-03-18T01:00", -33.9, 151.2)
    assert float(found[3]["vtec"]) == pytest.approx(expected, abs=0.001)


def test_our_netcdf_answers_as_our_ionex_does_to_the_end_of_the_day(files, tmp_path):
    answers = []
    for out in (tmp_path / "x.nc", tmp_path / "x.inx"):
        invoke("forecast", *files, "--out", out)
        answers.append([float(row["vtec"]) for row in rows("point", out, *SITES, "--step", 60)])
    assert len(answers[0]) == 48 and answers[0] == pytest.approx(answers[1], abs=0.051)


def test_repeated_options_make_several_rays(files):
    ray = "--time", "2026-03-18T12:30", "--lat", 50, "--lon", 5, "--azimuth", 90
    low, under = rows("delay", *files, *ray, "--elevation", 20, "--elevation", -5)
    assert [low] == rows("delay", *files, *ray, "--elevation", 20) and under["stec"] in ("", "nan")
    l1, l2 = rows("delay", *files, *ray, "--elevation", 20, "--frequency=l1", "--frequency=L2")
    assert float(l2["delay_m"]) / float(l1["delay_m"]) == pytest.approx((154 / 120) ** 2)


def test_what_cannot_be_honoured_is_refused(files):
    with pytest.raises(InputError):
        invoke("point", files[0], *SITES, "--lat", 0)
    assert invoke("point", files[0], *SITES, "--source", "observed").exit_code == 2


@pytest.mark.parametrize(
    ("source", "kind"), [("best", "rapid"), ("observed", "rapid"), ("forecast", "forecast")]
)
def test_a_source_gives_what_the_api_gives(simulated, monkeypatch, source, kind):
    monkeypatch.setenv("TECAST_DATABASE_URL", simulated.url)
    options = "--lat", 50, "--lon", 5, "--start", "2026-10-18", "--source", source, "--json"
    answer = json.loads(invoke("point", *options).stdout)
    served = simulated.json(f"/point?lat=50&lon=5&start=2026-10-18&step=120&source={source}")
    assert set(answer["kind"]) == {kind}
    np.testing.assert_array_equal(answer["vtec"], served["vtec"])
