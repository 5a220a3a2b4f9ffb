"""Maps as compact bytes, exact to the digits that they came with.

The format is zlib around a NumPy `.npz` with `time`, `lat`, `lon`, `decimals`, `vtec` and perhaps
`rms`. Maps that release 0.1.0 stored have no `lat` and `lon`, and lie on the standard grid.
A field is 32-bit integers, differenced along both map axes, zigzag-coded and stored byte plane by
byte plane. Maps are smooth, so nearly all of those bytes are small or zero.
"""

import io
import zlib
from typing import Any

import numpy as np
import xarray as xr
from isal import isal_zlib
from numpy.typing import NDArray

from tecast.maps.dataset import DIMS, LAT, LON, Floats, axis, field, make_maps

_FIELDS = ("vtec", "rms")
_GAP = -(2**28)
_MAX_DECIMALS = 4


def encode_maps(maps: xr.Dataset) -> bytes:
    fields = {name: field(maps, name) for name in _FIELDS if name in maps}
    decimals = max(map(_decimals, fields.values()))
    arrays: dict[str, Any] = {name: _encode(values, decimals) for name, values in fields.items()}
    arrays |= {name: axis(maps, name) for name in DIMS}
    archive = io.BytesIO()
    np.savez(archive, decimals=decimals, **arrays)
    # Looking only for runs is several times faster than the default, and packs nearly as well.
    deflater = zlib.compressobj(strategy=zlib.Z_RLE)
    return deflater.compress(archive.getbuffer()) + deflater.flush()


def decode_maps(encoded: bytes, *, with_rms: bool = True, **attrs: Any) -> xr.Dataset:
    """Raises `ValueError` if the bytes are not as they were written."""
    try:
        content = isal_zlib.decompress(encoded)  # It checks a sum over every byte.
    except isal_zlib.error as error:  # type: ignore[misc]
        raise ValueError(error) from None
    with np.load(io.BytesIO(content)) as arrays:
        decimals, names = int(arrays["decimals"]), _FIELDS if with_rms else _FIELDS[:1]
        fields = [_decode(arrays[name], decimals) for name in names if name in arrays]
        lat, lon = arrays.get("lat", LAT), arrays.get("lon", LON)
        return make_maps(arrays["time"], *fields, lat=lat, lon=lon, **attrs)


def _decimals(values: Floats) -> int:
    exact = (
        d for d in range(1, _MAX_DECIMALS) if not (np.abs(values.round(d) - values) > 1e-9).any()
    )
    return next(exact, _MAX_DECIMALS)


def _encode(values: Floats, decimals: int) -> NDArray[np.uint8]:
    scaled = np.rint(values * 10**decimals)
    integers = np.where(np.abs(scaled) < -_GAP, scaled, _GAP).astype("<i4")
    for along in (1, 2):
        integers = np.diff(integers, axis=along, prepend=np.int32(0))
    zigzag = (integers << 1) ^ (integers >> 31)
    return np.ascontiguousarray(np.moveaxis(zigzag[..., None].view(np.uint8), -1, 0))


def _decode(planes: NDArray[np.uint8], decimals: int) -> Floats:
    zigzag = np.stack(list(planes), axis=-1).view("<u4")[..., 0]
    integers = (zigzag >> 1).astype(np.int32) ^ -(zigzag & 1).astype(np.int32)
    for along in (1, 2):
        integers = integers.cumsum(axis=along, dtype=np.int32)
    return np.where(integers == _GAP, np.nan, integers / 10**decimals)
