"""Refusing a parameter that would be ignored, since the answer would be to another question."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches

from fastapi import Request
from fastapi.dependencies.utils import get_flat_params
from fastapi.params import Query

from tecast.errors import InputError

_KNOWN: dict[str, list[str]] = {}  # By route: finding them takes as long as a small answer.


async def require_known_parameters(request: Request) -> None:
    """A dependency of every route. The page, which keeps its state in its address, is exempt."""
    route = request.scope["route"]
    if not (route.include_in_schema and request.query_params):
        return
    if route.unique_id not in _KNOWN:
        fields = get_flat_params(route.dependant)
        _KNOWN[route.unique_id] = [one.alias for one in fields if isinstance(one.field_info, Query)]
    sent = (name for name, _ in request.query_params.multi_items())
    require_known(sent, _KNOWN[route.unique_id], "parameter")


def require_known(sent: Iterable[str], known: Sequence[str], noun: str) -> None:
    seen = set()
    for name in sent:
        if name in seen:
            raise InputError(f"{name} is given more than once")
        if name not in known:
            raise InputError(f"{name[:40]!r} is no {noun} here{_advice(name[:40].lower(), known)}")
        seen.add(name)


def _advice(name: str, known: Sequence[str]) -> str:
    if not known:
        return ": there are none"
    abbreviated = [real for real in known if real.startswith(name) or name.startswith(real)]
    nearest = get_close_matches(name, abbreviated or known, 1, cutoff=0)[0]
    return f": the nearest is {nearest}, of {', '.join(known)}"
