"""`tecast mirror`, against a real server on simulated maps."""

from contextlib import contextmanager
from datetime import date

import pytest
from fastapi import Response

import tecast
from support.files import plain_file
from support.processes import (
    TECAST,
    free_port,
    invoke,
    running,
    serving,
    tecast_command,
    wait_until,
)
from support.service import Service, at
from tecast.errors import TecastError
from tecast.maps.ionex.header import SIMULATED_MARK
from tecast.maps.ionex.packing import unpack
from tecast.maps.ionex.reader import parse_ionex
from tecast.maps.ionex.writer import format_ionex
from tecast.maps.products import Product

TODAY = "--start", "2026-10-20", "--end", "2026-10-20"


class Watched:
    """Notes each request's path and status. `replies` stand in for the server's own."""

    def __init__(self, served):
        self.served, self.seen, self.replies = served, [], {}

    async def __call__(self, scope, receive, send):
        async def noting(message):
            if message["type"] == "http.response.start":
                self.seen.append((scope["path"], message["status"]))
            await send(message)

        await self.replies.get(scope.get("path"), self.served)(scope, receive, noting)


@contextmanager
def mirroring(service, folder):
    with serving(server := Watched(service.app)) as url:

        def run(*options):
            server.seen.clear()
            return invoke("mirror", folder, "--server", url, *options).stdout

        run.server, run.url = server, url
        yield run


@pytest.fixture
def mirror(simulated, tmp_path):
    with mirroring(simulated, tmp_path) as run:
        yield run


def names(folder):
    return sorted(str(p.relative_to(folder)) for p in folder.rglob("[!.]*.*"))


def test_it_writes_each_days_best_estimate_under_tecasts_own_name(mirror, simulated, tmp_path):
    printed = mirror("--start", "2026-10-18", "--end", "2026-10-21")
    assert names(tmp_path) == [f"tcbg{day}0.26i" for day in (291, 292, 293, 294)]
    assert printed.count("(simulated)") == 4
    expected = simulated.get("/best/2026-10-21/ionex").content
    assert (tmp_path / "tcbg2940.26i").read_bytes() == expected


def test_other_names_are_given_when_asked_for_and_the_header_stays_true(mirror, tmp_path):
    styles = "spinifex", "MintPy", "rmextract", "%Y/%j/igsg%j0.%yi.Z"
    mirror(*TODAY, *(f"--names={style}" for style in styles))
    assert names(tmp_path) == [
        "2026/293/igsg2930.26i.Z",
        "COD0OPSFIN_20262930000_01D_01H_GIM.INX.gz",
        "CODG2930.26I",
        "JPL0OPSFIN_20262930000_01D_02H_GIM.INX",
        "JPL0OPSFIN_20262930000_01D_02H_GIM.INX.gz",
    ]
    assert (tmp_path / "2026/293/igsg2930.26i.Z").read_bytes().startswith(b"\x1f\x9d")
    for name in names(tmp_path):
        attrs = tecast.read_ionex(tmp_path / name).attrs
        assert (attrs["centre"], attrs["product"]) == ("tecast", "predicted")


def test_a_current_folder_costs_one_request_and_a_lost_file_comes_back(mirror, tmp_path):
    mirror(*TODAY)
    assert mirror(*TODAY) == "" and mirror.server.seen == [("/best", 200)]
    whole = (file := tmp_path / "tcbg2930.26i").read_bytes()
    for spoil in (file.unlink, lambda: file.write_bytes(whole[:5000])):
        spoil()
        assert file.name in mirror(*TODAY) and file.read_bytes() == whole
    (tmp_path / ".tecast-mirror.json").write_text("{")
    assert mirror(*TODAY) == ""


def test_a_new_version_of_an_unchanged_day_is_not_downloaded(mirror):
    mirror(*TODAY)
    listing = '{"days": [{"day": "2026-10-20", "version": "new"}], "simulated": true}'
    mirror.server.replies["/best"] = Response(listing)
    assert mirror(*TODAY) == "" and ("/best/2026-10-20/ionex", 304) in mirror.server.seen


