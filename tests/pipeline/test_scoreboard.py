import csv
from datetime import date

import numpy as np
import pytest

from support.files import plain_file, simulated_maps, write_days
from support.service import october, on_sqlite, pick
from tecast.maps.products import Product

RMSE_OF = {"model": "model_rmse", "c1pg": "rival_rmse"}
FIRST, DAY = date(2026, 10, 1), date(2026, 10, 4)


def rows(skill):
    return {(row["source"], row["lead_day"]): row for row in skill["scores"]}


@on_sqlite
@pytest.mark.parametrize(
    ("day", "mae", "rmse", "bias"),
    [
        (date(2014, 2, 15), 3.855, 5.025, -1.649),
        (date(2014, 10, 27), 3.837, 5.211, -1.492),
        (date(2019, 4, 5), 1.438, 2.109, -0.856),
        (date(2019, 9, 1), 1.175, 1.665, -0.426),
    ],
    ids=str,
)
def test_real_c1pg_scores_as_the_reference_values(service, shared, day, mae, rmse, bias):
    one = service("2026-10-20", archive=[str(shared / "ionex-samples")])
    one.backfill(day, day)
    skill = one.json("/skill")
    (row,) = skill["scores"]
    assert (row["source"], row["days"], skill["truth"][0]["centre"]) == ("c1pg", 1, "IGS")
    assert (row["mae"], row["rmse"], row["bias"]) == pytest.approx((mae, rmse, bias), abs=5e-4)
    assert skill["headline"]["gain"] is None and any(
        "C2PG has no days" in note for note in skill["notes"]
    )


def test_final_truth_replaces_rapid_and_only_first_versions_count(service, tmp_path):
    write_days(tmp_path, FIRST, DAY, [Product.RAPID, Product.C1PG])
    one = service("2026-10-05 07:00", archive=[str(tmp_path)])
    one.tick()
    assert {row["truth"] for row in one.json("/skill?by=truth")["scores"]} == {"provisional"}
    forecast = np.array(one.json(f"/forecast/{DAY}")["vtec"])
    write_days(tmp_path, DAY, DAY, [Product.FINAL])
    write_days(tmp_path, FIRST, FIRST, version=2)
    rewritten = tmp_path / "c1pg2770.26i"
    rewritten.write_bytes(
        plain_file(Product.FINAL, DAY).replace(b"SIMULATED FINAL", b"1-DAY PREDICTED")
    )
    one.backfill(FIRST, DAY, reissue=True)
    assert len(one.json(f"/runs?start={DAY}&end={DAY}")["runs"]) == 2
    scored = rows(one.json(f"/skill?start={DAY}&by=truth"))
    truth, c1pg = (
        simulated_maps(DAY, DAY, kind)[0].vtec.values[:24:2]
        for kind in (Product.FINAL, Product.C1PG)
    )
    for source, values in {"model": forecast, "c1pg": c1pg}.items():
        assert scored[source, 1]["truth"] == "final"
        assert scored[source, 1]["rmse"] == pytest.approx(
            np.sqrt(np.mean((values - truth)[..., :72] ** 2))
        )


@on_sqlite
def test_runs_from_final_maps_stay_out_of_the_headline(service, tmp_path):
    write_days(tmp_path, FIRST, DAY, [Product.FINAL, Product.C1PG])
    one = service("2026-10-20", archive=[str(tmp_path)])
    one.tick()
    skill = one.json("/skill")
    days = {gain["input"]: gain["days"] for gain in skill["gains"] if gain["rival"] == "c1pg"}
    assert days == {"rapid": 0, "final": 1} and skill["headline"]["gain"] is None


@on_sqlite
def test_days_the_model_was_trained_on_are_never_scored(service, shared):
    one = service("2026-10-20", archive=[str(shared / "gim/2021")])
    one.backfill(date(2021, 3, 10), date(2021, 3, 14))
    assert len(one.json("/runs")["runs"]) == 3 and one.json("/skill")["scores"] == []


@pytest.mark.parametrize("by", ["day", "hour", "activity", "mode", "input", "truth"])
def test_every_split_pools_back_to_the_total(simulated, by):
    parts = [
        row
        for row in simulated.json(f"/skill?by={by}")["scores"]
        if (row["source"], row["lead_day"]) == ("model", 1)
    ]
    assert (
        len({row[by] for row in parts})
        == len(parts)
        == {"day": 11, "hour": 12, "activity": 2, "truth": 2}.get(by, 1)
    )
    pooled = np.average([row["rmse"] ** 2 for row in parts], weights=[row["days"] for row in parts])
    assert pooled**0.5 == pytest.approx(rows(simulated.json("/skill"))["model", 1]["rmse"])


