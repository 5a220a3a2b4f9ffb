"""Running the real command, and real servers."""

import os
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import uvicorn
from typer.testing import CliRunner

from tecast_service.cli.main import app as commands

BIN = Path(sys.executable).parent
TECAST = BIN / "tecast"


def invoke(*arguments):
    """The command in this process, which is quicker. Its errors are raised."""
    return CliRunner().invoke(commands, list(map(str, arguments)), catch_exceptions=False)


def tecast_command(*arguments, env=None, cwd=None):
    command = [TECAST, *map(str, arguments)]
    return subprocess.run(
        command, env=os.environ | (env or {}), cwd=cwd, capture_output=True, text=True, timeout=900
    )


@contextmanager
def running(command, log, env=None, cwd=None):
    with log.open("w") as output:
        process = subprocess.Popen(
            list(map(str, command)),
            env=os.environ | (env or {}),
            cwd=cwd,
            stdout=output,
            stderr=output,
        )
        try:
            yield process
        finally:
            process.kill()
            process.wait()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(httpx.TransportError):
            if result := condition():
                return result
        time.sleep(0.1)
    raise TimeoutError(condition)


def wait_for_ok(url):
    return wait_until(lambda: (answer := httpx.get(url)).is_success and answer)


@contextmanager
def serving(app, port=None):
    server = uvicorn.Server(uvicorn.Config(app, port=port or free_port(), log_level="warning"))
    thread = threading.Thread(target=server.run)
    thread.start()
    try:
        wait_until(lambda: server.started)
        yield f"http://127.0.0.1:{server.config.port}"
    finally:
        server.should_exit = True
        thread.join()
