"""`tecast fetch`, against loopback copies of the archives."""

from datetime import date

import pytest

from support.files import LOGIN_PAGE, plain_file
from support.hosts import PASSWORD, USER, Reply
from support.processes import tecast_command
from support.service import FakeClock, at
from tecast.drivers.index_files import read_indices
from tecast.maps.ionex.packing import pack
from tecast.maps.products import Product, day_in_name
from tecast_service.archives.model_days import listed_files


@pytest.fixture
def fetch(hosts, tmp_path):
    hosts.clock = FakeClock(at("2026-10-20 12:00"))
    env = {
        f"TECAST_{name.upper()}": value if isinstance(value, str) else ",".join(value)
        for name, value in hosts.settings().items()
    }

    def run(start, end, password=None):
        login = {"TECAST_EARTHDATA_USER": USER, "TECAST_EARTHDATA_PASSWORD": password}
        arguments = "fetch", tmp_path / "maps", "--start", start, "--end", end
        return tecast_command(*arguments, env=env | (login if password else {}))

    return run


def held(tmp_path):
    return sorted(str(p.relative_to(tmp_path / "maps")) for p in tmp_path.glob("maps/**/*.*"))


def test_the_list_holds_exactly_the_days_that_the_figures_come_from(shared):
    listed = list(listed_files(shared))
    on_hand = [p for top in ("gim", "rapid", "realtime/jpl") for p in (shared / top).rglob("*.*")]
    assert all(file.is_held() for file in listed) and len(listed) == len(on_hand)


def test_it_takes_each_centres_files_under_either_name_and_resumes(fetch, hosts, tmp_path):
    def other_centres(host, path):
        name = path.rpartition("/")[2]
        if host == "cddis" and name.startswith(("jplg", "JPL0OPSRAP")):
            content = plain_file(Product.RAPID, day_in_name(name))
            return Reply(200, pack(content, name[name.rindex(".") :]))
        return None

    hosts.fault = other_centres
    for period in (("2012-09-29", "2012-11-18"), ("2024-08-13", "2024-08-13")):
        done = fetch(*period, PASSWORD)
        assert done.returncode == 0 and "2 of 2 files" in done.stdout, done.stderr
    assert held(tmp_path) == [
        "gim/2012/273/jplg2730.12i.Z",
        "gim/2012/323/codg3230.12i.Z",
        "indices/SW-All.csv",
        "rapid/2024/226/COD0OPSRAP_20242260000_01D_01H_GIM.INX.gz",
        "realtime/jpl/JPL0OPSRAP_20242260000_01D_02H_GIM.INX.gz",
    ]
    assert len(read_indices(tmp_path / "maps/indices/SW-All.csv").days) > 30
    hosts.requests.clear()
    assert fetch("2012-09-29", "2012-11-18", PASSWORD).returncode == 0 and not hosts.requests


def test_without_a_login_it_takes_what_aiub_has_and_says_what_the_rest_needs(fetch, tmp_path):
    done = fetch("2012-09-28", "2012-11-18")
    assert held(tmp_path) == ["gim/2012/323/CODG3230.12I.Z", "indices/SW-All.csv"]
    assert done.returncode == 1 and done.stderr.count("\n") == 1
    assert "2012-09-28 to 2012-09-29" in done.stderr and "EARTHDATA_USER" in done.stderr


def test_a_wrong_password_is_not_sent_for_every_file(fetch, hosts):
    done = fetch("2021-03-04", "2021-03-31", "wrong")
    assert done.returncode == 1 and "refused the login" in done.stderr
    assert len(hosts.asked("login")) <= 2


@pytest.mark.parametrize(
    ("content", "cause"),
    [(LOGIN_PAGE, "HTML"), (plain_file(Product.FINAL, date(2023, 1, 1)), "not of 2023-01-20")],
    ids=["a page", "another day"],
)
def test_a_wrong_file_is_not_kept(fetch, hosts, tmp_path, content, cause):
    hosts.fault = lambda host, path: Reply(200, content) if "GIM" in path else None
    done = fetch("2023-01-20", "2023-01-20")
    assert done.returncode == 1 and cause in done.stderr
    assert held(tmp_path) == ["indices/SW-All.csv"]
