"""Logins, and the rule for who may see them."""

import base64
import json
import netrc
import os
from dataclasses import dataclass, field
from datetime import UTC, datetime

import httpx

from tecast.errors import InputError
from tecast_service.settings import Settings


@dataclass(frozen=True)
class Credentials:
    """An Authorization header for each origin that is entitled to one."""

    by_origin: dict[tuple[str, int | None], str] = field(repr=False)
    advice: str
    expire_at: datetime | None = None

    def header_for(self, url: httpx.URL) -> dict[str, str]:
        value = self.by_origin.get(_origin(url)) if url.scheme == "https" else None
        return {"Authorization": value} if value else {}


def earthdata_credentials(settings: Settings) -> Credentials | None:
    """A token is for CDDIS itself, and a password for the login host."""
    cddis, login = httpx.URL(settings.cddis_url), httpx.URL(settings.earthdata_url)
    by_origin, expire_at = {}, None
    if settings.earthdata_token:
        token = settings.earthdata_token.get_secret_value().strip()
        if not (token.isascii() and token.isprintable()):
            raise InputError("TECAST_EARTHDATA_TOKEN has a line break or other stray character")
        by_origin[_origin(cddis)], expire_at = f"Bearer {token}", _expiry(token)
    if account := _account(settings, login.host):
        by_origin[_origin(login)] = _basic(*account)
    if not by_origin:
        return None
    if cddis.scheme != "https" or login.scheme != "https":
        raise InputError(
            "TECAST_CDDIS_URL and TECAST_EARTHDATA_URL must be https, to carry a login"
        )
    advice = "check the Earthdata user and password, or renew the token, which lasts 60 days"
    return Credentials(by_origin, advice, expire_at)


def credentials_in(url: httpx.URL) -> Credentials | None:
    if not url.userinfo:
        return None
    if url.scheme != "https":
        raise InputError(f"{public(url)}: has a password, which is only sent over https")
    header = _basic(url.username, url.password)
    return Credentials({_origin(url): header}, "check the user and password in its URL")


def public(url: httpx.URL) -> str:
    """The URL without the parts that can hold a secret."""
    return str(url.copy_with(userinfo=b"", query=None, fragment=None)).rstrip("/")


def _account(settings: Settings, host: str) -> tuple[str, str] | None:
    user, password = settings.earthdata_user, settings.earthdata_password
    if user and password:
        return user.get_secret_value(), password.get_secret_value()
    if user or password:
        raise InputError("set both TECAST_EARTHDATA_USER and TECAST_EARTHDATA_PASSWORD, or neither")
    path = os.environ.get("NETRC") or os.path.expanduser("~/.netrc")
    try:
        # Not `authenticators`, which would hand over a default entry meant for other hosts.
        entry = netrc.netrc(path).hosts.get(host)
    except FileNotFoundError:
        return None
    except (OSError, ValueError, netrc.NetrcParseError):
        # The parser's own message may quote a password.
        raise InputError(f"{path}: cannot be read as a netrc file") from None
    return (entry[0], entry[2]) if entry else None


def _origin(url: httpx.URL) -> tuple[str, int | None]:
    return url.host, url.port


def _basic(user: str, password: str) -> str:
    return f"Basic {base64.b64encode(f'{user}:{password}'.encode()).decode()}"


def _expiry(token: str) -> datetime | None:
    """Earthdata's tokens are JSON Web Tokens, which state when they end."""
    try:
        claims = json.loads(base64.urlsafe_b64decode(token.split(".")[1] + "=="))
        return datetime.fromtimestamp(claims["exp"], UTC)
    except (IndexError, KeyError, TypeError, ValueError, OverflowError):
        return None
