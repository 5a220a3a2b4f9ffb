"""Errors as RFC 9457 problem details: one table from exception to status."""

import reprlib
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field
from sqlalchemy.exc import DBAPIError
from sqlalchemy.exc import TimeoutError as PoolTimeoutError
from starlette.exceptions import HTTPException

from tecast.errors import InputError, TecastError
from tecast_service.catalogue.damage import DamagedError
from tecast_service.queries.coverage import NotFoundError
from tecast_service.queries.forecasts import NoForecastError

MEDIA_TYPE = "application/problem+json"


class UnavailableError(TecastError):
    """The request cannot be taken on now."""


_STATUS: dict[type[Exception], int] = {
    InputError: 422,
    NotFoundError: 404,
    NoForecastError: 503,
    DamagedError: 503,
    UnavailableError: 503,
}


class Problem(BaseModel):
    type: str = "about:blank"
    title: str
    status: int
    detail: str = Field(examples=["lat must be from -90 to 90, not 91"])


def documented(*statuses: int) -> dict[int | str, dict[str, Any]]:
    content = {MEDIA_TYPE: {"schema": Problem.model_json_schema()}}
    return {
        status: {"description": HTTPStatus(status).phrase, "content": content}
        for status in statuses
    }


def problem(status: int, detail: str, headers: Mapping[str, str] | None = None) -> Response:
    printable = detail.encode(errors="backslashreplace").decode()
    body = Problem(title=HTTPStatus(status).phrase, status=status, detail=printable)
    retry = {"Retry-After": "10"} if status == HTTPStatus.SERVICE_UNAVAILABLE else {}
    return Response(body.model_dump_json(), status, {**retry, **(headers or {})}, MEDIA_TYPE)


def handle_errors(app: FastAPI) -> None:
    for kind in (
        *_STATUS,
        RequestValidationError,
        HTTPException,
        DBAPIError,
        PoolTimeoutError,
        Exception,
    ):
        app.add_exception_handler(kind, _answer)


async def _answer(request: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        # Of a value that may take several forms, the error that got furthest says the most.
        deepest = sorted(error.errors(), key=lambda one: len(one["loc"]))
        return problem(422, "; ".join({_name(one): _describe(one) for one in deepest}.values()))
    if isinstance(error, HTTPException):
        return problem(error.status_code, error.detail, error.headers)
    if isinstance(error, DBAPIError | PoolTimeoutError):
        return problem(503, "the catalogue's database cannot be reached")
    for kind, status in _STATUS.items():
        if isinstance(error, kind):
            return problem(status, str(error))
    return problem(500, "an unexpected error; the server's log has the details")


def _name(error: Mapping[str, Any]) -> str:
    return str(error["loc"][1])[:40] if len(error["loc"]) > 1 else "the body"


def _describe(error: Mapping[str, Any]) -> str:
    name = _name(error)
    if error["type"] == "missing":
        return f"{name} is required"
    if isinstance(cause := error.get("ctx", {}).get("error"), InputError):
        return f"{name}: {cause}"
    sent = error.get("input")
    shown = f"{len(sent)} values" if isinstance(sent, list) else reprlib.repr(sent)
    return f"{name}: {error['msg']}, not {shown}"
