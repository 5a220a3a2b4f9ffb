"""The first screen, and choosing a place."""

import pytest
from playwright.sync_api import expect

from support.browser import call, click_map, figure, loaded, shows
from support.service import at

DELHI = "lat=28.65&lon=77.23"


@pytest.mark.parametrize(("width", "height"), [(1400, 900), (360, 640)])
def test_a_town_gives_the_figures_of_the_api_for_this_minute(visit, api, width, height):
    page = visit(width=width, height=height)
    page.get_by_label("Find a place").fill("delhi")
    expect(page.get_by_role("option").first).to_contain_text("Delhi, India")
    page.keyboard.press("Enter")
    expect(page.locator("#place-title")).to_have_text("Delhi, India")
    expect(loaded(page).locator("#when")).to_have_text("Now 2026-10-20 13:43 UTC")
    point = api(f"/point?{DELHI}&start=2026-10-20T13:43&departure=true").json()
    delay = api(f"/delay?{DELHI}&time=2026-10-20T13:43&azimuth=0&elevation=90").json()
    assert figure(page, "vtec") == pytest.approx(point["vtec"][0], abs=0.051)
    assert figure(page, "delay") == pytest.approx(delay["delay_m"], abs=0.0051)
    expect(page.locator("#verdict")).to_contain_text(f"the {point['median'][0]:.1f} TECU that is")
    expect(page.locator("#freshness")).to_contain_text("Forecast. Issued 103 min ago.")
    last = page.locator("#freshness").bounding_box()
    assert last["y"] + last["height"] < height


def test_the_view_follows_the_clock_until_it_is_moved(visit, simulated):
    page = visit()
    simulated.clock.time = at("2026-10-21 00:10")
    page.clock.fast_forward("02:00")
    shows(page, "Vertical TEC, 2026-10-21 00:10 UTC")
    page.get_by_label("Previous day").click()
    simulated.clock.time = at("2026-10-21 00:40")
    page.clock.fast_forward("02:00")
    expect(page.locator("#when")).to_have_text("25 h ago 2026-10-20 00:10 UTC")
    page.get_by_role("button", name="Now").click()
    shows(page, "Vertical TEC, 2026-10-21 00:40 UTC")


def test_a_chosen_place_is_remembered_but_that_of_a_link_is_not(visit):
    page = visit()
    root = page.url.split("?")[0]
    page.get_by_label("Find a place").fill("33.9S 151.2E")
    page.get_by_role("option").click()
    page.goto(f"{root}?{DELHI}")
    expect(page.locator("#place-title")).to_have_text("28.65°N, 77.23°E")
    page.goto(root)
    expect(page.locator("#place-title")).to_have_text("33.9°S, 151.2°E")


def test_the_browser_gives_its_position(visit):
    position = {"latitude": -1.28634, "longitude": 36.81722}
    page = visit(geolocation=position, permissions=["geolocation"])
    page.get_by_role("button", name="Locate me").click()
    expect(page.locator("#place-title")).to_have_text("1.29°S, 36.82°E")


def test_places_are_read_as_people_type_them(visit):
    page = visit()
    coordinates = {
        "28.6, 77.2": [28.6, 77.2],
        " (-33.9 +151.2) ": [-33.9, 151.2],
        "\N{MINUS SIGN}12;-77": [-12, -77],
        "28.65°N, 77.23°E": [28.65, 77.23],
        "74.0w 40.7n": [40.7, -74],
        "S33.9 E151.2": [-33.9, 151.2],
        "46°57'N 7°27'00\"E": [46.95, 7.45],
        "46,9 7,5": [46.9, 7.5],
        "46,7": [46, 7],
        "0 350": [0, -10],
        **dict.fromkeys(["91, 0", "0, 361", "12N 13S", "-12S 4E", "4°61' 5", "4692", "1,2,3"]),
    }
    read = "a.map(m.parseCoordinates).map((place) => place && [place.lat, place.lon])"
    assert call(page, "geo/places.js", read, list(coordinates)) == list(coordinates.values())
    towns = {
        "zurich": "Zürich, Switzerland",
        "TROMSO": "Tromsø, Norway",
        "sao paulo": "São Paulo, Brazil",
        "bern": "Bern, Switzerland",
        "london": "London, United Kingdom",
        "London, Canada": "London, Canada",
        "new york": "New York City, United States",
        "st. petersburg": "Saint Petersburg, Russia",
    }
    for typed, name in towns.items():
        page.get_by_label("Find a place").fill(typed)
        expect(page.get_by_role("option").first).to_contain_text(name)
    page.get_by_label("Find a place").fill("91, 0")
    expect(page.locator("#search-note")).to_contain_text("Type a latitude from")


def test_a_click_on_the_map_chooses_that_place(visit):
    page = visit("/?time=2026-10-20T12:00Z")
    click_map(page, -30, 90)
    lat, lon = (float(part.split("°")[0]) for part in page.inner_text("#place-title").split())
    assert (lat, lon) == pytest.approx((30, 90), abs=0.51)
    expect(page.locator("#place-title")).to_contain_text("°S")
    world, sun = page.locator("#map").bounding_box(), page.locator("#sun").bounding_box()
    assert (sun["x"] - world["x"]) / world["width"] == pytest.approx(0.485, abs=0.01)  # At noon.
    assert (sun["y"] - world["y"]) / world["height"] == pytest.approx(0.55, abs=0.02)  # October.


def test_it_works_by_keyboard_alone(visit):
    page = visit("/?time=2026-10-20T12:00Z&lat=45&lon=5")
    page.get_by_label("Previous day").press("Enter")
    page.get_by_role("radio", name="TEC").press("ArrowRight")
    page.locator("#now").focus()
    for key in ("Tab", "ArrowUp", "Tab", "ArrowRight"):
        page.keyboard.press(key)
    shows(page, "Departure from usual, 2026-10-19 12:20 UTC")
    expect(page.locator("#place-title")).to_have_text("47.5°N, 5°E")


@pytest.mark.parametrize("width", [320, 1000])
def test_nothing_scrolls_sideways_even_with_large_text(visit, width):
    page = visit(f"/?layer=error&time=2026-10-19T12:00Z&{DELHI}&name={'W' * 80}", width=width)
    for size in (100, 200):
        page.evaluate(f"document.documentElement.style.fontSize = '{size}%'")
        overflow = "document.documentElement.scrollWidth - document.documentElement.clientWidth"
        assert page.evaluate(overflow) == 0


def test_the_api_reference_loads_offline(visit):
    expect(visit("/docs", wait=False).get_by_text("/forecast/{day}/ionex")).to_be_visible()
