import gzip
import re
import subprocess
import sys
from datetime import date

import ncompress
import numpy as np
import pytest

from support.files import LOGIN_PAGE, plain_file, record
from support.fuzzing import fuzz
from tecast import read_ionex
from tecast.errors import IonexError
from tecast.maps.folders import Folder
from tecast.maps.ionex.packing import unpack
from tecast.maps.ionex.reader import parse_ionex
from tecast.maps.products import Product, day_in_name

CLEAN = plain_file(Product.FINAL, date(2026, 3, 20))
END = record("", "END OF FILE")
HEADER_END = record("", "END OF HEADER")
FIRST_ROW = CLEAN.index(b"LAT/LON1/LON2/DLON/H") + 21
MAPS = CLEAN[CLEAN.index(HEADER_END) + 81 : -81]


def without(label):
    return re.sub(rb".{60}%s *\n" % label, b"", CLEAN)


def each_line(change):
    return b"".join(change(line) + b"\n" for line in CLEAN.splitlines())


def commented(comment):
    return CLEAN.replace(HEADER_END, comment + HEADER_END)


def with_first_values(text):
    return CLEAN[:FIRST_ROW] + text + CLEAN[FIRST_ROW + len(text) :]


FORMS = {
    "gzip": lambda: gzip.compress(CLEAN, 1),
    "compress": lambda: ncompress.compress(CLEAN),
    "CRLF": lambda: CLEAN.replace(b"\n", b"\r\n"),
    "CR": lambda: CLEAN.replace(b"\n", b"\r"),
    "byte-order mark": lambda: b"\xef\xbb\xbf" + CLEAN,
    "stripped": lambda: each_line(bytes.rstrip),
    "padded": lambda: each_line(lambda line: line.ljust(100)),
    "blank lines": lambda: each_line(lambda line: line + b"\n"),
    "no last line end": lambda: CLEAN.rstrip(),
    "UTF-8 comment": lambda: commented(record("Universität Bern, Åland …", "COMMENT")),
    "Latin-1 comment": lambda: commented(
        "Universität \x85".ljust(60).encode("latin-1") + b"COMMENT\n"
    ),
    "labels in a comment": lambda: commented(record("END OF HEADER and EXPONENT", "COMMENT")),
    "band lines without their blanks": lambda: re.sub(rb"(?m)^  (.*DLON/H)", rb"\1", CLEAN),
    "the same, label in place": lambda: re.sub(rb"(?m)^  (.*)(LAT/LON1)", rb"\1  \2", CLEAN),
    **{
        f"labels {by:+} columns": lambda by=by: re.sub(
            rb"(?m)^(.{58})..([A-Z#])", rb"\1%s\2" % (b" " * (2 + by)), CLEAN
        )
        for by in (-2, -1, 1, 2)
    },
    "hour 24": lambda: CLEAN.replace(b"    21     0     0     0", b"    20    24     0     0"),
    "fractional seconds": lambda: CLEAN.replace(
        b"     0" + b" " * 24 + b"EPOCH", b"  0.00" + b" " * 24 + b"EPOCH"
    ),
    "fractional interval": lambda: CLEAN.replace(
        record("  3600", "INTERVAL"), record("3600.0", "INTERVAL")
    ),
    "wrong last epoch": lambda: CLEAN.replace(
        b"    21     0     0     0", b"    20    23    59    24", 1
    ),
    "wrong map count": lambda: CLEAN.replace(
        record("    25", "# OF MAPS IN FILE"), record("    13", "# OF MAPS IN FILE")
    ),
    "no END OF FILE": lambda: CLEAN.removesuffix(END),
    "no INTERVAL": lambda: without(b"INTERVAL"),
    "no EXPONENT": lambda: without(b"EXPONENT"),
    "RMS and height maps": lambda: CLEAN.replace(
        END, MAPS.replace(b"TEC MAP", b"RMS MAP") + MAPS.replace(b"TEC MAP", b"HEIGHT MAP") + END
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_file_as_people_have_it_reads_like_the_clean_one(form):
    content = FORMS[form]()
    maps, clean = parse_ionex(content, "RENAMED.DAT"), parse_ionex(CLEAN, "codg0790.26i")
    assert content != CLEAN
    assert np.array_equal(maps.vtec, clean.vtec) and np.array_equal(maps.time, clean.time)
    assert (maps.centre, maps.attrs["product"]) == ("CODE", "final")


def test_every_real_file_reads_as_a_plain_loop_reads_it(shared):
    paths = [*shared.glob("gim/*/*/*"), *shared.glob("ionex-samples/*")]
    assert len(paths) == 223
    for path in paths:
        maps, text = read_ionex(path), unpack(path.read_bytes()).decode("latin-1")
        last_map = text[text.rindex("START OF TEC MAP") : text.rindex("END OF TEC MAP")]
        rows = [row.rstrip() for row in last_map.split("\n")[2:-1] if "LAT" not in row]
        values = np.array([int(row[i : i + 5]) for row in rows for i in range(0, len(row), 5)])
        expected = np.where(values == 9999, np.nan, values / 10).reshape(71, 73)
        np.testing.assert_array_equal(maps.vtec[-1], expected, path.name)
        assert maps.sizes["time"] == text.count("START OF TEC MAP")


@pytest.mark.parametrize(
    ("name", "centre", "product"),
    [
        ("COD0OPSFIN_20250010000_01D_01H_GIM.INX.gz", "CODE", "final"),
        ("COD0OPSRAP_20242310000_01D_01H_GIM.INX.gz", "CODE", "rapid"),
        ("c1pg0460.14i.Z", "CODE", "c1pg"),
        ("c2pg1520.19i.Z", "CODE", "c2pg"),
        ("gpsg0950.19i.Z", "CODE", "broadcast"),
        ("igsg0950.19i.Z", "IGS", "final"),
        ("igrg0950.19i.Z", "IGS", "rapid"),
        ("carg0950.19i.Z", "CAS", "unknown"),
        ("jplg0950.19i.Z", "JPL", "final"),
    ],
)
def test_a_renamed_file_stays_what_it_is(shared, name, centre, product):
    maps = parse_ionex((shared / "ionex-samples" / name).read_bytes(), "download")
    assert (maps.centre, maps.attrs["product"]) == (centre, product)


@pytest.mark.parametrize(
    ("name", "title", "product"),
    [
        ("codg0790.26i", "CODE'S KLOBUCHAR-STYLE IONOSPHERE MODEL FOR DAY 079", "broadcast"),
        ("CKMG0790.26I.Z", "Maps", "broadcast"),
        ("irtg0790.26i", "IGS COMBINED Ionosphere maps", "realtime"),
        ("uadg0790.26i", "Maps", "realtime"),
        ("JPL0OPSRTS_20260790000_01D_05M_GIM.INX", "JPL'S GLOBAL IONOSPHERE MAPS", "realtime"),
        ("maps.inx", "Real-time maps", "realtime"),
        ("maps.inx", "Maps", "unknown"),
        ("xyzg0790.26i", "Maps", "unknown"),
        ("XYZ0OPSFIN_20260790000_01D_01H_GIM.INX", "Maps", "unknown"),
        ("ESA0OPSFIN_20260790000_01D_01H_GIM.INX", "Maps", "final"),
        ("jprg0790.26i", "JPL'S GLOBAL IONOSPHERE MAPS", "rapid"),
        ("codg0790.26i", "CODE'S RAPID IONOSPHERE MAPS", "rapid"),
    ],
)
def test_a_file_is_final_or_rapid_only_on_evidence(name, title, product, tmp_path):
    content = CLEAN.replace(
        record("SIMULATED FINAL IONOSPHERE MAPS", "COMMENT"), record(title, "COMMENT")
    )
    assert parse_ionex(content, name).attrs["product"] == product
    (tmp_path / name).write_bytes(content)
    offered = [maps.attrs["product"] for maps in Folder(tmp_path).read(date(2026, 3, 20))]
    assert offered == [product]


def test_a_name_claims_only_a_day_that_its_year_has():
    names = ("codg3660.24i", "codg3660.26i", "codg0000.26i")
    assert list(map(day_in_name, names)) == [date(2024, 12, 31), None, None]


def test_odd_files_read_as_what_they_are(shared):
    stream, model = map(read_ionex, sorted((shared / "odd-files").iterdir()))
    assert (stream.attrs["product"], model.attrs["product"]) == ("realtime", "broadcast")
    assert stream.vtec[0, :2, 0].values.tolist() == [28.8, 28.5]
    assert not Folder(shared / "odd-files").observed_days


def test_a_middle_day_is_told_from_a_last_day(shared):
    final, rapid = (read_ionex(path) for path in sorted(shared.glob("ionex-samples/COD*"))[:2])
    assert (final.middle_day, rapid.middle_day) == (1, 0)


def test_touching_values_gaps_zeros_and_negatives():
    row = parse_ionex(with_first_values(b"1234510000 9999    0  -14"), "x").vtec[0, 0, :5]
    np.testing.assert_array_equal(row, [1234.5, 1000, np.nan, 0, -1.4])


def test_an_exponent_inside_a_map_rescales_what_follows():
    second_band = CLEAN.index(b"    85.0-180.0")
    content = CLEAN[:second_band] + record("    -2", "EXPONENT") + CLEAN[second_band:]
    changed, clean = (parse_ionex(one, "x").vtec.values.reshape(-1, 73) for one in (content, CLEAN))
    np.testing.assert_allclose(changed, np.vstack([clean[:1], clean[1:] / 10]))


BAD = {
    "is empty": lambda: b"",
    "HTML page": lambda: LOGIN_PAGE,
    "is not IONEX": lambda: b"Dear colleague,",
    "cut off: its header": lambda: CLEAN[:500],
    "cut off inside map 13": lambda: CLEAN[: len(CLEAN) // 2],
    "cut off after 24 of 25 maps": lambda: CLEAN[
        : CLEAN.index(record("    25", "START OF TEC MAP"))
    ],
    "cut off: its gzip": lambda: gzip.compress(CLEAN, 1)[:9000],
    "cut off inside map": lambda: ncompress.compress(CLEAN)[:9000],
    "has a damaged value": lambda: with_first_values(b"  1x3"),
    "rows of values instead": lambda: CLEAN[:FIRST_ROW] + CLEAN[FIRST_ROW + 81 :],
    "does not hold the values": lambda: CLEAN[:FIRST_ROW] + CLEAN[FIRST_ROW + 5 :],
    "not on the header's grid": lambda: CLEAN.replace(b"    85.0-180.0", b"    80.0-180.0", 1),
    "bands outside any map": lambda: CLEAN.replace(b"OF TEC MAP", b"OFTEC MAP ", 2),
    "several files joined": lambda: CLEAN + CLEAN,
    "claims 1000000000 maps": lambda: CLEAN.replace(
        record("    25", "# OF MAPS IN FILE"), record("1000000000", "# OF MAPS IN FILE")
    ),
    "limit of 1441 nodes": lambda: CLEAN.replace(
        b"  -180.0 180.0   5.0  ", b"  -180.0 180.0 .0001  "
    ),
}


@pytest.mark.parametrize("cause", BAD)
def test_a_bad_file_gets_one_line_with_its_name_and_the_cause(cause):
    with pytest.raises(IonexError, match=rf"^codg0790\.26i: .*{cause}.*\Z"):
        parse_ionex(BAD[cause](), "codg0790.26i")


def test_bombs_are_refused_under_a_memory_cap(tmp_path):
    (tmp_path / "gzip").write_bytes(gzip.compress(bytes(2**24)) * 256)
    (tmp_path / "compress").write_bytes(ncompress.compress(bytes(2**27)))
    (tmp_path / "lines").write_bytes(gzip.compress(CLEAN.replace(END, b"\n" * 60_000_000), 1))
    script = """
import resource, sys, tecast
resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
for path in sys.argv[1:]:
    try:
        tecast.read_ionex(path)
    except tecast.TecastError as error:
        print(error)
"""
    printed = subprocess.check_output(
        [sys.executable, "-c", script, *tmp_path.iterdir()], text=True
    )
    assert printed.count("the limit of") == 3


def test_damage_gives_maps_or_our_own_error():
    outcomes = fuzz("ionex", range(3000))
    assert outcomes["read"] > 100 and outcomes["refused"] > 1000
