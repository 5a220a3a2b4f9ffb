"""How every answer goes out: built once for each state of the catalogue, with ETag, gzip and HEAD.

Routes stay plain functions. Most requests never reach them, nor the database.
"""

import asyncio
import hashlib
import math
import re
import time
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from weakref import WeakValueDictionary

from cachetools import LRUCache
from isal import igzip
from sqlalchemy.exc import SQLAlchemyError
from starlette.concurrency import run_in_threadpool
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from tecast_service.api.metrics import Metrics
from tecast_service.catalogue.database import Catalogue

CACHE_BYTES = 10 * 2**20
RECHECK_SECONDS = 0.1  # How long another process's change may go unseen.
_BUILDS_AT_ONCE = 6  # Bounds memory, however many connections are open.
_WORTH_PACKING = 1024
_PACKED_ALREADY = (b"image/png", b"application/gzip")
_HANDLED_HERE = {b"if-none-match", b"if-modified-since", b"range"}
Headers = list[tuple[bytes, bytes]]


@dataclass(frozen=True, slots=True)
class _Answer:
    status: int
    headers: Headers
    body: bytes
    gzipped: bytes | None
    etag: bytes | None
    route: str

    def size(self) -> int:
        return len(self.body) + len(self.gzipped or b"") + 4096


class Delivery:
    def __init__(
        self, app: ASGIApp, catalogue: Catalogue, metrics: Metrics, uncached: Collection[str]
    ) -> None:
        self._app, self._catalogue, self._metrics, self._uncached = (
            app,
            catalogue,
            metrics,
            uncached,
        )
        self._cache: LRUCache[object, _Answer] = LRUCache(CACHE_BYTES, _Answer.size)
        self._building: WeakValueDictionary[object, asyncio.Lock] = WeakValueDictionary()
        self._builders = asyncio.Semaphore(_BUILDS_AT_ONCE)
        self._revision: str | None = None
        self._checked = -math.inf

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        reading = scope["method"] in ("GET", "HEAD")
        if reading and scope["path"] not in self._uncached:
            answer = await self._cached(scope, receive)
        else:
            if scope["path"] != "/health":
                await self._notice_changes()
            answer = await self._build(scope, receive, storable=False)
        asked = dict(scope["headers"])
        status, body, headers = answer.status, answer.body, list(answer.headers)
        if answer.etag and _is_unchanged(answer, asked):
            status, body = 304, b""
        else:
            if answer.gzipped and _accepts_gzip(asked.get(b"accept-encoding", b"")):
                body = answer.gzipped
                headers.append((b"content-encoding", b"gzip"))
            headers.append((b"content-length", b"%d" % len(body)))
        self._metrics.requests[answer.route, status] += 1
        await send({"type": "http.response.start", "status": status, "headers": headers})
        await send(
            {"type": "http.response.body", "body": b"" if scope["method"] == "HEAD" else body}
        )

    async def _cached(self, scope: Scope, receive: Receive) -> _Answer:
        await self._notice_changes()
        key = scope["path"], scope["query_string"], self._revision, self._catalogue.clock.today()
        if answer := self._cache.get(key):
            return answer
        async with self._building.setdefault(key, asyncio.Lock()):
            if not (answer := self._cache.get(key)):
                async with self._builders:
                    answer = await self._build(scope, receive, storable=True)
                if answer.etag and answer.size() <= CACHE_BYTES // 3 and len(key[1]) < 2048:
                    self._cache[key] = answer
        return answer

    async def _notice_changes(self) -> None:
        if time.monotonic() - self._checked >= RECHECK_SECONDS:
            self._checked = math.inf  # One question at a time.
            try:
                # While the database is away, today's answers are still right.
                with suppress(SQLAlchemyError):
                    await run_in_threadpool(self._catalogue.look_for_changes)
            finally:
                self._checked = time.monotonic()
        if self._revision != self._catalogue.revision:
            self._revision = self._catalogue.revision
            self._cache.clear()

    async def _build(self, scope: Scope, receive: Receive, *, storable: bool) -> _Answer:
        inner = {
            **scope,
            "method": "GET" if scope["method"] == "HEAD" else scope["method"],
            "headers": [header for header in scope["headers"] if header[0] not in _HANDLED_HERE],
            "extensions": {},
        }
        messages: list[Message] = []

        async def collect(message: Message) -> None:
            messages.append(message)

        await self._app(inner, receive, collect)
        status, headers = messages[0]["status"], dict(messages[0]["headers"])
        body = b"".join(message.get("body", b"") for message in messages[1:])
        packable = (
            len(body) >= _WORTH_PACKING and headers.get(b"content-type") not in _PACKED_ALREADY
        )
        gzipped = await run_in_threadpool(igzip.compress, body, 1, mtime=0) if packable else None
        etag = None
        headers.pop(b"content-length", None)
        if storable and status == 200:
            # Weak, because it stands for the plain and the gzipped body alike.
            etag = headers[b"etag"] = b'W/"%s"' % hashlib.sha256(body).hexdigest()[:24].encode()
        headers.setdefault(b"cache-control", b"no-cache" if etag else b"no-store")
        headers |= {b"vary": b"Accept-Encoding", b"x-content-type-options": b"nosniff"}
        if self._catalogue.simulated:
            headers[b"x-tecast-simulated"] = b"true"
        route = getattr(inner.get("route"), "path", "other")
        return _Answer(status, list(headers.items()), body, gzipped, etag, route)


def _is_unchanged(answer: _Answer, asked: dict[bytes, bytes]) -> bool:
    assert answer.etag
    if (tags := asked.get(b"if-none-match")) is not None:
        return tags == b"*" or answer.etag.removeprefix(b"W/") in tags
    if since := asked.get(b"if-modified-since"):
        with suppress(KeyError, TypeError, ValueError, OverflowError):
            modified = dict(answer.headers)[b"last-modified"]
            return parsedate_to_datetime(modified.decode()) <= parsedate_to_datetime(since.decode())
    return False


def _accepts_gzip(accepted: bytes) -> bool:
    return b"gzip" in accepted and not re.search(rb"gzip *; *q=0(\.0*)? *(,|$)", accepted)
