"""Making a damaged run again from the very files, model and indices that it had."""

import logging
from contextlib import suppress

from tecast.errors import ForecastRejectedError, InputError
from tecast.forecasting.run import make_run
from tecast_service.catalogue.damage import note_repair
from tecast_service.catalogue.database import Catalogue
from tecast_service.catalogue.encoding import encode_maps
from tecast_service.catalogue.models import open_model
from tecast_service.catalogue.observations import inputs_in
from tecast_service.catalogue.runs import indices_for, runs_between
from tecast_service.catalogue.tables import Run, RunKind, StoredModel
from tecast_service.clock import as_datetime64

log = logging.getLogger(__name__)


def remake_run(catalogue: Catalogue, run_id: str, device: str) -> None:
    """If that fails, another run of its day serves, or the next step of the tick issues one."""
    with catalogue.read() as session:
        run = session.get_one(Run, run_id)
        replaced = run.kind == RunKind.UPDATE or runs_between(session, run.day, run.day)
    maps = None
    with suppress(InputError, ForecastRejectedError):
        maps = _same_maps(catalogue, run, device) if run.kind == RunKind.DAILY else None
    with catalogue.write(publish=bool(maps)) as session:
        if maps:
            log.info("made run %s again", run.id, extra={"run_id": run.id})
            session.merge(Run(id=run.id, maps=maps, damaged=False))
        if maps or replaced:
            note_repair(session, run, catalogue.clock.now())


def _same_maps(catalogue: Catalogue, run: Run, device: str) -> bytes | None:
    with catalogue.read() as session:
        if (stored := session.get_one(StoredModel, run.model_id)).damaged:
            return None
        model = open_model(stored, device)
        indices = indices_for(session, run.day, run.day, model.card.layout)
    observations = inputs_in(catalogue, {file["sha256"] for file in run.inputs})
    history = observations.history(run.day, model.card.layout)
    maps = make_run(
        history,
        indices if run.has_indices else None,
        model,
        run.issued_at,
        as_datetime64(run.known_at),
    )
    # An id is a digest of the model and of all that went into it.
    return encode_maps(maps) if maps.attrs["run_id"] == run.id else None
