"""Answers kept for as long as the catalogue is unchanged. Most requests never reach a route."""

import asyncio
import hashlib
import re
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from weakref import WeakValueDictionary

from cachetools import LRUCache
from starlette.datastructures import Headers, MutableHeaders
from starlette.staticfiles import NotModifiedResponse, StaticFiles
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from tecast_service.api.watch import CatalogueWatch

CACHE_BYTES = 24 * 2**20
_LARGEST_KEPT = CACHE_BYTES // 6
_ACCEPTS_GZIP = re.compile(r"gzip(?! *; *q=0(\.0*)? *(,|$))")
_is_not_modified = StaticFiles().is_not_modified


@dataclass(frozen=True, slots=True)
class Answer:
    status: int
    headers: MutableHeaders
    body: bytes

    @classmethod
    async def of(cls, app: ASGIApp, scope: Scope, receive: Receive) -> "Answer":
        messages: list[Message] = []

        async def collect(message: Message) -> None:
            messages.append(message)

        await app(scope, receive, collect)
        start, *parts = messages
        body = b"".join(part.get("body", b"") for part in parts)
        return cls(start["status"], MutableHeaders(scope=start), body)

    async def send_to(self, send: Send) -> None:
        headers = list(self.headers.raw)  # A copy, since CORS adds to it.
        await send({"type": "http.response.start", "status": self.status, "headers": headers})
        await send({"type": "http.response.body", "body": self.body})


@dataclass(frozen=True, slots=True)
class _Entry:
    answer: Answer
    route: object
    minute: datetime


@dataclass
class Labels:
    """The headers that every answer has. It runs before gzip, so both encodings share an ETag."""

    app: ASGIApp
    watch: CatalogueWatch
    uncached: Collection[str]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return
        answer = await Answer.of(self.app, scope, receive)
        headers = answer.headers
        if tagged := answer.status == 200 and _is_cacheable(scope, self.uncached):
            headers["ETag"] = f'W/"{hashlib.sha256(answer.body).hexdigest()[:24]}"'
        headers.setdefault("Cache-Control", "no-cache" if tagged else "no-store")
        headers["X-Content-Type-Options"] = "nosniff"
        if self.watch.catalogue.simulated:
            headers["X-Tecast-Simulated"] = "true"
        await answer.send_to(send)


class AnswerCache:
    def __init__(self, app: ASGIApp, watch: CatalogueWatch, uncached: Collection[str]) -> None:
        self._app, self._watch, self._uncached = app, watch, uncached
        self._entries: LRUCache[object, _Entry] = LRUCache(CACHE_BYTES, _size)
        self._building: WeakValueDictionary[object, asyncio.Lock] = WeakValueDictionary()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or not _is_cacheable(scope, self._uncached):
            await self._app(scope, receive, send)
            return
        await self._watch.look()
        asked = Headers(scope=scope)
        entry = await self._entry(scope, receive, asked.get("accept-encoding", ""))
        scope["route"], answer = entry.route, entry.answer
        if answer.status == 200 and _is_unchanged(answer, asked):
            await NotModifiedResponse(answer.headers)(scope, receive, send)
        else:
            await answer.send_to(send)

    async def _entry(self, scope: Scope, receive: Receive, accepted: str) -> _Entry:
        catalogue = self._watch.catalogue
        minute = catalogue.clock.now().replace(second=0, microsecond=0)
        encoding = b"gzip" if _ACCEPTS_GZIP.search(accepted) else b"identity"
        key = scope["path"], scope["query_string"], encoding, catalogue.revision, minute.date()
        if entry := self._kept(key, minute):
            return entry
        async with self._building.setdefault(key, asyncio.Lock()):
            if entry := self._kept(key, minute):
                return entry
            headers = [(b"host", Headers(scope=scope).get("host", "").encode("latin-1"))]
            plain = {
                **scope,
                "method": "GET",
                "headers": [*headers, (b"accept-encoding", encoding)],
            }
            entry = _Entry(await Answer.of(self._app, plain, receive), plain.get("route"), minute)
            if entry.answer.status == 200 and _size(entry) <= _LARGEST_KEPT and len(key[1]) < 2048:
                self._entries[key] = entry
            return entry

    def _kept(self, key: object, minute: datetime) -> _Entry | None:
        """Some answers follow the clock. Without the database, today's are the best there are."""
        entry = self._entries.get(key)
        return entry if entry and (entry.minute == minute or self._watch.lost) else None


def _is_cacheable(scope: Scope, uncached: Collection[str]) -> bool:
    return scope["method"] in ("GET", "HEAD") and scope["path"] not in uncached


def _size(entry: _Entry) -> int:
    return len(entry.answer.body) + 4096


def _is_unchanged(answer: Answer, asked: Headers) -> bool:
    if "if-none-match" not in asked and "if-modified-since" not in asked:
        return False
    strong = {"etag": answer.headers["etag"].removeprefix("W/")}  # As Starlette compares them.
    return _is_not_modified(Headers(dict(answer.headers) | strong), asked)
