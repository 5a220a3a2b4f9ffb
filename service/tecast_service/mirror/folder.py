"""The mirrored folder: which of its files are out of date, and which are not ours to replace."""

import logging
from collections.abc import Iterator
from datetime import date
from pathlib import Path

from pydantic import BaseModel, TypeAdapter, ValidationError

from tecast.errors import IonexError
from tecast.files import read_capped, write_whole
from tecast.maps.folders import stamp
from tecast.maps.ionex.header import SIMULATED_MARK
from tecast.maps.ionex.packing import MAX_BYTES, pack, unpack
from tecast.maps.products import TECAST
from tecast_service.archives.base import AbsentError
from tecast_service.mirror.names import Naming
from tecast_service.mirror.server import ListedDay, Server

log = logging.getLogger(__name__)
RECENT_DAYS = 30


class Note(BaseModel):
    """How a file stood when it was last compared with the server's."""

    version: str
    download_stamp: str | None
    file_stamp: str


_NOTES = TypeAdapter(dict[str, Note])


class MirroredFolder:
    """Its notes only save requests: a file's own header says whether tecast wrote it."""

    def __init__(self, root: Path, namings: list[Naming]) -> None:
        self._root, self._namings = root, namings
        self._notes_file = root / ".tecast-mirror.json"
        try:
            self._notes = _NOTES.validate_json(self._notes_file.read_bytes())
        except (FileNotFoundError, ValidationError):
            self._notes = {}

    def wanted(
        self, days: list[ListedDay], start: date | None, end: date | None
    ) -> list[ListedDay]:
        """Newest first. With no start: the newest days, and older ones that it already holds."""
        inside = [one for one in days if (start or one.day) <= one.day <= (end or one.day)]
        inside.sort(key=lambda one: one.day, reverse=True)
        return [
            one
            for one in inside
            if start or (inside[0].day - one.day).days < RECENT_DAYS or self._holds(one.day)
        ]

    def refresh(self, listed: ListedDay, server: Server) -> Iterator[Path]:
        """Gives the files that it has written."""
        names = self._names(listed.day)
        notes = [self._valid_note(name) for name in names]
        if all(note and note.version == listed.version for note in notes):
            return
        stamps = {note.download_stamp if note else None for note in notes}
        known = stamps.pop() if len(stamps) == 1 else None
        try:
            download = server.ionex(listed.day, known)
        except AbsentError as error:
            log.warning("skipped %s: %s", listed.day, error)
            download = None
        for name in names:
            path = self._root / name
            if download and _should_replace(path, download.content):
                write_whole(path, pack(download.content, path.suffix))
                yield path
            self._notes[name] = Note(
                version=listed.version,
                download_stamp=download.stamp if download else known,
                file_stamp=stamp(path),
            )
        write_whole(self._notes_file, _NOTES.dump_json(self._notes))

    def _names(self, day: date) -> list[str]:
        return [name for naming in self._namings for name in naming(day)]

    def _holds(self, day: date) -> bool:
        return any(n in self._notes and (self._root / n).exists() for n in self._names(day))

    def _valid_note(self, name: str) -> Note | None:
        note = self._notes.get(name)
        return note if note and note.file_stamp == stamp(self._root / name) else None


def _should_replace(path: Path, new: bytes) -> bool:
    if not path.exists():
        return True
    try:
        old = unpack(read_capped(path, MAX_BYTES, IonexError))
    except IonexError:
        old = b""
    if not old.partition(b"\n")[2].startswith(f"{TECAST:20}".encode()):  # The header's program.
        log.warning("kept %s: tecast did not write it", path)
        return False
    if SIMULATED_MARK.encode() in new and SIMULATED_MARK.encode() not in old:
        log.warning("kept %s: its maps are real, and the server's are simulated", path)
        return False
    return old != new
