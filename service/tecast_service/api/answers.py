"""Maps as HTTP responses, in each format."""

from dataclasses import dataclass
from datetime import date, datetime
from email.utils import format_datetime
from importlib import import_module
from pathlib import PurePath
from typing import Annotated, Any, Literal

import numpy as np
import xarray as xr
from fastapi import Depends, Query, Response

from tecast.forecasting.document import format_json
from tecast.maps.dataset import axis, field, first_day
from tecast.maps.ionex.packing import pack
from tecast.maps.ionex.writer import format_ionex
from tecast.maps.netcdf import format_netcdf
from tecast.times import DAY, midnight
from tecast_service.api.parameters import TIME_FORMS, AnyCase, Store, read_time
from tecast_service.clock import start_of
from tecast_service.queries.coverage import require_variable
from tecast_service.queries.layers import kinds_at
from tecast_service.queries.origins import is_stale

IMMUTABLE = {"Cache-Control": "public, max-age=31536000, immutable"}
CSV, IONEX, NETCDF, PNG = "text/csv", "text/plain", "application/x-netcdf", "image/png"
PACKED = {".gz": "application/gzip", ".z": "application/x-compress"}
Headers = dict[str, str]
Variable = Annotated[Literal["vtec", "rms"], AnyCase, Query(description="TEC or its uncertainty.")]


def documented_as(*media_types: str) -> dict[int | str, dict[str, Any]]:
    return {200: {"content": {media_type: {} for media_type in media_types}}}


def as_file(*media_types: str) -> dict[str, Any]:
    """The arguments of a route that answers with no JSON."""
    return {"response_class": Response, "responses": documented_as(*media_types)}


def json_answer(document: dict[str, Any], headers: Headers | None = None) -> Response:
    return Response(format_json(document), headers=headers, media_type="application/json")


def ionex_answer(maps: xr.Dataset, name: str, headers: Headers) -> Response:
    suffix = PurePath(name).suffix.lower()
    content = pack(format_ionex(maps), suffix)
    return Response(content, headers=headers | download(name), media_type=PACKED.get(suffix, IONEX))


def netcdf_answer(maps: xr.Dataset, stem: str, headers: Headers) -> Response:
    name = f"{'simulated_' if maps.attrs.get('simulated') else ''}tecast_{stem}.nc"
    return Response(format_netcdf(maps), headers=headers | download(name), media_type=NETCDF)


@dataclass
class _Picture:
    store: Store
    time: Annotated[str | None, Query(description=f"12:00 by default. {TIME_FORMS}")] = None

    def of(self, maps: xr.Dataset, variable: str, headers: Headers) -> Response:
        day = first_day(maps)
        require_variable(maps, variable)
        noon = midnight(day) + DAY.astype("timedelta64[h]") / 2
        time = noon if self.time is None else read_time(self.store, "time", self.time)
        maps = maps.assign_attrs(stale=is_stale(maps, self.store.catalogue.clock.today()))
        if "kind" in maps.coords:
            kind = kinds_at(maps, np.array([time]))[0] or "no map"
            maps.attrs["caption"] = f"tecast, {kind}, from {maps.attrs['source']}"
        name = download(f"tecast_{variable}_{day}.png", "inline")
        picture = import_module("tecast.maps.picture")  # Matplotlib takes 30 MB, and few need it.
        content = picture.format_png(maps, time, variable)
        return Response(content, headers=headers | name, media_type=PNG)


Picture = Annotated[_Picture, Depends()]


def download(name: str, disposition: str = "attachment") -> Headers:
    return {"Content-Disposition": f'{disposition}; filename="{name}"'}


def forecast_headers(maps: xr.Dataset, today: date, *, moves_at_midnight: bool) -> Headers:
    """What a file cannot say of itself. `moves_at_midnight` is for addresses such as `today`."""
    attrs = maps.attrs
    changed = datetime.fromisoformat(attrs["issued_at"])
    return {
        "Last-Modified": format_datetime(
            max(changed, start_of(today)) if moves_at_midnight else changed, True
        ),
        "X-Tecast-Run": attrs["run_id"],
        "X-Tecast-Lead-Day": str(attrs["lead_day"]),
        **flag_headers(stale=is_stale(maps, today), degraded=attrs["degraded"]),
    }


def estimate_headers(maps: xr.Dataset, today: date) -> Headers:
    kinds = ",".join(filter(None, dict.fromkeys(axis(maps, "kind").tolist())))
    return {"X-Tecast-Kind": kinds} | flag_headers(
        stale=is_stale(maps, today), degraded=maps.attrs["degraded"], gaps=has_gaps(maps)
    )


def flag_headers(**flags: object) -> Headers:
    return {f"X-Tecast-{flag.title()}": "true" for flag, raised in flags.items() if raised}


def has_gaps(maps: xr.Dataset) -> bool:
    return bool(np.isnan(field(maps)).any())
