"""The scoreboard: scores and gains over any range of days."""

from datetime import date
from typing import Any, Literal

from pydantic import BaseModel
from sqlalchemy.orm import Session

from tecast.errors import InputError
from tecast.verification.scores import Scores
from tecast_service.catalogue.scores import Grouping
from tecast_service.queries.csv_tables import csv_table
from tecast_service.scoreboard.kept import kept_scoreboard
from tecast_service.scoreboard.report import grouped, whole_scoreboard
from tecast_service.scoreboard.schema import Skill

SkillTable = Literal["scores", "gains", "as_served", "updates"]
_GAIN = ["days", "model_rmse", "rival_rmse", "gain", "days_won", "gain_low", "gain_high"]


def skill(session: Session, start: date | None, end: date | None, by: Grouping | None) -> Skill:
    first, last = start or date.min, end or date.max
    if last < first:
        raise InputError(f"end must be on or after start ({first}), not {last}")
    if not (start or end) and (kept := kept_scoreboard(session, by)):
        return kept
    return grouped(session, whole_scoreboard(session, first, last), by)


def skill_csv(report: Skill, table: SkillTable, by: Grouping | None) -> bytes:
    split = [by] if by else []
    header = {
        "scores": ["source", "lead_day", *split, "days", *Scores.model_fields],
        "gains": ["rival", "lead_day", *split, "input", *_GAIN, "mode", "start", "end"],
        "as_served": ["source", "rival", "mode", *_GAIN, "within_1_sigma", "start", "end"],
        "updates": ["lead_hours", "mode", *_GAIN, "within_1_sigma", "start", "end"],
    }[table]
    if by and table not in ("scores", "gains"):
        raise InputError(f"by splits the scores and the gains, and not {table}")
    rows = [_flat(row) for row in getattr(report, table)]
    return csv_table({name: [row[name] for row in rows] for name in header}, report.simulated)


def _flat(row: BaseModel) -> dict[str, Any]:
    low, high = getattr(row, "interval", None) or (None, None)
    return dict(row) | {"gain_low": low, "gain_high": high}
