"""Several datasets as one, with a single map for each time."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import xarray as xr

from tecast.errors import InputError
from tecast.maps.dataset import (
    Mask,
    axis,
    field,
    make_maps,
    on_standard_grid,
    product_of,
    source_of,
    without_closing_map,
)
from tecast.maps.products import Product, centre_rank

Maps = xr.Dataset | Iterable[xr.Dataset]

_BEST_FIRST = [
    *(Product.FINAL, Product.RAPID, Product.REALTIME, Product.UNKNOWN),
    *(Product.PREDICTED, Product.C1PG, Product.C2PG, Product.BROADCAST),
]


def joined(maps: Maps) -> xr.Dataset:
    """Where datasets overlap, final maps win over rapid ones, and those over all others.

    An empty file comes last. Of equals, CODE's win, then the IGS's, then the last given. A 24:00
    map gives way to the next day's own. Attributes stay if all agree on them, and `product` is
    that of the least one used.
    """
    if isinstance(maps, xr.Dataset):
        return maps
    parts = _on_one_grid(list(maps) if isinstance(maps, Iterable) else [maps])
    if len(parts) == 1:
        return parts[0]
    parts.reverse()
    parts.sort(key=_rank)
    used = [(part, kept) for part, kept in zip(parts, _kept(parts), strict=True) if kept.any()]
    attrs = _attributes([part for part, _ in used])
    times = np.sort(np.concatenate([axis(part, "time")[kept] for part, kept in used]))
    lat, lon = (axis(parts[0], name) for name in ("lat", "lon"))
    names = ["vtec", "rms"] if any("rms" in part for part in parts) else ["vtec"]
    fields = {name: np.empty((len(times), len(lat), len(lon))) for name in names}
    labels = {
        name: np.full(len(times), "", object)
        for name in ("origin", "kind")
        if all(name in part.coords for part in parts)
    }
    del parts  # Each part is let go once it is copied, so that a year is not held twice.
    while used:
        part, kept = used.pop()
        places = times.searchsorted(axis(part, "time")[kept])
        for name, values in fields.items():
            values[places] = field(part, name)[kept] if name in part else np.nan
        for name, texts in labels.items():
            texts[places] = axis(part, name)[kept]
    whole = make_maps(times, fields["vtec"], fields.get("rms"), lat=lat, lon=lon, **attrs)
    return whole.assign_coords({name: ("time", one.astype(str)) for name, one in labels.items()})


def _on_one_grid(parts: list[Any]) -> list[xr.Dataset]:
    for part in parts:
        if not isinstance(part, xr.Dataset):
            raise InputError(f"maps must be datasets such as read_ionex gives, not {part!r:.60}")
    if not (parts := [part for part in parts if len(field(part))]):
        raise InputError("there are no maps")
    grids = {axis(part, "lat").tobytes() + axis(part, "lon").tobytes() for part in parts}
    return parts if len(grids) == 1 else [on_standard_grid(part) for part in parts]


def _rank(maps: xr.Dataset) -> tuple[bool, int, int]:
    centre = centre_rank(maps.attrs.get("centre", ""))
    return bool(np.isnan(field(maps)).all()), _BEST_FIRST.index(product_of(maps)), centre


def _kept(best_first: list[xr.Dataset]) -> list[Mask]:
    """Of each dataset, the maps that no better one has or brackets. Closing maps come last."""
    times = [axis(part, "time") for part in best_first]
    every = np.unique(np.concatenate(times))
    free, kept = np.ones(len(every), bool), []
    for part, own in zip(best_first, times, strict=True):
        places = every.searchsorted(own)
        chosen = free[places] & ~part.indexes["time"].duplicated("last")
        chosen[len(axis(without_closing_map(part), "time")) :] = False
        kept.append(chosen)
        # Its own days are settled, up to its newest map.
        for day in np.unique(days := own.astype("datetime64[D]")):
            if len(of_day := places[(days == day) & chosen]):
                closes = own.max() == day + 1
                end = places.max() if closes else of_day.max() + 1
                free[of_day.min() : end] = False
    for own, chosen in zip(times, kept, strict=True):
        if free[last := every.searchsorted(own[-1])]:
            chosen[-1], free[last] = True, False
    return kept


def _attributes(best_first: list[xr.Dataset]) -> dict[str, Any]:
    by_time = sorted(best_first, key=lambda part: axis(part, "time")[0])
    first, last = source_of(by_time[0]), source_of(by_time[-1])
    agreed = {
        name: value
        for name, value in by_time[0].attrs.items()
        if all(np.array_equal(part.attrs.get(name, ()), value) for part in by_time)
    }
    if len({part.attrs["height_km"] for part in by_time if "height_km" in part.attrs}) > 1:
        raise InputError(f"{first} to {last}: the maps are for shells of different heights")
    return agreed | {
        "source": first if first == last else f"{first} to {last}",
        "product": product_of(best_first[-1]).value,
        "simulated": int(any(part.attrs.get("simulated") for part in by_time)),
    }
