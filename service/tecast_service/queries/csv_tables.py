"""Answers as CSV."""

import csv
import io
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from tecast.maps.delay import SlantDelay
from tecast.verification.scores import Scores
from tecast_service.queries.places import RAY

if TYPE_CHECKING:
    from tecast_service.queries.skill import Skill

_ROWS_AT_ONCE = 2000  # The writer holds the interpreter, and other requests wait meanwhile.


def point_csv(answer: dict[str, Any]) -> bytes:
    """A row for each time, place after place."""
    values = {"time": answer["times"], "vtec": answer["vtec"], "rms": answer["rms"]}
    places = {name: np.reshape(answer[name], (-1, 1)) for name in ("lat", "lon")}
    return _answer_csv(answer, values, places)


def delay_csv(answer: dict[str, Any]) -> bytes:
    values = {name: answer[name] for name in SlantDelay._fields}
    return _answer_csv(answer, values, {name: answer[name] for name in (*RAY, "mapping")})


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
    return csv_table({name: [row[name] for row in rows] for name in header}, report.simulated)


def csv_table(columns: Mapping[str, Any], simulated: bool = False) -> bytes:
    """`columns` are lists or arrays of one length."""
    rows = len(next(iter(columns.values())))
    columns = {**columns, "simulated": ["true"] * rows} if simulated else columns
    writer = csv.writer(text := io.StringIO(), lineterminator="\n")
    writer.writerow(columns)
    for first in range(0, rows, _ROWS_AT_ONCE):
        part = (np.asarray(one[first : first + _ROWS_AT_ONCE], object) for one in columns.values())
        writer.writerows(zip(*part, strict=True))
    return text.getvalue().encode()


def _answer_csv(answer: dict[str, Any], values: dict[str, Any], asked: dict[str, Any]) -> bytes:
    flags = {flag: str(answer[flag]).lower() for flag in ("stale", "degraded")}
    simulated = {"simulated": "true"} if answer["simulated"] else {}
    columns = values | simulated | asked | flags
    arrays = np.broadcast_arrays(*(_column(one) for one in columns.values()))
    return csv_table({name: array.reshape(-1) for name, array in zip(columns, arrays, strict=True)})


def _column(values: Any) -> np.ndarray:
    return np.atleast_1d(np.array(values, object) if isinstance(values, list | str) else values)
