"""How much work is taken on at once. What finds no free slot soon is refused with a 503.

Large requests have slots of their own, so that they never crowd out the small ones.
"""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext, suppress
from dataclasses import dataclass, field

from fastapi import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from tecast_service.api import uploads
from tecast_service.api.problems import UnavailableError, problem
from tecast_service.api.watch import CatalogueWatch

BUILD_SECONDS = 25.0
_SMALL_BODY_BYTES = 2**16
_PIECE_BYTES = 2**18


class _Slots:
    def __init__(self, count: int, wait_seconds: float) -> None:
        self._free, self._wait_seconds = asyncio.Semaphore(count), wait_seconds

    @asynccontextmanager
    async def one(self) -> AsyncIterator[None]:
        try:
            async with asyncio.timeout(self._wait_seconds):
                await self._free.acquire()
        except TimeoutError:
            raise UnavailableError("the server is busy with other requests; try again") from None
        try:
            yield
        finally:
            self._free.release()


class Builds:
    """A dependency of every route: it takes in the body, then a slot to build the answer in."""

    def __init__(self, watch: CatalogueWatch) -> None:
        self._watch = watch
        # Builds share one interpreter, so more at once would only take more memory.
        self._small, self._large = _Slots(4, wait_seconds=10), _Slots(1, wait_seconds=20)

    async def __call__(self, request: Request) -> AsyncIterator[None]:
        if request.scope["route"].path == "/health":
            yield
            return
        slots = self._large if _is_large(request) else self._small
        async with uploads.received(request), slots.one():
            await self._watch.look()
            if self._watch.frozen:
                raise UnavailableError("the catalogue's database does not answer")
            try:
                async with asyncio.timeout(BUILD_SECONDS):
                    yield
            except TimeoutError:
                raise UnavailableError(f"no answer was ready in {BUILD_SECONDS:g} s") from None


@dataclass
class Transfers:
    """Counts the answers, and bounds how many large bodies are on their way in or out."""

    app: ASGIApp
    counts: Counter[tuple[str, int]]
    _large: _Slots = field(default_factory=lambda: _Slots(4, wait_seconds=1.5))

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return
        large = _is_large(Request(scope))

        async def deliver(message: Message) -> None:
            if message["type"] == "http.response.start":
                self.counts[getattr(scope.get("route"), "path", "other"), message["status"]] += 1
            elif large:
                await _send_in_pieces(message["body"], send)
                return
            await send(message)

        try:
            async with self._large.one() if large else nullcontext():
                await self.app(scope, receive, deliver)
        except UnavailableError as error:
            await problem(503, str(error))(scope, receive, deliver)


def _is_large(request: Request) -> bool:
    """Whether it may be, as far as can be told before its body is read."""
    path = request.scope["path"]
    if request.method == "POST":
        size = int(request.headers.get("content-length", uploads.MAX_BODY_BYTES))
        return path == "/point" or size > _SMALL_BODY_BYTES
    if path == "/point":
        return "end" in request.query_params or "places" in request.query_params
    return bool(path == "/netcdf")


async def _send_in_pieces(body: bytes, send: Send) -> None:
    """The server takes a piece only once the client has read the last, so none pile up there."""
    with suppress(TimeoutError):  # The server closes a connection whose answer was left unfinished.
        for start in range(0, len(body) or 1, _PIECE_BYTES):
            end = start + _PIECE_BYTES
            piece = {"body": body[start:end], "more_body": end < len(body)}
            async with asyncio.timeout(uploads.STALL_SECONDS):
                await send({"type": "http.response.body", **piece})
