"""Servers to set beside ours: `python -m benchmarks.peers bare|edr FOLDER PORT`."""

import sys
from pathlib import Path

import uvicorn
from fastapi import FastAPI, Response


def bare(folder: Path) -> FastAPI:
    """Ready bytes and nothing else: the most that any FastAPI route could do."""
    app, bodies = FastAPI(), {path.name: path.read_bytes() for path in folder.iterdir()}

    @app.get("/json")
    async def json() -> Response:
        return Response(bodies["json"])

    @app.get("/ionex")
    async def ionex() -> Response:
        return Response(bodies["ionex"])

    return app


def edr(folder: Path) -> FastAPI:
    import xarray as xr
    import xpublish

    return xpublish.Rest({"tec": xr.load_dataset(folder / "netcdf", engine="netcdf4")}).app


if __name__ == "__main__":
    kind, folder, port = sys.argv[1:]
    uvicorn.run({"bare": bare, "edr": edr}[kind](Path(folder)), port=int(port), access_log=False)
