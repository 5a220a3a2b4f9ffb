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
RECENT_AND_RECORD = (
    ("SW-Last5Years.csv", "SW-All.csv"),
    ("Kp_ap_Ap_SN_F107_nowcast.txt", "Kp_ap_Ap_SN_F107_since_1932.txt"),
)


class Tree(Archive):
    """`YYYY/DDD/<file>`, as at CDDIS."""

    def __init__(self, name: str, root: httpx.URL, downloader: Downloader) -> None:
        self.name, self._root, self._downloader = name, root, downloader

    def fetch(self, offer: Offer, stamp: str | None) -> Download | None:
        for path in self._paths(offer):
            try:
                return self._downloader.get(self._url(path), stamp)
            except AbsentError:
                continue
        raise AbsentError(f"{self.name} has no {offer.product} maps of {offer.day}")

    def _paths(self, offer: Offer) -> list[str]:
        """Both names, the likelier first: archives back-fill new names and keep old ones."""
        assert offer.product
        names, day = offer.names or CODE_NAMES[offer.product], offer.day
        paths = [f"{day:%Y/%j}/{names.long(day)}.gz", f"{day:%Y/%j}/{names.short(day)}.Z"]
        return paths if day >= LONG_NAMES_SINCE[offer.product] else paths[::-1]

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
    def _paths(self, offer: Offer) -> list[str]:
        product, day = offer.product, offer.day
        if not product or offer.names not in (None, CODE_NAMES[product]):
            return []  # It keeps only CODE's own.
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
    """Never retried, since CelesTrak blocks clients that keep asking after an error."""

    def __init__(self, url: httpx.URL, downloader: Downloader) -> None:
        self.name, self._url, self._downloader = public(url), url, downloader
        self.is_nowcast = "nowcast" in url.path

    def fetch(self, stamp: str | None, /) -> Download | None:
        return self._downloader.get(self._url, stamp, tries=1)


class PublicIndexFeed(RemoteIndexFeed):
    """CelesTrak or GFZ. Each keeps a small recent table, and its whole record beside it."""

    def __init__(self, url: httpx.URL, downloader: Downloader) -> None:
        super().__init__(url, downloader)
        self._given, self._record = url, None
        for names in RECENT_AND_RECORD:
            if url.path.endswith(names):
                self._url, self._record = (url.join(name) for name in names)

    def fetch(self, stamp: str | None, /) -> Download | None:
        try:
            return super().fetch(stamp)
        except AbsentError:
            if self._url == self._given:
                raise
        # A copy of the host may hold only the file that was named.
        self._url, self._record = self._given, None
        return super().fetch(stamp)

    def fetch_record(self) -> Download | None:
        """Once in a process, whatever comes of it."""
        record, self._record = self._record, None
        return self._downloader.get(record, tries=1) if record else None
