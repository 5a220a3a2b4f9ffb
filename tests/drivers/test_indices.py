import re
from datetime import UTC, datetime

import numpy as np
import pytest

from support.fuzzing import GFZ, fuzz
from tecast.drivers.index_files import parse_indices, read_indices
from tecast.errors import IndicesError
from tecast_service.archives.simulated import simulated_indices

CLEAN = simulated_indices(datetime(2025, 3, 20, tzinfo=UTC), 40).partition(b"\n")[2]
HEADER, *ROWS = CLEAN.split(b"\n")
START = np.datetime64("2025-03-20T00:00:00")
FORMS = {
    "mark and CRLF": b"\xef\xbb\xbf" + CLEAN.replace(b"\n", b"\r\n"),
    "semicolons and decimal commas": b"\n".join(
        [HEADER.replace(b",", b";"), *(r.replace(b",", b";").replace(b".", b",") for r in ROWS)]
    ),
    "tabs": CLEAN.replace(b",", b"\t"),
    "quoted": re.sub(rb"[^,\n]+", rb'"\g<0>"', CLEAN),
    "title and empty rows": b"Space weather,,\n\n" + CLEAN + b"\n,,,,,,,,,,\n\n",
    "newest first": b"\n".join([HEADER, *ROWS[::-1]]),
    "a repeated row": b"\n".join([HEADER, ROWS[0], *ROWS]),
    "times on the dates": re.sub(rb"(\d{4}-\d\d-\d\d)", rb"\1 00:00:00", CLEAN),
    "lower case": CLEAN.lower(),
    "an index column": b"\n".join([b"," + HEADER, *(b"%d,%s" % pair for pair in enumerate(ROWS))]),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_file_from_a_spreadsheet_gives_the_same_history(form):
    history, clean = (parse_indices(one, "x").history(START) for one in (FORMS[form], CLEAN))
    assert all(map(np.array_equal, history, clean))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (
            re.sub(rb"(\d{4})-(\d\d)-(\d\d)", rb"\3/\2/\1", CLEAN),
            "'08/02/2025'; write it as YYYY-MM-DD",
        ),
        (CLEAN.replace(b"F10.7_OBS", b"FLUX"), "no column F10.7_OBS"),
        (HEADER + b"\n2025-03-01,2.667,1,1,1,1,1,1,1,150,OBS", "Kp x 10"),
        (HEADER + b"\n2025-03-01,3,1,2,1,4,5,1,1,150,OBS", "Kp x 10"),
        (re.sub(rb"[\d.]+,OBS", b"high,OBS", CLEAN), "'high' in column F10.7_OBS"),
        (b"<html>Slow down</html>", "neither CelesTrak's"),
    ],
    ids=range(6),
)
def test_an_ambiguous_file_gets_its_cause(content, cause):
    with pytest.raises(IndicesError, match=f"^sw.csv: .*{cause}"):
        parse_indices(content, "sw.csv")


def test_the_real_file_has_the_may_2024_storm_and_no_predictions(index_file):
    indices = read_indices(index_file)
    kp, flux = indices.history(np.datetime64("2024-05-11"))
    np.testing.assert_allclose(kp[-9::3], [23 / 3, 26 / 3, 26 / 3])
    assert flux[-1] == 223.4
    assert indices.days[-1] == np.datetime64("2026-08-06")
    assert indices.history(np.datetime64("2026-08-09")) is None


def test_gfz_gives_kp_as_it_is_and_gaps_as_minus_one():
    indices = parse_indices(GFZ.replace(b"2.000", b"-1.000"), "gfz")
    np.testing.assert_allclose(indices.kp[0, 2:6], [7 / 3, np.nan, 11 / 3, 23 / 3])
    assert indices.flux[0] == 223.4
    assert indices.between(indices.days[0], START).nowcast and not parse_indices(CLEAN, "x").nowcast


@pytest.mark.parametrize("bad", [b"-1", b"5", b"2.5", b"9999", b"999.9", b"?", b"inf"])
@pytest.mark.parametrize("column", [2, 9])
def test_one_bad_value_is_a_gap(bad, column):
    cells = ROWS[3].split(b",")
    cells[column] = bad
    read, clean = (
        np.column_stack([(indices := parse_indices(one, "x")).kp, indices.flux])
        for one in (CLEAN.replace(ROWS[3], b",".join(cells)), CLEAN)
    )
    clean[3, column - 1] = np.nan
    np.testing.assert_array_equal(read, clean)


def test_a_value_is_unknown_until_it_has_been_measured():
    known = parse_indices(CLEAN, "x").known_at(np.datetime64("2025-03-20T07:00"))
    assert np.isfinite(known.kp[-1]).tolist() == [True] * 2 + [False] * 6
    assert np.isfinite(known.flux[-2:]).tolist() == [True, False]


def test_damage_gives_indices_or_our_own_error():
    outcomes = fuzz("indices", range(500))
    assert outcomes["read"] > 50 and outcomes["refused"] > 50
