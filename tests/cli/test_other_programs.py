"""spinifex, MintPy and RMextract, as docs/how-to/mirror.md uses them."""

import re
from datetime import date, timedelta
from importlib.util import find_spec

import pytest

from support.how_tos import blocks, run_blocks
from support.processes import serving
from support.service import Service, at

pytestmark = pytest.mark.slow
# Each program's module, and the latitude at which it reads the maps.
PROGRAMS = {
    "spinifex": ("spinifex", 52.727),
    "MintPy": ("mintpy", 52.9),
    "RMextract": ("RMextract", 52.9),
}


@pytest.fixture(params=["real maps, short names", "simulated maps, long names"])
def live(request, tmp_path):
    if request.param.startswith("real"):
        today, archive = date(2021, 3, 19), str(request.getfixturevalue("shared") / "gim/2021")
    else:
        today, archive = date(2026, 10, 20), "simulated"
    service = Service(f"sqlite:///{tmp_path}/tecast.db", at(f"{today} 12:00"), archive=[archive])
    service.backfill(today - timedelta(4), today - timedelta(1))
    with serving(service.app) as service.address:
        yield service
    service.close()


def tec_by_day(service, name, folder, today, languages=("sh", "python")):
    """What the program prints, which must be what /point answers."""
    module, lat = PROGRAMS[name]
    if not find_spec(module):
        pytest.skip(f"needs {name}, which `make test-all` installs")
    days = {f"2021-03-{19 + n}": str(today + timedelta(n)) for n in (-1, 0, 1)}
    chosen = blocks("mirror", days | {"http://127.0.0.1:8000": service.address}, name)
    output = run_blocks([block for block in chosen if block[0] in languages], folder)
    printed = {day: float(tec) for day, tec in re.findall(r"^([\d-]{10}) (\S+)$", output, re.M)}
    expected = {
        day: service.json(f"/point?lat={lat}&lon=6.9&start={day}T12:40&end={day}T12:40")["vtec"][0]
        for day in days.values()
    }
    print(name, printed, expected)
    assert printed == pytest.approx(expected, abs=0.1)
    return printed


@pytest.mark.parametrize("name", PROGRAMS)
def test_a_program_gets_three_days_and_sees_a_forecast_replaced(live, name, tmp_path):
    today = live.clock.today()
    before = tec_by_day(live, name, tmp_path, today)
    live.clock.time += timedelta(1)
    live.backfill(today, today)
    after = tec_by_day(live, name, tmp_path, today)
    # Had it kept the old files, it would now be too far from /point.
    assert max(abs(after[day] - before[day]) for day in before) > 0.2


@pytest.mark.parametrize("name", ["spinifex", "RMextract"])
def test_a_program_fetches_straight_from_the_server(live, name, tmp_path):
    tec_by_day(live, name, tmp_path, live.clock.today(), ["python"])
