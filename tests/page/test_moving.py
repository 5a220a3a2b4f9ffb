"""The address, the day, the timeline and the layers."""

import io
import re
from datetime import date

import pytest
from PIL import Image
from playwright.sync_api import expect

from support.browser import call, click_map, colour_at, figure, loaded, shows
from support.files import write_days

YESTERDAY = "/?time=2026-10-19T14:00Z&lat=10&lon=20"


def test_a_link_a_reload_and_back_keep_the_view(visit):
    page = visit("/?lat=10&lon=20")
    pinned = page.get_by_role("link", name="Link to this moment").get_attribute("href")
    assert pinned == "?time=2026-10-20T13:43Z&layer=vtec&lat=10&lon=20"
    page.get_by_label("Previous day").click()
    page.get_by_role("radio", name="Departure").check()
    for key in ("Home", "ArrowRight", "ArrowRight"):
        page.get_by_role("slider").press(key)
    expect(page).to_have_url(re.compile(r"\?time=2026-10-18T00:40Z&layer=departure&lat=10&lon=20$"))
    page.reload()
    shows(page, "Departure from usual, 2026-10-18 00:40 UTC")
    expect(page.locator("#place-title")).to_have_text("10°N, 20°E")
    page.evaluate("history.back()")  # The three keys were one step.
    shows(page, "Departure from usual, 2026-10-19 13:43 UTC")
    page.evaluate("history.back()")
    shows(page, "Vertical TEC, 2026-10-19 13:43 UTC")
    expect(page.get_by_role("radio", name="TEC")).to_be_checked()


def test_a_link_that_makes_no_sense_says_so_and_its_text_stays_text(visit):
    page = visit("/?time=2026-02-30T12:00Z&layer=constructor&lat=1&lon=2&name=<img src=x>")
    shows(page, "Vertical TEC, 2026-10-20 13:43 UTC")
    expect(page.locator(".banner", has_text="could not be read")).to_have_count(2)
    expect(page.locator("#place-title")).to_have_text("<img src=x>")


def test_a_typed_date_is_the_one_that_everything_shows(visit):
    page = visit()
    page.locator("#day").focus()
    page.keyboard.type("10122026", delay=150)
    shows(page, "Vertical TEC, 2026-10-12 13:43 UTC")
    expect(page.locator("#day")).to_have_value("2026-10-12")
    page.locator("#day").fill("2020-01-01")
    expect(page.locator("#map")).to_contain_text("no maps for 2020-01-01. The nearest are of 2026")
    expect(page.locator("#map canvas, #vtec, #downloads [href^=best]")).to_have_count(0)
    page.locator("#day").fill("")
    page.locator("#map").focus()
    expect(page.locator("#day")).to_have_value("2020-01-01")


def test_the_arrows_cross_a_gap_between_days(visit, from_folder, tmp_path):
    for day in (5, 18):
        write_days(tmp_path / "maps", date(2026, 10, day), date(2026, 10, day))
    from_folder("2026-10-20 12:00").backfill(date(2026, 10, 5), date(2026, 10, 18))
    page = visit()
    shows(page, "Vertical TEC, 2026-10-18 12:00 UTC")
    page.get_by_label("Previous day").click()
    shows(page, "Vertical TEC, 2026-10-05 12:00 UTC")
    expect(page.get_by_label("Previous day")).to_be_disabled()
    page.get_by_label("Next day").click()
    shows(page, "Vertical TEC, 2026-10-18 12:00 UTC")


def test_no_click_is_lost_and_nothing_of_another_view_shows_while_one_loads(visit, api, proxy):
    page = visit()
    with proxy.holding("/best/", "/point"):
        page.get_by_label("Previous day").click(click_count=4)
        click_map(page, 0, -90)
        expect(page.locator("#loading")).to_be_visible()
        expect(page.locator("#map-title")).to_contain_text("2026-10-16")
        expect(page.locator("#map canvas, #vtec, #timeline .part")).to_have_count(0)
    shows(page, "Vertical TEC, 2026-10-16 13:43 UTC")
    point = api(f"/point?{page.url[page.url.index('lat=') :]}&start=2026-10-16T13:43").json()
    assert point["lon"] == pytest.approx(-90, abs=0.51)
    assert figure(page, "vtec") == pytest.approx(point["vtec"][0], abs=0.051)


def test_play_moves_on_and_takes_clicks(visit):
    page = visit("/?time=2026-10-19T23:00Z")
    page.get_by_role("button", name="Play").click()
    expect(page.locator("#map-title")).to_contain_text("2026-10-20")
    box = page.locator("#map").bounding_box()
    page.mouse.click(box["x"] + 50, box["y"] + box["height"] - 50, delay=700)  # Over a frame.
    expect(page.locator("#place-title")).to_have_text(re.compile("°S, .*°W"))
    page.get_by_role("button", name="Pause").click()
    paused = page.inner_text("#map-title")
    page.clock.run_for(2000)
    assert page.inner_text("#map-title") == paused


