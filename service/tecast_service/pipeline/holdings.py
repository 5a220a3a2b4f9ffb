"""What the catalogue holds for a day's run, and whether a new run would be worth making."""

import hashlib
from collections.abc import Collection
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property

from tecast.drivers.indices import Indices
from tecast.errors import InputError
from tecast.forecasting.history import History
from tecast.forecasting.model import Model
from tecast.maps.products import OBSERVED
from tecast.times import days_from, midnight
from tecast_service.catalogue.database import Catalogue
from tecast_service.catalogue.files import files_between, withdrawn_hashes
from tecast_service.catalogue.runs import indices_for, runs_between
from tecast_service.catalogue.tables import Run, SourceFile

# A first start issues before it has all its history, and may then make up for that.
_HISTORY_STILL_COMING = timedelta(hours=1)


@dataclass(frozen=True, eq=False)
class Holdings:
    day: date
    model: Model
    runs: list[Run]  # Oldest first.
    files: list[SourceFile]  # Of the days that the model reads.
    withdrawn: set[str]  # Hashes.
    indices: Indices

    @property
    def stamp(self) -> object:
        """Changes with anything that could call for a new run."""
        files = [(file.id, file.version) for file in self.files]
        return self.model.id, [run.id for run in self.runs], files, self.flux_digest

    @cached_property
    def flux_digest(self) -> str | None:
        """Of the F10.7 that a run would read. None if the indices are not enough for one."""
        recent = self.indices.history(midnight(self.day))
        return hashlib.sha256(recent[1].tobytes()).hexdigest()[:16] if recent else None

    @property
    def has_recent_maps(self) -> bool:
        return any(file.day >= self._required_days[0] for file in self.files)

    def require_days(self, settled: Collection[date] | None) -> None:
        """With `settled`, a run is not degraded over a download that may yet succeed."""
        held, (*older, newest) = {file.day for file in self.files}, self._required_days
        if newest not in held:
            raise InputError(f"waiting for the maps of {newest}")
        if settled is not None and (awaited := set(older) - held - set(settled)):
            raise InputError(f"too few days: waiting for the maps of {max(awaited)}")

    def has_changed(self, history: History) -> bool:
        run, hashes = self.runs[-1], [maps.attrs["sha256"] for maps in history.sources]
        same = run.model_id == self.model.id and hashes == [file["sha256"] for file in run.inputs]
        return not same or self._has_better_indices()

    def may_improve(self) -> bool:
        """For a day that has passed, and without reading any map."""
        if not self.runs:
            return self.has_recent_maps
        if any(run.live for run in self.runs):
            return False
        longer = self._is_longer(len({file.day for file in self.files}))
        return longer or bool(self.runs[-1].missing) or self._is_outdated()

    def improves(self, history: History) -> bool:
        return self._has_more_maps(history) or self._is_outdated()

    def would_count(self, run: Run, history: History) -> bool:
        """A day's first run is scored, since a later one could have been made to look good.

        The exceptions are not a matter of choice: they only make up for what the first lacked.
        """
        if not self.runs:
            return True
        if not any(earlier.live for earlier in self.runs):
            return self.improves(history)
        just_begun = run.issued_at - self.runs[0].issued_at < _HISTORY_STILL_COMING
        return run.live and just_begun and self._has_more_maps(history)

    @property
    def _required_days(self) -> list[date]:
        first = self.day - timedelta(self.model.card.layout.input_days)
        return days_from(first, self.day - timedelta(1))

    def _has_more_maps(self, history: History) -> bool:
        fewer_gaps = len(history.missing) < len(self.runs[-1].missing)
        return fewer_gaps or self._is_longer(len(history.sources))

    def _is_longer(self, days: int) -> bool:
        return self.runs[-1].model_id == self.model.id and days > len(self.runs[-1].inputs)

    def _is_outdated(self) -> bool:
        """The newest run lacked its indices, or required a file that has been withdrawn."""
        first = str(self._required_days[0])
        required = {file["sha256"] for file in self.runs[-1].inputs if file["day"] >= first}
        return bool(required & self.withdrawn) or self._has_better_indices()

    def _has_better_indices(self) -> bool:
        """Newer or revised Kp alone does not count, as that comes every three hours."""
        run, digest = self.runs[-1], self.flux_digest
        return bool(digest) and (not run.has_indices or run.flux_digest not in (None, digest))


def holdings(catalogue: Catalogue, days: list[date], model: Model) -> list[Holdings]:
    if not days:
        return []
    layout = model.card.layout
    reach = timedelta(layout.history_days)
    with catalogue.read() as session:
        runs = runs_between(session, min(days), max(days))
        files = files_between(session, min(days) - reach, max(days))
        withdrawn = withdrawn_hashes(session, min(days) - reach, max(days))
        indices = indices_for(session, min(days), max(days), layout)
    return [
        Holdings(
            day,
            model,
            [run for run in runs if run.day == day],
            [f for f in files if day - reach <= f.day < day and f.product in OBSERVED],
            withdrawn,
            indices,
        )
        for day in days
    ]
