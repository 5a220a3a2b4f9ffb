import io
import json
import subprocess
import sys
from datetime import date

import numpy as np
import pytest
import xarray as xr
from matplotlib.image import imread
from typer.testing import CliRunner

import tecast
from support import ROOT
from support.files import LOGIN_PAGE, plain_file, write_days
from support.processes import TECAST, free_port, invoke, running, tecast_command, wait_for_ok
from tecast.errors import InputError
from tecast.forecasting.model import load_model
from tecast.forecasting.run import lead_day_of
from tecast.maps.picture import format_png
from tecast.maps.products import Product
from tecast_service.cli.main import COMMANDS, app
from tecast_service.settings import Settings

EVERY_COMMAND = [[name] for name in COMMANDS] + [
    ["models", name] for name in ("list", "promote", "rollback")
]


@pytest.fixture
def files(tmp_path):
    return write_days(tmp_path / "maps", date(2026, 3, 17), date(2026, 3, 19))


@pytest.mark.parametrize("command", EVERY_COMMAND, ids=" ".join)
def test_every_command_has_help_with_an_example(command):
    assert (
        f"tecast {command[0]}"
        in " ".join(CliRunner().invoke(app, [*command, "--help"]).output.split()).partition(
            "Example:"
        )[2]
    )


def test_help_and_serving_import_nothing_heavy():
    script = """
import sys, tecast_service.cli.main
assert "numpy" not in sys.modules
import tecast_service.cli.serve, tecast_service.cli.forecast
print(sorted({"torch"} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"


def test_a_forecast_starts_no_telemetry(files, tmp_path):
    """ONNX Runtime's would keep a device id and a queue of events in the home folder."""
    home = tmp_path / "home"
    home.mkdir()
    # Nothing inherited, which might turn it off for us; and a dead proxy, in case it is on.
    env = {"HOME": str(home), "https_proxy": "http://127.0.0.1:1"}
    subprocess.run([TECAST, "forecast", *files, "--out", tmp_path], env=env, check=True)
    assert list(home.rglob("*")) == []


def test_the_version_is_the_packages():
    assert invoke("--version").stdout == f"tecast {tecast.__version__}\n"


def test_forecast_writes_each_format_from_files_in_any_order(files, tmp_path):
    expected = tecast.forecast(files).vtec.sel(time=slice("2026-03-21", "2026-03-22T00"))
    for out in (".", "x.nc", "x.json"):
        invoke("forecast", *files[::-1], "--lead-day", 2, "--out", tmp_path / out)
    np.testing.assert_allclose(
        tecast.read_ionex(tmp_path / "tcpg0800.26i").vtec, expected, atol=0.0501
    )
    np.testing.assert_allclose(xr.load_dataset(tmp_path / "x.nc").vtec, expected, atol=1e-4)
    np.testing.assert_array_equal(
        json.loads((tmp_path / "x.json").read_text())["vtec"], expected[:-1]
    )


def test_forecast_reaches_the_models_last_lead_day_and_no_further(files, tmp_path):
    last = load_model().card.layout.lead_days
    invoke("forecast", *files, "--lead-day", last, "--out", tmp_path)
    assert (tmp_path / f"tcpg0{78 + last}0.26i").exists()
    with pytest.raises(InputError, match=f"from 1 to {last}"):
        invoke("forecast", *files, "--lead-day", last + 1, "--out", tmp_path)


def test_a_folder_and_its_files_give_the_same_forecast(files, tmp_path):
    for day in (17, 18, 19):
        (files[0].parent / f"final{day}").write_bytes(plain_file(Product.FINAL, date(2026, 3, day)))
    made = []
    for given in ([files[0].parent], sorted(files[0].parent.iterdir())):
        invoke("forecast", *given, "--out", tmp_path / "x.json")
        made.append(json.loads((tmp_path / "x.json").read_text()))
    assert made[0]["run_id"] == made[1]["run_id"] and made[0]["inputs"] == made[1]["inputs"]


def test_an_issue_time_is_passed_on(files, tmp_path):
    invoke("forecast", *files, "--issued-at", "2026-03-20 06:20", "--out", tmp_path / "x.json")
    assert json.loads((tmp_path / "x.json").read_text())["issued_at"].startswith("2026-03-20T06:20")


