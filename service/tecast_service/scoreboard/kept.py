"""The scoreboard of all days, worked out when scores change and not when someone asks."""

from datetime import date
from typing import get_args

from sqlalchemy.orm import Session

from tecast_service.catalogue.database import Catalogue
from tecast_service.catalogue.score_tables import KeptScoreboard
from tecast_service.catalogue.scores import WHOLE_DAY, Grouping
from tecast_service.scoreboard.report import grouped, whole_scoreboard
from tecast_service.scoreboard.schema import Skill

# By day, it is the answer itself that grows.
_KEPT = [None, *(by for by in get_args(Grouping) if by != "day")]


def keep_scoreboards(catalogue: Catalogue) -> None:
    """The caller holds the lock. Writing any score deletes what was kept."""
    with catalogue.read() as session:
        if session.get(KeptScoreboard, WHOLE_DAY):
            return
        if not (whole := whole_scoreboard(session, date.min, date.max)).start:
            return
        texts = {
            by: grouped(session, whole, by).model_dump_json(exclude_unset=True) for by in _KEPT
        }
    with catalogue.write() as session:
        for by, text in texts.items():
            session.merge(KeptScoreboard(split=by or WHOLE_DAY, content=text))


def kept_scoreboard(session: Session, by: Grouping | None) -> Skill | None:
    kept = session.get(KeptScoreboard, by or WHOLE_DAY)
    return Skill.model_validate_json(kept.content) if kept else None
