"""IONEX files as archives lay them out, for programs that fetch their own."""

import re
from datetime import date
from typing import Annotated

from fastapi import APIRouter, Path, Response
from fastapi.responses import HTMLResponse, RedirectResponse

from tecast.maps.products import BEST_NAME, TECAST_NAME, ArchiveName, day_in_name
from tecast.times import FIRST_DAY, LAST_DAY
from tecast_service.api import answers
from tecast_service.api.parameters import Store, example
from tecast_service.api.problems import documented
from tecast_service.queries import coverage
from tecast_service.queries.estimates import Estimates

router = APIRouter(tags=["the IONEX tree"], responses=documented(404))
_FOLDER = re.compile(r"(?:(?P<year>[0-9]{4})(?:/(?P<day>[0-9]{3}))?)?")
_NO_SUCH_FILE = (
    "no such file; those of 2025-03-20 are /ionex/2025/079/tcpg0790.25i and "
    "/ionex/2025/079/TEC0OPSPRD_20250790000_01D_02H_GIM.INX, plain, .gz or .Z. "
    "Under /ionex/best/, any centre's names give the best estimate"
)


@router.get("/ionex", include_in_schema=False)
def root() -> Response:
    return RedirectResponse("ionex/")


@router.get(
    "/ionex/{path:path}", **answers.as_file("text/html", answers.IONEX, *answers.PACKED.values())
)
def ionex_tree(
    store: Store, path: Annotated[str, Path(openapi_examples=example("best/"))]
) -> Response:
    """Daily forecasts as `YYYY/DDD/tcpgDDD0.YYi` or under the long name, plain, `.gz` or `.Z`.

    Under `best/` lies the best estimate. It answers to any centre's file names, in any folders.
    """
    top, _, below = path.partition("/")
    is_best = top == "best"
    within = (below if is_best else path).strip("/")
    if folder := _FOLDER.fullmatch(within):
        entries = _entries(store, folder["year"], folder["day"], is_best=is_best)
        return _listing(path, entries if within or is_best else [*entries, "best/"])
    name = within.rpartition("/")[2]
    if not (name.isascii() and (day := day_in_name(name))):
        raise coverage.NotFoundError(_NO_SUCH_FILE)
    return _best_file(store, day, name) if is_best else _forecast_file(store, day, within)


def _forecast_file(store: Estimates, day: date, path: str) -> Response:
    by_path = {f"{day:%Y/%j}/{name}".lower(): name for name in _names(TECAST_NAME, day)}
    if not (name := by_path.get(path.lower())):
        raise coverage.NotFoundError(_NO_SUCH_FILE)
    maps, today = store.forecasts.day(day), store.catalogue.clock.today()
    headers = answers.forecast_headers(maps, today, moves_at_midnight=False)
    return answers.ionex_answer(maps, name, headers)


def _best_file(store: Estimates, day: date, name: str) -> Response:
    if answers.has_gaps(maps := store.best(day)):
        raise coverage.NotFoundError(
            f"the maps of {day} have gaps, which many programs would read as 999.9 TECU; "
            f"/best/{day}/ionex gives them"
        )
    headers = answers.estimate_headers(maps, store.catalogue.clock.today())
    return answers.ionex_answer(maps, name, headers)


def _entries(store: Estimates, year: str | None, number: str | None, *, is_best: bool) -> list[str]:
    first, last = FIRST_DAY, LAST_DAY
    if year and FIRST_DAY.year <= int(year) <= LAST_DAY.year:
        first, last = date(int(year), 1, 1), date(int(year), 12, 31)
    with store.catalogue.read() as session:
        if not year:
            return [f"{held}/" for held in coverage.years(session, with_observed=is_best)]
        now = store.catalogue.clock.now()
        days = (
            list(coverage.best_days(session, now, first, last))
            if is_best
            else coverage.forecast_days(session, first, last)
        )
    if not (days := [day for day in days if f"{day:%Y%j}".startswith(year + (number or ""))]):
        raise coverage.NotFoundError("no such folder; the one above it lists those that there are")
    if number:
        return _names(BEST_NAME if is_best else TECAST_NAME, days[0])
    return [f"{day:%j}/" for day in days]


def _names(names: ArchiveName, day: date) -> list[str]:
    return [name + end for name in (names.short(day), names.long(day)) for end in ("", ".gz", ".Z")]


def _listing(path: str, entries: list[str]) -> Response:
    """Links are relative, so they hold behind a proxy, with or without a closing slash."""
    here = path.rpartition("/")[2]
    links = (f'<a href="{here}{"/" * bool(here)}{entry}">{entry}</a>\n' for entry in entries)
    return HTMLResponse(f"<!doctype html><title>IONEX files</title><pre>\n{''.join(links)}</pre>\n")
