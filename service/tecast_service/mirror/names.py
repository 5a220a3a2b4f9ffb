"""The file names under which other programs look for a day's maps."""

from collections.abc import Callable
from datetime import date

from tecast.errors import InputError
from tecast.maps.products import BEST_NAME, CODE_NAMES, ArchiveName, Product
from tecast.times import days_from
from tecast_service.archives.remote import LONG_NAMES_SINCE

Naming = Callable[[date], list[str]]
_CODE, _JPL = CODE_NAMES[Product.FINAL], ArchiveName("JPL0OPSFIN", "jplg", "02H")


def _as_archived(names: ArchiveName, day: date) -> str:
    is_long = day >= LONG_NAMES_SINCE[Product.FINAL]
    return f"{names.long(day)}.gz" if is_long else f"{names.short(day)}.Z"


def _mintpy(day: date) -> list[str]:
    """It reads the plain file. Without the packed one, it downloads any that seems too small."""
    packed = _as_archived(_JPL, day)
    return [packed.rpartition(".")[0], packed]


PRESETS: dict[str, Naming] = {
    "tecast": lambda day: [BEST_NAME.short(day)],
    "spinifex": lambda day: [_as_archived(_CODE, day)],
    "mintpy": _mintpy,
    "rmextract": lambda day: [_CODE.short(day).upper()],
}


def naming(choice: str) -> Naming:
    """A preset, or a strftime pattern such as `%Y/%j/igsg%j0.%yi.Z`."""
    if preset := PRESETS.get(choice.lower()):
        return preset
    days = days_from(date(2000, 1, 1), date(2001, 12, 31))
    if len({day.strftime(choice) for day in days}) < len(days):
        raise InputError(
            f"--names must be {', '.join(PRESETS)}, or a pattern with the year and the day such as"
            f" igsg%j0.%yi, not {choice!r}"
        )
    return lambda day: [day.strftime(choice)]
