"""An update for each new real-time map, for as long as updates beat the daily run."""

import logging
from datetime import datetime, timedelta

from cachetools import LRUCache

from tecast.errors import ForecastRejectedError, InputError
from tecast.forecasting.model import Model
from tecast.forecasting.observations import Observations
from tecast.maps.products import OBSERVED
from tecast.nowcasting.calibration import Calibration
from tecast.nowcasting.update import MAX_AGE
from tecast_service.archives.streams.base import Stream
from tecast_service.catalogue import state, updates
from tecast_service.catalogue.database import Catalogue
from tecast_service.catalogue.files import files_between
from tecast_service.catalogue.observations import inputs_in
from tecast_service.catalogue.realtime import newest_realtime
from tecast_service.catalogue.runs import add_run, new_run, run_covering, run_maps
from tecast_service.catalogue.source_tables import Source
from tecast_service.catalogue.tables import Run
from tecast_service.catalogue.updates import UpdateState
from tecast_service.clock import as_datetime64
from tecast_service.pipeline.realtime import refresh_realtime
from tecast_service.pipeline.studies import calibration_before, study_new_days, updater_for

HORIZON = timedelta(hours=48)  # Further on, an update knows no more than the daily run.
_MAX_AGE: timedelta = MAX_AGE.item()
_ON_TIME = timedelta(days=1, hours=8, minutes=20)  # A daily run is replaced by this age.
_HISTORY_REACH = timedelta(days=60)  # Past any file that an update or a study reads.
log = logging.getLogger(__name__)


class Updates:
    """The caller holds the lock."""

    def __init__(self, catalogue: Catalogue, stream: Stream | None) -> None:
        self._catalogue, self._clock, self._stream = catalogue, catalogue.clock, stream
        self._considered: object = None
        self._observations: LRUCache[object, Observations] = LRUCache(1)

    def introduce(self) -> None:
        """A new stream starts unproven. Without one, no update serves any longer."""
        with self._catalogue.read() as session:
            before = updates.update_state(session).stream
        if not self._stream:
            self._note(UpdateState())
        elif before != self._stream.name:
            reason = "its past days are still being fetched and compared with CODE's maps"
            self._note(UpdateState(stream=self._stream.name, reason=reason))

    def refresh(self, model: Model) -> None:
        if self._stream:
            refresh_realtime(self._catalogue, self._stream)
            self._issue(model, self._stream.name)

    def reconcile(self, model: Model, *, fetch: bool) -> None:
        """After the daily runs: learn from the days whose truth has come, and issue with that."""
        if self._stream:
            if fetch:
                refresh_realtime(self._catalogue, self._stream)
            if study_new_days(self._catalogue, model, self._stream.name, self._history):
                self._considered = None
            self._issue(model, self._stream.name)
        while True:
            with self._catalogue.read() as session:
                if not (day := updates.day_to_drop(session, self._clock.now())):
                    return
            with self._catalogue.write(publish=True) as session:
                updates.drop_updates(session, day)

    def _issue(self, model: Model, stream: str) -> None:
        now = self._clock.now()
        with self._catalogue.read() as session:
            hour, serving = newest_realtime(session), updates.serving_update(session, now)
            daily, source = run_covering(session, (hour or now).date()), session.get(Source, stream)
            news = updates.update_state(session).model_copy(update={"stream": stream})
        stale = _staleness(hour, now, source)
        if self._considered == (model.id, hour, daily and daily.id, stale, serving and serving.id):
            return
        calibration = calibration_before(self._catalogue, now.date())
        news.newest_map, news.gain = hour, calibration.gain
        try:
            if not hour or stale or calibration.objection:
                raise InputError(stale or calibration.objection)
            if not daily:
                raise InputError("no daily run covers this hour, and updates end where that does")
            wanted = model.id, hour, daily.id
            if (
                not serving
                or (serving.model_id, serving.reference_time, serving.background_id) != wanted
            ):
                serving = self._publish(model, daily, hour, calibration)
        except (InputError, ForecastRejectedError) as error:
            serving, news.serving, news.carrying_on, news.reason = None, False, False, str(error)
        else:
            news.serving, news.carrying_on = True, now > daily.reference_time + _ON_TIME
            news.newest_update, news.reason = hour, _why_serving(news, daily)
        self._note(news)
        self._considered = model.id, hour, daily and daily.id, stale, serving and serving.id

    def _publish(self, model: Model, daily: Run, hour: datetime, calibration: Calibration) -> Run:
        with self._catalogue.read() as session:
            background = run_maps(session, daily)
        updater = updater_for(self._catalogue, model, self._history(), hour)
        now, start = self._clock.now(), as_datetime64(hour)
        maps = updater.update(background, start, calibration, now)
        run = new_run(
            maps.sel(time=slice(start, as_datetime64(hour + HORIZON))),
            model.id,
            live=True,
            known_at=now,
            input_product=daily.input_product,
            background_id=daily.id,
            serves_until=hour + _MAX_AGE,
        )
        with self._catalogue.write(publish=True) as session:
            add_run(session, run)
            updates.replace_analysis(session, run, maps.sel(time=slice(start)))
        log.info("issued the update of %s", f"{hour:%F %R}", extra={"run_id": run.id})
        return run

    def _history(self) -> Observations:
        """A day's updates read the same files, and checking them takes longer than an update."""
        today = self._clock.today()
        with self._catalogue.read() as session:
            files = files_between(session, today - _HISTORY_REACH, today)
        stamp = tuple((file.id, file.version) for file in files if file.product in OBSERVED)
        return self._observations.setdefault(stamp, inputs_in(self._catalogue))

    def _note(self, news: UpdateState) -> None:
        with self._catalogue.read() as session:
            if (before := updates.update_state(session)) == news:
                return
        if before.serving and not news.serving:
            log.warning("the daily run serves, and not updates: %s", news.reason)
        with self._catalogue.write(publish=True) as session:
            state.put(session, state.UPDATES, news.model_dump_json())
            if not news.serving:
                updates.stop_serving(session, self._clock.now())


def _staleness(hour: datetime | None, now: datetime, source: Source | None) -> str | None:
    if hour and now < hour + _MAX_AGE:
        return None
    age = f"its newest good map is that of {hour:%F %R} UTC" if hour else "it has given no good map"
    recent = source and source.last_error_at and (not hour or source.last_error_at > hour)
    return f"{age} ({source.last_error})" if source and recent else age


def _why_serving(news: UpdateState, daily: Run) -> str:
    if news.carrying_on:
        return (
            f"CODE's maps of {daily.day} are late, so updates carry on from the analysis, until "
            f"{daily.end_time:%F %R} UTC at most"
        )
    return f"on the last scored days, the analysis had {news.gain:.0%} less RMSE than the daily run"
