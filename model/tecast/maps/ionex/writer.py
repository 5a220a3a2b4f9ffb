"""IONEX that RTKLIB, gLAB, MintPy, spinifex and gnssanalysis all accept."""

import os
import textwrap
from collections.abc import Iterable, Iterator
from datetime import UTC, date, datetime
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
    is_prediction,
    one_day,
    source_of,
)
from tecast.maps.ionex.header import (
    LABEL_COLUMN,
    NO_VALUE,
    SIMULATED_MARK,
    VALUE_WIDTH,
    VALUES_PER_ROW,
    printable,
)
from tecast.maps.ionex.packing import pack
from tecast.maps.products import TECAST, day_in_name

_LOWEST = -9999


def write_ionex(maps: xr.Dataset, path: str | os.PathLike[str], *, day: date | None = None) -> None:
    """Write `vtec`, and `rms` if there is one, to 0.1 TECU, as a file made by tecast.

    With `day`, or under a daily name such as `tcpg0790.25i`, the file holds that day's maps from
    00:00 to 24:00. Otherwise it holds all of them. A name ending in `.gz` or `.Z` is packed.
    """
    day = day or day_in_name(Path(path).name)
    write_whole(path, pack(format_ionex(one_day(maps, day) if day else maps), Path(path).suffix))


def format_ionex(maps: xr.Dataset, *, run_by: str = TECAST, title: str | None = None) -> bytes:
    epochs: list[datetime] = axis(maps, "time").astype("datetime64[s]").tolist()
    field(maps)
    if not epochs or epochs != sorted(set(epochs)):
        raise IonexError(f"{source_of(maps)}: IONEX needs one or more maps, in order of time")
    parts = [_records(_header(maps, epochs, run_by, title or _title(maps)))]
    for name, kind in (("vtec", "TEC"), ("rms", "RMS")):
        if name in maps:
            for number, (epoch, rows) in enumerate(zip(epochs, _bands(maps, name), strict=True), 1):
                start = (f"{number:6}", f"START OF {kind} MAP"), _epoch(epoch, "CURRENT")
                parts += (
                    _records(start),
                    rows.tobytes(),
                    _records([(f"{number:6}", f"END OF {kind} MAP")]),
                )
    return b"".join([*parts, _records([("", "END OF FILE")])])


def _title(maps: xr.Dataset) -> str:
    if is_prediction(maps):
        return "IONOSPHERE MAPS PREDICTED BY TECAST"
    return f"{maps.attrs['product'].upper()} IONOSPHERE MAPS, REWRITTEN BY TECAST"


def _header(
    maps: xr.Dataset, epochs: list[datetime], run_by: str, title: str
) -> Iterator[tuple[str, str]]:
    attrs = maps.attrs
    made = datetime.fromisoformat(attrs["issued_at"]) if "issued_at" in attrs else datetime.now(UTC)
    steps = {later - earlier for earlier, later in pairwise(epochs)}
    height = attrs.get("height_km", SHELL_HEIGHT_KM)
    yield f"{'1.0':>8}{'':12}{'IONOSPHERE MAPS':20}GPS", "IONEX VERSION / TYPE"
    yield f"{TECAST:20}{run_by:20}{made:%Y-%m-%d %H:%M}", "PGM / RUN BY / DATE"
    for remark in (title, *_remarks(maps)):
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


def _remarks(maps: xr.Dataset) -> Iterator[str]:
    attrs = maps.attrs
    if attrs.get("simulated"):
        yield f"{SIMULATED_MARK}: NOT THE REAL IONOSPHERE"
    if "run_id" in attrs:
        lead = f", lead day {attrs['lead_day']}" if "lead_day" in attrs else ""
        yield f"Run {attrs['run_id']}{lead}"
        yield f"Model {attrs['model']}"
        yield "RMS maps hold the forecast's standard deviation"
    if attrs.get("degraded"):
        yield "DEGRADED: some input maps were missing"
    if attrs.get("code_biases") and is_prediction(maps):
        yield "Satellite code biases are not predicted: they are carried over from the newest input"


def _bands(maps: xr.Dataset, name: str) -> NDArray[np.uint8]:
    """(map, lat, character): each band's opening record and its rows of values."""
    tenths = np.rint(field(maps, name) * 10.0)
    if (tenths < _LOWEST).any() or (tenths >= NO_VALUE).any():
        raise IonexError(f"{source_of(maps)}: IONEX cannot hold {name} beyond -999.9 to 999.8 TECU")
    positions = np.where(np.isnan(tenths), NO_VALUE, tenths).astype(np.intp) - _LOWEST
    digits = _spelled_numbers().take(positions)
    grid = *_extent(maps, "lon"), maps.attrs.get("height_km", SHELL_HEIGHT_KM)
    openers = _records((_fixed(lat, *grid), "LAT/LON1/LON2/DLON/H") for lat in axis(maps, "lat"))
    bands = digits.shape[:2]
    parts = [np.broadcast_to(np.frombuffer(openers, np.uint8).reshape(bands[1], -1), (*bands, 81))]
    for first in range(0, digits.shape[2], VALUES_PER_ROW):
        row = digits[..., first : first + VALUES_PER_ROW].view(np.uint8)
        parts += row, np.full((*bands, 1), ord("\n"), np.uint8)
    return np.concatenate(parts, axis=-1)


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
