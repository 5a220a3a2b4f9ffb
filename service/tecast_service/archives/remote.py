"""CODE's products over HTTP: where CDDIS, its mirrors and AIUB keep them, and under which names."""

import re
from datetime import date, timedelta

import httpx
from cachetools import TTLCache

from tecast.maps.products import CODE_NAMES, Product
from tecast.times import FIRST_DAY
from tecast_service.archives.base import (
    AbsentError,
    Archive,
    Download,
    IndexFeed,
    Offer,
    SourceError,
)
from tecast_service.archives.credentials import public
from tecast_service.archives.downloader import Downloader
from tecast_service.clock import Clock

LONG_NAMES_SINCE = {
    Product.FINAL: date(2022, 11, 27),
    Product.RAPID: date(2022, 11, 27),
    Product.C1PG: date(2026, 9, 21),
    Product.C2PG: date(2026, 9, 21),
}


class Tree(Archive):
    """`YYYY/DDD/<file>`, as at CDDIS."""

    def __init__(self, name: str, root: httpx.URL, downloader: Downloader) -> None:
        self.name, self._root, self._downloader = name, root, downloader

    def fetch(self, offer: Offer, stamp: str | None) -> Download | None:
        assert offer.product
        for path in self._paths(offer.product, offer.day):
            try:
                return self._downloader.get(self._url(path), stamp)
            except AbsentError:
                continue
        raise AbsentError(f"{self.name} has no {offer.product} maps of {offer.day}")

    def _paths(self, product: Product, day: date) -> list[str]:
        return [f"{day:%Y/%j}/{name}" for name in _names(product, day)]

    def _url(self, path: str) -> httpx.URL:
        return self._root.copy_with(path=f"{self._root.path.rstrip('/')}/{path}")


class Mirror(Tree):
    """A tree that may have stopped long ago. If it lists its folders, they tell when."""

    def __init__(self, root: httpx.URL, downloader: Downloader, clock: Clock) -> None:
        super().__init__(public(root), root, downloader)
        self._newest: TTLCache[date, date] = TTLCache(1, 240, lambda: clock.now().timestamp())

    def newest_day(self, today: date) -> date:
        newest = self._newest.get(today)
        if not newest:
            yesterday = today - timedelta(1)
            listed = self._newest_listed(today) or yesterday
            # A mirror that is only some days behind may catch up at any moment.
            newest = self._newest[today] = listed if (today - listed).days > 30 else yesterday
        return newest

    def _newest_listed(self, today: date) -> date | None:
        years = [year for year in self._folders("", 4) if FIRST_DAY.year <= year <= today.year]
        if not years or not (days := self._folders(f"{max(years)}/", 3)):
            return None
        return date(max(years), 1, 1) + timedelta(max(days) - 1)

    def _folders(self, path: str, digits: int) -> list[int]:
        try:
            listing = self._downloader.get(self._url(path), tries=1)
        except (AbsentError, SourceError):
            return []
        link = rb'href="(?:[^"]*/)?(\d{%d})/"' % digits
        return [int(name) for name in re.findall(link, listing.content)] if listing else []


class Aiub(Tree):
    def _paths(self, product: Product, day: date) -> list[str]:
        long, short = (
            f"{CODE_NAMES[product].long(day)}.gz",
            f"{CODE_NAMES[product].short(day).upper()}.Z",
        )
        if product == Product.FINAL:
            return [f"CODE/{day.year}/{long if day >= LONG_NAMES_SINCE[product] else short}"]
        return (
            [f"CODE/{long}"]
            if product == Product.RAPID
            else [f"CODE/IONO/PRD/{long}", f"CODE/{long}"]
        )


class RemoteIndexFeed(IndexFeed):
    # CelesTrak updates this often, and blocks clients that keep asking after an error.
    interval = timedelta(hours=3)

    def __init__(self, url: httpx.URL, downloader: Downloader) -> None:
        self.name, self._url, self._downloader = public(url), url, downloader

    def fetch(self, stamp: str | None, /) -> Download | None:
        return self._downloader.get(self._url, stamp, tries=1)


def _names(product: Product, day: date) -> list[str]:
    """Both names, the likelier first: archives back-fill new names and keep old ones."""
    names = [f"{CODE_NAMES[product].long(day)}.gz", f"{CODE_NAMES[product].short(day)}.Z"]
    return names if day >= LONG_NAMES_SINCE[product] else names[::-1]
