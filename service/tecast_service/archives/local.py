"""A folder of maps, flat or as a tree, and an index file."""

import os
from datetime import date
from pathlib import Path

from tecast.drivers import index_files
from tecast.errors import InputError
from tecast.files import read_capped
from tecast.maps.folders import Folder, stamp
from tecast.maps.ionex import packing
from tecast_service.archives.base import (
    Archive,
    Download,
    IndexFeed,
    Offer,
    SourceError,
    UnavailableError,
)


class FolderArchive(Archive):
    is_local = True

    def __init__(self, root: Path) -> None:
        if not root.is_dir():
            raise InputError(f"{root}: is neither a folder nor an http(s) URL")
        self._root, self.name = root.resolve(), storable(root.resolve())
        self._by_day: dict[date, list[Path]] = {}

    def newest_day(self, today: date) -> date | None:
        try:
            listing = Folder(self._root)
        except InputError as error:
            self._by_day = {}
            raise UnavailableError(storable(error)) from None
        self._by_day = listing.by_day
        return max((day for day in listing.observed_days if day < today), default=None)

    def offers(self, day: date) -> list[Offer]:
        paths = self._by_day.get(day, [])
        return [Offer(day, storable(path), stamp=stamp(path)) for path in paths]

    def fetch(self, offer: Offer, stamp: str | None) -> Download:
        path = next(path for path in self._by_day[offer.day] if storable(path) == offer.key)
        content = read_capped(path, packing.MAX_BYTES, SourceError)
        return Download(storable(path.name), content, offer.stamp)


class IndexFile(IndexFeed):
    is_local = True

    def __init__(self, path: Path) -> None:
        if not path.is_file():
            raise InputError(f"{path}: is neither a file nor an http(s) URL")
        self._path, self.name = path.resolve(), storable(path.resolve())

    def fetch(self, known: str | None, /) -> Download | None:
        if (current := stamp(self._path)) == known:
            return None
        return Download(
            self.name, read_capped(self._path, index_files.MAX_BYTES, SourceError), current
        )


def storable(text: object) -> str:
    """A file's name need not be valid UTF-8, but text in a database must."""
    return os.fsencode(str(text)).decode(errors="backslashreplace")
