"""The Python functions."""

import io
from collections.abc import Iterator
from datetime import date
from functools import partial
from pathlib import Path

import numpy as np
import xarray as xr

import tecast
from benchmarks.measuring import Row, race
from tecast.maps.ionex.packing import unpack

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
    yield from _forecasting(data)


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


def _forecasting(data: Path) -> Iterator[Row]:
    import torch

    from tecast.forecasting.history import gather_history
    from tecast.forecasting.inputs import network_inputs
    from tecast.forecasting.model import load_model
    from tecast.training.ensemble import batch_of_one
    from tecast.training.export import restore
    from tecast.training.objective import forecast_loss
    from tecast.training.recipe import Sampling

    days = [tecast.read_ionex(next(data.glob(f"gim/2023/{day:03}/*"))) for day in (33, 34, 35)]
    inputs = network_inputs(gather_history(days).vtec, np.datetime64(date(2023, 2, 5)), None)
    model = load_model(device="cpu")
    eager = restore(model)
    torch.set_num_threads(1)
    with torch.inference_mode():
        peer = {"eager PyTorch": lambda: eager(**batch_of_one(inputs))}
        yield race("The model, one thread", lambda: model.predict(inputs), peer, seconds=4)
    yield race("`forecast`", lambda: tecast.forecast(days), {})

    batch = {name: torch.cat([one] * 4) for name, one in batch_of_one(inputs).items()}

    def step() -> None:
        with torch.autocast("cpu", torch.bfloat16):
            loss = forecast_loss(
                eager.networks()[0].train(), batch, batch["maps"][:, :25], Sampling(mirror=True)
            )
        loss.backward()

    yield race("A training step of 4 windows, one thread", step, {})
