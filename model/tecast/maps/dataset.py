"""The one type that crosses every boundary: `vtec(time, lat, lon)` in TECU, NaN for gaps."""

from collections.abc import Sequence
from datetime import date, datetime
from typing import Any, TypeVar

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike, NDArray

from tecast.errors import InputError
from tecast.maps.products import OBSERVED, Product
from tecast.maps.units import in_unit
from tecast.times import DAY, day_of, midnight

Floats = NDArray[np.floating[Any]]
Mask = NDArray[np.bool_]
_T = TypeVar("_T", bound=np.generic)

DIMS = ("time", "lat", "lon")
LAT = np.linspace(87.5, -87.5, 71)
LON = np.linspace(-180.0, 180.0, 73)
SHELL_HEIGHT_KM = 450.0
EARTH_RADIUS_KM = 6371.0


def make_maps(
    times: ArrayLike | Sequence[datetime],
    vtec: Floats,
    rms: Floats | None = None,
    *,
    lat: Floats = LAT,
    lon: Floats = LON,
    origin: str | None = None,
    **attrs: Any,
) -> xr.Dataset:
    coords: dict[str, Any] = {"time": np.asarray(times, "datetime64[ns]"), "lat": lat, "lon": lon}
    if origin:
        coords["origin"] = "time", np.full(len(vtec), origin)
    fields = {"vtec": vtec} if rms is None else {"vtec": vtec, "rms": rms}
    return xr.Dataset(
        {name: (DIMS, values, {"units": "TECU"}) for name, values in fields.items()},
        coords=coords,
        attrs=attrs,
    )


def field(maps: xr.Dataset, name: str = "vtec") -> Floats:
    """One variable as a (time, lat, lon) array in TECU, whatever the order of its dimensions."""
    variable = maps.variables.get(name)
    if variable is None or set(variable.dims) != set(DIMS):
        raise InputError(f"{source_of(maps)}: has no variable {name}(time, lat, lon)")
    if variable.dims != DIMS:
        variable = variable.transpose(*DIMS)
    if variable.attrs.get("units") == "TECU" or name not in ("vtec", "rms"):
        return variable.values
    return np.asarray(in_unit(f"{source_of(maps)}: {name}", variable, "TECU"))


def axis(maps: xr.Dataset, name: str) -> NDArray[Any]:
    # Many times quicker than `maps[name].values`, which builds a DataArray first.
    if (variable := maps.variables.get(name)) is None:
        raise InputError(f"{source_of(maps)}: has no coordinate {name}")
    if name in ("lat", "lon") and variable.attrs:
        return np.asarray(in_unit(f"{source_of(maps)}: {name}", variable, "degrees"))
    index = maps.xindexes.get(name)
    return variable.values if index is None else np.asarray(index.to_pandas_index().values)


def first_day(maps: xr.Dataset) -> date:
    return day_of(axis(maps, "time")[0])


def source_of(maps: xr.Dataset) -> str:
    """What to call these maps in a message."""
    return str(maps.attrs.get("source", "the maps"))


def product_of(maps: xr.Dataset) -> Product:
    """Maps of mixed kinds are the least of them. Those that do not say count as a prediction."""
    if "kind" in maps.coords:
        kinds = set(axis(maps, "kind").ravel().tolist())
        if not kinds <= set(OBSERVED):
            return Product.PREDICTED
        return Product.RAPID if Product.RAPID in kinds else Product.FINAL
    stated = maps.attrs.get("product", Product.PREDICTED)
    return Product(stated) if stated in list(Product) else Product.UNKNOWN


def is_prediction(maps: xr.Dataset) -> bool:
    return product_of(maps) in (Product.PREDICTED, Product.C1PG, Product.C2PG)


def one_day(maps: xr.Dataset, day: date) -> xr.Dataset:
    """The maps from 00:00 to 24:00 of `day`."""
    times, start = axis(maps, "time"), midnight(day)
    if not ((start < times) & (times < start + DAY)).any():
        raise InputError(f"{source_of(maps)}: has no maps of {day}")
    part = maps.isel(time=(start <= times) & (times <= start + DAY))
    if "run_day" in maps.attrs:
        lead_day = (day - date.fromisoformat(maps.attrs["run_day"])).days + 1
        return part.assign_attrs(lead_day=lead_day)
    return part


def without_closing_map(maps: xr.Dataset) -> xr.Dataset:
    """A file's 24:00 map belongs to the next day, whose own file has the better one."""
    times = axis(maps, "time")
    closes = len(times) > 1 and times[-1] == midnight(day_of(times[-1]))
    return maps.isel(time=slice(-1)) if closes else maps


def on_standard_grid(maps: xr.Dataset) -> xr.Dataset:
    """The same maps on `LAT` and `LON`, from axes in any order and longitudes from 0 or -180."""
    field(maps)
    lat, lon = axis(maps, "lat"), axis(maps, "lon")
    if np.array_equal(lat, LAT) and np.array_equal(lon, LON):
        return maps
    rows = np.abs(lat - LAT[:, None]) < 1e-3
    columns = np.abs((lon - LON[:, None] + 180) % 360 - 180) < 1e-3
    if not (rows.any(axis=1).all() and columns.any(axis=1).all()):
        raise InputError(
            f"{source_of(maps)}: its grid is {len(lat)} x {len(lon)} (latitude {_span(lat)}, "
            f"longitude {_span(lon)}), but tecast needs 71 x 73 (latitude {_span(LAT)}, "
            f"longitude {_span(LON)})"
        )
    chosen = maps.isel(lat=rows.argmax(axis=1), lon=columns.argmax(axis=1))
    return chosen.assign_coords(lat=LAT, lon=LON)


def _span(nodes: Floats) -> str:
    step = f" by {nodes[1] - nodes[0]:g}" if len(nodes) > 1 else ""
    return f"{nodes[0]:g} to {nodes[-1]:g}{step}" if len(nodes) else "empty"


def distinct_nodes(values: NDArray[_T]) -> NDArray[_T]:
    """Drop the column at +180°, which repeats the one at -180°."""
    return values[..., :-1]


def close_date_line(values: NDArray[_T]) -> NDArray[_T]:
    """Put the column at +180° back."""
    return np.concatenate([values, values[..., :1]], axis=-1)
