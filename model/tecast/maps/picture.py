"""A map as a picture, with coastlines and the line between day and night."""

import io
import json
from functools import cache
from pathlib import Path

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.image import AxesImage

from tecast.drivers.sun import zenith_cosine
from tecast.maps.dataset import LAT, LON, Floats, field, product_of
from tecast.maps.interpolation import interpolate

COASTLINES = Path(__file__).with_name("coastlines.json")
LAYERS = {  # The title, the colours and the unit.
    "vtec": ("Vertical TEC", "inferno", "TECU"),
    "rms": ("Standard deviation of vertical TEC", "inferno", "TECU"),
    "departure": ("Departure from the 27-day median", "RdBu_r", "%"),
    "error": ("Forecast less observed TEC", "RdBu_r", "TECU"),
}
_FLAGS = ("simulated", "degraded", "stale")


def format_png(maps: xr.Dataset, time: np.datetime64, variable: str = "vtec") -> bytes:
    """`variable` is one of `LAYERS`. The attribute `caption` goes under the map."""
    what, colours, unit = LAYERS[variable]
    figure = Figure(figsize=(11, 5.6), dpi=100)
    axes = figure.add_axes((0.05, 0.09, 0.85, 0.83))
    values = interpolate(maps, time, LAT[:, None], LON, variable=variable)
    # One scale for the whole day, so that its pictures can be compared.
    departs, signed = variable == "departure", colours == "RdBu_r"
    top = 100 if departs else float(np.nanmax(np.abs(field(maps, variable)), initial=1))
    image = draw_map(axes, values, colours, -top if signed else 0, top)
    daylight, pen = zenith_cosine(time, LAT, LON), "dimgray" if signed else "white"
    axes.contour(LON, LAT, daylight, [0], colors=pen, linestyles="--", linewidths=0.9)
    bar = figure.add_axes((0.92, 0.09, 0.018, 0.83))
    figure.colorbar(image, bar, label=unit, extend="max" if departs else "neither")
    warnings = " ".join(flag.upper() for flag in _FLAGS if maps.attrs.get(flag))
    title = f"{what}, {np.datetime_as_string(time, 'm').replace('T', ' ')} UTC"
    figure.text(0.05, 0.945, title, size=13)
    figure.text(0.9, 0.945, warnings, size=13, color="firebrick", ha="right", weight="bold")
    figure.text(
        0.05, 0.012, caption := _caption(maps, time), size=8, color="dimgray", parse_math=False
    )
    picture = io.BytesIO()
    figure.savefig(
        picture,
        format="png",
        metadata={"Title": f"{warnings} {title}".strip(), "Description": caption},
        pil_kwargs={"compress_level": 2},
    )
    return picture.getvalue()


def _caption(maps: xr.Dataset, time: np.datetime64) -> str:
    attrs = maps.attrs
    if "caption" in attrs:
        return str(attrs["caption"])
    if "kind" in maps.coords:
        return f"tecast, kind: {maps['kind'].sel(time=time, method='bfill').item()}"
    if "run_id" in attrs:
        lead = f", lead day {attrs['lead_day']}" if "lead_day" in attrs else ""
        return f"tecast forecast, run {attrs['run_id']}{lead}"
    return f"{attrs.get('centre', 'unknown centre')}, {product_of(maps)} maps"


def draw_map(axes: Axes, values: Floats, colours: str, low: float, high: float) -> AxesImage:
    """Draw one (71, 73) map."""
    extent = (-182.5, 182.5, -88.75, 88.75)
    image = axes.imshow(
        values, colours, vmin=low, vmax=high, extent=extent, aspect="auto",
        interpolation="bilinear", interpolation_stage="data",
    )  # fmt: skip
    axes.add_collection(LineCollection(_coastlines(), colors="0.6", linewidths=0.6))
    axes.set(
        xlim=(-180, 180), ylim=extent[2:], xticks=range(-180, 181, 60), yticks=range(-60, 61, 30)
    )
    return image


@cache
def _coastlines() -> list[Floats]:
    return [np.array(line) for line in json.loads(COASTLINES.read_bytes())["coordinates"]]
