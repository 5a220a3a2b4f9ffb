"""Model files, and which of them is in service."""

from datetime import datetime

from sqlalchemy import select
from sqlalchemy.orm import Session

from tecast.forecasting.model import Model, model_id
from tecast_service.catalogue.damage import DamagedError, note_repair
from tecast_service.catalogue.tables import Deployment, StoredModel


def deployments(session: Session) -> list[Deployment]:
    """Those not rolled back whose model is whole, newest first."""
    standing = select(Deployment).filter_by(rolled_back_at=None).join(StoredModel)
    standing = standing.where(~StoredModel.damaged)
    return list(session.scalars(standing.order_by(Deployment.id.desc())))


def model_in_service(session: Session) -> StoredModel | None:
    standing = deployments(session)
    return session.get(StoredModel, standing[0].model_id) if standing else None


def all_models(session: Session) -> list[StoredModel]:
    return list(session.scalars(select(StoredModel).order_by(StoredModel.added_at)))


def open_model(stored: StoredModel, device: str) -> Model:
    if model_id(stored.content) != stored.id:
        raise DamagedError(stored, f"model {stored.id}")
    return Model(stored.content, f"model {stored.id} in the catalogue", device)


def add_model(session: Session, model: Model, now: datetime, *, shipped: bool = False) -> None:
    if not (held := session.get(StoredModel, model.id)):
        card = model.card.model_dump(mode="json")
        session.add(
            StoredModel(
                id=model.id, added_at=now, shipped=shipped, card=card, content=model.content
            )
        )
    elif held.damaged:
        held.content, held.damaged = model.content, False
        note_repair(session, held, now)
    session.flush()


def deploy(session: Session, model_id: str, now: datetime) -> None:
    session.add(Deployment(model_id=model_id, deployed_at=now))