def test_a_picture_shows_the_hour_and_the_layer_asked_for(files, tmp_path):
    invoke("forecast", *files, "--hour", 0.5, "--layer", "RMS", "--out", out := tmp_path / "x.png")
    day = lead_day_of(tecast.forecast(files), 1)
    expected = format_png(day, np.datetime64("2026-03-20T00:30"), "rms")
    np.testing.assert_array_equal(imread(out), imread(io.BytesIO(expected)))
    assert invoke("forecast", *files, "--hour", 0, "--out", tmp_path / "x.nc").exit_code == 2


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (plain_file(Product.RAPID, date(2026, 3, 19))[:300_000], "cut off"),
        (LOGIN_PAGE, "HTML page"),
        (plain_file(Product.C1PG, date(2026, 3, 19)), "prediction"),
        (
            plain_file(Product.RAPID, date(2026, 3, 19)).replace(b"NOT AIUB", b"NOT JPL "),
            "mixed centres",
        ),
        (
            plain_file(Product.RAPID, date(2026, 3, 19)).replace(b"-180.0 180.0", b"   0.0 360.0"),
            "day and night in the wrong place",
        ),
        (plain_file(Product.RAPID, date(2026, 3, 25)), "too few days"),
    ],
    ids=range(6),
)
def test_bad_input_gets_one_line_that_names_the_file_and_the_cause(files, tmp_path, content, cause):
    (bad := tmp_path / "third.26i").write_bytes(content)
    done = tecast_command("forecast", *files[:2], bad, "--out", tmp_path / "out.nc")
    assert done.returncode == 1 and done.stderr.count("\n") == 1
    assert (
        "third.26i" in done.stderr and cause in done.stderr and not (tmp_path / "out.nc").exists()
    )


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        ("forecast maps --out tcpg0010.26i", 1, "another day's name"),
        ("forecast maps --out x.csv", 1, "names no format"),
        (
            "backfill 2026-03-17 2026-03-21 --archive maps",
            1,
            "no archive gave the maps of 2026-03-20 to 2026-03-21",
        ),
        ("backfill 2026-03-17 2026-03-01", 2, "is before START"),
        ("serve --archive nowhere --port 0", 1, "neither a folder nor"),
        ("point --lat 0 --lon 0", 1, "holds no catalogue"),
        ("evaluate maps", 1, "too few days"),
        pytest.param("train maps --config paper", 1, "tecast experiment", marks=pytest.mark.slow),
    ],
)
def test_mistakes_get_a_fitting_exit_code(files, tmp_path, arguments, code, message):
    done = tecast_command(*arguments.split(), cwd=tmp_path)
    assert done.returncode == code and message in done.stderr and "Traceback" not in done.stderr


def test_a_data_folder_may_have_any_name(tmp_path):
    assert (
        tecast_command("migrate", "--data-dir", folder := tmp_path / "a?b %41 #é").returncode == 0
    )
    assert list(tmp_path.iterdir()) == [folder] and (folder / "tecast.db").exists()


def test_an_unreachable_database_is_one_line_without_its_password():
    done = tecast_command(
        "migrate", env={"TECAST_DATABASE_URL": "postgres://me:hunter2@127.0.0.1:1/x"}
    )
    assert done.returncode == 1 and done.stderr.count("\n") == 1 and "hunter2" not in done.stderr


def test_the_demo_gets_ready_offline_in_a_folder_of_its_own(tmp_path):
    port, env = free_port(), {"TECAST_DATABASE_URL": "postgresql://127.0.0.1:1/real"}
    with running([TECAST, "demo", "--port", port], tmp_path / "log", env, tmp_path) as demo:
        wait_for_ok(f"http://127.0.0.1:{port}/ready")
        assert wait_for_ok(f"http://127.0.0.1:{port}/forecast/today").json()["simulated"]
        demo.terminate()
        assert demo.wait(60) == 0
    assert tecast_command("models", "list", "--data-dir", tmp_path / "data-demo").stdout.startswith(
        "* "
    )


def test_the_manual_lists_every_command_and_setting():
    page = (ROOT / "docs/configuration.md").read_text()
    assert [name for name in COMMANDS if f"`tecast {name}" not in page] == []
    assert [name for name in Settings.model_fields if f"`{name.upper()}`" not in page] == []


def test_evaluate_gives_rows_by_day_and_latitude_and_a_report(tmp_path):
    write_days(tmp_path / "maps", date(2026, 3, 16), date(2026, 3, 20))
    done = invoke("evaluate", tmp_path / "maps", "--json", "--report", page := tmp_path / "r.html")
    result = json.loads(done.stdout)
    assert {row["day"] for row in result["days"]} == {"2026-03-19", "2026-03-20"}
    assert len(result["scores"][0]["rmse_by_latitude"]) > 2 and "updates" not in result
    assert page.read_text().count("<img") >= 3
    assert invoke("evaluate", tmp_path / "maps", "--report", tmp_path).exit_code == 2