def test_the_timeline_names_its_parts_and_a_click_goes_there(visit):
    page = visit()
    expect(page.locator("#timeline .part")).to_have_text(["Observed", "Forecast"])
    forecast, now = (page.locator(name).bounding_box() for name in (".part.forecast", ".now-line"))
    assert forecast["x"] < now["x"] < forecast["x"] + forecast["width"]
    box = page.get_by_role("slider").bounding_box()
    page.get_by_role("slider").click(position={"x": 0.3 * box["width"], "y": box["height"] / 2})
    expect(page.locator("#map-title")).to_have_text(re.compile("2026-10-19 (11:40|12:[02]0)"))
    expect(page.locator("#map-kind")).to_have_text("Observed, rapid maps")


@pytest.mark.slow
@pytest.mark.parametrize("browser", ["chromium"], indirect=True)
def test_updates_show_as_an_analysis_and_tell_their_age(visit, from_folder):
    simulation = {"archive": ["simulated"], "indices": "simulated", "realtime": "simulated"}
    one = from_folder("2026-10-20 13:25", **simulation)
    one.backfill(date(2026, 10, 10), date(2026, 10, 19))
    one.tick()
    page = visit()
    expect(page.locator("#timeline .part")).to_have_text(["Observed", "Analysis", "Forecast"])
    expect(page.locator("#freshness")).to_contain_text("real-time map was taken 25 min ago.")
    expect(page.locator("#in-use")).to_contain_text("The analysis, against the daily run")


def test_the_figure_and_the_picture_are_those_of_the_layer(visit, api):
    page = visit(YESTERDAY)
    for day, label, variable in (
        (19, "Error", "error"),
        (19, "Departure", "departure"),
        (20, "Uncertainty", "rms"),
    ):
        page.locator("#day").fill(f"2026-10-{day}")
        page.get_by_role("radio", name=label).check()
        maps = api(f"/best/2026-10-{day}?variable={variable}").json()
        value = maps[variable][14][maps["lat"].index(10)][maps["lon"].index(20)]
        rounding = 0.6 if variable == "departure" else 0.11
        assert figure(loaded(page), "of-layer") == pytest.approx(value, abs=rounding)
        picture = page.get_by_role("link", name="This map as PNG").get_attribute("href")
        assert picture.endswith(f"T14:00Z&variable={variable}")
        assert "14:00" in Image.open(io.BytesIO(api(picture).content)).text["Title"]
    for link in page.locator("#downloads a").all():
        assert api(link.get_attribute("href")).content
    page.get_by_role("radio", name="Error").check()
    expect(page.locator("#map")).to_contain_text("This layer is not available")
    for choice in page.locator("#layers label").all():  # Nothing lies over any of them.
        box = choice.bounding_box()
        page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
        expect(choice.get_by_role("radio")).to_be_checked()


def test_a_colour_means_the_value_of_the_api_on_every_day(visit, api):
    page = visit()
    pixels = "[...new Uint8Array(Uint32Array.of(m.colourer(m.LAYERS.vtec.scale)(a)).buffer)]"
    for day in (20, 19):
        shows(page, f"Vertical TEC, 2026-10-{day} 13:43 UTC")
        for lat, lon in ((15.3, 10.3), (-50.3, -179.7), (70.3, 100.3)):
            point = api(f"/point?lat={lat}&lon={lon}&start=2026-10-{day}T13:43").json()
            expected = call(page, "layers.js", pixels, point["vtec"][0])
            assert colour_at(page, lat, lon) == pytest.approx(expected, abs=2)
        page.get_by_label("Previous day").click()


def test_values_beyond_the_scale_have_a_colour_of_their_own(visit, api):
    page, maps = visit(YESTERDAY), api("/best/2026-10-19?variable=error").json()
    maps["error"] = [[[78 if lat > 0 else 40] * 73 for lat in maps["lat"]]] * 25
    page.route("**/best/*variable=error", lambda route: route.fulfill(json=maps))
    page.get_by_role("radio", name="Error").check()
    expect(page.locator("#legend")).to_contain_text("from 40 to 78 TECU. Values above 40 have")
    beyond, at_the_end = colour_at(page, 45, 0), colour_at(page, -45, 0)
    expect(page.locator("#scale .above")).to_have_css("background-color", f"rgb{(*beyond[:3],)}")
    assert beyond != at_the_end
