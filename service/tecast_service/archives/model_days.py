"""Downloading the days that the shipped model and the small experiment were made from."""

import csv
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from tecast.drivers.index_files import parse_indices
from tecast.errors import InputError, TecastError
from tecast.files import write_whole
from tecast.maps.folders import part_of_day
from tecast.maps.ionex.reader import parse_ionex
from tecast.maps.products import CODE_NAMES, ArchiveName, Product
from tecast.times import days_from
from tecast_service.archives.base import (
    AbsentError,
    Archive,
    IndexFeed,
    LoginError,
    Offer,
    UnavailableError,
)

DAY_LIST = Path(__file__).with_suffix(".csv")


@dataclass(frozen=True)
class ListedFile:
    folder: Path
    product: Product
    names: ArchiveName
    day: date

    def is_held(self) -> bool:
        names = f"{self.names.long(self.day)}.gz", f"{self.names.short(self.day)}.Z"
        return any(path.name.lower() in map(str.lower, names) for path in self.folder.glob("*"))

    def offer(self) -> Offer:
        other_centres = None if self.names == CODE_NAMES[self.product] else self.names
        return Offer(self.day, self.names.short_code, self.product, names=other_centres)


def listed_files(root: Path) -> Iterator[ListedFile]:
    for row in csv.DictReader(DAY_LIST.read_text("utf-8").splitlines()):
        names = ArchiveName(row["long_prefix"], row["short_code"], row["sampling"])
        for day in days_from(date.fromisoformat(row["first"]), date.fromisoformat(row["last"])):
            yield ListedFile(
                root / day.strftime(row["folder"]), Product(row["product"]), names, day
            )


class FileFetcher:
    """Tries the archives in turn, and leaves alone any that is down or refuses the login."""

    def __init__(self, archives: list[Archive]) -> None:
        if any(archive.is_local for archive in archives):
            raise InputError("--archive must be a URL here: a folder needs no fetching")
        self._archives = archives
        self._given_up: set[str] = set()
        self.faults: dict[str, str] = {}  # The newest of each archive.

    def fetch(self, wanted: ListedFile) -> bool:
        for archive in self._archives:
            if archive.name in self._given_up:
                continue
            try:
                download = archive.fetch(wanted.offer(), None)
                assert download
                part_of_day(parse_ionex(download.content, download.name), wanted.day)
            except AbsentError:
                continue
            except TecastError as error:
                self.faults[archive.name] = str(error)
                if isinstance(error, LoginError | UnavailableError):
                    self._given_up.add(archive.name)
            else:
                write_whole(wanted.folder / download.name, download.content)
                return True
        return False


def fetch_indices(feeds: list[IndexFeed], path: Path) -> None:
    """The whole record of Kp and F10.7, from the first feed that gives it."""
    faults = []
    for feed in feeds:
        try:
            download = feed.fetch_record() or feed.fetch(None)
            assert download
            parse_indices(download.content, download.name)
        except TecastError as error:
            faults.append(str(error))
        else:
            return write_whole(path, download.content)
    raise InputError(f"no feed gave Kp and F10.7: {'; '.join(faults) or 'give --indices'}")
