"""The maps of an IONEX file. Python walks the few records between maps; NumPy does the rest."""

import math
import re
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from tecast.errors import IonexError
from tecast.maps.dataset import Floats
from tecast.maps.ionex.header import (
    LABEL_COLUMN,
    LABEL_SLACK,
    MAX_MAPS,
    NO_VALUE,
    VALUE_WIDTH,
    VALUES_PER_ROW,
    Header,
    checked_exponent,
    fixed_numbers,
    leading_number,
)
from tecast.maps.ionex.lines import CHUNK_BYTES, ROW_WIDTH, Lines, Positions

_OPENER_WIDTH = 20  # A band's latitude, and its first and last longitude.
_START, _END = (re.compile(f"{edge} OF (TEC|RMS|HEIGHT) MAP") for edge in ("START", "END"))
_SPACE, _MINUS, _ZERO = b" -0"


@dataclass
class _Block:
    kind: str
    start: int
    end: int = 0
    epoch: datetime | None = None


@dataclass
class _Outline:
    blocks: list[_Block] = field(default_factory=list)
    exponents: list[tuple[int, int]] = field(default_factory=list)  # (from this line on, value)
    has_end: bool = False


def parse_maps(
    text: bytes, offset: int, header: Header
) -> tuple[list[datetime], Floats, Floats | None]:
    """Epochs, TEC and RMS of the maps that follow the line in which `offset` lies."""
    lines = Lines(text, offset)
    outline = _outline(lines)
    tec, rms = ([b for b in outline.blocks if b.kind == kind] for kind in ("TEC", "RMS"))
    _require_whole(len(tec), len(rms), outline.has_end, header)
    epochs = [block.epoch for block in tec if block.epoch]
    if any(later <= earlier for earlier, later in pairwise(epochs)):
        raise IonexError("has maps whose epochs repeat or run backwards")
    values = _values(lines, tec + rms, outline, header)
    vtec, errors = values[: len(tec)], values[len(tec) :]
    if not rms or [block.epoch for block in rms] == epochs:
        return epochs, vtec, errors if rms else None
    position = {epoch: index for index, epoch in enumerate(epochs)}
    if any(block.epoch not in position for block in rms):
        raise IonexError("has an RMS map at an epoch that has no TEC map")
    aligned = np.full_like(vtec, np.nan)
    aligned[[position[block.epoch] for block in rms if block.epoch]] = errors
    return epochs, vtec, aligned


def _outline(lines: Lines) -> _Outline:
    if len(lines.records) > 20 * MAX_MAPS:
        raise IonexError(f"has more records than the limit of {MAX_MAPS} maps allows")
    outline, block = _Outline(), None
    for line in lines.records.tolist():
        text = lines.text(line)
        label = text[LABEL_COLUMN - LABEL_SLACK :].strip()
        if outline.has_end:
            if label.startswith(("START OF", "IONEX VERSION")):
                raise lines.error(line, "follows END OF FILE: are these several files joined?")
        elif label == "END OF FILE":
            outline.has_end = True
        elif label == "EXPONENT":
            outline.exponents.append((line, checked_exponent(leading_number(text, label))))
        elif label == "EPOCH OF CURRENT MAP" and block:
            block.epoch = _epoch(lines, line)
        elif start := _START.fullmatch(label):
            if block:
                raise lines.error(line, "starts a map before the last one has ended")
            block = _Block(start[1], line)
        elif end := _END.fullmatch(label):
            if not block or not block.epoch or block.kind != end[1]:
                raise lines.error(line, "ends a map that has no start or no epoch")
            block.end = line
            outline.blocks.append(block)
            block = None
    if block:
        raise IonexError(f"is cut off inside map {len(outline.blocks) + 1}")
    edges = lines.bands.searchsorted([line for b in outline.blocks for line in (b.start, b.end)])
    if np.sum(edges[1::2] - edges[::2]) < len(lines.bands):
        raise IonexError("has latitude bands outside any map: a START and END record are damaged")
    return outline


def _epoch(lines: Lines, line: int) -> datetime:
    text = lines.text(line)[: LABEL_COLUMN - LABEL_SLACK]
    try:
        year, month, day, hours, minutes, seconds = map(float, text.split())
        # A duration, since hour 24 is common.
        time = timedelta(hours=hours, minutes=minutes, seconds=round(seconds))
        if 1900 <= year <= 2200 and 0 <= time.total_seconds() <= 86400:
            return datetime(int(year), int(month), int(day)) + time
    except (ValueError, OverflowError):
        pass
    raise lines.error(line, f"has the impossible epoch {' '.join(text.split())!r}")


def _require_whole(tec: int, rms: int, has_end: bool, header: Header) -> None:
    if tec > MAX_MAPS:
        raise IonexError(f"holds {tec} maps, past the limit of {MAX_MAPS}")
    # Some centres write no END OF FILE, so only the counts can tell.
    if not has_end and header.map_count is None:
        raise IonexError("may be cut off: it has neither END OF FILE nor a map count")
    if not has_end and tec < (header.map_count or 0):
        raise IonexError(f"is cut off after {tec} of {header.map_count} maps")
    if not has_end and 0 < rms < tec:
        raise IonexError(f"is cut off after {rms} of {tec} RMS maps")
    if not tec:
        raise IonexError("holds no TEC map")


