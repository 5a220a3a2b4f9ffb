"""The commands that an operator runs on a catalogue."""

import json
from datetime import UTC, date, datetime, timedelta

import pytest

from support.files import write_days
from support.processes import invoke, tecast_command
from tecast.errors import InputError


def test_a_file_is_withdrawn_by_name_and_restored_by_hash(tmp_path):
    files = write_days(tmp_path / "maps", date(2026, 3, 17), date(2026, 3, 19))
    data = "--data-dir", tmp_path / "data"
    invoke("backfill", "2026-03-17", "2026-03-19", "--archive", tmp_path / "maps", *data)

    def states(*options):
        return [
            row.split()[2] for row in invoke("files", "list", *options, *data).stdout.splitlines()
        ]

    _, sha256, *_ = invoke("files", "withdraw", files[1], *data).stdout.split()
    invoke("backfill", "2026-03-17", "2026-03-17", "--archive", tmp_path / "maps", *data)
    assert states() == ["current", "withdrawn", "current"]
    invoke("files", "restore", sha256, *data)
    assert states("--start", "2026-03-18", "--end", "2026-03-18") == ["current"]
    with pytest.raises(InputError, match="neither the name nor the hash"):
        invoke("files", "withdraw", "absent.26i", *data)


def test_status_exits_with_1_when_checked_and_not_ready(tmp_path):
    data = "--data-dir", tmp_path / "data"
    invoke("migrate", *data)
    assert invoke("status", *data).exit_code == 0
    done = tecast_command("status", "--check", *data)
    assert done.returncode == 1 and done.stderr.startswith("error: not ready")
    assert json.loads(done.stdout)["ready"] is False
    today = datetime.now(UTC).date()
    days = today - timedelta(4), today - timedelta(2)
    invoke("backfill", *days, "--archive", "simulated", *data)
    assert json.loads(invoke("status", "--check", *data).stdout)["ready"] is True
