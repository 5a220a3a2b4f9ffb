"""The page's first load in Chromium, by a visitor who has nothing cached."""

import shutil
import statistics
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

from benchmarks.measuring import TECAST, Row, duration, run, server

VISITS = 7
MILESTONES = {
    "the figures for the place show": "#vtec",
    "the map shows": "#map canvas",
    "everything has loaded": "main[aria-busy=false]",
}
# Timed inside the browser, from the start of the navigation.
_STOPWATCH = f"""
window.seen = {{}};
new MutationObserver(() => {{
  for (const selector of {list(MILESTONES.values())})
    if (document.querySelector(selector)) seen[selector] ??= performance.now() / 1000;
}}).observe(document, {{subtree: true, childList: true, attributes: true}});
"""
_BYTES = "performance.getEntries().reduce((sum, entry) => sum + (entry.transferSize ?? 0), 0)"


def rows(data: Path, scratch: Path) -> Iterator[Row]:
    today, folder = datetime.now(UTC).date(), f"--data-dir={scratch}"
    sources = "--archive=simulated", "--indices=simulated"
    run(TECAST, "backfill", today - timedelta(30), today - timedelta(1), *sources, folder)
    with (
        server(TECAST, "serve", "--no-scheduler", folder, "--port") as (url, _),
        sync_playwright() as playwright,
    ):
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        # Each visitor has a place of their own, which the server has not been asked for.
        first, *visits = [_visit(browser, f"{url}/?lat={n}&lon=7") for n in range(VISITS + 1)]
    for milestone, selector in MILESTONES.items():
        median = statistics.median(visit[selector] for visit in visits)
        beside = f"on a server just started {duration(first[selector])}"
        yield [f"The page's first load, until {milestone}", duration(median), beside, ""]
    yield ["What the first load transfers", f"{visits[-1]['bytes'] / 1000:.0f} kB", "", ""]


def _visit(browser: Browser, url: str) -> dict[str, float]:
    with browser.new_page() as page:
        page.add_init_script(_STOPWATCH)
        page.goto(url)
        page.wait_for_selector(MILESTONES["everything has loaded"])
        return {**page.evaluate("seen"), "bytes": page.evaluate(_BYTES)}
