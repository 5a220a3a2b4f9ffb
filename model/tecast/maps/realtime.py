"""Any real-time stream as checked maps on the hour, on the standard grid."""

import codecs
import logging
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import xarray as xr

from tecast.errors import InputError, IonexError, NotIonexError
from tecast.files import PathLike, files_in, read_capped
from tecast.maps import glotec, netcdf_reader
from tecast.maps.dataset import DIMS, LAT, LON, axis, field, make_maps, product_of, source_of
from tecast.maps.grid import DEGREES_PER_SECOND
from tecast.maps.interpolation import interpolate
from tecast.maps.ionex.packing import MAX_BYTES
from tecast.maps.ionex.reader import parse_ionex
from tecast.maps.joining import Maps
from tecast.maps.products import OBSERVED, Product
from tecast.maps.quality import quality_control
from tecast.times import Times

MAX_OFFSET = np.timedelta64(15, "m")  # From a map to the hour that it stands for.
_MEASURED = (*OBSERVED, Product.REALTIME, Product.UNKNOWN)
log = logging.getLogger(__name__)


def read_realtime(paths: PathLike | Iterable[PathLike]) -> xr.Dataset:
    """The `hourly_maps` of GloTEC or IONEX files, or of folders of them."""
    given = [paths] if isinstance(paths, str | os.PathLike) else paths
    return hourly_maps(
        maps
        for path in map(Path, given)
        for maps in (_read_folder(path) if path.is_dir() else [_read(path)])
    )


def parse_realtime(content: bytes, name: str, neighbours: Iterable[xr.Dataset] = ()) -> xr.Dataset:
    """The `hourly_maps` of one file. An IONEX file may still be growing."""
    return hourly_maps(_parse(content, name), neighbours)


def hourly_maps(stream: Maps, neighbours: Iterable[xr.Dataset] = ()) -> xr.Dataset:
    """For each hour, the nearest map within 15 minutes, turned with the sun to that hour.

    The coordinate `observed_at` is the time of the map used. Hours whose map fails quality control
    are left out, and the attribute `quality` says why. Each day is judged by the days before it,
    and by `neighbours`, which are maps of the same stream that are already at hand.
    """
    parts = [
        _on_the_hour(part) for part in ([stream] if isinstance(stream, xr.Dataset) else stream)
    ]
    if not parts:
        raise InputError("there are no real-time maps")
    if len(centres := {part.attrs["centre"] for part in parts}) > 1:
        raise InputError(f"mixed centres: a stream is from one, not {', '.join(sorted(centres))}")
    if not all(glotec.FLAG in part for part in parts):
        parts = [part.drop_vars(glotec.FLAG, errors="ignore") for part in parts]
    maps = xr.concat(parts, "time") if len(parts) > 1 else parts[0]
    maps = maps.isel(time=_nearest(axis(maps, "observed_at")))
    days, earlier, checked = axis(maps, "time").astype("datetime64[D]"), list(neighbours), []
    for day in np.unique(days):
        checked.append(quality_control(part := maps.isel(time=days == day), earlier))
        earlier.append(part)
    if checked:
        maps = xr.concat(checked, "time") if len(checked) > 1 else checked[0]
    return maps.isel(time=np.isfinite(field(maps)).any(axis=(1, 2))).assign_attrs(
        quality="; ".join(day.attrs["quality"] for day in checked if day.attrs["quality"]),
        simulated=int(any(part.attrs["simulated"] for part in parts)),
    )


def _hours(times: Times) -> Times:
    return (times + np.timedelta64(30, "m")).astype("datetime64[h]")


def _nearest(times: Times) -> np.ndarray:
    """For each hour that has one, the position of its map. Of two as near, the earlier."""
    hours = _hours(times)
    order = np.lexsort((-np.arange(len(times)), times, np.abs(times - hours)))
    order = order[np.abs(times - hours)[order] <= MAX_OFFSET]
    return np.asarray(order[np.unique(hours[order], return_index=True)[1]])


def _on_the_hour(maps: xr.Dataset) -> xr.Dataset:
    if not isinstance(maps, xr.Dataset):
        raise InputError(f"real-time maps must be datasets, not {maps!r:.60}")
    maps = glotec.from_netcdf(maps) if "TEC" in maps else maps
    if "product" in maps.attrs and product_of(maps) not in _MEASURED:
        raise InputError(f"{source_of(maps)}: is {product_of(maps)}, and a stream must be observed")
    # A growing file may hold empty maps for the rest of its day.
    filled = np.flatnonzero(np.isfinite(field(maps)).any(axis=(1, 2)))
    maps = maps.isel(time=filled[_nearest(axis(maps, "time")[filled])])
    times = axis(maps, "time")
    turn = (_hours(times) - times) / np.timedelta64(1, "s") * DEGREES_PER_SECOND

    def regridded(name: str) -> np.ndarray:
        if not len(times):
            return np.empty((0, len(LAT), len(LON)))
        lon = LON + turn[:, None, None]
        return interpolate(maps, times[:, None, None], LAT[:, None], lon, variable=name).round(2)

    hourly = make_maps(
        _hours(times),
        regridded("vtec"),
        source=source_of(maps),
        centre=maps.attrs.get("centre", "unknown"),
        product=Product.REALTIME.value,
        simulated=maps.attrs.get("simulated", 0),
    )
    if glotec.FLAG in maps:
        hourly[glotec.FLAG] = DIMS, regridded(glotec.FLAG)
    observed_at = axis(maps, "observed_at") if "observed_at" in maps.coords else times
    return hourly.assign_coords(observed_at=("time", observed_at.astype("datetime64[ns]")))


def _parse(content: bytes, name: str) -> xr.Dataset:
    if content[:64].removeprefix(codecs.BOM_UTF8).lstrip().startswith(b"{"):
        return glotec.parse_geojson(content, name)
    if content.startswith(netcdf_reader.MAGIC):
        try:
            file = netcdf_reader.load_variables(content, "TEC", glotec.FLAG)
        except IonexError as error:
            raise IonexError(f"{name}: {error}") from None
        if "TEC" in file:
            return glotec.from_netcdf(file.assign_attrs(source=name))
    return parse_ionex(content, name, growing=True)


def _read(path: Path) -> xr.Dataset:
    return _parse(read_capped(path, MAX_BYTES, IonexError), path.name)


def _read_folder(root: Path) -> Iterator[xr.Dataset]:
    for path in filter(Path.is_file, files_in(root)):
        try:
            yield _on_the_hour(_read(path))
        except NotIonexError:
            continue
        except (IonexError, InputError) as error:
            log.warning("skipped %s", error)
