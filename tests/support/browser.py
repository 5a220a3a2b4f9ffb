"""The page in a real browser, behind a proxy that a test can make slow or faulty."""

import asyncio
import re
from contextlib import contextmanager

from playwright.sync_api import expect
from starlette.responses import HTMLResponse

from support import program

expect.set_options(timeout=30_000)

# Whatever a browser would fetch for itself goes to a dead port. Loopback is never proxied.
_QUIET_CHROMIUM = ["--disable-background-networking", "--proxy-server=127.0.0.1:1"]
_QUIET_FIREFOX = {
    "network.proxy.type": 1,
    **{f"network.proxy.{scheme}": "127.0.0.1" for scheme in ("http", "ssl")},
    **{f"network.proxy.{scheme}_port": 1 for scheme in ("http", "ssl")},
    "network.proxy.allow_bypass": False,
    "network.proxy.failover_direct": False,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.dns.disabled": True,
}


def launch(playwright, name):
    if name == "chromium":
        return playwright.chromium.launch(executable_path=program(name), args=_QUIET_CHROMIUM)
    return playwright.firefox.launch(
        channel="moz-firefox",
        executable_path=program("firefox-esr"),
        firefox_user_prefs=_QUIET_FIREFOX,
    )


class Proxy:
    """Passes requests on to `app`, but for those whose address has a text in `held` or `failed`."""

    def __init__(self):
        self.app, self.held, self.failed = None, (), ()

    async def __call__(self, scope, receive, send):
        if scope["type"] != "http":
            return
        address = f"{scope['path']}?{scope['query_string'].decode()}"
        while any(text in address for text in self.held):
            await asyncio.sleep(0.02)
        is_failed = any(text in address for text in self.failed)
        app = HTMLResponse("<h1>Bad Gateway</h1>", 502) if is_failed else self.app
        await app(scope, receive, send)

    @contextmanager
    def holding(self, *texts):
        self.held = texts
        try:
            yield
        finally:
            self.held = ()


def loaded(page):
    """Waits for every answer. No word of JavaScript's own may then be in the text."""
    expect(page.locator("main")).to_have_attribute("aria-busy", "false")
    assert not re.findall(r"\b(?:undefined|null|false|NaN|Infinity)\b", page.inner_text("body"))
    return page


def shows(page, title):
    expect(page.locator("#map-title")).to_have_text(title)
    expect(page.locator("#map canvas")).to_be_visible()
    loaded(page)


def figure(page, name):
    return float(page.locator(f"#{name} b").inner_text().replace("\N{MINUS SIGN}", "-"))


def click_map(page, lat, lon):
    box = page.locator("#map").bounding_box()
    x, y = box["width"] * (0.5 + lon / 360), box["height"] * (0.5 - lat / 180)
    page.locator("#map").click(position={"x": x, "y": y})


def colour_at(page, lat, lon):
    return page.locator("#map canvas").evaluate(
        """(map, [x, y]) => [
            ...map.getContext("2d").getImageData(x * map.width, y * map.height, 1, 1).data
        ]""",
        [0.5 + lon / 360, 0.5 - lat / 180],
    )


def call(page, module, expression, argument=None):
    """Evaluates `expression` with one of the page's modules as `m`, and `argument` as `a`."""
    source = f"async (a) => {{ const m = await import('/static/{module}'); return {expression} }}"
    return page.evaluate(source, argument)
