"""A folder of simulated real-time maps, and a few days in the life of a service that reads it."""

import sys
from pathlib import Path

import numpy as np

from support.files import write_days
from support.service import Service, at, october
from tecast import simulation
from tecast.maps.dataset import make_maps
from tecast.maps.ionex.writer import format_ionex
from tecast.times import HOUR, days_from, midnight
from tecast_service.catalogue import state


def write_stream(folder, first, last, hours=24, vtec=simulation.realtime):
    """The last day has only its first `hours`."""
    folder.mkdir(exist_ok=True)
    for day in days_from(first, last):
        times = midnight(day) + np.arange(hours if day == last else 24) * HOUR
        maps = make_maps(times, vtec(times), product="realtime", simulated=1)
        (folder / f"usrg{day:%j}0.{day:%y}i").write_bytes(format_ionex(maps))


def with_stream(root, vtec=simulation.realtime):
    """A service's options, with CODE's maps up to 2026-10-19 and the stream's up to 10-20 07:00."""
    write_days(root / "maps", october(14), october(19))
    write_stream(root / "stream", october(16), october(20), 8, vtec)
    return {"archive": [str(root / "maps")], "realtime": str(root / "stream")}


# When a tick comes, the newest day of CODE's maps, and how many of the day's hours the stream has.
STORY = [
    (at("2026-10-20 07:30"), 19, 8),
    (at("2026-10-20 08:30"), 19, 9),
    (at("2026-10-20 09:30"), 19, 5),  # It goes back in time,
    (at("2026-10-20 14:30"), 19, 12),  # comes late,
    (at("2026-10-21 06:30"), 20, 0),  # stops,
    (at("2026-10-21 09:30"), 20, 10),  # and comes back.
]


def live_the_story(url, root):
    """From the first tick that has not ended, so that a killed process can take it up again."""
    one = Service(url, STORY[0][0], archive=[str(root / "maps")], realtime=str(root / "stream"))
    with one.catalogue.read() as session:
        done = state.get(session, state.LAST_TICK) or ""
    print("ready", flush=True)
    for one.clock.time, newest, hours in (step for step in STORY if step[0].isoformat() > done):
        write_days(root / "maps", october(newest), october(newest))
        if hours:
            write_stream(root / "stream", one.clock.today(), one.clock.today(), hours)
        one.tick()
    one.close()


if __name__ == "__main__":
    live_the_story(sys.argv[1], Path(sys.argv[2]))
