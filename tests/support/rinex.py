"""Real GPS observations and orbits, moved in time together, so that the geometry stays."""

from datetime import datetime

EARTH_RATE = 7.2921151467e-5  # Radians a second, as GPS defines it.


def moved_observations(text, shift):
    header, mark, body = text.partition("END OF HEADER")
    lines = body.splitlines()
    for index, line in enumerate(lines):
        if line.startswith(">"):
            lines[index] = f"> {_moved(line[2:21], shift)}{line[21:]}"
    kept = "".join(line for line in header.splitlines(True) if "TIME OF" not in line)
    return kept + mark + "\n".join(lines) + "\n"


def moved_orbits(text, shift):
    header, mark, body = text.partition("END OF HEADER")
    lines, moved, seconds = body.splitlines(), [""], shift.total_seconds()
    for start in (index for index, line in enumerate(lines) if line.startswith("G")):
        record = lines[start : start + 8]
        record[0] = f"{record[0][:4]}{_moved(record[0][4:23], shift)}{record[0][23:]}"
        # The time of the ephemeris, the ascending node, and the time of transmission.
        for row, field, change in ((3, 0, seconds), (3, 2, EARTH_RATE * seconds), (7, 0, seconds)):
            line, at = record[row], 4 + 19 * field
            value = float(line[at : at + 19].replace("D", "E")) + change
            record[row] = f"{line[:at]}{value:19.12E}{line[at + 19 :]}"
        moved += record
    return header + mark + "\n".join(moved) + "\n"


def _moved(epoch, shift):
    return f"{datetime(*map(int, epoch.split())) + shift:%Y %m %d %H %M %S}"
