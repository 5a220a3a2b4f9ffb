"""IONEX that RTKLIB, gLAB, MintPy, spinifex and gnssanalysis all accept."""

import io
import os
import textwrap
from collections.abc import Iterable, Iterator
from datetime import date, datetime
from functools import cache
from itertools import pairwise
from pathlib import Path

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from tecast.errors import IonexError
from tecast.files import write_whole
from tecast.maps.dataset import (
    EARTH_RADIUS_KM,
    SHELL_HEIGHT_KM,
    Floats,
    axis,
    field,
    one_day,
    source_of,
)
from tecast.maps.ionex.header import (
    LABEL_COLUMN,
    NO_VALUE,
    VALUE_WIDTH,
    VALUES_PER_ROW,
    printable,
)
from tecast.maps.ionex.packing import pack
from tecast.maps.ionex.remarks import remarks
from tecast.maps.products import TECAST, day_in_name
from tecast.times import as_time, day_of

_LOWEST = -9999


def write_ionex(
    maps: xr.Dataset, path: str | os.PathLike[str], *, day: date | str | None = None
) -> None:
    """Write `vtec`, and `rms` if there is one, to 0.1 TECU, as a file made by tecast.

    With `day`, or under a daily name such as `tcpg0790.25i`, the file holds that day's maps from
    00:00 to 24:00. Otherwise it holds all of them. A name ending in `.gz` or `.Z` is packed.
    """
    day = day_of(as_time(day)) if day else day_in_name(Path(path).name)
    write_whole(path, pack(format_ionex(one_day(maps, day) if day else maps), Path(path).suffix))


def format_ionex(maps: xr.Dataset, *, run_by: str = TECAST, title: str | None = None) -> bytes:
    epochs: list[datetime] = axis(maps, "time").astype("datetime64[s]").tolist()
    field(maps)
    if not epochs or epochs != sorted(set(epochs)):
        raise IonexError(f"{source_of(maps)}: IONEX needs one or more maps, in order of time")
    text = io.BytesIO()
    text.write(_records(_header(maps, epochs, run_by, title)))
    for name, kind in (("vtec", "TEC"), ("rms", "RMS")):
        if name == "vtec" or (name in maps and not np.isnan(field(maps, name)).all()):
            text.writelines(_blocks(maps, name, kind, epochs))
    text.write(_records([("", "END OF FILE")]))
    return text.getvalue()


def _header(
    maps: xr.Dataset, epochs: list[datetime], run_by: str, title: str | None
) -> Iterator[tuple[str, str]]:
    attrs = maps.attrs
    # Never the clock's time: the same maps must give the same bytes.
    made = f"{datetime.fromisoformat(attrs['issued_at']):%F %R}" if "issued_at" in attrs else ""
    steps = {later - earlier for earlier, later in pairwise(epochs)}
    height = attrs.get("height_km", SHELL_HEIGHT_KM)
    yield f"{'1.0':>8}{'':12}{'IONOSPHERE MAPS':20}GPS", "IONEX VERSION / TYPE"
    yield f"{TECAST:20}{run_by:20}{made}", "PGM / RUN BY / DATE"
    for remark in remarks(maps, title, own=run_by == TECAST):
        # gnssanalysis takes the first EXPONENT that it finds, even in a comment.
        for line in textwrap.wrap(printable(remark).replace("EXPONENT", "exponent"), LABEL_COLUMN):
            yield line, "COMMENT"
    yield _epoch(epochs[0], "FIRST")
    yield _epoch(epochs[-1], "LAST")
    yield f"{int(steps.pop().total_seconds()) if len(steps) == 1 else 0:6}", "INTERVAL"
    yield f"{len(epochs):6}", "# OF MAPS IN FILE"
    yield "  NONE", "MAPPING FUNCTION"
    yield f"{0:8.1f}", "ELEVATION CUTOFF"
    yield "", "OBSERVABLES USED"
    yield f"{attrs.get('radius_km', EARTH_RADIUS_KM):8.1f}", "BASE RADIUS"
    yield f"{2:6}", "MAP DIMENSION"
    yield _fixed(height, height, 0), "HGT1 / HGT2 / DHGT"
    yield _fixed(*_extent(maps, "lat")), "LAT1 / LAT2 / DLAT"
    yield _fixed(*_extent(maps, "lon")), "LON1 / LON2 / DLON"
    yield f"{-1:6}", "EXPONENT"
    if biases := attrs.get("code_biases"):
        yield "DIFFERENTIAL CODE BIASES", "START OF AUX DATA"
        yield from ((printable(line), "PRN / BIAS / RMS") for line in biases.splitlines())
        yield "DIFFERENTIAL CODE BIASES", "END OF AUX DATA"
    yield "", "END OF HEADER"


