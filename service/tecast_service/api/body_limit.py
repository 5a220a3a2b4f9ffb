"""Refusing a request body that is too large, before it is held in memory."""

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_BODY_BYTES = 20 * 2**20  # 100,000 rays with every digit take 14 MB.


class BodyLimit:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        received = 0

        async def limited() -> Message:
            nonlocal received
            _refuse_past_limit(int(Headers(scope=scope).get("content-length", 0)))
            message = await receive()
            received += len(message.get("body", b""))
            _refuse_past_limit(received)
            return message

        await self._app(scope, limited if scope["type"] == "http" else receive, send)


def _refuse_past_limit(size: int) -> None:
    if size > MAX_BODY_BYTES:
        raise HTTPException(413, f"a request body may hold at most {MAX_BODY_BYTES // 2**20} MiB")