def _values(lines: Lines, blocks: list[_Block], outline: _Outline, header: Header) -> Floats:
    lats, lons = len(header.lat), len(header.lon)
    rows_per_band = math.ceil(lons / VALUES_PER_ROW)
    bands = _within(lines, lines.bands, blocks, lats, "latitude bands")
    rows = _within(lines, lines.rows, blocks, lats * rows_per_band, "rows of values")
    rows = rows.reshape(len(blocks), lats, rows_per_band)
    _require_header_grid(lines, bands, header)

    widths = np.diff(np.minimum(np.arange(rows_per_band + 1) * ROW_WIDTH, lons * VALUE_WIDTH))
    after_last = lines.char_at(lines.starts[rows] + widths + VALUE_WIDTH - 1)
    surplus = (lines.lengths[rows] >= widths + VALUE_WIDTH) & (after_last != _SPACE)
    if (misfit := (lines.lengths[rows] < widths) | surplus | (rows < bands[..., None])).any():
        raise lines.error(int(rows[misfit][0]), "does not hold the values that the grid needs")

    since, exponents = np.array([(-1, header.exponent), *outline.exponents]).T
    rows = rows.reshape(-1, rows_per_band)
    # Dividing gives the float nearest to the decimal value; multiplying by 0.1 does not.
    divisors = (10.0**-exponents)[np.searchsorted(since, rows[:, :1]) - 1]
    values, step = np.empty((len(rows), lons)), CHUNK_BYTES // (lons * VALUE_WIDTH)
    for part in (slice(first, first + step) for first in range(0, len(rows), step)):
        chars = lines.columns(rows[part], ROW_WIDTH).reshape(-1, rows_per_band * ROW_WIDTH)
        integers, misplaced = _integers(chars[:, : lons * VALUE_WIDTH].ravel())
        if misplaced.any():
            band, column = divmod(int(misplaced.argmax()), lons * VALUE_WIDTH)
            raise lines.error(int(rows[part][band, column // ROW_WIDTH]), "has a damaged value")
        np.divide(integers.reshape(-1, lons), divisors[part], out=values[part])
        values[part].reshape(-1)[integers == NO_VALUE] = np.nan
    return values.reshape(len(blocks), lats, lons)


def _within(
    lines: Lines, wanted: Positions, blocks: list[_Block], count: int, what: str
) -> Positions:
    """(block, count): those of the `wanted` lines that lie in each block."""
    first, last = np.searchsorted(wanted, [(block.start, block.end) for block in blocks]).T
    for block, found in zip(blocks, last - first, strict=True):
        if found != count:
            raise lines.error(block.start, f"starts a map with {found} {what} instead of {count}")
    return np.asarray(wanted[first[:, None] + np.arange(count)])


def _require_header_grid(lines: Lines, bands: Positions, header: Header) -> None:
    """Only openers that are not spelled the usual way are parsed, each spelling once."""
    ends = header.lon[[0, -1]].tolist()
    usual = "".join("  %6.1f%6.1f%6.1f" % (lat, *ends) for lat in header.lat.tolist())  # noqa: UP031
    openers = lines.columns(bands, _OPENER_WIDTH)
    if openers.tobytes() == usual.encode() * len(bands):
        return
    unlike_first_map = (openers != openers[0]).any(axis=-1)
    unlike_first_map[0] = True
    for block, band in np.argwhere(unlike_first_map).tolist():
        found = fixed_numbers(lines.text(bands[block, band]), 3, "a latitude band")
        if math.dist(found, (header.lat[band], *ends)) > 0.06:
            raise lines.error(bands[block, band], "opens a band that is not on the header's grid")


def _integers(chars: NDArray[np.uint8]) -> tuple[NDArray[np.int32], NDArray[np.bool_]]:
    """The right-aligned five-column numbers of a flat array, and which characters are misplaced."""
    digits = chars - np.uint8(_ZERO)
    is_other, is_minus, is_filled = digits > 9, chars == _MINUS, chars != _SPACE
    # Only digits may end a field, or follow anything but a blank within one.
    misplaced = is_filled > is_minus
    misplaced[1:] |= is_filled[:-1]
    misplaced[::VALUE_WIDTH] = is_filled[::VALUE_WIDTH] > is_minus[::VALUE_WIDTH]
    misplaced[VALUE_WIDTH - 1 :: VALUE_WIDTH] = True
    misplaced &= is_other
    digits *= ~is_other
    pairs = digits[:-1] * np.uint8(10) + digits[1:]
    values = digits[::VALUE_WIDTH].astype(np.int32)
    for column in (1, 3):
        values *= 100
        values += pairs[column::VALUE_WIDTH]
    if is_minus.any():
        values[np.flatnonzero(is_minus) // VALUE_WIDTH] *= -1
    return values, misplaced
