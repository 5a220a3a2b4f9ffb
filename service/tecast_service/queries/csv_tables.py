"""Answers as CSV."""

import csv
import io
from typing import TYPE_CHECKING, Any

import numpy as np

from tecast.maps.delay import SlantDelay
from tecast.verification.scores import Scores

if TYPE_CHECKING:
    from tecast_service.queries.skill import Skill


def point_csv(answer: dict[str, Any]) -> bytes:
    values = {name: answer[name].tolist() for name in ("vtec", "rms")}
    return _csv({"time": answer["times"]} | values, answer["simulated"])


def delay_csv(answer: dict[str, Any]) -> bytes:
    columns = {name: np.atleast_1d(answer[name]).tolist() for name in SlantDelay._fields}
    return _csv(columns, answer["simulated"])


def skill_csv(report: "Skill", table: str, by: str | None) -> bytes:
    split = [by] if by else []
    if table == "scores":
        header = ["source", "lead_day", *split, "days", *Scores.model_fields]
        rows = [dict(row) for row in report.scores]
    else:
        header = [
            "rival",
            "lead_day",
            *split,
            "input",
            "days",
            "model_rmse",
            "rival_rmse",
            "gain",
            "days_won",
        ]
        header += ["gain_low", "gain_high"]
        rows = [
            dict(r) | dict(zip(header[-2:], r.interval or (None, None), strict=True))
            for r in report.gains
        ]
    return _csv({name: [row[name] for row in rows] for name in header}, report.simulated)


def _csv(columns: dict[str, list[Any]], simulated: bool) -> bytes:
    if simulated:
        columns = columns | {"simulated": ["true"] * len(next(iter(columns.values())))}
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([columns, *zip(*columns.values(), strict=True)])
    return text.getvalue().encode()
