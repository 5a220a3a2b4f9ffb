"""The lines of an IONEX file's body, found and sorted without a loop over them."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from tecast.errors import IonexError
from tecast.maps.ionex.header import LABEL_COLUMN, LABEL_SLACK, VALUE_WIDTH, VALUES_PER_ROW

Positions = NDArray[np.intp]

MAX_LINES = 2_000_000
ROW_WIDTH = VALUES_PER_ROW * VALUE_WIDTH
CHUNK_BYTES = 2**17  # Fresh memory for whole-file temporaries would cost more than the work.
_SLASH_COLUMNS = LABEL_COLUMN + len("LAT") + np.arange(-LABEL_SLACK, LABEL_SLACK + 1)[:, None]


class Lines:
    """The lines after the header, sorted into band openers, other records, and rows of values."""

    def __init__(self, text: bytes, offset: int) -> None:
        self.chars = np.frombuffer(text, np.uint8)
        # Whatever lies in a map is followed by its closing record, so these never run off the end.
        self._windows = sliding_window_view(self.chars, ROW_WIDTH)
        self.skipped = text.count(b"\n", 0, offset) + 1
        breaks = _line_breaks(self.chars, offset)
        self.starts = breaks[:-1] + 1
        self.lengths = breaks[1:] - self.starts
        # A row of values has blanks, signs and digits where a record's label begins.
        columns = np.array([[LABEL_COLUMN], [LABEL_COLUMN + LABEL_SLACK]])
        letters = (self.char_at(self.starts + columns) >= ord("A")) & (self.lengths > columns)
        labelled = np.flatnonzero(has_label := letters[0] | letters[1])
        slashes = self.char_at(self.starts[labelled] + _SLASH_COLUMNS) == ord("/")
        is_band = (slashes & (self.lengths[labelled] > _SLASH_COLUMNS)).any(axis=0)
        self.bands, self.records = labelled[is_band], labelled[~is_band]
        has_value = self.char_at(self.starts + VALUE_WIDTH - 1) != ord(" ")
        self.rows = np.flatnonzero(~has_label & (self.lengths >= VALUE_WIDTH) & has_value)

    def char_at(self, positions: Positions) -> NDArray[np.uint8]:
        return self.chars.take(positions, mode="clip")

    def text(self, line: int) -> str:
        start = self.starts[line]
        return self.chars[start : start + self.lengths[line]].tobytes().decode("latin-1")

    def columns(self, lines: Positions, width: int) -> NDArray[np.uint8]:
        return self._windows[self.starts[lines], :width]

    def error(self, line: int, problem: str) -> IonexError:
        return IonexError(f"line {self.skipped + line + 1} {problem}")


def _line_breaks(chars: NDArray[np.uint8], offset: int) -> Positions:
    """The end of the text counts as one."""
    found, count = [], 0
    for start in range(offset, len(chars), CHUNK_BYTES):
        found.append(np.flatnonzero(chars[start : start + CHUNK_BYTES] == ord("\n")) + start)
        if (count := count + len(found[-1])) > MAX_LINES:
            raise IonexError(f"has more than the limit of {MAX_LINES} lines")
    return np.concatenate([*found, [len(chars)]])
