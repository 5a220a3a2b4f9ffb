"""Answers as CSV."""

import csv
import io
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import orjson

from tecast.maps.delay import SlantDelay
from tecast_service.queries.places import RAY

_ROWS_AT_ONCE = 500  # The writer holds the interpreter, and other requests wait meanwhile.


def point_csv(answer: dict[str, Any]) -> bytes:
    """A row for each time, place after place."""
    values = {"time": answer["times"], "vtec": answer["vtec"], "rms": answer["rms"]}
    places = {name: np.reshape(answer[name], (-1, 1)) for name in ("lat", "lon")}
    compared = {name: answer[name] for name in ("median", "departure") if name in answer}
    return _answer_csv(answer, values, places | compared)


def delay_csv(answer: dict[str, Any]) -> bytes:
    values = {name: answer[name] for name in SlantDelay._fields}
    return _answer_csv(answer, values, {name: answer[name] for name in (*RAY, "mapping")})


def csv_table(columns: Mapping[str, Any], simulated: bool = False) -> bytes:
    """`columns` are lists or arrays of one length."""
    rows = len(next(iter(columns.values())))
    columns = {**columns, "simulated": ["true"] * rows} if simulated else columns
    table = io.BytesIO()
    table.write(_lines([list(columns)]))
    for first in range(0, rows, _ROWS_AT_ONCE):
        part = (_cells(one[first : first + _ROWS_AT_ONCE]) for one in columns.values())
        table.write(_lines(zip(*part, strict=True)))
    return table.getvalue()


def _lines(rows: Iterable[Iterable[object]]) -> bytes:
    csv.writer(text := io.StringIO(), lineterminator="\n").writerows(rows)
    return text.getvalue().encode()


def _cells(values: Any) -> Any:
    if isinstance(values, np.ndarray) and values.dtype.kind == "f":  # Ten times as fast as `repr`.
        return orjson.dumps(values.tolist()).decode()[1:-1].replace("null", "nan").split(",")
    return values


def _answer_csv(answer: dict[str, Any], values: dict[str, Any], asked: dict[str, Any]) -> bytes:
    flags = {flag: str(answer[flag]).lower() for flag in ("stale", "degraded")}
    simulated = {"simulated": "true"} if answer["simulated"] else {}
    columns = values | simulated | asked | {"kind": answer["kind"]} | flags
    arrays = np.broadcast_arrays(*(_column(one) for one in columns.values()))
    return csv_table({name: array.reshape(-1) for name, array in zip(columns, arrays, strict=True)})


def _column(values: Any) -> np.ndarray:
    return np.atleast_1d(
        np.array(values, object) if isinstance(values, list | str | None) else values
    )
