"""One careful GET: redirects by hand, logins, limits, and retries for transient faults."""

import errno
import json
import logging
import socket
import threading
import time
from contextlib import closing, nullcontext
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from functools import cached_property

import httpx
import socksio
import tenacity

from tecast_service.archives.base import (
    AbsentError,
    BrokenOffError,
    Download,
    ForbiddenError,
    LoginError,
    NoNetworkError,
    SourceError,
    TransientError,
    UnavailableError,
    UnreachableError,
)
from tecast_service.archives.bodies import read_body
from tecast_service.archives.credentials import Credentials, public
from tecast_service.clock import Clock

MAX_CONNECTIONS = 4
MAX_REDIRECTS = 10
TRIES = 3
TIMEOUTS_PER_DOWNLOAD = 6  # A server that drips bytes never trips a single time-out.
LONGEST_WAIT = timedelta(seconds=30)  # A longer Retry-After pauses the source instead.
LONGEST_RETRY_AFTER = timedelta(hours=24)
_CONNECTION_ERRORS = httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError, socksio.SOCKSError
_CONDITIONS = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}

# These log whole URLs, and a login's redirects carry codes.
for _name in ("httpx", "httpcore"):
    logging.getLogger(_name).setLevel(logging.WARNING)


class Downloader:
    """`on_internet` is for the public hosts: failing to connect to those means no network."""

    def __init__(
        self,
        clock: Clock,
        timeout: float,
        credentials: Credentials | None = None,
        *,
        on_internet: bool = False,
    ) -> None:
        self._on_internet = on_internet
        self.bytes_received = 0  # Of files and listings, as they were sent.
        self._clock, self._timeout, self._credentials = clock, timeout, credentials
        self._logged_in = credentials is None
        self._login = threading.Lock()
        self._refusal: tuple[float, LoginError] | None = None

    @cached_property
    def _client(self) -> httpx.Client:
        try:
            return httpx.Client(
                timeout=self._timeout,
                limits=httpx.Limits(max_connections=MAX_CONNECTIONS),
                headers={"User-Agent": "tecast", "Accept-Encoding": "gzip"},
            )
        except (ValueError, httpx.InvalidURL):  # Its own message may quote a password.
            raise UnreachableError(
                "ALL_PROXY, HTTPS_PROXY and HTTP_PROXY must be http, https, socks5 or socks5h URLs"
            ) from None

    def get(
        self, url: httpx.URL, stamp: str | None = None, *, tries: int = TRIES
    ) -> Download | None:
        """The body, or None if it is unchanged since the download that gave `stamp`."""
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception(_worth_retrying),
            stop=tenacity.stop_after_attempt(tries),
            wait=_pause,
            sleep=self._clock.sleep,
            reraise=True,
        )
        asked_at = time.monotonic()
        # One thread logs in for all, so that a wrong password is sent once.
        with nullcontext() if self._logged_in else self._login:
            if self._refusal and self._refusal[0] >= asked_at:
                raise self._refusal[1]
            try:
                return retrying(self._get_once, url, stamp)
            except LoginError as refusal:
                self._logged_in, self._refusal = False, (time.monotonic(), refusal)
                raise

    def _get_once(self, url: httpx.URL, stamp: str | None) -> Download | None:
        name = url.path.rpartition("/")[2]
        stamped_name, conditions = json.loads(stamp) if stamp else (None, {})
        try:
            with closing(self._follow(url, conditions if stamped_name == name else {})) as response:
                self._raise_for_status(response)
                content = self._body(response)
        except _CONNECTION_ERRORS as error:
            kind = NoNetworkError if self._on_internet or _has_no_route(error) else UnreachableError
            raise kind(f"cannot connect to {url.host} ({str(error) or 'timed out'})") from None
        except httpx.TimeoutException:
            raise BrokenOffError(f"{public(url)}: stalled for {self._timeout:g} s") from None
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise BrokenOffError(f"{public(url)}: broke off ({type(error).__name__})") from None
        if self._credentials and name and content.lstrip()[:1] == b"<":
            raise LoginError(f"{response.url.host} sent a login page: {self._credentials.advice}")
        self._logged_in = True
        if response.status_code == httpx.codes.NOT_MODIFIED:
            return None
        headers = response.headers
        conditions = {ask: headers[told] for told, ask in _CONDITIONS.items() if told in headers}
        modified_at = _http_time(headers.get("Last-Modified", ""))
        return Download(name, content, json.dumps([name, conditions]), modified_at)

    def _follow(self, url: httpx.URL, headers: dict[str, str]) -> httpx.Response:
        first = url
        for _ in range(MAX_REDIRECTS + 1):
            self._clock.check()
            login = self._credentials.header_for(url) if self._credentials else {}
            request = self._client.build_request(
                "GET", url.copy_with(userinfo=b""), headers=headers | login
            )
            response = self._client.send(request, stream=True)
            if not response.has_redirect_location:
                return response
            self._body(response)  # Read to the end, so that the connection can be used again.
            url = url.join(response.headers["Location"])
            # CDDIS sends a logged-in client back to http, where the cookie would be exposed.
            if first.scheme == "https":
                url = url.copy_with(scheme="https")
        raise SourceError(f"{public(first)}: more than {MAX_REDIRECTS} redirects")

    def _raise_for_status(self, response: httpx.Response) -> None:
        status = response.status_code
        answer = f"{public(response.url)}: answered {status}"
        if status in (200, 304):
            return
        if status in (404, 410):
            self._logged_in = True
            self._body(response)
            raise AbsentError(answer)
        if status in (401, 403) and self._credentials:
            raise LoginError(
                f"{response.url.host} refused the login ({status}): {self._credentials.advice}"
            )
        if status == 403:
            raise ForbiddenError(answer)
        wait = self._retry_after(response.headers.get("Retry-After", ""))
        if status == 429 or (status == 503 and wait):
            raise UnavailableError(answer, wait)
        raise TransientError(answer) if status >= 500 or status == 408 else SourceError(answer)

    def _body(self, response: httpx.Response) -> bytes:
        try:
            return read_body(response, self._clock, TIMEOUTS_PER_DOWNLOAD * self._timeout)
        finally:
            self.bytes_received += response.num_bytes_downloaded * response.is_success

    def _retry_after(self, text: str) -> timedelta | None:
        if text.isdecimal():
            return timedelta(seconds=min(float(text), LONGEST_RETRY_AFTER.total_seconds()))
        until = _http_time(text)
        return min(until - self._clock.now(), LONGEST_RETRY_AFTER) if until else None


def _http_time(text: str) -> datetime | None:
    try:
        moment = parsedate_to_datetime(text)
    except (ValueError, OverflowError):
        return None
    return moment.replace(tzinfo=moment.tzinfo or UTC)


def _has_no_route(error: BaseException | None) -> bool:
    """Whether the system said that no network, or no name server, can be reached."""
    if isinstance(error, socket.gaierror):
        return error.errno == socket.EAI_AGAIN
    if isinstance(error, OSError):
        return error.errno in (errno.ENETUNREACH, errno.ENETDOWN)
    return error is not None and _has_no_route(error.__cause__ or error.__context__)


def _asked_wait(error: BaseException | None) -> timedelta:
    return (error.retry_after if isinstance(error, UnavailableError) else None) or timedelta(0)


def _worth_retrying(error: BaseException) -> bool:
    return isinstance(error, TransientError) and _asked_wait(error) <= LONGEST_WAIT


def _pause(attempt: tenacity.RetryCallState) -> float:
    asked = _asked_wait(attempt.outcome.exception() if attempt.outcome else None)
    return max(asked.total_seconds(), 0.5 * 2.0**attempt.attempt_number)
