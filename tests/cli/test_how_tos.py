"""Every command and snippet in docs/how-to, against a service on real maps."""

import os
import re
import subprocess
import sys
from datetime import date

import pytest

from support import ROOT, program
from support.processes import BIN, serving
from support.service import Service, at


@pytest.fixture(scope="module")
def served(shared, index_file, tmp_path_factory):
    url = f"sqlite:///{tmp_path_factory.mktemp('how-to')}/tecast.db"
    one = Service(
        url, at("2021-03-19 12:00"), archive=[str(shared / "gim/2021")], indices=str(index_file)
    )
    one.backfill(date(2021, 3, 14), date(2021, 3, 18))
    with serving(one.app) as address:
        yield address, url


@pytest.mark.parametrize(
    ("page", "printed", "written"),
    [
        ("gnss", "2021/03/19 12:00:59.000   35.3393", ["tcpg0780.21i", "tcpg0790.21i"]),
        ("line-of-sight", "2021-03-19T23:30:00Z,", ["forecast.inx"]),
        ("research", "ED-iSwinLSTM-ND", ["own.nc", "tcpg0790.21i"]),
        ("page", "own.png", ["noon.png", "spread.png"]),
    ],
)
def test_a_how_to_works_as_written(
    served, shared, march_files, index_file, tmp_path, page, printed, written
):
    for name in ("curl", "wget", "rnx2rtkp"):
        program(name)
    at_hand = {path.name: path for path in (*march_files, index_file)}
    at_hand |= {
        "rover.obs": shared / "rinex/SEPT078M1.21O",
        "rover.nav": shared / "rinex/SEPT078M.21P",
    }
    for name, path in at_hand.items():
        (tmp_path / name).symlink_to(path)
    text = (ROOT / f"docs/how-to/{page}.md").read_text().replace("http://127.0.0.1:8000", served[0])
    env = os.environ | {"PATH": f"{BIN}:{os.environ['PATH']}", "TECAST_DATABASE_URL": served[1]}
    output = ""
    for language, code in re.findall(r"```(sh|python)\n(.*?)```", text, re.S):
        command = ["bash", "-ec", code] if language == "sh" else [sys.executable, "-c", code]
        done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
        assert done.returncode == 0, code + done.stderr
        output += done.stdout
    assert printed in output and all((tmp_path / name).stat().st_size > 9999 for name in written)
