from contextlib import ExitStack

import httpx
import pytest
from playwright.sync_api import sync_playwright

from support.browser import Proxy, launch, loaded
from support.processes import serving
from support.service import Service, at
from tecast_service.api.app import create_app

BROWSERS = ["chromium", pytest.param("firefox", marks=pytest.mark.slow)]


@pytest.fixture(scope="package", params=BROWSERS)
def browser(request):
    with sync_playwright() as playwright:
        yield launch(playwright, request.param)


@pytest.fixture(scope="package")
def server(simulated):
    """An application belongs to one event loop, so these tests have their own, and one server."""
    proxy = Proxy()
    with serving(proxy) as url:
        yield url, proxy, create_app(simulated.settings, simulated.catalogue)


@pytest.fixture
def proxy(server, simulated, monkeypatch):
    """Before the simulated service, whose clock is between two maps."""
    monkeypatch.setattr(simulated.clock, "time", at("2026-10-20 13:43"))
    _, proxy, proxy.app = server
    proxy.failed = ()
    return proxy


@pytest.fixture
def url(server, proxy):
    return server[0]


@pytest.fixture
def api(url):
    """Asks what the page asks. A service's own test client would run it in a second event loop."""
    with httpx.Client(base_url=url, timeout=60) as client:
        yield lambda path: client.get(path).raise_for_status()


@pytest.fixture
def visit(browser, url):
    """Opens the page as a new visitor. An error in a script, or another host, fails the test."""
    problems = []
    with ExitStack() as pages:

        def visit(path="/", width=1400, height=900, wait=True, **options):
            viewport = {"width": width, "height": height}
            page = pages.enter_context(browser.new_page(viewport=viewport, **options))
            page.on("pageerror", lambda error: problems.append(error))
            page.on("console", lambda said: "Security" in said.text and problems.append(said.text))
            page.on(
                "request",
                lambda sent: sent.url.startswith((url, "data:")) or problems.append(sent.url),
            )
            page.clock.install()
            page.goto(url + path)
            return loaded(page) if wait else page

        yield visit
    assert problems == []


@pytest.fixture
def from_folder(proxy, tmp_path):
    """Puts a new service behind the proxy, which reads the folder `tmp_path / "maps"`."""
    with ExitStack() as services:

        def start(now, folder="maps", **options):
            (tmp_path / folder).mkdir(exist_ok=True)
            options = {"archive": [str(tmp_path / folder)]} | options
            one = Service(f"sqlite:///{tmp_path}/tecast.db", at(now), **options)
            services.callback(one.close)
            proxy.app = one.app
            return one

        yield start
