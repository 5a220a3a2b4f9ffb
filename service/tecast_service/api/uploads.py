"""A request's JSON body, refused as early as it shows itself to be too large, stalled or wrong.

FastAPI would parse and check a body whole, in the event loop, at a hundred times its size.
"""

import asyncio
import codecs
import json
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from itertools import islice
from typing import Any, TypeVar

from fastapi import HTTPException, Request
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, ValidationError
from pydantic_core import from_json
from starlette.requests import ClientDisconnect

from tecast.errors import InputError
from tecast_service.api.names import require_known
from tecast_service.api.problems import documented
from tecast_service.queries.places import MAX_POINTS

MAX_BODY_BYTES = 20 * 2**20  # 100,000 rays with every digit take 14 MB.
STALL_SECONDS = 10.0
_SLOWEST_BYTES_PER_SECOND = 2**15
_KEY = re.compile(rb'("[^"]*+")\s*+:')
Model = TypeVar("Model", bound=BaseModel)


@asynccontextmanager
async def received(request: Request) -> AsyncIterator[None]:
    """Holds the body in `request.state.body`."""
    request.state.body = body = bytearray()
    try:
        if request.method == "POST":
            await _read_into(body, request)
        yield
    finally:
        body.clear()  # A traceback would keep it until the next garbage collection.


def parse_body(request: Request, model: type[Model]) -> Model:
    """The body as `model`, whose fields are each one value or a flat array."""
    body, fields = request.state.body, list(model.model_fields)
    if body.startswith(codecs.BOM_UTF8):
        del body[: len(codecs.BOM_UTF8)]
    try:
        keys = [json.loads(key[1]) for key in islice(_KEY.finditer(body), len(fields) + 1)]
    except ValueError as error:
        raise InputError(f"the body is not valid JSON: {error}") from None
    require_known(keys, fields, "key")
    if body.count(b",") > len(fields) * MAX_POINTS or body.count(b"[") + body.count(b"{") > 32:
        raise InputError(f"each key takes one value, or a flat array of at most {MAX_POINTS}")
    try:
        return model.model_validate(from_json(body))
    except ValidationError as error:
        errors = [one | {"loc": ("body", *one["loc"])} for one in error.errors()]
    except ValueError as error:
        raise InputError(f"the body is not valid JSON: {error}") from None
    finally:
        body.clear()
    raise RequestValidationError(errors)


def taking(model: type[BaseModel]) -> dict[str, Any]:
    """The arguments of a route that calls `parse_body`."""
    content = {"application/json": {"schema": model.model_json_schema()}}
    body = {"requestBody": {"required": True, "content": content}}
    return {"responses": documented(408, 413), "openapi_extra": body}


async def _read_into(body: bytearray, request: Request) -> None:
    _refuse_past_limit(int(request.headers.get("content-length", 0)))
    now = asyncio.get_running_loop().time
    start = now()
    try:
        async with asyncio.timeout(STALL_SECONDS) as limit:
            async for piece in request.stream():
                body += piece
                _refuse_past_limit(len(body))
                earned = start + len(body) / _SLOWEST_BYTES_PER_SECOND
                limit.reschedule(min(now(), earned) + STALL_SECONDS)
    except (TimeoutError, ClientDisconnect):
        raise HTTPException(408, "the body stopped coming", {"Connection": "close"}) from None


def _refuse_past_limit(size: int) -> None:
    if size > MAX_BODY_BYTES:
        raise HTTPException(413, f"a request body may hold at most {MAX_BODY_BYTES // 2**20} MiB")
