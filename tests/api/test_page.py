from contextlib import contextmanager
from datetime import date

import pytest
from playwright.sync_api import expect, sync_playwright

from support import program
from support.files import write_days
from support.processes import serving
from support.service import Service, at

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"), args=quiet)


@contextmanager
def opened(browser, app, path="/", width=1400):
    """The page. Leaving it fails on a console error, or on a request to another host."""
    with serving(app) as url, browser.new_page(viewport={"width": width, "height": 900}) as page:
        problems = []
        page.on(
            "console", lambda message: message.type == "error" and problems.append(message.text)
        )
        page.on("pageerror", lambda error: problems.append(error))
        page.route(
            lambda to: not to.startswith(url),
            lambda route: (problems.append(route.request.url), route.abort()),
        )
        page.goto(url + path)
        yield page
        assert problems == []


@pytest.mark.parametrize("width", [1400, 360])
def test_an_operator_sees_the_forecast_and_clicks_a_place(browser, simulated, width):
    with opened(browser, simulated.app, width=width) as page:
        expect(page.locator("#map-title")).to_have_text("Forecast vertical TEC, 2026-10-20")
        expect(page.locator("#banners")).to_contain_text("Simulated data")
        expect(page.locator("#headline")).to_contain_text("than C1PG")
        expect(page.get_by_label("Error")).to_be_disabled()
        box = page.locator("#map").bounding_box()
        sun = page.locator("#map [aria-label=dot] path").bounding_box()
        assert (sun["x"] - box["x"]) / box["width"] == pytest.approx(0.48, abs=0.03)  # At noon UTC.
        page.locator("#map").click(position={"x": box["width"] * 0.75, "y": box["height"] * 2 / 3})
        point = simulated.json("/point?lat=-30&lon=90")
        expect(page.locator("#place-title")).to_have_text("30°S, 90°E")
        vtec, rms = map(float, page.locator("#reading").inner_text().split()[::2])
        assert (vtec, rms) == pytest.approx((point["vtec"][6], point["rms"][6]), abs=0.051)
        assert page.evaluate("document.documentElement.scrollWidth") == width
        for link in page.locator("#downloads a").all():
            assert simulated.get(f"/{link.get_attribute('href')}").is_success


def test_it_works_by_keyboard_alone(browser, simulated):
    with opened(browser, simulated.app) as page:
        expect(page.locator("#clock")).to_have_text("12:00 UTC")
        page.get_by_label("Previous day").press("Enter")
        expect(page.get_by_label("Error")).to_be_enabled()
        page.get_by_role("radio", name="Forecast").press("ArrowLeft")
        expect(page.locator("#map-title")).to_have_text("Forecast minus observed, 2026-10-19")
        for key in ("Tab", "ArrowUp", "Tab", "Tab", "Home"):
            page.keyboard.press(key)
        expect(page.locator("#place-title")).to_have_text("50°N, 5°E")
        expect(page.locator("#clock")).to_have_text("00:00 UTC")
        page.locator("#play").press("Space")
        expect(page.locator("#clock")).not_to_have_text("00:00 UTC")


def test_banners_say_what_is_wrong_and_names_stay_text(browser, tmp_path):
    (folder := tmp_path / "<img src=x>").mkdir()
    one = Service(f"sqlite:///{tmp_path}/tecast.db", at("2026-10-20"), archive=[str(folder)])
    one.tick()
    with opened(browser, one.app) as page:
        expect(page.locator("#banners")).to_contain_text("no forecast yet")
        for day in (1, 3):
            write_days(folder, date(2026, 10, day), date(2026, 10, day))
        one.tick()
        expect(page.locator("#banners")).to_contain_text("Stale.")
        expect(page.locator("#banners")).to_contain_text("Degraded.")
        expect(page.locator("#ages")).to_contain_text("<img src=x>")


def test_the_api_reference_loads_offline(browser, simulated):
    with opened(browser, simulated.app, "/docs") as page:
        expect(page.get_by_text("/forecast/{day}/ionex")).to_be_visible()
