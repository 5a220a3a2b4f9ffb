"""What the page says when the service, its sources or the network are in trouble."""

from datetime import date

from playwright.sync_api import expect

from support.browser import click_map, figure, loaded, shows
from support.files import write_days
from support.processes import free_port

NOW = "Vertical TEC, 2026-10-20 13:43 UTC"


def test_a_file_that_was_cut_off_is_named_above_the_older_run(visit, from_folder, tmp_path):
    *_, last = write_days(tmp_path / "maps", date(2026, 10, 16), date(2026, 10, 19))
    last.write_bytes(last.read_bytes()[:5000])
    from_folder("2026-10-20 13:43").tick()
    page = visit()
    shows(page, NOW)
    expect(page.locator("#banners")).to_contain_text("The run of 2026-10-20 is late")
    expect(page.locator("#banners")).to_contain_text(last.name.removesuffix(".gz"))
    expect(page.locator("#freshness")).to_contain_text("no map since 2026-10-18")


def test_a_new_server_waits_and_then_says_that_it_is_stale(visit, from_folder, tmp_path):
    one = from_folder("2026-10-20 12:00", folder="<img src=x>")
    one.tick()
    page = visit()
    expect(page.locator("#banners")).to_contain_text("No forecast yet.")
    for day in (1, 3):
        write_days(tmp_path / "<img src=x>", date(2026, 10, day), date(2026, 10, day))
    one.tick()
    page.clock.fast_forward(3000)
    expect(page.locator("#banners")).to_contain_text("Stale. No forecast covers today")
    expect(page.locator("#degraded")).to_be_visible()
    expect(page.locator("#when")).to_contain_text("days ago")
    expect(page.locator("#sources")).to_contain_text("<img src=x>")


def test_simulated_maps_and_scores_never_outlast_their_banner(visit, proxy, from_folder):
    page = visit()
    expect(page.locator("#banners")).to_contain_text("Simulated data.")
    from_folder("2026-10-20 13:45").tick()
    with proxy.holding("/best"):
        page.clock.fast_forward("01:01")
        expect(page.locator("#banners")).to_contain_text("No forecast yet.")
        expect(page.locator("#map canvas")).to_be_visible()
        expect(page.locator("#banners")).to_contain_text("Simulated data.")
    expect(page.locator("#banners")).not_to_contain_text("Simulated data.")
    expect(page.locator("#map canvas, #vtec, #headline, #timeline .part")).to_have_count(0)


def test_a_frozen_server_is_noticed_and_so_is_its_return(visit, proxy):
    page = visit()
    with proxy.holding("/"):
        with page.expect_request("**/status"):
            page.clock.fast_forward("01:01")
        page.clock.fast_forward(16_000)
        expect(page.locator("#banners")).to_contain_text(
            "The service does not answer. What you see is from 2026-10-20 13:43 UTC."
        )
        expect(page.locator("#map canvas")).to_be_visible()
    expect(page.locator("#banners")).not_to_contain_text("Unavailable")


def test_a_part_that_fails_spares_the_rest_and_is_tried_again(visit, proxy):
    proxy.failed = "coastlines.json", "/skill?", "/alerts?"
    page = visit()
    shows(page, NOW)
    expect(page.locator("#scoreboard")).to_contain_text("could not be loaded")
    expect(page.locator("#alerts")).to_contain_text("could not be loaded")
    proxy.failed = ()
    page.clock.fast_forward(3000)
    expect(page.locator("#headline, #map .coast[d^=M]")).to_have_count(2)
    expect(page.locator("#banners")).not_to_contain_text("Unavailable")


def test_an_error_page_of_a_proxy_is_told_plainly_and_no_other_place_shows(visit, proxy):
    page = visit("/?lat=10&lon=20")
    before, proxy.failed = figure(page, "vtec"), ("/",)
    click_map(page, -40, -100)
    expect(loaded(page).locator("#banners")).to_contain_text("answered with HTTP status 502.")
    expect(page.locator("#reading")).to_contain_text("could not be loaded")
    expect(page.locator("#vtec, #timeline .part")).to_have_count(0)
    page.evaluate("history.back()")
    expect(page.locator("#place-title")).to_have_text("10°N, 20°E")
    assert figure(page, "vtec") == before


def test_a_mirror_that_refuses_is_named_once_and_the_network_is_not_blamed(visit, from_folder):
    mirror = f"http://127.0.0.1:{free_port()}"
    from_folder("2026-10-20 12:00", archive=[mirror]).tick()
    text = visit().inner_text("#banners")
    assert text.count("refused") == 1
    assert "no network" not in text
