"""Which model is in service, and how that changes."""

import logging

from tecast.errors import ModelError
from tecast.forecasting.model import SHIPPED_MODEL, Model, load_model, model_id
from tecast_service.catalogue import models
from tecast_service.catalogue.damage import retry_if_damaged
from tecast_service.catalogue.database import Catalogue
from tecast_service.catalogue.tables import StoredModel

log = logging.getLogger(__name__)


class ModelInService:
    """Follows the catalogue, so that a promotion or rollback needs no restart."""

    def __init__(self, catalogue: Catalogue, device: str) -> None:
        self._catalogue, self._device = catalogue, device
        self._loaded: Model | None = None

    @retry_if_damaged
    def current(self) -> Model:
        """A damaged model gives way to the one before it, or is restored if it is the shipped."""
        with self._catalogue.read() as session:
            stored = models.model_in_service(session)
            if stored and self._loaded and self._loaded.id == stored.id:
                return self._loaded
        adopt_shipped(self._catalogue)
        with self._catalogue.read() as session:
            stored = models.model_in_service(session)
            assert stored
            model = models.open_model(stored, self._device)
        log.info("forecasting with %s on %s", model.label, model.provider)
        self._loaded = model
        return model


def adopt_shipped(catalogue: Catalogue) -> None:
    """A new release's model takes over from an older release's, never from an operator's."""
    shipped_id, now = model_id(SHIPPED_MODEL.read_bytes()), catalogue.clock.now()
    with catalogue.lock("migration"), catalogue.write() as session:
        held = session.get(StoredModel, shipped_id)
        if not held or held.damaged:
            models.add_model(session, load_model(SHIPPED_MODEL, "cpu"), now, shipped=True)
        serving = models.model_in_service(session)
        if not serving or (serving.shipped and not held):
            models.deploy(session, shipped_id, now)


def roll_back(catalogue: Catalogue) -> str:
    """Put the model before this one back in service, and return its id."""
    with catalogue.write(publish=True) as session:
        standing = models.deployments(session)
        if len(standing) < 2:
            raise ModelError("there is no earlier model to roll back to")
        standing[0].rolled_back_at = catalogue.clock.now()
        return standing[1].model_id
