"""The kinds of maps, and the names that archives give them."""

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
    BROADCAST = "broadcast"  # Any Klobuchar-style model, as in the GPS navigation message.
    REALTIME = "realtime"  # Observed, but it only feeds updates.
    UNKNOWN = "unknown"


OBSERVED = (Product.FINAL, Product.RAPID)  # What may be input and truth.

_LONG_NAME = re.compile(
    r"(?P<code>\w{10})_(?P<year>\d{4})(?P<day>\d{3})\d{4}_\w+\.INX", re.IGNORECASE
)
_SHORT_NAME = re.compile(r"(?P<code>\w{4})(?P<day>\d{3})\w\.(?P<year>\d\d)i", re.IGNORECASE)
_CENTRE = "(cod|igs|jpl|esa|upc|emr|cas|whu|gfz)"
# By the first four letters of a short name, or the first ten of a long one.
_NAMED = {
    Product.C1PG: r"c1pg|cod.{4}p0d",
    Product.C2PG: r"c2pg|cod.{4}p1d",  # The long names count lead days from 0.
    Product.PREDICTED: r".\dpg|copg|tcpg|.{7}(prd|p\dd)",
    Product.BROADCAST: r"gpsg|ckmg",
    Product.REALTIME: r"irtg|uadg|usrg|urtg|rt..|.{7}(rts|nrt)",
    Product.RAPID: rf"(co|ig|jp|es|eh|up|uh|uq|em|ca|wh)rg|{_CENTRE}.{{4}}rap",
    Product.FINAL: rf"{_CENTRE}(g|.{{4}}fin)",
}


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
BEST_NAME = ArchiveName("TEC0OPSBST", "tcbg")  # Of the best estimate.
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
    if not (FIRST_DAY.year <= year <= LAST_DAY.year):
        return None
    day = date(year, 1, 1) + timedelta(int(match["day"]) - 1)
    return day if day.year == year else None


def product_in_name(name: str) -> Product:
    """The product that a conventional file name claims."""
    code = match["code"].lower() if (match := _match(name)) else ""
    named = (product for product, codes in _NAMED.items() if re.fullmatch(codes, code))
    return next(named, Product.UNKNOWN)


def _match(name: str) -> re.Match[str] | None:
    return _LONG_NAME.match(name) or _SHORT_NAME.match(name)


def centre_rank(centre: str) -> int:
    """Whose maps to prefer, all else being equal: CODE's, then the IGS's, then any other's."""
    return {CODE: 0, "IGS": 1}.get(centre, 2)
