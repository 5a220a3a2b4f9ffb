import re
import subprocess
from datetime import date

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support import program, rtklib
from tecast import read_ionex, write_ionex
from tecast.errors import InputError, IonexError
from tecast.maps.dataset import make_maps
from tecast.maps.ionex.reader import parse_ionex
from tecast.maps.ionex.writer import format_ionex
from tecast.maps.products import TECAST_NAME

STATION = (-3962108.673, 3381309.574, 3668678.638)
HALF_A_DIGIT = 0.0501


@pytest.fixture(scope="module")
def exported(march_run, tmp_path_factory):
    path = tmp_path_factory.mktemp("export") / TECAST_NAME.short(date(2021, 3, 19))
    write_ionex(march_run, path)
    return path


@given(st.integers(0, 2**32), st.integers(1, 4), st.integers(1, 9), st.integers(1, 40))
def test_write_then_read_is_the_identity(seed, times, rows, columns):
    random = np.random.default_rng(seed)
    vtec = random.uniform(-20, 999, (times, rows, columns))
    vtec[random.random(vtec.shape) < 0.1] = np.nan
    vtec[0, 0, 0] = 7
    grid = {"lat": 10 - 2.5 * np.arange(rows), "lon": -180 + 5.0 * np.arange(columns)}
    maps = make_maps(np.datetime64("2024-02-29T22") + 2 * np.arange(times), vtec, vtec / 7, **grid)
    back = parse_ionex(format_ionex(maps), "x")
    for name in ("vtec", "rms", "lat", "lon"):
        np.testing.assert_allclose(back[name], maps[name], atol=HALF_A_DIGIT)
    assert np.array_equal(back.time, maps.time)


def test_a_day_has_13_maps_and_is_marked_as_our_prediction(exported, march_run):
    back, text = read_ionex(exported), exported.read_text("ascii")
    assert np.array_equal(back.time, np.datetime64("2021-03-19T00") + 2 * np.arange(13))
    assert (back.centre, back.attrs["product"]) == ("tecast", "predicted")
    assert f"Run {march_run.run_id}, lead day 1" in text and "not predicted" in text
    assert len(back.code_biases.splitlines()) >= 30
    assert "AIUB" not in text and "CODE'S" not in text and back.vtec.min() >= 0.1


def test_rtklib_reads_back_the_values(exported, march_run):
    navigation = rtklib.read(exported)
    for ours, theirs in ("vtec", "data"), ("rms", "rms"):
        np.testing.assert_allclose(
            rtklib.grids(navigation, theirs), march_run[ours][:13], atol=HALF_A_DIGIT
        )


def test_spinifex_reads_back_the_values(exported, march_run):
    from spinifex.ionospheric.ionex_parser import read_ionex as their_reader

    theirs = their_reader(exported)
    np.testing.assert_allclose(theirs.tec.swapaxes(1, 2), march_run.vtec[:13], atol=HALF_A_DIGIT)
    np.testing.assert_allclose(theirs.times.mjd, 59292 + np.arange(13) / 12, rtol=0, atol=1e-6)


def test_gnssanalysis_reads_back_the_values_and_the_long_name(exported, march_run):
    from gnssanalysis.filenames import determine_properties_from_filename
    from gnssanalysis.gn_io.ionex import read_ionex as their_reader

    values = their_reader(str(exported)).xs("TEC", level="Type").to_numpy().reshape(13, 71, 73)
    np.testing.assert_allclose(values, march_run.vtec[:13], atol=HALF_A_DIGIT)
    named = determine_properties_from_filename(TECAST_NAME.long(date(2021, 3, 19)))
    assert (named["solution_type"], named["start_epoch"].date()) == ("PRD", date(2021, 3, 19))


def test_the_header_has_once_each_what_glab_insists_on(exported):
    header = exported.read_text().partition("END OF HEADER")[0]
    for label in (
        "FIRST MAP",
        "LAST MAP",
        "INTERVAL",
        "# OF MAPS",
        "BASE RADIUS",
        "DIMENSION",
        "EXPONENT",
        "DHGT",
        "DLAT",
        "DLON",
    ):
        assert header.count(label) == 1, label
    assert re.search("^  NONE +MAPPING FUNCTION", header, re.M) and header.startswith("     1.0")


def test_rnx2rtkp_positions_better_with_the_forecast_than_without(exported, shared, tmp_path):
    def errors(model):
        options = (
            f"pos1-ionoopt={model}\npos1-tropopt=saas\npos1-navsys=1\nfile-ionofile={exported}\n"
        )
        (tmp_path / "conf").write_text(options)
        data = [shared / "rinex" / name for name in ("SEPT078M1.21O", "SEPT078M.21P")]
        command = [program("rnx2rtkp"), "-k", tmp_path / "conf", "-p", "0", "-m", "10", "-e", *data]
        solved = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        return np.linalg.norm(
            np.loadtxt(solved.splitlines(), comments="%", usecols=(2, 3, 4)) - STATION, axis=1
        )

    corrected, uncorrected = (
        np.sqrt(np.mean(errors(model) ** 2)) for model in ("ionex-tec", "off")
    )
    print(f"3-D RMS {corrected:.2f} m, and {uncorrected:.2f} m uncorrected")
    assert len(errors("ionex-tec")) == 60
    assert corrected < uncorrected == pytest.approx(2.29, abs=0.01)


def test_a_failed_write_leaves_the_old_file(march_run, tmp_path):
    (path := tmp_path / "tcpg0780.21i").write_text("old")
    with pytest.raises(IonexError, match="cannot hold vtec"):
        write_ionex(march_run * 1000, path)
    with pytest.raises(InputError, match="no maps of 2021-03-24"):
        write_ionex(march_run, tmp_path / "tcpg0830.21i")
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [(path.name, "old")]
