"""Index files: CelesTrak's space weather CSV, and GFZ's Kp_ap_Ap_SN_F107 text."""

import csv
import io
import os
import re

import numpy as np
import pandas as pd

from tecast.drivers.indices import Indices
from tecast.errors import IndicesError
from tecast.files import read_capped

MAX_BYTES = 32 * 2**20  # Six times GFZ's record since 1932.
FLUX_RANGE = (40, 990)  # Quiet days reach down to 60, and a flare has made 939.
MAX_BAD_SHARE = 0.25  # A bad value is a gap. More of them mean another format.
_KP = [f"KP{slot}" for slot in range(1, 9)]
_FLUX, _TYPE = "F10.7_OBS", "F10.7_DATA_TYPE"
_CELESTRAK_HEADER = re.compile(r'^(?=.*\bDATE\b).*([,;\t])[ "]*KP2\b', re.I | re.M)
_GFZ_ROW = re.compile(r"^\d{4} \d\d \d\d +\d+ +\d+\.5 ", re.M)


def read_indices(path: str | os.PathLike[str]) -> Indices:
    """Read the observed Kp and F10.7 of a file. Predicted rows are left out."""
    return parse_indices(read_capped(path, MAX_BYTES, IndicesError), os.fspath(path))


def parse_indices(content: bytes, location: str) -> Indices:
    try:
        if len(content) > MAX_BYTES:
            raise IndicesError(f"is larger than the limit of {MAX_BYTES // 2**20} MiB")
        text = io.TextIOWrapper(io.BytesIO(content), "utf-8-sig", errors="replace").read()
        return _indices(text)
    except (ValueError, OverflowError, csv.Error) as error:
        raise IndicesError(f"{location}: {str(error).strip().splitlines()[0]}") from None


def _indices(text: str) -> Indices:
    if header := _CELESTRAK_HEADER.search(text, 0, 8192):
        table = _celestrak(text[header.start() :], header[1])
    elif _GFZ_ROW.search(text, 0, 8192):
        table = _gfz(text)
    else:
        raise IndicesError(
            "is neither CelesTrak's space weather CSV (DATE, KP1..KP8, F10.7_OBS) "
            "nor GFZ's Kp_ap_Ap_SN_F107 table, as UTF-8 text"
        )
    table = _one_row_a_day(table)
    kp, flux = table[_KP].to_numpy(), table[_FLUX].to_numpy()
    in_thirds = np.round(np.where((kp >= 0) & (kp <= 9), kp, np.nan) * 3) / 3  # 2.7 is 2.667.
    return Indices(
        table.index.to_numpy("datetime64[s]"),
        in_thirds,
        np.where((flux >= FLUX_RANGE[0]) & (flux <= FLUX_RANGE[1]), flux, np.nan),
        simulated="SIMULATED" in text[:200],
        nowcast=not header,
    )


def _celestrak(text: str, separator: str) -> pd.DataFrame:
    needed = ["DATE", *_KP, _FLUX, _TYPE]
    table = pd.read_csv(
        io.StringIO(text),
        sep=separator,
        usecols=lambda name: str(name).strip().upper() in needed,
        skipinitialspace=True,
        index_col=False,
        low_memory=False,
    ).rename(columns=lambda name: name.strip().upper())
    if absent := [name for name in needed if name not in table]:
        raise IndicesError(f"has no column {', '.join(absent)}")
    table = table[table[_TYPE].astype(str).str.strip().str.upper().isin(["OBS", "INT"])]
    numbers = pd.DataFrame({name: _numbers(table[name]) for name in [*_KP, _FLUX]})
    kp = numbers[_KP]
    unscaled = kp.isin([1, 2, 4, 5, 6, 8, 9]) | (kp.where(kp.abs() < 100) % 1 > 0)
    if unscaled.sum().sum() > MAX_BAD_SHARE * kp.count().sum():
        raise IndicesError("has Kp from 0 to 9, but CelesTrak's columns hold Kp x 10, such as 27")
    numbers[_KP] = kp.mask(unscaled) / 10
    return numbers.set_index(_days(table["DATE"].astype(str).str.strip()))


def _gfz(text: str) -> pd.DataFrame:
    table = pd.read_csv(
        io.StringIO(text), sep=r"\s+", comment="#", header=None, names=range(28), dtype=str
    )
    table = table[table[27].notna()]  # A row that was cut off may end in half a number.
    days = _days(table[0] + "-" + table[1] + "-" + table[2])
    numbers = table[[*range(7, 15), 25]].set_axis([*_KP, _FLUX], axis=1).apply(_numbers)
    return numbers.set_index(days)


def _numbers(column: pd.Series) -> pd.Series:
    if pd.api.types.is_numeric_dtype(column):
        return column.astype(float)
    # No value here reaches a thousand with decimals, so a comma can only be a decimal mark.
    text = column.fillna("").astype(str).str.strip().str.replace(",", ".")
    numbers: pd.Series = pd.to_numeric(text, errors="coerce").astype(float)
    if (bad := numbers.isna() & (text != "")).sum() > max(1, MAX_BAD_SHARE * len(text)):
        raise IndicesError(f"has {column[bad].iloc[0]!r} in column {column.name}, not a number")
    return numbers


def _days(text: pd.Series) -> pd.Series:
    days = pd.to_datetime(text, format="ISO8601", errors="coerce", utc=True)
    if days.isna().any():
        raise IndicesError(f"has the date {text[days.isna()].iloc[0]!r}; write it as YYYY-MM-DD")
    return days.dt.tz_localize(None).dt.normalize()


def _one_row_a_day(table: pd.DataFrame) -> pd.DataFrame:
    table = table[~table.reset_index().duplicated().to_numpy()].sort_index()
    if table.empty:
        raise IndicesError(f"holds no observed day: no row whose {_TYPE} is OBS or INT")
    if table.index.has_duplicates:
        raise IndicesError(
            f"gives {table.index[table.index.duplicated()][0]:%F} twice, differently"
        )
    return table
