"""Real-time maps over HTTP. Nothing is retried at once, since the next tick asks again."""

import re
from contextlib import suppress
from datetime import date, datetime, timedelta
from urllib.parse import unquote

import httpx
from cachetools import TTLCache

from tecast.maps.products import OBSERVED, Product, day_in_name, product_in_name
from tecast_service.archives.base import AbsentError, Download, ForbiddenError
from tecast_service.archives.credentials import public
from tecast_service.archives.downloader import Downloader
from tecast_service.archives.streams.base import Stream, StreamFile
from tecast_service.clock import Clock

GEOJSON_BYTES, NETCDF_BYTES = 2_500_000, 14_000_000
# GloTEC has a map at 5, 15, ... 55 past, 19 to 27 minutes late. These are the minutes from the
# hour of those that can stand for it, each with the minutes after the hour from which to ask.
_NEAR_THE_HOUR = {-5: 5, 5: 25, -15: 40, 15: 45}
_GEOJSON = "geojson_2d_urt/glotec_icao_{:%Y%m%dT%H%M}00Z.geojson"
_DATE_FIELD = re.compile(r"\{(YYYY|YY|DDD|MM|DD)\}")
_DATE_FORMATS = {"YYYY": "%Y", "YY": "%y", "DDD": "%j", "MM": "%m", "DD": "%d"}
_LISTING_SECONDS = 200


class _Host(Stream):
    def __init__(self, url: httpx.URL, downloader: Downloader, name: str = "") -> None:
        self.name, self._url, self._downloader = name or unquote(public(url)), url, downloader

    @property
    def bytes_received(self) -> int:
        return self._downloader.bytes_received

    def _get(self, path: str, stamp: str | None = None) -> Download | None:
        return self._downloader.get(self._url.copy_with(path=path), stamp, tries=1)

    def _below(self, path: str) -> str:
        return f"{self._url.path.rstrip('/')}/{path}"


class Glotec(_Host):
    """Its names follow from the time, so its long listing is never needed."""

    def files_of_day(self, day: date) -> list[StreamFile]:
        return [StreamFile(f"netcdf_2d_urt/GloTEC_TEC_{day:%Y_%m_%d}.nc", NETCDF_BYTES)]

    def files_of_hour(self, hour: datetime) -> list[StreamFile]:
        return [
            StreamFile(
                _GEOJSON.format(hour + timedelta(minutes=off)),
                GEOJSON_BYTES,
                grows=False,
                delay=timedelta(minutes=delay),
            )
            for off, delay in _NEAR_THE_HOUR.items()
        ]

    def fetch(self, file: StreamFile, stamp: str | None) -> Download | None:
        return self._get(self._below(file.path), stamp)


class IonexTemplate(_Host):
    """The URL of each day's file, with fields such as {YYYY} and {DDD}."""

    def fetch(self, file: StreamFile, stamp: str | None) -> Download | None:
        return self._get(_filled(self._url.path, date.fromisoformat(file.path)), stamp)


class Listed(_Host):
    """A folder that lists each day's IONEX file, a YYYY/DDD tree of such, or a copy of GloTEC."""

    def __init__(self, url: httpx.URL, downloader: Downloader, clock: Clock) -> None:
        super().__init__(url, downloader)
        self._opened: Stream | None = None
        self._paths: dict[date, str] = {}
        self._listings: TTLCache[str, list[str]] = TTLCache(
            4, _LISTING_SECONDS, lambda: clock.now().timestamp()
        )

    def opened(self) -> Stream:
        if not self._opened:
            index = None
            with suppress(AbsentError, ForbiddenError):
                index = self._get(self._below("geojson_2d_urt.json"))
            is_glotec = index and index.content.lstrip().startswith(b"[")
            self._opened = Glotec(self._url, self._downloader) if is_glotec else self
        return self._opened

    def fetch(self, file: StreamFile, stamp: str | None) -> Download | None:
        day = date.fromisoformat(file.path)
        path = self._paths.pop(day, None) or self._find(day)
        download = self._get(path, stamp)
        self._paths[day] = path  # Only while it is there.
        return download

    def _find(self, day: date) -> str:
        root = _filled(self._below(""), day)
        for folder in (root, f"{root}{day:%Y/%j}/"):
            if names := [name for name in self._names(folder) if day_in_name(name) == day]:
                return folder + min(names, key=_preference)
        raise AbsentError(f"{self.name} lists no IONEX file of {day}")

    def _names(self, folder: str) -> list[str]:
        if (names := self._listings.get(folder)) is None:
            page = None
            with suppress(AbsentError):
                page = self._get(folder)
            found = re.findall(rb"[\w.]{12,60}", page.content) if page else []
            names = self._listings[folder] = sorted(
                filter(_may_be_observed, map(bytes.decode, found))
            )
        return names


def remote_stream(url: httpx.URL, downloader: Downloader, clock: Clock) -> Stream:
    if url.path.rstrip("/").lower().endswith("glotec"):
        return Glotec(url, downloader)
    if re.search(r"\.([^./]+i|inx|gz|z)$", url.path, re.I):
        return IonexTemplate(url, downloader)
    return Listed(url, downloader, clock)


def _filled(template: str, day: date) -> str:
    return _DATE_FIELD.sub(lambda field: day.strftime(_DATE_FORMATS[field[1]]), template)


def _may_be_observed(name: str) -> bool:
    return product_in_name(name) in (Product.REALTIME, Product.UNKNOWN, *OBSERVED)


def _preference(name: str) -> tuple[bool, str]:
    """The same centre every day, and its real-time product before any other."""
    return product_in_name(name) != Product.REALTIME, name
