"""Every command and snippet in docs/how-to, against a service on real maps."""

import os
from datetime import date, timedelta

import pytest

from support import ROOT, program
from support.how_tos import blocks, run_blocks
from support.processes import free_port, serving
from support.rinex import moved_observations, moved_orbits
from support.service import Service, at

ADDRESS = "http://127.0.0.1:8000"


@pytest.fixture(scope="module")
def served(shared, index_file, tmp_path_factory):
    url = f"sqlite:///{tmp_path_factory.mktemp('how-to')}/tecast.db"
    one = Service(
        url, at("2021-03-19 12:00"), archive=[str(shared / "gim/2021")], indices=str(index_file)
    )
    one.backfill(date(2021, 3, 14), date(2021, 3, 18))
    with serving(one.app) as address:
        yield address, url
    one.close()


@pytest.mark.parametrize(
    ("page", "printed", "written"),
    [
        ("gnss", "2021/03/19 12:00:59.000   35.3393", ["tcpg0780.21i", "ionex/tcbg0790.21i"]),
        ("line-of-sight", "2021-03-19T23:30:00Z,", []),
        ("research", "ED-iSwinLSTM-ND", ["own.nc"]),
        ("page", "", ["noon.png", "spread.png"]),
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
    chosen = blocks(page, {ADDRESS: served[0]})
    output = run_blocks(chosen, tmp_path, TECAST_DATABASE_URL=served[1])
    assert printed in output and all((tmp_path / name).stat().st_size > 9999 for name in written)


def test_rtklib_solves_every_epoch_across_midnight(served, shared, tmp_path):
    program("rnx2rtkp")
    shift = timedelta(hours=11, minutes=59, seconds=30)
    observations, orbits = (shared / f"rinex/SEPT078M{end}" for end in ("1.21O", ".21P"))
    (tmp_path / "rover.obs").write_text(moved_observations(observations.read_text(), shift))
    (tmp_path / "rover.nav").write_text(moved_orbits(orbits.read_text(), shift))
    run_blocks(blocks("gnss", {ADDRESS: served[0]}, "Keep a folder current"), tmp_path)

    def solved(replacements):
        run_blocks(blocks("gnss", replacements, "RTKLIB"), tmp_path)
        lines = (tmp_path / "rover.pos").read_text().splitlines()
        return [line[:10] for line in lines if " 35.339" in line and not line.startswith("%")]

    assert solved({}) == ["2021/03/19"] * 30 + ["2021/03/20"] * 30
    assert solved({"tcbg*.2*i": "tcbg0780.21i"}) == ["2021/03/19"] * 30


def test_the_nightly_download_replaces_files_with_curl_7_68(simulated, tmp_path):
    if not (ROOT / ".venv-curl/bin/curl").exists():
        pytest.skip("needs curl 7.68 in .venv-curl, where .ci/run puts it")
    path = f"{ROOT}/.venv-curl/bin:{os.environ['PATH']}"
    assert run_blocks([("sh", "curl --version")], tmp_path, PATH=path).startswith("curl 7.68")

    def files_after_asking(address):
        nightly = blocks("gnss", {ADDRESS: address}, "Download each night with curl")[:1]
        run_blocks(nightly, tmp_path, PATH=path)
        return {p.name: p.read_bytes() for p in tmp_path.iterdir() if p.name != ".home"}

    (tmp_path / "tcpg2930.26i").write_bytes(b"old")
    assert files_after_asking(f"http://127.0.0.1:{free_port()}") == {"tcpg2930.26i": b"old"}
    with serving(simulated.app) as address:
        assert files_after_asking(address) == {
            "tcpg2930.26i": simulated.get("/forecast/today/ionex").content,
            "tcpg2940.26i": simulated.get("/forecast/tomorrow/ionex").content,
        }
