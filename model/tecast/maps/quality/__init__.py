"""Can these maps be believed? A cell or a map that cannot be true becomes a gap."""

from collections.abc import Iterable

import numpy as np
import xarray as xr

from tecast.maps.dataset import DIMS, close_date_line, distinct_nodes, field, on_standard_grid
from tecast.maps.quality.cells import check_cells
from tecast.maps.quality.levels import check_levels
from tecast.maps.quality.patterns import check_patterns
from tecast.maps.quality.summary import Summary, summarise_neighbours
from tecast.times import iso


def quality_control(maps: xr.Dataset, neighbours: Iterable[xr.Dataset] = ()) -> xr.Dataset:
    """One file's maps, with NaN for what fails and the reasons in the attribute `quality`.

    `neighbours` are the files of nearby days. They need not have been checked themselves, and
    those more than five days away are passed over. `quality` is "" if nothing failed.
    """
    maps = on_standard_grid(maps)
    if not maps.sizes["time"]:
        return maps.assign_attrs(quality="")
    vtec = distinct_nodes(field(maps)).astype(np.float32)
    bad_cells, faults = check_cells(vtec)
    vtec[bad_cells] = np.nan
    own = Summary.of(maps, vtec)
    others = summarise_neighbours(maps, neighbours)

    failed, reasons = np.zeros(len(vtec), bool), []
    faults |= own.faults()
    for check in (check_patterns, check_levels):
        # Each check sees only the maps that have passed so far.
        passed = ~np.any(list(faults.values()), axis=0)
        for reason, found in check(own.only(passed), others).items():
            faults[reason] = np.isin(np.arange(len(vtec)), np.flatnonzero(passed)[found])
    for reason, found in faults.items():
        if (new := found & ~failed).any():
            reasons.append(f"{reason} in {_which(own, new)}")
            failed |= new
    if (holes := bad_cells.sum(axis=(1, 2)) * ~failed).any():
        reasons.append(f"{holes.sum()} impossible cell(s) in {_which(own, holes > 0)}")
    if reasons:
        kept = close_date_line(~bad_cells & ~failed[:, None, None])
        fields = [name for name in ("vtec", "rms") if name in maps]
        maps = maps.assign({name: maps[name].where(xr.Variable(DIMS, kept)) for name in fields})
    return maps.assign_attrs(quality="; ".join(reasons))


def _which(maps: Summary, chosen: np.ndarray) -> str:
    if chosen.all() and len(chosen) > 1:
        return "every map"
    first = iso(maps.times[chosen][0])
    return f"the map of {first}" if chosen.sum() == 1 else f"{chosen.sum()} maps from {first} on"
