"""A signal stops a process, whenever it comes and whichever thread it lands on."""

import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

from support.hosts import Reply
from support.processes import TECAST, running, wait_until
from tecast_service.clock import Clock, Stopping

each_process = pytest.mark.parametrize(
    "command", [["worker"], ["serve", "--port", 0]], ids=["worker", "serve"]
)
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's /proc")
BEHIND_A_MIGRATION = """
from tecast_service.cli.catalogue import open_catalogue
from tecast_service.cli.scheduling import scheduling
from tecast_service.cli.signals import until_signalled

with open_catalogue(archive=["."]) as (settings, catalogue), catalogue.lock("migration"):
    with until_signalled(catalogue.clock.stop), scheduling(settings, catalogue):
        catalogue.clock.sleep(600)
print("stopped")
"""


def catches_sigterm(process):
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(status.split("SigCgt:")[1].split()[0], 16) >> (signal.SIGTERM - 1) & 1


@pytest.mark.slow
@on_linux
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
@each_process
def test_a_signal_that_lands_on_another_thread_stops_it(command, number, hosts, tmp_path):
    hosts.fault = lambda host, path: Reply(404)
    command = [TECAST, *command, "--archive", hosts.url("storage")]
    with running(command, tmp_path / "log", cwd=tmp_path) as process:
        wait_until(lambda: len(hosts.requests) > 10)
        _main, oldest_other, *_ = Path(f"/proc/{process.pid}/task").iterdir()
        os.kill(int(oldest_other.name), number)  # Linux offers it first to the thread named.
        assert process.wait(60) == 0


def test_sigterm_stops_a_server_that_is_not_quite_up(tmp_path):
    command = [TECAST, "serve", "--port", "0", "--no-scheduler"]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as server:
        try:
            assert "serving on" in server.stderr.readline()
            time.sleep(0.002)  # Into the start of its event loop.
            server.terminate()
            assert server.wait(60) == 0
        finally:
            server.kill()


@on_linux
def test_sigterm_stops_a_worker_that_waits_for_a_migration(tmp_path):
    command, log = [sys.executable, "-c", BEHIND_A_MIGRATION], tmp_path / "log"
    with running(command, log, cwd=tmp_path) as worker:
        wait_until(lambda: catches_sigterm(worker))
        worker.terminate()
        assert worker.wait(60) == 0
    assert "stopped" in log.read_text() and "Traceback" not in log.read_text()


@pytest.mark.slow
@each_process
def test_sigterm_stops_it_in_the_middle_of_a_stalled_download(command, hosts, tmp_path):
    hosts.fault = lambda host, path: Reply(200, stall=200) if "GIM" in path else Reply(404)
    command = [TECAST, *command, "--archive", hosts.url("storage")]
    with running(command, tmp_path / "log", {"TECAST_TIMEOUT_SECONDS": "200"}, tmp_path) as process:
        wait_until(lambda: any("GIM" in request.path for request in hosts.requests))
        process.terminate()
        assert process.wait(60) == 0


def test_a_stop_ends_a_long_sleep():
    clock = Clock()
    clock.sleep(0.01)
    threading.Timer(0.05, clock.stop).start()
    with pytest.raises(Stopping):
        clock.sleep(600)
