"""NOAA's real-time maps, GloTEC: one map as GeoJSON, or a day of them as NetCDF.

They keep NOAA's grid of cell centres here. `tecast.maps.realtime` brings them to ours.
"""

import json

import numpy as np
import xarray as xr

from tecast.errors import InputError
from tecast.maps.dataset import DIMS, axis, field, make_maps, source_of
from tecast.maps.products import Product
from tecast.times import as_time

NOAA = "NOAA"
FLAG = "quality_flag"  # 0 to 5, with the number of observations. At 0 the map relaxes to a model.
_NAMES = {"TEC": "vtec", "latitude": "lat", "longitude": "lon"}


def parse_geojson(content: bytes, name: str) -> xr.Dataset:
    try:
        document = json.loads(
            content
        )  # Unlike orjson, it takes the NaN that Python's writers emit.
        time, points = as_time(document["time_tag"]), document["features"]
        places = np.array([point["geometry"]["coordinates"][:2] for point in points], float)
        values = np.array(
            [[p["properties"].get(key) for key in ("tec", FLAG)] for p in points], float
        )
        (lon, columns), (lat, rows) = (np.unique(one, return_inverse=True) for one in places.T)
        if len(lat) * len(lon) > 2 * len(points):
            raise ValueError("its points do not fill a grid")
    except (KeyError, TypeError, ValueError, AttributeError, RecursionError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error)[:120]
        raise InputError(f"{name}: is not a whole GloTEC map in GeoJSON ({cause})") from None
    vtec, flags = grids = np.full((2, 1, len(lat), len(lon)), np.nan)
    grids[:, 0, rows, columns] = np.where(np.isfinite(values), values, np.nan).T
    maps = make_maps([time], vtec, lat=lat, lon=lon, source=name)
    simulated = int(bool(document.get("simulated")))
    return _described(
        maps if np.isnan(flags).all() else maps.assign({FLAG: (DIMS, flags)}), simulated
    )


def from_netcdf(file: xr.Dataset) -> xr.Dataset:
    """A daily file, as xarray opens it, under our names."""
    file = file.rename({old: new for old, new in _NAMES.items() if old in file.variables})
    if (times := axis(file, "time")).dtype.kind in "iuf":  # Unix seconds that do not say so.
        times = np.round(times).astype("datetime64[s]")
    nodes = {name: axis(file, name).astype(float) for name in ("lat", "lon")}
    maps = make_maps(times, field(file), lat=nodes["lat"], lon=nodes["lon"], source=source_of(file))
    if FLAG in file:
        maps[FLAG] = DIMS, field(file, FLAG).astype(float)
    return _described(maps, int(file.attrs.get("simulated", 0)))


def _described(maps: xr.Dataset, simulated: int) -> xr.Dataset:
    return maps.assign_attrs(centre=NOAA, product=Product.REALTIME.value, simulated=simulated)
