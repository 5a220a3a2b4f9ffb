"""Noticing what other processes publish, without waiting long for a database that hangs."""

import math
import threading
from time import monotonic

from sqlalchemy.exc import SQLAlchemyError
from starlette.concurrency import run_in_threadpool

from tecast_service.catalogue.database import Catalogue

RECHECK_SECONDS = 0.1  # How long another process's change may go unseen.
PATIENCE_SECONDS = 0.15  # How long a request waits to learn of one.
FROZEN_SECONDS = 3.0


class CatalogueWatch:
    """Asks one question at a time, so that a frozen database holds one thread and no request."""

    def __init__(self, catalogue: Catalogue) -> None:
        self.catalogue = catalogue
        self._question = threading.Thread()
        self._asked_at, self._failed = -math.inf, False

    @property
    def lost(self) -> bool:
        """The last question failed, or has been open for a while."""
        return self._failed or self._open_for() >= PATIENCE_SECONDS

    @property
    def frozen(self) -> bool:
        return self._open_for() >= FROZEN_SECONDS

    async def look(self) -> None:
        if monotonic() - self._asked_at >= RECHECK_SECONDS and not self._question.is_alive():
            self._asked_at = monotonic()
            self._question = threading.Thread(target=self._ask, daemon=True)
            self._question.start()
        if 0 < (waited := self._open_for()) < PATIENCE_SECONDS:
            await run_in_threadpool(self._question.join, PATIENCE_SECONDS - waited)

    def _open_for(self) -> float:
        return monotonic() - self._asked_at if self._question.is_alive() else 0.0

    def _ask(self) -> None:
        try:
            self.catalogue.look_for_changes()
            self._failed = False
        except SQLAlchemyError:
            self._failed = True
