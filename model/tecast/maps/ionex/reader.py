"""IONEX files, packed or plain, as map datasets."""

import hashlib
import logging
import os
import re
from collections.abc import Iterable
from pathlib import Path

import xarray as xr

from tecast.errors import InputError, IonexError, NotIonexError
from tecast.files import PathLike, files_in, read_capped
from tecast.maps.dataset import is_prediction, make_maps, product_of
from tecast.maps.ionex.body import parse_maps
from tecast.maps.ionex.header import LABEL_COLUMN, LABEL_SLACK, SIMULATED_MARK, parse_header
from tecast.maps.ionex.identity import identify
from tecast.maps.ionex.packing import MAX_BYTES, unpack
from tecast.maps.joining import joined
from tecast.maps.netcdf_reader import MAGIC as NETCDF
from tecast.maps.netcdf_reader import parse_netcdf
from tecast.maps.origins import origin_label
from tecast.maps.products import OBSERVED, day_in_name

MAX_HEADER_BYTES = 2**21
log = logging.getLogger(__name__)


def read_ionex(paths: PathLike | Iterable[PathLike]) -> xr.Dataset:
    """Read an IONEX file (plain, gzip or Unix compress), or NetCDF that tecast wrote.

    Returns `vtec(time, lat, lon)` in TECU with NaN for gaps, and `rms` if the file has it. The
    attributes give `source`, `centre`, `product` and the `sha256` of the unpacked bytes.

    Several files, or a folder's, are joined in time: final maps come before rapid ones, and those
    before predictions. The coordinate `origin` names the file of each map.
    """
    given = [paths] if isinstance(paths, str | bytes | os.PathLike) else paths
    return joined(
        maps
        for path in given
        for maps in (_read_folder(Path(path)) if os.path.isdir(path) else [read_file(path)])
    )


def read_file(path: PathLike) -> xr.Dataset:
    return parse_ionex(read_capped(path, MAX_BYTES, IonexError), os.fsdecode(path))


def parse_ionex(packed: bytes, location: str, *, growing: bool = False) -> xr.Dataset:
    """A `growing` file is read up to the end of its last whole TEC map."""
    try:
        plain, name = unpack(packed, growing=growing), Path(location).name
        maps = parse_netcdf(plain) if plain.startswith(NETCDF) else _parse(plain, name, growing)
    except IonexError as error:
        raise type(error)(f"{location}: {error}") from None
    maps.attrs |= {"source": name, "sha256": hashlib.sha256(plain).hexdigest()}
    return maps


def read_or_skip(path: Path) -> xr.Dataset | None:
    """For a file that nobody asked for by name. A damaged one is logged, and stops nothing."""
    try:
        return read_file(path) if path.is_file() else None  # A pipe would never end.
    except IonexError as error:
        if day_in_name(path.name) or not isinstance(error, NotIonexError):
            log.warning("skipped %s", error)
        return None


def _read_folder(root: Path) -> list[xr.Dataset]:
    """Real-time maps, broadcast models and unknown files count only if there is nothing else."""
    files = [maps for path in files_in(root) if (maps := read_or_skip(path)) is not None]
    if not files:
        raise InputError(f"{root}: holds no IONEX file")
    return [maps for maps in files if product_of(maps) in OBSERVED or is_prediction(maps)] or files


def _parse(plain: bytes, name: str, growing: bool) -> xr.Dataset:
    text = plain.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in plain else plain
    header_end = _find_header_end(text)
    if growing and (last := text.rfind(b"END OF TEC MAP")) > 0:
        text = text[:last] + b"END OF TEC MAP\n" + b"END OF FILE".rjust(LABEL_COLUMN + 11).ljust(80)
    header = parse_header(text[:header_end].decode("latin-1").split("\n")[:-1])
    epochs, vtec, rms = parse_maps(text, header_end, header)
    centre, product = identify(name, header.run_by, header.prose)
    return make_maps(
        epochs,
        vtec,
        rms,
        lat=header.lat,
        lon=header.lon,
        origin=origin_label(epochs[0].date(), centre, product, name),
        centre=centre,
        product=product.value,
        simulated=int(SIMULATED_MARK in header.prose),
        middle_day=int("middle day" in " ".join(header.prose.lower().split())),
        height_km=header.height_km,
        radius_km=header.radius_km,
        code_biases="\n".join(header.code_biases),
    )


def _find_header_end(text: bytes) -> int:
    opening = text[:4096]
    if b"IONEX VERSION / TYPE" not in opening:
        if not text.strip():
            raise NotIonexError("is empty")
        if re.search(rb"<!doctype html|<html|<head|<body", opening, re.I):
            raise NotIonexError("is an HTML page (a login or error page?), not IONEX")
        raise NotIonexError("is not IONEX: it does not begin with IONEX VERSION / TYPE")
    end = -1
    while (end := text.find(b"END OF HEADER", end + 1, MAX_HEADER_BYTES)) >= 0:
        if b"\n" not in text[end - LABEL_COLUMN + LABEL_SLACK : end]:
            return end
    raise IonexError("is cut off: its header has no END OF HEADER")
