"""Maps as CF NetCDF."""

import io
from collections.abc import Sequence
from typing import Any

import h5py
import numpy as np
import xarray as xr

from tecast.maps.dataset import DIMS, axis, field, is_prediction, product_of
from tecast.maps.products import OBSERVED

# UDUNITS has no TECU, so the unit is given by its definition.
_TECU = "1e16 m-2"
_NAMES = {
    "vtec": "vertical total electron content in TECU",
    "rms": "standard deviation of vertical total electron content in TECU",
}
_AXES = {
    "time": {
        "standard_name": "time",
        "units": "seconds since 1970-01-01",
        "calendar": "standard",
        "axis": "T",
        "units_metadata": "leap_seconds: none",
    },
    "lat": {"standard_name": "latitude", "units": "degrees_north", "axis": "Y"},
    "lon": {"standard_name": "longitude", "units": "degrees_east", "axis": "X"},
}


def format_netcdf(maps: xr.Dataset) -> bytes:
    """NetCDF-4, written as the HDF5 that it is.

    What the netCDF4 library makes in memory depends on the clock and cannot be appended to, and
    h5netcdf takes several times as long.
    """
    seconds = (axis(maps, "time") - np.datetime64(0, "s")) / np.timedelta64(1, "s")
    nodes = {"time": seconds, "lat": axis(maps, "lat"), "lon": axis(maps, "lon")}
    links = {"coordinates": "kind"} if "kind" in maps.coords else {}
    with h5py.File(content := io.BytesIO(), "w", track_order=True) as file:
        _describe(file, _attributes(maps))
        for name, attrs in _AXES.items():
            _add(file, name, nodes[name].astype(float), (), attrs).make_scale(name)
        if links:
            kinds = axis(maps, "kind").astype(h5py.string_dtype())
            _add(file, "kind", kinds, ["time"], {"long_name": "final, rapid, analysis or forecast"})
        for name in (name for name in _NAMES if name == "vtec" or name in maps):
            attrs = {"long_name": _NAMES[name], "units": _TECU, **links}
            attrs |= {"ancillary_variables": "rms"} if name == "vtec" and "rms" in maps else {}
            values = _add(file, name, field(maps, name).astype(np.float32), DIMS, attrs)
            values.attrs["_FillValue"] = np.array([np.nan], np.float32)
    return content.getvalue()


def _add(file: Any, name: str, values: Any, dims: Sequence[str], attrs: dict[str, str]) -> Any:
    variable = file.create_dataset(name, data=values, track_order=True, track_times=False)
    for position, dim in enumerate(dims):
        variable.dims[position].attach_scale(file[dim])
    _describe(variable, attrs)
    return variable


def _describe(target: Any, attrs: dict[str, Any]) -> None:
    for name, value in attrs.items():
        # Text of fixed length is NetCDF's plain kind, which every tool reads.
        if isinstance(value, str):
            text = value.encode(errors="replace")
            target.attrs[name] = np.array(text, h5py.string_dtype(length=len(text)))
        else:
            target.attrs[name] = np.atleast_1d(int(value) if isinstance(value, bool) else value)


def _attributes(maps: xr.Dataset) -> dict[str, Any]:
    simulated = "SIMULATED " if maps.attrs.get("simulated") else ""
    own = {name: value for name, value in maps.attrs.items() if str(value) and value is not None}
    own.pop("code_biases", None)
    return {
        "Conventions": "CF-1.11",
        "title": f"{simulated}{_what(maps)} TEC maps",
        "history": "written by tecast",
        **own,
        "product": product_of(maps).value,
    }


def _what(maps: xr.Dataset) -> str:
    if "kind" in maps.coords:
        return ", ".join(dict.fromkeys(axis(maps, "kind").tolist()))
    if product_of(maps) in OBSERVED:
        return "observed"
    return "forecast" if is_prediction(maps) else product_of(maps).value
