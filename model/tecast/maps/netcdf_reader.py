"""NetCDF files as input."""

import numpy as np
import xarray as xr

from tecast.errors import InputError, IonexError, NotIonexError
from tecast.maps.dataset import DIMS, axis, field, make_maps, product_of
from tecast.maps.products import Product

MAGIC = (b"\x89HDF", b"CDF")
MAX_VALUES = 2**25  # Nine months of hourly maps. A packed file could claim any number.
_NAMES = ("vtec", "rms")


def load_variables(content: bytes, *names: str) -> xr.Dataset:
    """Those of the named variables that a NetCDF file has, with their coordinates."""
    if content.startswith(b"CDF"):
        raise NotIonexError("is NetCDF-3, and tecast reads NetCDF-4")
    try:
        with xr.open_dataset(content, engine="h5netcdf", decode_times=False) as file:
            wanted = file[[name for name in names if name in file]]
            if any(variable.size > MAX_VALUES for variable in wanted.variables.values()):
                raise ValueError(f"a variable is past the limit of {MAX_VALUES} values")
            return xr.decode_cf(wanted).load()
    except (OSError, RuntimeError, ValueError, TypeError, OverflowError, KeyError) as error:
        cause = getattr(error, "strerror", None) or str(error).partition("\n")[0]
        raise IonexError(f"is NetCDF, but cut off or damaged ({cause})") from None


def parse_netcdf(content: bytes) -> xr.Dataset:
    """Maps that `format_netcdf` wrote, or that xarray wrote from one of our datasets."""
    file = load_variables(content, *_NAMES)
    try:
        # Single precision holds 28.8 as 28.799999.
        vtec, *rms = (
            field(file, n).astype(float).round(4) for n in _NAMES if n == "vtec" or n in file
        )
        times, lat, lon = (axis(file, name) for name in DIMS)
    except InputError as error:
        raise NotIonexError(f"is NetCDF, but {str(error).partition(': ')[2]}") from None
    if times.dtype.kind != "M" or not len(times) or not (times[1:] > times[:-1]).all():
        raise IonexError("is NetCDF, but its times are not dates in rising order")
    maps = make_maps(times, vtec, *rms, lat=lat, lon=lon)
    for name in ("kind", "origin"):
        if name in file.coords and file[name].dims == ("time",):
            maps.coords[name] = "time", axis(file, name).astype(str)
    maps.attrs = {"centre": "unknown", "product": Product.UNKNOWN.value, "simulated": 0} | {
        name: value.item() if isinstance(value, np.generic) else value
        for name, value in file.attrs.items()
        if name not in ("Conventions", "title", "history")
    }
    return maps.assign_attrs(product=product_of(maps).value)
