"""Where notifications go. Their URLs are secrets, so each is known only by its number."""

import logging
import re
from urllib.parse import parse_qsl, urlencode, urlsplit

from apprise import Apprise, AppriseAsset

from tecast.errors import InputError

_WEBHOOK_SCHEMES = {"http": "json", "https": "jsons"}

# These log the URLs that they fail on.
for _name in ("apprise", "urllib3"):
    logging.getLogger(_name).setLevel(logging.CRITICAL + 1)


def parse_endpoints(setting: str) -> list[Apprise]:
    urls = re.split(r"[\s,]+(?=\w+://)", setting.strip())  # A URL may hold commas of its own.
    return [_endpoint(url, number) for number, url in enumerate(urls, 1)]


def _endpoint(url: str, number: int) -> Apprise:
    endpoint = Apprise(asset=AppriseAsset(app_id="tecast", app_desc="tecast", async_mode=False))
    # Apprise knows the https URLs of Slack, Discord and others. Any other is a plain webhook.
    if not (endpoint.add([url]) or endpoint.add([_as_webhook(url)])):
        raise InputError(
            f"TECAST_NOTIFY: URL {number} is neither a webhook's http(s) URL nor one that Apprise "
            "knows, such as mailto://user:password@example.org"
        )
    return endpoint


def _as_webhook(url: str) -> str:
    try:
        parts = urlsplit(url)
    except ValueError:
        return url
    # Apprise takes parameters as its own options, and passes on those that begin with a minus.
    query = urlencode([(f"-{name}", value) for name, value in parse_qsl(parts.query)])
    scheme = _WEBHOOK_SCHEMES.get(parts.scheme)
    return parts._replace(scheme=scheme, query=query).geturl() if scheme else url
