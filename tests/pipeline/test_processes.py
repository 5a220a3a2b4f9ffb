"""Real processes, killed and doubled."""

import json
import os
import random
import shutil
import signal
import subprocess
import sys
import time
from datetime import date

import pytest
from sqlalchemy import select

from support import ROOT
from support.files import write_days
from support.processes import TECAST, running, tecast_command, wait_until
from support.streams import live_the_story, with_stream
from tecast.maps.products import Product
from tecast_service.catalogue import state
from tecast_service.catalogue.base import Base
from tecast_service.catalogue.database import Catalogue

pytestmark = pytest.mark.slow
FIRST, LAST = date(2026, 3, 1), date(2026, 3, 24)
VARIES = {"id", "truth_id", "reference_id", "fetched_at", "issued_at", "number"}
TABLES = "source_files", "runs", "verifications", "score_sums", "served_sums", "update_sums"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    maps = tmp_path_factory.mktemp("maps")
    write_days(maps, FIRST, LAST, [Product.RAPID, Product.FINAL, Product.C1PG])
    return maps


def backfill(folder):
    return ["backfill", str(FIRST), str(LAST), "--archive", str(folder)]


def contents(url, tables=TABLES):
    """Without the runs that a first start makes before it has all their history."""
    catalogue, held = Catalogue(url), {}
    with catalogue.read() as session:
        for table in (Base.metadata.tables[name] for name in tables):
            rows = select(*(column for column in table.c if column.name not in VARIES))
            if table.name == "runs":
                rows = rows.where(table.c.scored | (table.c.kind == "update"))
            held[table.name] = sorted(map(repr, session.execute(rows)))
    catalogue.close()
    return {name: (len(rows), hash(tuple(rows))) for name, rows in held.items()}


@pytest.fixture(scope="module")
def clean(folder, tmp_path_factory):
    data = tmp_path_factory.mktemp("clean")
    assert tecast_command(*backfill(folder), "--data-dir", data).returncode == 0
    held = contents(f"sqlite:///{data}/tecast.db")
    assert (held["source_files"][0], held["runs"][0]) == (72, 22)
    return held


def test_twenty_kills_end_as_one_clean_pass(folder, clean, new_database):
    env, rng, kills = {"TECAST_DATABASE_URL": new_database()}, random.Random(0), 0
    while kills < 20:
        with subprocess.Popen(
            [TECAST, *backfill(folder)], env=os.environ | env, stderr=subprocess.PIPE
        ) as process:
            if kills < 2:  # While it starts and migrates.
                time.sleep(rng.uniform(0.6, 1.4))
            else:  # Once its progress bar is up.
                process.stderr.read(1)
                time.sleep(rng.uniform(0, 0.45))
            process.kill()
        if process.returncode == 0:  # It finished first, so the remaining kills get fresh work.
            assert contents(env["TECAST_DATABASE_URL"]) == clean
            env = {"TECAST_DATABASE_URL": new_database()}
        else:
            assert process.returncode == -signal.SIGKILL
            kills += 1
    assert tecast_command(*backfill(folder), env=env).returncode == 0
    assert contents(env["TECAST_DATABASE_URL"]) == clean


def test_two_workers_do_each_job_once_and_stop_cleanly(folder, clean, new_database, tmp_path):
    env, logs = {"TECAST_DATABASE_URL": new_database()}, [tmp_path / "a", tmp_path / "b"]
    command = [TECAST, "worker", "--archive", folder]
    with running(command, logs[0], env) as first, running(command, logs[1], env) as second:
        wait_until(lambda: all("forecasting with" in log.read_text() for log in logs))
        catalogue = Catalogue(env["TECAST_DATABASE_URL"])

        def ticked():
            with catalogue.read() as session:
                return state.get(session, state.LAST_TICK)

        wait_until(ticked)
        catalogue.close()
        for process in (first, second):
            process.terminate()
            assert process.wait(60) == 0
    events = [json.loads(line)["event"] for log in logs for line in log.read_text().splitlines()]
    counts = [sum(one.startswith(word) for one in events) for word in ("took in", "stopped")]
    assert counts == [72, 2]
    assert 22 <= sum(event.startswith("issued") for event in events) <= 24
    assert contents(env["TECAST_DATABASE_URL"]) == clean


def test_kills_among_updates_end_as_one_clean_pass(new_database, tmp_path):
    clean, killed, rng, kills = new_database(), new_database(), random.Random(0), 0
    with_stream(root := tmp_path / "sources")  # Updates name their stream, so both use one folder.
    live_the_story(clean, root)
    shutil.rmtree(root)
    with_stream(root)
    command = [sys.executable, "-m", "support.streams", killed, root]
    while kills < 6:
        with subprocess.Popen(command, cwd=ROOT / "tests", stdout=subprocess.PIPE) as process:
            process.stdout.readline()
            time.sleep(rng.uniform(0.5, 3))
            process.kill()
        if process.returncode == 0:
            break
        assert process.returncode == -signal.SIGKILL
        kills += 1
    live_the_story(killed, root)
    tables = "runs", "analyses", "score_sums", "served_sums", "update_sums"
    assert kills and contents(killed, tables) == contents(clean, tables)
    assert contents(clean, tables)["runs"][0] == 5 + 4  # Daily runs, and updates.
