"""Which file each map came from.

`xarray.concat` keeps only the first file's attributes, so mixed centres or a prediction among the
files would go unseen. A coordinate along time survives it.
"""

from datetime import date

import numpy as np
import xarray as xr

from tecast.maps.dataset import axis


def origin_label(day: date, centre: str, product: str, name: str) -> str:
    return f"{day}|{centre.replace('|', ' ')}|{product}|{name}"


def split_by_origin(maps: xr.Dataset) -> list[xr.Dataset]:
    """The files that were joined into `maps`, each with its own attributes again."""
    origins = axis(maps, "origin").astype(str) if "origin" in maps.coords else np.empty(0, str)
    if len(set(origins.tolist())) <= 1:
        return [maps]
    times = axis(maps, "time")
    days = np.datetime_as_string(times, "D")
    own_day = np.strings.startswith(origins, days)
    # A file's 24:00 map gives way to the next file's 00:00, or stands in if that was dropped.
    kept = own_day | ~np.isin(times, times[own_day])
    owners = dict(zip(days[own_day], origins[own_day], strict=True))
    origins = np.where(
        own_day, origins, [owners.get(*pair) for pair in zip(days, origins, strict=True)]
    )
    files = []
    for origin in dict.fromkeys(origins[kept].tolist()):
        if len(parts := origin.split("|", 3)) == 4:  # Otherwise a gap that `reindex` made.
            file = maps.isel(time=kept & (origins == origin))
            described = zip(("centre", "product", "source"), parts[1:], strict=True)
            file.attrs = {"simulated": maps.attrs.get("simulated", 0), **dict(described)}
            files.append(file)
    return files
