"""Who made a file and what kind of maps it holds, and the names that archives give it."""

import re
from dataclasses import dataclass
from datetime import date, timedelta
from enum import StrEnum

from tecast.times import FIRST_DAY, LAST_DAY

CODE = "CODE"
TECAST = "tecast"


class Product(StrEnum):
    FINAL = "final"
    RAPID = "rapid"
    C1PG = "c1pg"
    C2PG = "c2pg"
    PREDICTED = "predicted"  # Any other forecast, tecast's own included.
    BROADCAST = "broadcast"  # The model in the GPS navigation message.


OBSERVED = (Product.FINAL, Product.RAPID)

# Matched against the header's RUN BY field.
_AGENCIES = {
    "TECAST": TECAST,
    "AIUB": CODE,
    "UWM": "IGS",
    "JPL": "JPL",
    "ESA": "ESA",
    "UPC": "UPC",
    "NRCAN": "NRCan",
    "LZSH": "CAS",
}
_LONG_NAME = re.compile(r"\w{7}(?P<kind>\w{3})_(?P<year>\d{4})(?P<day>\d{3})\d{4}_\w+\.INX", re.I)
_SHORT_NAME = re.compile(r"(?P<kind>\w{4})(?P<day>\d{3})\w\.(?P<year>\d\d)i", re.I)
_PREDICTED_KIND = re.compile(r"prd|p\dd|\w\dpg|copg")
_RAPID_KIND = re.compile(r"rap|\w\wrg")


@dataclass(frozen=True)
class ArchiveName:
    """A product's pair of names: the IGS long one, and the short one that came before it."""

    long_prefix: str
    short_code: str
    sampling: str = "01H"

    def long(self, day: date) -> str:
        return f"{self.long_prefix}_{day:%Y%j}0000_01D_{self.sampling}_GIM.INX"

    def short(self, day: date) -> str:
        return f"{self.short_code}{day:%j}0.{day:%y}i"


TECAST_NAME = ArchiveName("TEC0OPSPRD", "tcpg", "02H")
CODE_NAMES = {
    Product.FINAL: ArchiveName("COD0OPSFIN", "codg"),
    Product.RAPID: ArchiveName("COD0OPSRAP", "corg"),
    Product.C1PG: ArchiveName("COD0OPSP0D", "c1pg"),
    Product.C2PG: ArchiveName("COD0OPSP1D", "c2pg"),
}


def day_in_name(name: str) -> date | None:
    """The day that a conventional file name claims."""
    match = _match(name)
    if not match or name[match.end() :].lower() not in ("", ".z", ".gz"):
        return None
    year = int(match["year"])
    if year < 100:
        year += 1900 if year >= 80 else 2000
    if not (FIRST_DAY.year <= year <= LAST_DAY.year and 1 <= int(match["day"]) <= 366):
        return None
    return date(year, 1, 1) + timedelta(int(match["day"]) - 1)


def named_as_prediction(name: str) -> bool:
    return bool(_PREDICTED_KIND.fullmatch(_kind(name)))


def identify(name: str, run_by: str, prose: str) -> tuple[str, Product]:
    """Centre and product, from the header, so that a renamed file stays what it is.

    The name only settles what the header leaves open.
    """
    prose = prose.upper()
    if "IGS COMBINED" in prose or "COMBINED IGS" in prose:
        centre = "IGS"
    else:
        known = (centre for key, centre in _AGENCIES.items() if key in run_by.upper())
        centre = next(known, run_by or "unknown")
    return centre, _product(centre, prose, _kind(name))


def _match(name: str) -> re.Match[str] | None:
    return _LONG_NAME.match(name) or _SHORT_NAME.match(name)


def _kind(name: str) -> str:
    match = _match(name)
    return match["kind"].lower() if match else ""


def _product(centre: str, prose: str, kind: str) -> Product:
    if "BROADCAST IONOSPHERE MODEL" in prose:
        return Product.BROADCAST
    if centre == CODE and "PREDICTED" in prose:
        # The long names count lead days from 0, so a "1-day" title under P1D is C2PG.
        if "2-DAY PREDICTED" in prose or kind == "p1d":
            return Product.C2PG
        if re.search("[01]-DAY PREDICTED", prose) or kind in ("p0d", "c1pg"):
            return Product.C1PG
        return Product.C2PG if kind == "c2pg" else Product.PREDICTED
    if re.search("PREDICT(ED|ION)", prose) or _PREDICTED_KIND.fullmatch(kind):
        return Product.PREDICTED
    if "RAPID IONOSPHERE" in prose:
        return Product.RAPID
    if "CODE'S GLOBAL IONOSPHERE" in prose:
        return Product.FINAL
    return Product.RAPID if _RAPID_KIND.fullmatch(kind) else Product.FINAL
