"""A throwaway Postgres on loopback, with password logins."""

import itertools
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import psycopg

from support import program
from support.processes import free_port


class Postgres:
    def __enter__(self):
        installed = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
        self.bin = Path(program("initdb", *installed)).resolve().parent
        self.folder, self.port, self._names = (
            Path(tempfile.mkdtemp()),
            free_port(),
            itertools.count(),
        )
        self._user = "postgres" if os.geteuid() == 0 else None  # It refuses to run as root.
        (self.folder / "password").write_text("secret")
        if self._user:
            shutil.chown(self.folder, self._user)
        self._run(
            "initdb",
            "-D",
            "data",
            "-U",
            "tecast",
            "-A",
            "scram-sha-256",
            "--pwfile=password",
            "-E",
            "UTF8",
            "-N",
        )
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)

    def start(self):
        # A zone far from UTC, so that nothing can lean on the server's.
        options = f"-p {self.port} -h 127.0.0.1 -k '' -F -c timezone=Pacific/Auckland"
        self._run("pg_ctl", "start", "-D", "data", "-l", "log", "-o", options)

    def stop(self):
        self._run("pg_ctl", "stop", "-D", "data", "-m", "fast")

    def new_database(self):
        name = f"catalogue_{next(self._names)}"
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)

    def url(self, name):
        return f"postgresql://tecast:secret@127.0.0.1:{self.port}/{name}"

    def _run(self, name, *arguments):
        command = [self.bin / name, *arguments]
        subprocess.run(command, cwd=self.folder, user=self._user, check=True, capture_output=True)
