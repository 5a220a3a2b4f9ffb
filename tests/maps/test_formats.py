"""What tecast writes says what it is, and reads back as that."""

import io
import time
from datetime import date

import netCDF4
import numpy as np
import pytest
from PIL import Image

from support.files import plain_file, simulated_maps, write_days
from tecast import forecast, read_ionex, write_ionex
from tecast.errors import InputError, IonexError
from tecast.maps.folders import Folder
from tecast.maps.ionex.reader import parse_ionex
from tecast.maps.ionex.writer import format_ionex
from tecast.maps.netcdf import format_netcdf
from tecast.maps.picture import format_png
from tecast.maps.products import Product

FIRST, LAST = date(2026, 3, 18), date(2026, 3, 20)
DAYS = simulated_maps(FIRST, LAST)
DAY = DAYS[0]
formats = pytest.mark.parametrize("write", [format_ionex, format_netcdf])


def best(*kinds):
    return DAY.assign_coords(kind=("time", np.repeat(kinds, [20, 5])))


@formats
@pytest.mark.parametrize("product", ["final", "rapid", "realtime", "broadcast", "unknown"])
def test_rewritten_maps_stay_what_they_are_under_any_name(write, product):
    back = parse_ionex(write(DAY.assign_attrs(product=product, middle_day=1)), "jplg0770.26i")
    assert (back.centre, back.attrs["product"]) == ("CODE", product)
    assert back.simulated and back.middle_day and np.array_equal(back.vtec, DAY.vtec)


@formats
@pytest.mark.parametrize(
    ("kinds", "product"),
    [
        (("final", "final"), "final"),
        (("final", "rapid"), "rapid"),
        (("rapid", "analysis"), "predicted"),
        (("final", "forecast"), "predicted"),
    ],
)
def test_a_best_estimate_reads_back_as_the_least_of_its_kinds(write, kinds, product):
    assert parse_ionex(write(best(*kinds)), "codg0770.26i").attrs["product"] == product


def test_a_best_estimate_says_which_hours_are_of_which_kind():
    maps = best("rapid", "forecast")
    assert b"2026-03-18T20:00 to 2026-03-19T00:00: forecast" in format_ionex(maps)
    assert parse_ionex(format_netcdf(maps), "x").kind.values.tolist() == maps.kind.values.tolist()


def test_rms_may_be_missing_for_some_maps_or_all():
    rms = (DAY.vtec * 0 + 2).where(DAY.time > DAY.time[3])
    np.testing.assert_array_equal(parse_ionex(format_ionex(DAY.assign(rms=rms)), "x").rms, rms)
    assert b"RMS MAP" not in format_ionex(DAY.assign(rms=rms * np.nan))


def test_the_bytes_do_not_depend_on_the_clock():
    before = format_netcdf(DAY), format_ionex(DAY)
    time.sleep(1.1)
    assert (format_netcdf(DAY), format_ionex(DAY)) == before


def test_netcdf_can_be_appended_to(tmp_path):
    (path := tmp_path / "maps.nc").write_bytes(
        format_netcdf(best("final", "rapid").assign_attrs(place="Zürich"))
    )
    with netCDF4.Dataset(path, "a") as file:
        assert file["kind"][-1] == "rapid" and file["vtec"].dimensions == ("time", "lat", "lon")
        file.note = "mine"
        file.createVariable("doubled", "f4", file["vtec"].dimensions)[:] = 2 * file["vtec"][:]
    assert (read_ionex(path).note, read_ionex(path).place) == ("mine", "Zürich")


def test_cut_off_netcdf_is_named():
    with pytest.raises(IonexError, match=r"^maps\.nc: is NetCDF, but cut off"):
        parse_ionex(format_netcdf(DAY)[:50_000], "maps.nc")


def test_netcdf_of_several_days_is_input_like_their_ionex(tmp_path):
    paths = write_days(tmp_path / "ionex", FIRST, LAST, [Product.FINAL])
    (path := tmp_path / "days.nc").write_bytes(format_netcdf(read_ionex(paths)))
    np.testing.assert_array_equal(forecast(read_ionex(path)).vtec, forecast(DAYS).vtec)
    as_ionex, as_netcdf = Folder(tmp_path).read(LAST)
    np.testing.assert_array_equal(as_ionex.vtec, as_netcdf.vtec)


def test_a_folder_is_joined_from_its_best_files(tmp_path, caplog):
    write_days(tmp_path / "a", FIRST, LAST, [Product.RAPID, Product.C1PG])
    final, _ = write_days(tmp_path / "z", FIRST, date(2026, 3, 19), [Product.FINAL])
    (tmp_path / "notes.txt").write_text("Mine")
    (tmp_path / "codg0790.26i").write_bytes(plain_file(Product.FINAL, LAST)[:9000])
    odd = format_ionex(DAYS[2].assign_attrs(product="broadcast"))
    (tmp_path / "ckmg0790.26i").write_bytes(odd.replace(b"2026     3", b"2026     4"))
    maps = read_ionex(tmp_path)
    assert (np.diff(maps.time) == np.timedelta64(1, "h")).all() and maps.sizes["time"] == 73
    np.testing.assert_array_equal(maps.vtec[:24], read_ionex(final).vtec[:24])
    np.testing.assert_array_equal(maps.vtec[48:], simulated_maps(LAST, LAST, Product.RAPID)[0].vtec)
    assert maps.attrs["product"] == "rapid" and "|final|" in maps.origin.values[47]
    assert "codg0790.26i" in caplog.text and "notes" not in caplog.text


def test_an_empty_final_file_gives_way_to_a_rapid_one(tmp_path):
    (rapid,) = write_days(tmp_path, FIRST, FIRST)
    write_ionex(DAY.where(False), tmp_path / "empty", day=str(FIRST))
    np.testing.assert_array_equal(read_ionex(tmp_path).vtec, read_ionex(rapid).vtec)


def test_a_named_file_that_is_bad_or_an_empty_folder_is_an_error(tmp_path):
    with pytest.raises(InputError, match="holds no IONEX file"):
        read_ionex(tmp_path)
    with pytest.raises(IonexError, match="absent: cannot be read"):
        read_ionex([*write_days(tmp_path, FIRST, FIRST), tmp_path / "absent"])


@pytest.mark.parametrize(
    ("maps", "layer", "title", "caption"),
    [
        (DAY.assign_attrs(stale=1), "vtec", "SIMULATED STALE Vertical TEC", "CODE, final maps"),
        (best("rapid", "analysis").assign(rms=DAY.vtec * np.nan), "rms", "deviation", "analysis"),
        (DAY.assign(departure=DAY.vtec).assign_attrs(caption="$_$"), "departure", "median", "$_$"),
        (DAY.assign(error=DAY.vtec - 20), "error", "Forecast less observed", "CODE"),
    ],
    ids=["observed", "best", "departure", "error"],
)
def test_a_picture_says_what_it_shows(maps, layer, title, caption):
    text = Image.open(io.BytesIO(format_png(maps, maps.time.values[22], layer))).text
    assert title in text["Title"] and caption in text["Description"]
