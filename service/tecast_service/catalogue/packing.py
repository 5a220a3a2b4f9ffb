"""Maps as compact bytes, exact to the digits that they came with.

The format is zlib around a NumPy `.npz` with `time`, `decimals`, `vtec` and perhaps `rms`.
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

from tecast.maps.dataset import Floats, axis, field, make_maps

_GAP = -(2**28)
_MAX_DECIMALS = 4


def pack_maps(maps: xr.Dataset, names: tuple[str, ...]) -> bytes:
    fields = {name: field(maps, name) for name in names}
    decimals = max(map(_decimals, fields.values()))
    arrays: dict[str, Any] = {name: _encode(values, decimals) for name, values in fields.items()}
    packed = io.BytesIO()
    np.savez(packed, time=axis(maps, "time"), decimals=decimals, **arrays)
    # Looking only for runs is several times faster than the default, and packs nearly as well.
    deflater = zlib.compressobj(strategy=zlib.Z_RLE)
    return deflater.compress(packed.getbuffer()) + deflater.flush()


def unpack_maps(packed: bytes, **attrs: Any) -> xr.Dataset:
    with np.load(io.BytesIO(isal_zlib.decompress(packed))) as arrays:
        decimals = int(arrays["decimals"])
        fields = [_decode(arrays[name], decimals) for name in ("vtec", "rms") if name in arrays]
        return make_maps(arrays["time"], *fields, **attrs)


def _decimals(values: Floats) -> int:
    exact = (
        d for d in range(1, _MAX_DECIMALS) if not (np.abs(values.round(d) - values) > 1e-9).any()
    )
    return next(exact, _MAX_DECIMALS)


def _encode(values: Floats, decimals: int) -> NDArray[np.uint8]:
    integers = np.where(np.isnan(values), _GAP, np.rint(values * 10**decimals)).astype("<i4")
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
