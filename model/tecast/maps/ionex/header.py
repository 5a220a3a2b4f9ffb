"""The header of an IONEX file: values in columns 1-60, a label in 61-80."""

import math
import re
from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from tecast.errors import IonexError
from tecast.maps.dataset import EARTH_RADIUS_KM, SHELL_HEIGHT_KM, Floats

LABEL_COLUMN = 60
LABEL_SLACK = 2  # Some programs put a label a column or two off.
VALUES_PER_ROW = 16
VALUE_WIDTH = 5
NO_VALUE = 9999
SIMULATED_MARK = "SIMULATED DATA"
MAX_MAPS = 3000  # A day at 30 seconds.
MAX_AXIS_NODES = 1441  # A quarter of a degree.
_LABELS = (
    *("PGM / RUN BY / DATE", "COMMENT", "DESCRIPTION", "MAP DIMENSION", "# OF MAPS IN FILE"),
    *("EXPONENT", "BASE RADIUS", "HGT1 / HGT2 / DHGT", "LAT1 / LAT2 / DLAT", "LON1 / LON2 / DLON"),
    "PRN / BIAS / RMS",
)
_NUMBER = re.compile(r"[-+]?\d*\.?\d+")


@dataclass(frozen=True, eq=False)
class Header:
    run_by: str
    prose: str
    lat: Floats
    lon: Floats
    map_count: int | None
    exponent: int
    height_km: float
    radius_km: float
    code_biases: list[str]


def parse_header(lines: list[str]) -> Header:
    records: defaultdict[str, list[str]] = defaultdict(list)
    for line in map(str.rstrip, lines):
        # Found from the end, since an accent in UTF-8 pushes a comment's label to the right.
        if line.endswith(_LABELS, LABEL_COLUMN - LABEL_SLACK):
            label = next(filter(line.endswith, _LABELS))
            records[label].append(line[: -len(label)])

    def first(label: str, default: float) -> float:
        return leading_number(records[label][0], label) if records[label] else default

    if first("MAP DIMENSION", 2) != 2:
        raise IonexError("holds 3-D maps, and tecast reads only 2-D ones")
    map_count = int(first("# OF MAPS IN FILE", 0))
    if map_count > MAX_MAPS:
        raise IonexError(f"claims {map_count} maps, past the limit of {MAX_MAPS}")
    heights = records["HGT1 / HGT2 / DHGT"]
    return Header(
        run_by=printable("".join(records["PGM / RUN BY / DATE"][:1])[20:40]).strip(),
        prose="\n".join(records["COMMENT"] + records["DESCRIPTION"]),
        lat=_axis(records, "LAT1 / LAT2 / DLAT"),
        lon=_axis(records, "LON1 / LON2 / DLON"),
        map_count=map_count or None,
        exponent=checked_exponent(first("EXPONENT", -1)),
        height_km=fixed_numbers(heights[0], 1, "the height")[0] if heights else SHELL_HEIGHT_KM,
        radius_km=first("BASE RADIUS", EARTH_RADIUS_KM),
        code_biases=[printable(line).rstrip() for line in records["PRN / BIAS / RMS"]],
    )


def printable(text: str) -> str:
    return text if text.isascii() and text.isprintable() else re.sub("[^ -~]", "?", text)


def leading_number(text: str, what: str) -> float:
    return _number("".join(text.split()[:1]), what)


def fixed_numbers(text: str, count: int, what: str) -> list[float]:
    """Fields in the format 2X,nF6.1, which may touch, or the same numbers out of their columns."""
    fields = [text[2 + 6 * i : 8 + 6 * i].strip() for i in range(count)]
    if not all(map(_NUMBER.fullmatch, fields)):
        spaced = re.sub("(?=-)", " ", text).split()[:count]
        fields = spaced if len(spaced) == count else fields
    return [_number(one, what) for one in fields]


def checked_exponent(exponent: float) -> int:
    if exponent not in range(-9, 10):
        raise IonexError(f"has the EXPONENT {exponent:g}, outside -9 to 9")
    return int(exponent)


def _number(text: str, what: str) -> float:
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise IonexError(f"has {text.strip()!r} where {what} needs a number")
    return number


def _axis(records: dict[str, list[str]], label: str) -> Floats:
    if not records[label]:
        raise IonexError(f"has no {label} line in its header")
    first, last, step = fixed_numbers(records[label][0], 3, label)
    steps = (last - first) / step if step else 0.0
    if steps >= MAX_AXIS_NODES:
        raise IonexError(f"has more than the limit of {MAX_AXIS_NODES} nodes on {label}")
    if steps < 0 or abs(first + round(steps) * step - last) > 1e-6:
        raise IonexError(f"has an impossible axis: {label} is {first:g} {last:g} {step:g}")
    return np.linspace(first, last, round(steps) + 1)
