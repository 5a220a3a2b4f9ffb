"""Maps as CF NetCDF."""

import threading
from typing import Any

import numpy as np
import xarray as xr

from tecast.maps.dataset import DIMS, axis, field, is_prediction

# UDUNITS has no TECU, so the unit is given by its definition.
_TECU = "1e16 m-2"
_NAMES = {
    "vtec": "vertical total electron content in TECU",
    "rms": "standard deviation of vertical total electron content in TECU",
}
_AXES = {
    "time": {"standard_name": "time", "axis": "T", "units_metadata": "leap_seconds: none"},
    "lat": {"standard_name": "latitude", "units": "degrees_north", "axis": "Y"},
    "lon": {"standard_name": "longitude", "units": "degrees_east", "axis": "X"},
}
_TIME = {"units": "seconds since 1970-01-01", "calendar": "standard", "dtype": "float64"}
_NOT_THREAD_SAFE = threading.Lock()


def format_netcdf(maps: xr.Dataset) -> bytes:
    names = [name for name in _NAMES if name in maps]
    simulated = "SIMULATED " if maps.attrs.get("simulated") else ""
    described = xr.Dataset(
        {
            name: (
                DIMS,
                field(maps, name).astype(np.float32, copy=False),
                {"long_name": _NAMES[name], "units": _TECU},
            )
            for name in names
        },
        coords={name: (name, axis(maps, name), attrs) for name, attrs in _AXES.items()},
        attrs={
            "Conventions": "CF-1.11",
            "title": f"{simulated}{'forecast' if is_prediction(maps) else 'observed'} TEC maps",
            "history": "written by tecast",
            **{
                name: value
                for name, value in maps.attrs.items()
                if name != "code_biases" and value != ""
            },
        },
    )
    if "rms" in names:
        described["vtec"].attrs["ancillary_variables"] = "rms"
    encoding: dict[str, dict[str, Any]] = {name: {"_FillValue": None} for name in _AXES}
    encoding["time"] |= _TIME
    with _NOT_THREAD_SAFE:
        return bytes(described.to_netcdf(engine="netcdf4", encoding=encoding))
