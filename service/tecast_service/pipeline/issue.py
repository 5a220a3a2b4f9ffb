"""Deciding whether a day needs a daily run, and publishing it."""

import logging
from collections.abc import Collection
from datetime import date, timedelta

from cachetools import LRUCache

from tecast.errors import ForecastRejectedError, InputError
from tecast.forecasting.history import History
from tecast.forecasting.model import Model
from tecast.forecasting.observations import Observations
from tecast.forecasting.run import USUAL_ISSUE_DELAY, make_run
from tecast.maps.dataset import first_day
from tecast.maps.products import Product
from tecast.times import as_datetime
from tecast_service.catalogue.database import Catalogue
from tecast_service.catalogue.observations import inputs_in, note_quality
from tecast_service.catalogue.runs import add_run, new_run
from tecast_service.catalogue.tables import Refusal
from tecast_service.clock import as_datetime64
from tecast_service.pipeline.holdings import Holdings, holdings

_STILL_WATCHING = timedelta(hours=1)
log = logging.getLogger(__name__)


class Issuer:
    """A day gets a run if it has none, and another if better input comes while the day lasts.

    A hindcast is also made again if it lacked maps or indices that have come since.
    """

    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue, self._clock = catalogue, catalogue.clock
        # What each day's input was when last read, and why that gave no run, if it did not.
        self._read: LRUCache[date, tuple[object, Exception | None]] = LRUCache(256)

    def issue(
        self, days: list[date], model: Model, settled: Collection[date], *, reissue: bool = False
    ) -> None:
        """`settled` is the days on which the archives have a final word. Hold the lock."""
        observations, today = inputs_in(self._catalogue), self._clock.today()
        for held in holdings(self._catalogue, [day for day in days if day <= today], model):
            self._clock.check()
            try:
                if held.day == today or held.may_improve() or (reissue and held.has_recent_maps):
                    self._issue(held, observations, settled, always=reissue or held.day == today)
            except (InputError, ForecastRejectedError) as error:
                if held.day == today or reissue or not held.runs:
                    self._refuse(held.day, error)

    def _issue(
        self, held: Holdings, observations: Observations, settled: Collection[date], *, always: bool
    ) -> None:
        live = self._is_live(held)
        held.require_days(None if live else settled)
        stamp, failure = self._read.get(held.day, (None, None))
        if stamp != (held.stamp, always):
            failure = self._read_and_publish(held, observations, live=live, always=always)
            self._read[held.day] = (held.stamp, always), failure
        if failure:
            raise type(failure)(str(failure))

    def _read_and_publish(
        self, held: Holdings, observations: Observations, *, live: bool, always: bool
    ) -> Exception | None:
        used, failure = [], None
        try:
            history = observations.history(held.day, held.model.card.layout)
            used = history.sources
            if not held.runs or (held.has_changed(history) if always else held.improves(history)):
                self._publish(held, history, live=live)
        except (InputError, ForecastRejectedError) as error:
            failure = type(error)(str(error))  # Its traceback would hold on to all the maps.
        with self._catalogue.write() as session:
            note_quality(session, used, observations.findings)
            if not failure and (refusal := session.get(Refusal, held.day)):
                session.delete(refusal)
        return failure

    def _publish(self, held: Holdings, history: History, *, live: bool) -> None:
        now, day, model = self._clock.now(), held.day, held.model
        known_at = now if live else as_datetime(history.reference_time + USUAL_ISSUE_DELAY)
        maps = make_run(history, held.indices, model, now, as_datetime64(known_at))
        first_required = day - timedelta(history.layout.input_days)
        required = [file for file in history.sources if first_day(file) >= first_required]
        all_rapid = all(file.attrs["product"] == Product.RAPID for file in required)
        run = new_run(
            maps,
            model.id,
            live=live,
            known_at=known_at,
            input_product=Product.RAPID if all_rapid else Product.FINAL,
            middle_day=any(file.attrs["middle_day"] for file in required),
            flux_digest=held.flux_digest,
        )
        with self._catalogue.write(publish=True) as session:
            add_run(session, run, scored=held.would_count(run, history))
        kind = ("degraded " if run.missing else "") + ("live run" if live else "hindcast")
        without = "" if run.has_indices else ", without indices"
        log.info(
            "issued a %s for %s%s", kind, day, without, extra={"day": str(day), "run_id": run.id}
        )

    def _is_live(self, held: Holdings) -> bool:
        """Yesterday's run is still live if we have been waiting for its input until just now."""
        now = self._clock.now()
        if held.day != now.date() - timedelta(1) or held.runs:
            return held.day == now.date()
        with self._catalogue.read() as session:
            refusal = session.get(Refusal, held.day)
        return refusal is not None and now - refusal.checked_at < _STILL_WATCHING

    def _refuse(self, day: date, error: Exception) -> None:
        with self._catalogue.write() as session:
            known = session.get(Refusal, day)
            if isinstance(error, ForecastRejectedError) and not (
                known and known.reason == str(error)
            ):
                log.error("%s", error, extra={"day": str(day)})
            session.merge(Refusal(day=day, reason=str(error), checked_at=self._clock.now()))
