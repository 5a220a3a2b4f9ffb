"""What the mirror asks a tecast server."""

from datetime import date

import httpx
from pydantic import BaseModel, ValidationError

from tecast.maps.folders import part_of_day
from tecast.maps.ionex.reader import parse_ionex
from tecast_service.archives.base import AbsentError, Download, SourceError
from tecast_service.archives.credentials import public
from tecast_service.archives.downloader import Downloader


class ListedDay(BaseModel):
    day: date
    version: str  # Changes whenever the day's file may have.


class Listing(BaseModel):
    days: list[ListedDay]
    simulated: bool


class Server:
    def __init__(self, root: httpx.URL, downloader: Downloader) -> None:
        self._root, self._downloader = root, downloader
        self._listed: Download | None = None

    def listing(self) -> Listing:
        try:
            known = self._listed.stamp if self._listed else None
            self._listed = self._downloader.get(self._url("best"), known) or self._listed
            assert self._listed
            return Listing.model_validate_json(self._listed.content)
        except (AbsentError, ValidationError):
            raise SourceError(
                f"{public(self._root)}: is not a tecast server of version 0.2 or later"
            ) from None

    def ionex(self, day: date, stamp: str | None) -> Download | None:
        """The day's whole file, or None if it is unchanged since the download that gave `stamp`."""
        if download := self._downloader.get(url := self._url(f"best/{day}/ionex"), stamp):
            part_of_day(maps := parse_ionex(download.content, public(url)), day)
            if maps["vtec"].isnull().any():
                raise AbsentError("its maps have gaps, which some programs read as 999.9 TECU")
        return download

    def _url(self, path: str) -> httpx.URL:
        return self._root.copy_with(path=f"{self._root.path.rstrip('/')}/{path}")
