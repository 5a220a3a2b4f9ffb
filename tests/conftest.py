import os
from datetime import date

import pytest
from hypothesis import settings

import tecast
from support import ROOT
from support.hosts import Hosts
from support.postgres import Postgres
from support.service import Service, at
from tecast_service.settings import Settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


def pytest_configure():
    """pytest-socket guards this process. Commands that tests start get dead loopback hosts."""
    for name in [name for name in os.environ if name.startswith("TECAST_")]:
        del os.environ[name]
    for name, setting in Settings.model_fields.items():
        if "://" in str(setting.default):
            os.environ[f"TECAST_{name.upper()}"] = "https://127.0.0.1:1"
    os.environ |= {"NETRC": os.devnull, "NO_PROXY": "127.0.0.1"}
    os.environ.setdefault("OMP_NUM_THREADS", "1")  # The tests run side by side.


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"CI allows no skip: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def shared():
    folder = ROOT.parent / "shared"
    if not (folder / "gim").is_dir():
        pytest.skip("needs the real test data, which is not part of the repository (../shared)")
    return folder


@pytest.fixture(scope="session")
def index_file(shared):
    return shared / "indices/SW-All.csv"


@pytest.fixture(scope="session")
def march_files(shared):
    """IGS final maps of 2021-03-16 to 03-19. The model was trained on them."""
    return [shared / f"gim/2021/{day:03}/igsg{day:03}0.21i.Z" for day in range(75, 79)]


@pytest.fixture(scope="session")
def march_run(march_files, index_file):
    return tecast.forecast([tecast.read_ionex(path) for path in march_files[:3]], index_file)


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture(params=["sqlite", "postgres"])
def new_database(request, tmp_path_factory):
    if request.param == "postgres":
        return request.getfixturevalue("postgres").new_database
    return lambda: f"sqlite:///{tmp_path_factory.mktemp('catalogue')}/tecast.db"


@pytest.fixture
def service(new_database):
    """Makes services on one database, which is SQLite in one run and Postgres in the next."""
    url, made = new_database(), []

    def make(now, **options):
        made.append(Service(url, at(now), **options))
        return made[-1]

    yield make
    for one in made:
        one.close()


@pytest.fixture(scope="session")
def simulated(tmp_path_factory):
    """A service at noon on 2026-10-20 that has run the simulated archive for a fortnight."""
    url = f"sqlite:///{tmp_path_factory.mktemp('simulated')}/tecast.db"
    one = Service(url, at("2026-10-20 12:00"), archive=["simulated"], indices="simulated")
    one.backfill(date(2026, 10, 6), date(2026, 10, 19))
    yield one
    one.close()


@pytest.fixture
def hosts(tmp_path, monkeypatch):
    mocks = Hosts(tmp_path)
    monkeypatch.setenv("SSL_CERT_FILE", str(mocks.certificate))
    yield mocks
    mocks.close()