def test_the_headline_is_the_gain_on_the_days_that_both_have(simulated):
    headline, common = (
        simulated.json("/skill")["headline"],
        rows(simulated.json("/skill?start=2026-10-09")),
    )
    assert headline["days"] == 11 and rows(simulated.json("/skill"))["c1pg", 1]["days"] == 14
    assert headline["gain"] == pytest.approx(
        1 - common["model", 1]["rmse"] / common["c1pg", 1]["rmse"]
    )
    assert headline["interval"][0] < headline["gain"] < headline["interval"][1]


@pytest.mark.parametrize(("table", "figure"), [("scores", "rmse"), ("gains", "gain")])
def test_csv_holds_the_same_rows(simulated, table, figure):
    text = simulated.get(f"/skill?by=latitude&format=csv&table={table}").text
    listed = [
        (r["latitude"], float(r[figure]), r["simulated"]) for r in csv.DictReader(text.splitlines())
    ]
    assert listed == [
        (r["latitude"], r[figure], "true") for r in simulated.json("/skill?by=latitude")[table]
    ]
    assert len({band for band, *_ in listed}) == 5


def test_live_runs_and_hindcasts_are_never_pooled_and_the_table_agrees(live, folder):
    write_days(folder, october(19), october(20), [Product.C1PG, Product.C2PG])
    live.tick()
    assert pick(live.json("/skill")["headline"], "mode", "days") == ("hindcast", 1)
    write_days(folder, october(20), october(20))
    live.tick("2026-10-21 06:30")
    skill = live.json("/skill")
    headline, comparison = skill["headline"], skill["comparison"]
    assert pick(headline, "mode", "days", "start") == ("live", 1, "2026-10-20")
    apart = [row for row in skill["gains"] if row["rival"] == "c1pg" and row["days"]]
    assert [pick(row, "mode", "days") for row in apart] == [("live", 1), ("hindcast", 1)]
    assert comparison["gain"] == headline and comparison["dates"] == ["2026-10-20"]
    assert "live runs" in comparison["description"] and "2026-10-20" in comparison["description"]
    for source, figure in RMSE_OF.items():
        assert rows(comparison)[source, 1]["rmse"] == headline[figure]
    assert skill == live.json("/skill?start=2026-01-01")


@on_sqlite
def test_input_from_the_middle_of_a_solution_stays_out_of_the_headline(service, folder):
    write_days(folder, october(19), october(19), [Product.C1PG])
    rapid = plain_file(Product.RAPID, october(18))
    next(folder.glob("*RAP_2026291*")).write_bytes(
        rapid.replace(b"NOT THE REAL IONOSPHERE", b"THE MIDDLE DAY OF THREE")
    )
    one = service("2026-10-20 06:30", archive=[str(folder)])
    one.tick()
    skill = one.json("/skill")
    days = {gain["input"]: gain["days"] for gain in skill["gains"] if gain["rival"] == "c1pg"}
    assert days == {"rapid": 0, "middle_day": 1, "final": 0} and not skill["headline"]["days"]
    assert skill["comparison"]["gain"]["rival"] == "persistence"


def test_as_served_the_morning_comes_from_the_day_before(simulated):
    def rmse(early, late):
        served = np.concatenate([early[:4], late[4:]])
        return pytest.approx(np.sqrt(np.mean((served - truth)[..., :72] ** 2)))

    def even(product, day):
        return simulated_maps(october(day), october(day), product)[0].vtec.values[:24:2]

    truth = even(Product.FINAL, 12)
    second, first = (simulated.json(f"/forecast/2026-10-12?lead_day={n}")["vtec"] for n in (2, 1))
    served = simulated.json("/skill?start=2026-10-12&end=2026-10-12")["as_served"]
    (row,) = (row for row in served if pick(row, "source", "rival") == ("model", "code"))
    assert (row["mode"], row["model_rmse"]) == ("hindcast", rmse(second, first))
    assert row["rival_rmse"] == rmse(even(Product.C2PG, 12), even(Product.C1PG, 12))
    text = simulated.get("/skill?format=csv&table=as_served").text
    assert {row["rival"] for row in csv.DictReader(text.splitlines())} == {"code", "persistence"}


@pytest.mark.parametrize("by", ["hour", "activity", "mode"])
def test_the_scoreboard_that_is_kept_is_the_one_worked_out(simulated, by):
    assert simulated.json(f"/skill?by={by}") == simulated.json(f"/skill?by={by}&end=2027-01-01")