def _blocks(maps: xr.Dataset, name: str, kind: str, epochs: list[datetime]) -> Iterator[bytes]:
    """Each map's records and bands. One sheet of characters is filled in again for every map."""
    grid = _fixed(*_extent(maps, "lon"), maps.attrs.get("height_km", SHELL_HEIGHT_KM))[2:]
    whole_rows, rest = divmod(maps.sizes["lon"], VALUES_PER_ROW)
    counts = [VALUES_PER_ROW] * whole_rows + [rest] * bool(rest)
    blank = b"".join(bytes(count * VALUE_WIDTH) + b"\n" for count in counts)
    openers = [
        _records([(_fixed(lat) + grid, "LAT/LON1/LON2/DLON/H")])
        for lat in axis(maps, "lat").tolist()
    ]
    sheet = np.frombuffer(bytearray(blank.join([*openers, b""])), np.uint8).reshape(
        len(openers), -1
    )
    for number, (epoch, values) in enumerate(zip(epochs, field(maps, name), strict=True), 1):
        tenths = np.rint(values * 10.0)
        if (tenths < _LOWEST).any() or (tenths >= NO_VALUE).any():
            raise IonexError(
                f"{source_of(maps)}: IONEX cannot hold {name} beyond -999.9 to 999.8 TECU"
            )
        # fmin turns a gap into NO_VALUE.
        digits = (
            _spelled_numbers()
            .take(np.fmin(tenths, NO_VALUE).astype(np.intp) - _LOWEST)
            .view(np.uint8)
        )
        for row, count in enumerate(counts):
            source, size = row * VALUES_PER_ROW * VALUE_WIDTH, count * VALUE_WIDTH
            target = len(openers[0]) + source + row
            sheet[:, target : target + size] = digits[:, source : source + size]
        yield _records([(f"{number:6}", f"START OF {kind} MAP"), _epoch(epoch, "CURRENT")])
        yield sheet.tobytes()
        yield _records([(f"{number:6}", f"END OF {kind} MAP")])


@cache
def _spelled_numbers() -> NDArray[np.void]:
    text = "".join(f"{number:{VALUE_WIDTH}}" for number in range(_LOWEST, NO_VALUE + 1))
    return np.frombuffer(text.encode(), f"V{VALUE_WIDTH}")


def _extent(maps: xr.Dataset, name: str) -> tuple[float, float, float]:
    nodes: Floats = axis(maps, name)
    step = round(float(nodes[1] - nodes[0]), 1) if len(nodes) > 1 else 0.0
    if np.abs(round(float(nodes[0]), 1) + step * np.arange(len(nodes)) - nodes).max() > 1e-4:
        raise IonexError(
            f"{source_of(maps)}: IONEX needs {name} evenly spaced, in tenths of a degree"
        )
    return nodes[0], nodes[-1], step


def _epoch(time: datetime, which: str) -> tuple[str, str]:
    return "".join(f"{part:6}" for part in time.timetuple()[:6]), f"EPOCH OF {which} MAP"


def _fixed(*numbers: float) -> str:
    return "  " + "".join(f"{number:6.1f}" for number in numbers)


def _records(records: Iterable[tuple[str, str]]) -> bytes:
    return "".join(f"{text:60.60}{label:20}\n" for text, label in records).encode("ascii")
