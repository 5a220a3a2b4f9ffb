"""The Python functions."""

import io
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import xarray as xr

import tecast
from benchmarks.measuring import Row, duration, race
from tecast.disturbances.alerts import find_alerts
from tecast.disturbances.departures import median_maps
from tecast.maps.dataset import first_day
from tecast.maps.ionex.packing import unpack
from tecast.maps.quality import quality_control
from tecast.maps.realtime import read_realtime
from tecast.times import DAY

FILES = {
    "13 maps": "gim/2012/324/codg3240.12i.Z",
    "25 maps": "gim/2023/033/COD0OPSFIN_20230330000_01D_01H_GIM.INX.gz",
}


def rows(data: Path, scratch: Path) -> Iterator[Row]:
    for size, name in FILES.items():
        (path := scratch / f"codg{size[:2]}00.23i").write_bytes(unpack((data / name).read_bytes()))
        yield _reading(size, path)
        maps, out = tecast.read_ionex(path), scratch / "out.inx"
        loop = {"a formatting loop": partial(_write_value_by_value, maps, out)}
        yield race(
            f"`write_ionex`, {size} and their RMS", partial(tecast.write_ionex, maps, out), loop
        )
    for count in (1, 1_000_000):
        yield _interpolating(path, count)
    for days in (30, 365):
        yield _reading_a_folder(maps, scratch / f"{days} days", days)
    yield from _checking(data)


def _reading(size: str, path: Path) -> Row:
    import pyrtklib
    from gnssanalysis.gn_io import ionex as gnssanalysis
    from spinifex.ionospheric import ionex_parser as spinifex

    peers = {
        "RTKLIB": lambda: pyrtklib.readtec(str(path), pyrtklib.nav_t(), 0),
        "gnssanalysis": lambda: gnssanalysis.read_ionex(str(path)),
        # Its public reader would answer from a cache.
        "spinifex": lambda: spinifex._read_ionex_data(io.StringIO(path.read_text())),
    }
    return race(f"`read_ionex`, CODE, {size} and their RMS", lambda: tecast.read_ionex(path), peers)


def _write_value_by_value(maps: xr.Dataset, path: Path) -> None:
    with path.open("w") as file:
        for name in ("vtec", "rms"):
            for band in np.rint(maps[name].values * 10).astype(int).reshape(-1, 73).tolist():
                for first in range(0, 73, 16):
                    file.write("".join(f"{value:5d}" for value in band[first : first + 16]) + "\n")


def _interpolating(path: Path, count: int) -> Row:
    from astropy.time import Time
    from mintpy.objects import ionex as mintpy
    from spinifex.ionospheric import ionex_manipulation, ionex_parser

    random = np.random.default_rng(count)
    seconds, lat, lon = random.uniform([0, -87, -150], [86400, 87, 150], (count, 3)).T
    maps, theirs = tecast.read_ionex(path), ionex_parser.read_ionex(path)
    times = maps.time.values[0] + (seconds * 1e9).astype("timedelta64[ns]")
    their_times = Time(theirs.times[0].mjd + seconds / 86400, format="mjd")
    minutes, lats, lons, grids, _ = mintpy.read_ionex(str(path))
    # MintPy loops over the points in Python, so it gets at most a tenth of a million.
    few = (seconds[:100_000] / 60, lat[:100_000], lon[:100_000])
    peers = {
        "spinifex": lambda: ionex_manipulation.interpolate_ionex(theirs, lon, lat, their_times),
        "MintPy" + " (a tenth of them)" * (count > 1): lambda: mintpy.interp_3d_maps(
            grids, minutes, lats, lons, *few, print_msg=False
        ),
    }
    return race(
        f"`interpolate` at {count:,}", lambda: tecast.interpolate(maps, times, lat, lon), peers
    )


def _reading_a_folder(day: xr.Dataset, folder: Path, days: int) -> Row:
    """One real day under many dates. Each side runs once, since a year takes seconds."""
    import pandas as pd
    from gnssanalysis.gn_io import ionex as gnssanalysis

    for later in range(days):
        tecast.write_ionex(day.assign_coords(time=day.time + later * DAY), folder / f"{later}.gz")
    taken = []
    for job in (
        lambda: tecast.read_ionex(folder),
        lambda: pd.concat([gnssanalysis.read_ionex(str(path)) for path in folder.iterdir()]),
    ):
        start = time.perf_counter()
        job()
        taken.append(time.perf_counter() - start)
    work, (ours, theirs) = f"`read_ionex`, a folder of {days} packed days", taken
    return [work, duration(ours), f"gnssanalysis {duration(theirs)}", f"{theirs / ours:.2f}x"]


def _checking(data: Path) -> Iterator[Row]:
    *days, newest = (tecast.read_ionex(path) for path in sorted(data.glob("gim/2023/0*/*")))
    median = partial(median_maps, days, first_day(newest))
    yield race("`quality_control`, 25 maps", lambda: quality_control(newest, days), {})
    yield race(f"`median_maps` of {len(days)} days", median, {})
    yield race("`find_alerts`, 25 maps", partial(find_alerts, newest, median()), {})
    for glotec in sorted(data.glob("realtime/glotec/*"))[:1]:  # `tecast fetch` brings none.
        yield race("`read_realtime`, a day of GloTEC", partial(read_realtime, glotec), {})
    for count in (3, len(days)):
        yield race(f"`forecast` from {count} days", partial(tecast.forecast, days[-count:]), {})
