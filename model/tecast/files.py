"""Reading and writing users' files safely."""

import os
import uuid
from collections.abc import Iterator
from pathlib import Path

from tecast.errors import InputError, TecastError

PathLike = str | os.PathLike[str]
_UNFINISHED = (".part", ".tmp", ".crdownload")  # Such a download is half written, and will vanish.


def files_in(root: Path) -> Iterator[Path]:
    """The files in a folder and below it, in order, without hidden and unfinished ones."""
    if not root.is_dir():
        raise InputError(f"{root}: is not a folder")
    seen = set()
    for parent, folders, names in os.walk(root, followlinks=True):
        if (real := os.path.realpath(parent)) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for name in sorted(names):
            if not (name.startswith(".") or name.endswith(_UNFINISHED)):
                yield Path(parent, name)


def read_capped(path: PathLike, limit: int, failure: type[TecastError]) -> bytes:
    try:
        with open(path, "rb") as file:
            # Asking for the whole limit would allocate it. A pipe has no size.
            content = file.read(min(os.fstat(file.fileno()).st_size or limit, limit) + 1)
    except OSError as error:
        raise failure(f"{path}: cannot be read ({error.strerror})") from None
    if len(content) > limit:
        raise failure(f"{path}: is larger than the limit of {limit // 2**20} MiB")
    return content


def write_whole(path: PathLike, content: bytes) -> None:
    """A reader sees the old file or the new one, never half of it."""
    given = Path(path)
    target = given.resolve()
    draft = target.with_name(f".{uuid.uuid4().hex}.part")
    try:
        if given.exists() and not given.is_file():  # A pipe or a device must not be replaced.
            given.write_bytes(content)
            return
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            draft.write_bytes(content)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{path}: cannot be written ({error.strerror})") from None
