"""The catalogue's observed maps after quality control, and what that has found."""

from collections.abc import Collection
from datetime import date
from functools import partial

import numpy as np
import xarray as xr
from sqlalchemy import update
from sqlalchemy.orm import Session

from tecast.forecasting.observations import Finding, Observations
from tecast.maps.dataset import field, first_day
from tecast.maps.products import OBSERVED, Product
from tecast_service.catalogue.damage import retry_if_damaged
from tecast_service.catalogue.database import Catalogue
from tecast_service.catalogue.files import file_maps, files_between
from tecast_service.catalogue.tables import SourceFile


def observations_in(catalogue: Catalogue) -> Observations:
    """Exact to the files' digits, for scores. Without RMS maps."""
    return Observations(partial(_observed_maps, catalogue, None))


def inputs_in(catalogue: Catalogue, only: Collection[str] | None = None) -> Observations:
    """In the network's single precision, at half the memory. `only` limits it to these hashes."""
    return Observations(lambda day: map(compact, _observed_maps(catalogue, only, day)))


def compact(maps: xr.Dataset) -> xr.Dataset:
    return maps.copy(data={"vtec": field(maps).astype(np.float32)})


@retry_if_damaged
def truth_maps(
    catalogue: Catalogue, day: date, products: Collection[Product] = OBSERVED
) -> xr.Dataset | None:
    """The day's best observed maps, with `rms` if that was kept, and gaps for what is wrong."""
    with catalogue.read() as session:
        files = [file for file in files_between(session, day, day) if file.product in products]
    if chosen := [file for file in files if file.is_truth]:
        return checked_maps(catalogue, chosen[0])
    return _best_of(catalogue, files) if files else None


def checked_maps(catalogue: Catalogue, file: SourceFile) -> xr.Dataset | None:
    """A file that has passed quality control is not put through it again."""
    if file.quality != "":
        return _best_of(catalogue, [file])
    with catalogue.read() as session:
        return file_maps(session, file)


def note_quality(session: Session, used: list[xr.Dataset], findings: list[Finding]) -> None:
    verdicts = [(first_day(maps), maps.attrs["sha256"], maps.attrs["quality"]) for maps in used]
    for day, sha256, reason in [(f.day, f.sha256, f.reason) for f in findings] + verdicts:
        file = update(SourceFile).filter_by(day=day, sha256=sha256)
        session.execute(
            file.where(SourceFile.quality.is_distinct_from(reason)).values(quality=reason)
        )


def _best_of(catalogue: Catalogue, files: list[SourceFile]) -> xr.Dataset | None:
    def read_day(day: date) -> list[xr.Dataset]:
        if day != files[0].day:
            return _observed_maps(catalogue, None, day)
        with catalogue.read() as session:
            return [file_maps(session, file) for file in files]

    return Observations(read_day).truth(files[0].day)


def _observed_maps(
    catalogue: Catalogue, only: Collection[str] | None, day: date
) -> list[xr.Dataset]:
    with catalogue.read() as session:
        return [
            file_maps(session, file, with_rms=False)
            for file in files_between(session, day, day)
            if file.product in OBSERVED and (only is None or file.sha256 in only)
        ]
