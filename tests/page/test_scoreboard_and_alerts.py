from datetime import date

import pytest
from playwright.sync_api import expect

from support.browser import loaded, shows
from support.files import write_days
from tecast.maps.products import Product


def rmse_by_name(page):
    rows = [row.split("\t") for row in page.locator("#scores tbody tr").all_inner_texts()]
    return {name: float(rmse) for name, rmse, _ in rows}


def test_the_headline_the_table_and_the_chart_are_of_the_same_days(
    visit, api, from_folder, tmp_path
):
    """A first start: runs from final maps, which are not compared, then two from rapid maps."""
    folder = tmp_path / "maps"
    write_days(folder, date(2026, 10, 10), date(2026, 10, 14), [Product.FINAL, Product.C1PG])
    write_days(folder, date(2026, 10, 15), date(2026, 10, 19), [Product.RAPID, Product.C1PG])
    one = from_folder("2026-10-20 12:00")
    one.backfill(date(2026, 10, 10), date(2026, 10, 19))
    page, dates = visit(), api("/skill").json()["comparison"]["dates"]
    table, (size, way) = rmse_by_name(page), page.inner_text("#headline b").split("% ")
    change = float(size) * {"higher": 1, "lower": -1}[way]
    assert change == pytest.approx(100 * (table["tecast"] / table["C1PG"] - 1), abs=1)
    assert len(dates) == 2
    expect(page.locator("#compared")).to_contain_text("2 days from 2026-10-18 to 2026-10-19")
    expect(page.locator("#daily .x")).to_have_text(["18 Oct", "19 Oct"])
    expect(page.locator("#daily .key li")).to_have_text(list(table))
    for dots in page.locator("#daily .dots").all():
        assert dots.get_attribute("d").count("M") == 2


def test_one_day_without_c1pg_has_one_date_and_no_key_for_it(visit, from_folder, tmp_path):
    write_days(tmp_path / "maps", date(2026, 10, 16), date(2026, 10, 19))
    from_folder("2026-10-20 12:00").backfill(date(2026, 10, 16), date(2026, 10, 19))
    page = visit()
    expect(page.locator("#daily .x")).to_have_text(["19 Oct"])
    expect(page.locator("#daily .key li")).to_have_text(["tecast", "persistence"])


def test_a_loss_and_its_interval_read_the_same_way(visit, api):
    page, skill = visit(), api("/skill?by=day").json()
    page.route("**/skill?*", lambda route: route.fulfill(json=skill))
    for gain, interval, words in (
        (-0.131, [-0.171, -0.101], "13.1% higher error than C1PG (95% interval: 10.1% to 17.1% h"),
        (0.02, [-0.03, 0.07], "2.0% lower error than C1PG (95% interval: 3.0% higher to 7.0% low"),
    ):
        skill["comparison"]["gain"] |= {"gain": gain, "interval": interval}
        page.clock.fast_forward("01:01")
        expect(page.locator("#headline")).to_contain_text(words)


def test_the_storm_of_may_2024_is_an_alert_that_leads_to_its_peak(visit, api, from_folder, shared):
    one = from_folder("2024-05-20 12:00", archive=[str(shared / "gim")])
    one.backfill(date(2024, 5, 8), date(2024, 5, 12))
    page = visit("/?time=2024-05-11T12:00Z")
    alerts = api("/alerts?start=2024-05-11&end=2024-05-11").json()["alerts"]
    expect(page.locator("#alerts li")).to_have_count(len(alerts))
    expect(page.locator("#alerts")).to_contain_text("not an official advisory")
    for more in page.locator("#alerts summary:visible").all():
        more.click()
    page.locator("#alerts button", has_text="far below usual").first.click()
    peak = next(alert["peak"] for alert in alerts if alert["condition"] == "depleted")
    shows(page, f"Departure from usual, {peak['time'][:16].replace('T', ' ')} UTC")
    expect(loaded(page).locator("#verdict")).to_contain_text("Unusually low.")
