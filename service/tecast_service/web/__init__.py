"""The page at `/`: static files that read the API."""

from pathlib import Path

from fastapi import FastAPI
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles

import tecast.maps

_STATIC = Path(__file__).with_name("static")
_COASTLINES = Path(tecast.maps.__file__).with_name("coastlines.json")
_POLICY = "default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'"


def page() -> FileResponse:
    # Left to itself, a browser learns of each module only from the one that imports it.
    modules = sorted(path.relative_to(_STATIC).as_posix() for path in _STATIC.rglob("*.js"))
    preloads = ", ".join(f"<static/{module}>; rel=modulepreload" for module in modules)
    headers = {"Content-Security-Policy": _POLICY, "Link": preloads}
    return FileResponse(_STATIC / "index.html", headers=headers)


def coastlines() -> FileResponse:
    return FileResponse(_COASTLINES)


def mount(app: FastAPI) -> None:
    app.add_api_route("/", page, include_in_schema=False)
    app.add_api_route("/static/coastlines.json", coastlines, include_in_schema=False)
    app.mount("/static", StaticFiles(directory=_STATIC))
