"""Deciding whether a day needs a run, and publishing it."""

import logging
from collections.abc import Collection
from datetime import date, timedelta

from sqlalchemy.orm import Session

from tecast.drivers.indices import FLUX_DAYS
from tecast.errors import ForecastRejectedError, InputError
from tecast.forecasting.history import gather_history
from tecast.forecasting.inputs import INPUT_DAYS
from tecast.forecasting.model import Model
from tecast.forecasting.run import make_run
from tecast.times import midnight
from tecast.verification.contest import choose_inputs
from tecast_service.catalogue.database import Catalogue
from tecast_service.catalogue.files import file_maps, files_between
from tecast_service.catalogue.indices import load_indices
from tecast_service.catalogue.runs import add_run, new_run, runs_between
from tecast_service.catalogue.tables import Refusal, Run, SourceFile

_STILL_WATCHING = timedelta(hours=1)
log = logging.getLogger(__name__)


def issue(
    catalogue: Catalogue,
    model: Model,
    day: date,
    settled: Collection[date],
    *,
    reissue: bool = False,
) -> None:
    """Publish a run for `day` if it has none, or if its day lasts and better input has come.

    `settled` is the days that the archives have given a final word on. The caller holds the lock.
    """
    now = catalogue.clock.now()
    past = day < now.date()
    with catalogue.read() as session:
        earlier = runs_between(session, day, day)
        if day > now.date() or (earlier and past and not reissue):
            return
        files = choose_inputs(files_between(session, day - timedelta(INPUT_DAYS + 1), day), day)
        if past and not files:
            return
        indices = load_indices(session, day - timedelta(FLUX_DAYS + 2), day)
        has_indices = indices.history(midnight(day)) is not None
        if earlier and _made_from(earlier[-1], files, has_indices, model):
            return
        live = not past or _input_came_late(session, day, catalogue)
        try:
            _require_days(files, day, None if live else settled)
            history = gather_history([file_maps(session, file) for file in files], day)
            maps = make_run(history, indices, model, now)
        except (InputError, ForecastRejectedError) as error:
            session.close()
            _refuse(catalogue, day, error)
            return
    with catalogue.write(publish=True) as session:
        run = add_run(session, new_run(maps, model.id, live=live, known_at=now), scored=not earlier)
    kind = ("degraded " if run.missing else "") + ("live run" if live else "hindcast")
    without = "" if run.has_indices else ", without indices"
    log.info("issued a %s for %s%s", kind, day, without, extra={"day": str(day), "run_id": run.id})


def _made_from(run: Run, files: list[SourceFile], has_indices: bool, model: Model) -> bool:
    hashes = [file.sha256 for file in files if (run.day - file.day).days <= INPUT_DAYS]
    same_files = hashes == [file["sha256"] for file in run.inputs]
    return same_files and run.has_indices == has_indices and run.model_id == model.id


def _input_came_late(session: Session, day: date, catalogue: Catalogue) -> bool:
    """Yesterday's run is still live if we have been waiting for its input until just now."""
    now, refusal = catalogue.clock.now(), session.get(Refusal, day)
    watching = refusal is not None and now - refusal.checked_at < _STILL_WATCHING
    return watching and day == now.date() - timedelta(1)


def _require_days(files: list[SourceFile], day: date, settled: Collection[date] | None) -> None:
    held, newest = {file.day for file in files}, day - timedelta(1)
    if newest not in held:
        raise InputError(f"waiting for the maps of {newest}")
    # A hindcast is never made again, so it is not degraded over a download that may yet succeed.
    if settled is not None:
        for older in (day - timedelta(2), day - timedelta(3)):
            if older not in held and older not in settled:
                raise InputError(f"too few days: waiting for the maps of {older}")


def _refuse(catalogue: Catalogue, day: date, error: Exception) -> None:
    with catalogue.write() as session:
        known = session.get(Refusal, day)
        if isinstance(error, ForecastRejectedError) and not (known and known.reason == str(error)):
            log.error("%s", error, extra={"day": str(day)})
        session.merge(Refusal(day=day, reason=str(error), checked_at=catalogue.clock.now()))
