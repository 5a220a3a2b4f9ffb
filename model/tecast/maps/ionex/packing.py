"""Archives pack IONEX with gzip or Unix compress, and the suffix does not always say which."""

import io
from typing import Any

import ncompress
from isal import igzip, isal_zlib

from tecast.errors import IonexError

MAX_BYTES = 64 * 2**20  # Ten times a day of 15-minute maps.


class _CappedBuffer(io.BytesIO):
    def write(self, chunk: Any, /) -> int:
        _refuse_past_limit(self.tell() + len(chunk))
        return super().write(chunk)


def pack(plain: bytes, suffix: str) -> bytes:
    if suffix.lower() == ".gz":
        return igzip.compress(plain, mtime=0)
    return ncompress.compress(plain) if suffix.lower() == ".z" else plain


def unpack(packed: bytes, *, growing: bool = False) -> bytes:
    """A `growing` file may end early."""
    _refuse_past_limit(len(packed))
    try:
        if packed.startswith(b"\x1f\x8b"):
            plain: bytes = igzip.IGzipFile(fileobj=io.BytesIO(packed)).read(MAX_BYTES + 1)
            _refuse_past_limit(len(plain))
            return plain
        if packed.startswith(b"\x1f\x9d"):
            buffer = _CappedBuffer()
            ncompress.decompress(packed, buffer)
            return buffer.getvalue()
    except IonexError:
        raise
    except EOFError:
        if growing:
            return isal_zlib.decompressobj(wbits=31).decompress(packed, MAX_BYTES)
        raise IonexError("is cut off: its gzip stream ends early") from None
    except (OSError, ValueError, isal_zlib.error) as error:  # type: ignore[misc]
        raise IonexError(f"is damaged and cannot be unpacked ({error})") from None
    return packed


def _refuse_past_limit(size: int) -> None:
    if size > MAX_BYTES:
        raise IonexError(f"is larger than the limit of {MAX_BYTES // 2**20} MiB unpacked")
