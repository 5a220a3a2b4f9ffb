"""Reading an answer's body, within limits of size and time."""

import time
import zlib
from contextlib import closing

import httpx

from tecast_service.archives.base import BadBodyError
from tecast_service.archives.credentials import public
from tecast_service.clock import Clock

MAX_BYTES = 32 * 2**20  # As sent, and as decoded.
_GZIP_OR_ZLIB = 32 + zlib.MAX_WBITS
# Some hosts call a .Z file an encoding. Its reader knows it by its first bytes.
_LEFT_AS_SENT = ("", "identity", "compress", "x-compress")


def read_body(response: httpx.Response, clock: Clock, seconds: float) -> bytes:
    """Decoded here, because httpx puts no limit on what a chunk may grow to."""
    deadline, where = time.monotonic() + seconds, public(response.url)
    claimed, body = int(response.headers.get("Content-Length", 0)), bytearray()
    with closing(response):
        for chunk in response.iter_raw():
            clock.check()
            body += chunk
            _require_within_limit(max(claimed, len(body)), where)
            if time.monotonic() > deadline:
                raise BadBodyError(f"{where}: came too slowly")
    content = bytes(body)
    if response.status_code == httpx.codes.OK:
        for encoding in reversed(response.headers.get_list("Content-Encoding", split_commas=True)):
            if encoding.lower() not in _LEFT_AS_SENT:
                content = _inflate(content, encoding, where)
    return content


def _inflate(content: bytes, encoding: str, where: str) -> bytes:
    inflater = zlib.decompressobj(_GZIP_OR_ZLIB)
    try:
        plain = inflater.decompress(content, MAX_BYTES + 1)
    except zlib.error:
        plain = b""
    _require_within_limit(len(plain), where)
    if not inflater.eof or inflater.unused_data:
        raise BadBodyError(f"{where}: its Content-Encoding, {encoding[:20]!r}, cannot be decoded")
    return plain


def _require_within_limit(size: int, where: str) -> None:
    if size > MAX_BYTES:
        raise BadBodyError(f"{where}: is over {MAX_BYTES // 2**20} MiB")
