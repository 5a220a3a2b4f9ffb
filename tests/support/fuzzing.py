"""Seeded damage for our two parsers. For a long round: `python -m support.fuzzing ionex 600`."""

import random
import sys
import time
import warnings
from collections import Counter
from datetime import UTC, datetime
from itertools import count, takewhile

import numpy as np

from tecast.drivers.index_files import parse_indices
from tecast.errors import IndicesError, IonexError
from tecast.maps.dataset import make_maps
from tecast.maps.ionex.packing import pack
from tecast.maps.ionex.reader import parse_ionex
from tecast.maps.ionex.writer import format_ionex
from tecast_service.archives.simulated import simulated_indices

GFZ = b"# Kp\n" + b"".join(
    b"2024 05 %02d 33733 33733.5 2601 21  2.667 2.667 2.333 2.000 3.667 7.667 8.667 8.667"
    b"   12   12    9    7   22  179  300  300   105 173    223.4    227.9 2\n" % day
    for day in range(1, 11)
)
_TOKENS = [
    *(b"", b"\n", b"\r", b"\x00", b"\xff", b"-", b'"', b",", b";", b" " * 70, b"9" * 30, b"True"),
    *(b"nan", b"inf", b"1e308", b"1e-300", b"-1", b"0", b"9999", b"0001-01-01", b"9999-12-31"),
    *(b"EXPONENT", b"END OF FILE", b"END OF HEADER", b"START OF MAP", b"END OF RMS MAP", b"OBS"),
]


def _ionex():
    values = np.random.default_rng(0).uniform(-5, 200, (2, 3, 19))
    grid = {"lat": np.array([60.0, 0, -60]), "lon": np.linspace(-180, 180, 19)}
    times = np.datetime64("2025-03-20T00") + np.array([0, 2])
    return format_ionex(make_maps(times, values, values / 9, **grid, issued_at="2025-03-20"))


TARGETS = {
    "ionex": (parse_ionex, IonexError, [_ionex()]),
    "indices": (
        parse_indices,
        IndicesError,
        [simulated_indices(datetime(2025, 3, 20, tzinfo=UTC), 8), GFZ],
    ),
}


def damage(content, rng):
    for _ in range(rng.choice([1, 1, 2, 5])):
        at, token, lines = (
            rng.randrange(len(content) + 1),
            rng.choice(_TOKENS),
            content.split(b"\n"),
        )
        here, there = rng.randrange(len(lines)), rng.randrange(len(lines))
        content = rng.choice(
            [
                content[:at] + token + content[at + len(token) :],
                content[:at] + token + content[at + rng.randrange(12) :],
                content[:at] + rng.randbytes(1) + content[at + 1 :],
                content[:at] + b"%d" % rng.randrange(10) + content[at + 1 :],
                content[:at],
                b"\n".join(lines[:here] + lines[here + 1 :]),
                b"\n".join([*lines[:here], lines[there], *lines[here:]]),
            ]
        )
    return content


def fuzz(target, seeds):
    """Counts what was read and what was refused. Any other outcome raises."""
    parse, refusal, samples = TARGETS[target]
    outcomes = Counter()
    for seed in seeds:
        rng = random.Random(seed)
        content = damage(rng.choice(samples), rng)
        if target == "ionex" and seed % 8 == 0:
            content = damage(pack(content, rng.choice([".gz", ".Z"])), rng)
        try:
            with warnings.catch_warnings(action="error"):
                parse(content, "fuzzed")
            outcomes["read"] += 1
        except refusal as error:
            assert str(error).startswith("fuzzed: ") and "\n" not in str(error), seed
            outcomes["refused"] += 1
        except Exception as error:
            error.add_note(f"seed {seed}")
            raise
    return outcomes


if __name__ == "__main__":
    deadline = time.monotonic() + float(sys.argv[2])
    print(fuzz(sys.argv[1], takewhile(lambda _: time.monotonic() < deadline, count())))