@pytest.mark.parametrize("case", ["another's", "damaged", "real"])
def test_a_file_that_is_not_its_own_is_kept(mirror, simulated, tmp_path, caplog, case):
    ours = simulated.get("/best/2026-10-20/ionex").content
    content = {
        "another's": plain_file(Product.FINAL, date(2026, 10, 20)).replace(b"tecast ", b"ADDNEQ2"),
        "damaged": b"\x1f\x8b and no more",
        "real": ours.replace(SIMULATED_MARK.encode(), b" " * len(SIMULATED_MARK)),
    }[case]
    (file := tmp_path / "CODG2930.26I").write_bytes(content)
    for _ in range(2):
        assert mirror(*TODAY, "--names", "rmextract") == ""
    assert file.read_bytes() == content and caplog.text.count(f"kept {file}") == 1


def test_a_bad_answer_keeps_the_old_file_and_holds_up_no_other_day(mirror, simulated, tmp_path):
    whole = simulated.get("/best/2026-10-20/ionex").content
    (file := tmp_path / "tcbg2930.26i").write_bytes(whole)
    mirror.server.replies["/best/2026-10-20/ionex"] = Response(whole[:500_000])
    with pytest.raises(TecastError, match=r"1 of 2 days failed.*cut off"):
        mirror("--start", "2026-10-19", "--end", "2026-10-20")
    assert file.read_bytes() == whole and names(tmp_path) == ["tcbg2920.26i", file.name]


def test_a_day_with_gaps_is_skipped_until_it_changes(mirror, simulated, tmp_path, caplog):
    maps = parse_ionex(simulated.get("/best/2026-10-20/ionex").content, "best")
    holed = format_ionex(maps.assign(vtec=maps.vtec.where(maps.lat != 50)))
    mirror.server.replies["/best/2026-10-20/ionex"] = Response(holed)
    assert mirror(*TODAY) + mirror(*TODAY) == "" and names(tmp_path) == []
    assert caplog.text.count("have gaps") == 1


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--names", "maps.inx"], "a pattern with the year and the day"),
        (["--names", "codg%j0.inx"], "a pattern with the year and the day"),
        (["--start", "2030-01-01"], "no maps of those days"),
        (["--server", "localhost:8000"], "not a valid http"),
    ],
)
def test_mistakes_are_named_and_write_nothing(mirror, tmp_path, options, cause):
    with pytest.raises(TecastError, match=cause):
        mirror(*options)
    assert not list(tmp_path.iterdir())


def test_an_address_that_is_not_tecasts_is_one_line(mirror, tmp_path):
    done = tecast_command("mirror", tmp_path, "--server", f"{mirror.url}/static")
    assert done.returncode == 1 and done.stderr.endswith("version 0.2 or later\n")


@pytest.mark.slow
def test_left_running_it_outlives_the_server_and_replaces_a_forecast(tmp_path):
    url, port = f"sqlite:///{tmp_path}/tecast.db", free_port()
    service = Service(url, at("2026-10-20 12:00"), archive=["simulated"], indices="simulated")
    service.backfill(date(2026, 10, 16), date(2026, 10, 19))
    file, log = tmp_path / "ionex/tcbg2930.26i", tmp_path / "log"
    command = [TECAST, "mirror", file.parent, "--server", f"http://127.0.0.1:{port}", *TODAY]
    with running([*command, "--every", 0.01], log) as process:
        wait_until(lambda: "trying again" in log.read_text())
        with serving(service.app, port):
            wait_until(file.exists)
            with file.open("rb") as reader:
                service.clock.time = at("2026-10-21 12:00")
                service.backfill(date(2026, 10, 20), date(2026, 10, 20))
                wait_until(lambda: b"PREDICTED" not in file.read_bytes())
                assert b"PREDICTED" in (old := unpack(reader.read())) and b"END OF FILE" in old
        process.terminate()
        assert process.wait(60) == 0
    service.close()
