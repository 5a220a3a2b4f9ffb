"""Files that are wrong, replaced, deleted, withdrawn or half written."""

import numpy as np
import pytest

from support.files import plain_file, simulated_maps, write_days
from support.service import october, on_sqlite, pick
from tecast.errors import InputError
from tecast.maps.ionex.writer import format_ionex
from tecast.maps.products import CODE_NAMES, Product
from tecast_service.archives.simulated import simulated_indices
from tecast_service.catalogue.tables import Run, SourceFile
from tecast_service.pipeline.withdrawal import restore, withdraw

RAPID_19 = f"{CODE_NAMES[Product.RAPID].long(october(19))}.gz"


def write_changed(folder, day, product, factor):
    (maps,) = simulated_maps(october(day), october(day), product)
    title = f"{product.upper()} IONOSPHERE MAPS"
    content = format_ionex(maps.assign(vtec=maps.vtec * factor), run_by="AIUB", title=title)
    (path := folder / f"{CODE_NAMES[product].long(october(day))}.gz").write_bytes(content)
    return path


def newest_input(one):
    return one.json("/forecast/today")["inputs"][-1]


def bad_files(one):
    return " ".join(file["reason"] for file in one.json("/status")["bad_files"])


@on_sqlite
@pytest.mark.parametrize("factor", [np.nan, 0.1])
def test_a_bad_rapid_file_gives_way_to_the_final_and_is_named_until_deleted(
    service, folder, factor
):
    write_days(folder, october(19), october(19), [Product.FINAL])
    bad = write_changed(folder, 19, Product.RAPID, factor)
    one = service("2026-10-20 06:30", archive=[str(folder)])
    one.tick()
    assert newest_input(one)["product"] == "final" and bad.name in bad_files(one)
    bad.unlink()
    one.tick()
    assert newest_input(one)["product"] == "final" and not bad_files(one)


@on_sqlite
def test_a_bad_final_file_is_not_truth(live, folder):
    before = live.json("/skill")
    bad = write_changed(folder, 19, Product.FINAL, np.nan)
    live.tick()
    assert live.json("/skill") == before and bad.name in bad_files(live)


@on_sqlite
def test_with_only_a_bad_file_there_is_no_run_until_it_is_replaced(service, folder):
    write_changed(folder, 19, Product.RAPID, 0.1)
    one = service("2026-10-20 06:30", archive=[str(folder)])
    one.tick()
    assert one.json("/forecast/today")["lead_day"] == 2
    assert RAPID_19 in one.json("/status")["waiting_for"]
    write_days(folder, october(19), october(19))
    one.tick()
    assert one.json("/forecast/today")["lead_day"] == 1 and not bad_files(one)


def test_a_file_that_is_replaced_and_put_back_is_used_again(live, folder):
    original = live.json("/forecast/today")
    write_changed(folder, 19, Product.RAPID, 1.1)
    live.tick()
    assert live.json("/forecast/today")["vtec"] != original["vtec"]
    write_days(folder, october(19), october(19))
    live.tick()
    assert pick(live.json("/forecast/today"), "inputs", "vtec") == pick(original, "inputs", "vtec")


@on_sqlite
def test_a_deleted_file_gives_way_to_those_left_but_pruning_loses_nothing(live, folder):
    write_days(folder, october(19), october(19), [Product.FINAL])
    live.tick()
    assert newest_input(live)["product"] == "rapid"
    (folder / RAPID_19).unlink()
    live.tick()
    served = live.json("/forecast/today")
    assert served["inputs"][-1]["product"] == "final"
    for path in sorted(folder.glob("*RAP*")):
        path.unlink()
    live.tick()
    assert live.json("/forecast/today") == served and live.get("/observed/2026-10-16").is_success


def test_a_withdrawn_file_stays_out_until_it_is_restored(live, folder):
    original, scores = live.json("/forecast/today")["vtec"], live.json("/skill")["scores"]
    write_changed(folder, 19, Product.RAPID, 1.1)
    live.tick()
    wrong = withdraw(live.catalogue, RAPID_19)
    assert withdraw(live.catalogue, RAPID_19).id == wrong.id
    assert live.json("/skill")["scores"] == scores
    write_changed(folder, 19, Product.RAPID, 1.1)
    live.tick()
    assert live.json("/forecast/today")["vtec"] == original
    restore(live.catalogue, wrong.sha256[:8])
    live.tick()
    assert newest_input(live)["sha256"] == wrong.sha256
    with pytest.raises(InputError, match="is not withdrawn"):
        restore(live.catalogue, RAPID_19)
    with pytest.raises(InputError, match="neither the name nor the hash"):
        withdraw(live.catalogue, "%")


@on_sqlite
def test_hindcasts_are_made_again_when_a_half_written_file_is_whole(service, folder):
    path = folder / f"{CODE_NAMES[Product.RAPID].long(october(17))}.gz"
    path.write_bytes(plain_file(Product.RAPID, october(17))[:99_999])
    one = service("2026-10-25 06:30", archive=[str(folder)])
    one.tick()
    degraded = one.json("/skill")["scores"][0]
    assert one.json("/forecast/2026-10-19")["degraded"]
    write_days(folder, october(17), october(17))
    one.tick()
    assert not any(one.json(f"/forecast/2026-10-{day}")["degraded"] for day in (19, 20))
    assert [run.missing for run in one.rows(Run) if run.scored] == [[], []]
    assert one.json("/skill")["scores"][0]["rmse"] != degraded["rmse"]


@on_sqlite
def test_late_indices_and_a_corrected_flux_make_new_runs_but_newer_kp_does_not(
    service, folder, tmp_path
):
    def counts():
        one.tick()
        return [sum(run.day.day == day for run in one.rows(Run)) for day in (19, 20)]

    def change(day, column, value):
        rows = [row.split(",") for row in table.read_text().splitlines()]
        next(row for row in rows if row[0] == str(october(day)))[column] = value
        table.write_text("\n".join(map(",".join, rows)))

    (table := tmp_path / "indices.csv").write_text("<html>")
    one = service("2026-10-20 06:30", archive=[str(folder)], indices=str(table))
    assert counts() == [1, 1] and not any(run.has_indices for run in one.rows(Run))
    table.write_bytes(simulated_indices(one.clock.now(), 40))
    assert counts() == [2, 2]
    assert all(one.json(f"/forecast/2026-10-{day}")["has_indices"] for day in (19, 20))
    change(18, 8, "90")
    assert counts() == [2, 2]
    change(18, 9, "250.0")
    assert counts() == [3, 3]
    assert {(run.live, run.number) for run in one.rows(Run) if run.scored} == {
        (True, 1),
        (False, 3),
    }


@on_sqlite
def test_the_broadcast_model_and_unknown_files_are_neither_input_nor_truth(live, folder):
    final = plain_file(Product.FINAL, october(19))
    unsigned = final.replace(b"SIMULATED FINAL IONOSPHERE MAPS", b" " * 31)
    (folder / "ckmg2920.26i").write_bytes(unsigned)
    (folder / "mine.inx").write_bytes(unsigned.replace(b"NOT AIUB", b"NOBODY  "))
    live.tick()
    assert {file.product for file in live.rows(SourceFile)} == {"rapid"}
    assert "mine.inx: neither its header nor its name" in bad_files(live)
