"""Maps as HTTP responses, in each format."""

from datetime import date, datetime
from email.utils import format_datetime
from typing import Any

import xarray as xr
from fastapi import Response

from tecast.forecasting.document import format_json
from tecast.maps.dataset import first_day
from tecast.maps.ionex.packing import pack
from tecast.maps.ionex.writer import format_ionex
from tecast.maps.netcdf import format_netcdf
from tecast_service.clock import start_of

IMMUTABLE = {"Cache-Control": "public, max-age=31536000, immutable"}
CSV, IONEX, NETCDF, PNG, GZIP = (
    "text/csv",
    "text/plain",
    "application/x-netcdf",
    "image/png",
    "application/gzip",
)


def documented_as(*media_types: str) -> dict[int | str, dict[str, Any]]:
    return {200: {"content": {media_type: {} for media_type in media_types}}}


def json_answer(document: dict[str, Any], headers: dict[str, str] | None = None) -> Response:
    return Response(format_json(document), headers=headers, media_type="application/json")


def ionex_answer(maps: xr.Dataset, name: str, headers: dict[str, str]) -> Response:
    packed = name.endswith(".gz")
    content = pack(format_ionex(maps), ".gz" if packed else "")
    return Response(content, headers=headers | download(name), media_type=GZIP if packed else IONEX)


def netcdf_answer(maps: xr.Dataset, stem: str, headers: dict[str, str]) -> Response:
    name = f"{'simulated_' if maps.attrs.get('simulated') else ''}tecast_{stem}.nc"
    return Response(format_netcdf(maps), headers=headers | download(name), media_type=NETCDF)


def download(name: str, disposition: str = "attachment") -> dict[str, str]:
    return {"Content-Disposition": f'{disposition}; filename="{name}"'}


def forecast_headers(maps: xr.Dataset, today: date, *, moves_at_midnight: bool) -> dict[str, str]:
    """What a file cannot say of itself. `moves_at_midnight` is for addresses such as `today`."""
    attrs = maps.attrs
    changed = datetime.fromisoformat(attrs["issued_at"])
    return {
        "Last-Modified": format_datetime(
            max(changed, start_of(today)) if moves_at_midnight else changed, True
        ),
        "X-Tecast-Run": attrs["run_id"],
        "X-Tecast-Lead-Day": str(attrs["lead_day"]),
        **flag_headers(stale=first_day(maps) < today, degraded=attrs["degraded"]),
    }


def flag_headers(*, stale: object, degraded: object) -> dict[str, str]:
    flags = {"X-Tecast-Stale": stale, "X-Tecast-Degraded": degraded}
    return {header: "true" for header, raised in flags.items() if raised}
