import pytest

from support.files import write_days
from support.service import october


@pytest.fixture
def folder(tmp_path):
    write_days(tmp_path / "maps", october(16), october(19))
    return tmp_path / "maps"


@pytest.fixture
def live(service, folder):
    """A hindcast for 2026-10-19 and a live run for 10-20, from a folder of rapid maps."""
    one = service("2026-10-20 06:30", archive=[str(folder)])
    one.tick()
    return one
