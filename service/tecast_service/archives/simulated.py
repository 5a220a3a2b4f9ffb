"""An archive and an index feed that are made up, offline, and say so in every file.

Each file appears at the hour at which CODE's does. The demo, the tests and the benchmarks use it.
"""

from datetime import date, datetime

import numpy as np

from tecast import simulation
from tecast.maps.dataset import make_maps
from tecast.maps.ionex.writer import format_ionex
from tecast.maps.products import CODE_NAMES, OBSERVED, Product
from tecast.times import DAY, HOUR, midnight
from tecast_service.archives import timetable
from tecast_service.archives.base import AbsentError, Archive, Download, IndexFeed, Offer
from tecast_service.clock import Clock, as_datetime64, start_of

_TITLES = {
    Product.FINAL: "SIMULATED FINAL IONOSPHERE MAPS",
    Product.RAPID: "SIMULATED RAPID IONOSPHERE MAPS",
    Product.C1PG: "SIMULATED 1-DAY PREDICTED IONOSPHERE MAPS",
    Product.C2PG: "SIMULATED 2-DAY PREDICTED IONOSPHERE MAPS",
}
_INDEX_DAYS = 400


class SimulatedArchive(Archive):
    name = "simulated archive"

    def __init__(self, clock: Clock) -> None:
        self._clock = clock

    def fetch(self, offer: Offer, stamp: str | None) -> Download | None:
        assert offer.product
        version = version_at(offer.product, offer.day, self._clock.now())
        if not version:
            raise AbsentError(f"the simulated {offer.product} maps of {offer.day} are not out yet")
        if stamp == str(version):
            return None
        name = f"SIMULATED_{CODE_NAMES[offer.product].long(offer.day)}"
        return Download(name, simulated_file(offer.product, offer.day, version), str(version))


class SimulatedIndexFeed(IndexFeed):
    name = "simulated indices"
    is_nowcast = True

    def __init__(self, clock: Clock) -> None:
        self._clock = clock

    def fetch(self, stamp: str | None, /) -> Download:
        return Download(self.name, simulated_nowcast(self._clock.now()), None)


def version_at(product: Product, day: date, now: datetime) -> int:
    """0 before the file appears, and 2 once a rapid file has been rewritten."""
    rewritten = product == Product.RAPID and now >= start_of(day) + timetable.RAPID_REWRITTEN
    return (now >= timetable.usual_time(product, day)) + bool(rewritten)


def simulated_file(product: Product, day: date, version: int = 1) -> bytes:
    times = midnight(day) + np.arange(25) * HOUR
    if product in OBSERVED:
        noise = 0.0 if product == Product.FINAL else 0.03 / version
        vtec = simulation.vtec(times) * (1 + noise * simulation.ripples(times, seed=version))
    else:
        lead = 1 if product == Product.C1PG else 2
        vtec = 0.6 * simulation.vtec(times - lead * DAY) + 0.4 * simulation.vtec(
            times - (lead + 1) * DAY
        )
    maps = make_maps(
        times,
        vtec,
        product=product.value,
        simulated=1,
        issued_at=timetable.usual_time(product, day).isoformat(),
        code_biases="\n".join(
            f"   G{prn:02}{np.sin(prn):10.3f}{0.01:10.3f}" for prn in range(1, 33)
        ),
    )
    return format_ionex(maps, run_by="SIMULATED, NOT AIUB", title=_TITLES[product])


def simulated_indices(now: datetime, days: int = _INDEX_DAYS) -> bytes:
    """CelesTrak's CSV: today's row runs ahead of the clock, and predicted rows follow it."""
    indices = simulation.indices(midnight(now.date()) + np.arange(-days, 3) * DAY)
    slots = ",".join(f"KP{slot}" for slot in range(1, 9))
    rows = ["SIMULATED DATA", f"DATE,{slots},F10.7_OBS,F10.7_DATA_TYPE"]
    for day, kp, flux in zip(indices.days.tolist(), indices.kp, indices.flux, strict=True):
        kind = "OBS" if day.date() <= now.date() else "PRD"
        rows.append(f"{day:%F},{','.join(f'{10 * k:.0f}' for k in kp)},{flux:.1f},{kind}")
    return "\n".join(rows).encode()


def simulated_nowcast(now: datetime, days: int = _INDEX_DAYS) -> bytes:
    """GFZ's table, with -1 for what has not been measured yet."""
    whole = simulation.indices(midnight(now.date()) + np.arange(-days, 1) * DAY)
    known = whole.known_at(as_datetime64(now))
    values = np.nan_to_num(np.column_stack([known.kp, known.flux]), nan=-1)
    rows = ["# SIMULATED DATA"]
    for day, (*kp, flux) in zip(known.days.tolist(), values, strict=True):
        slots, unread = " ".join(f"{value:.3f}" for value in kp), " ".join(["-1"] * 10)
        rows.append(f"{day:%Y %m %d} 0 0.5 0 0 {slots} {unread} {flux:.1f} -1 0")
    return "\n".join(rows).encode()
