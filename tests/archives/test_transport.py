"""Proxies, encodings, and telling a dead host from a dead network."""

import errno
import gzip
import os
import select
import socket
import socketserver
import threading
import zlib
from contextlib import suppress

import httpx
import pytest

from support.hosts import Reply
from support.service import FakeClock, at
from tecast_service.archives.base import BadBodyError, NoNetworkError, UnreachableError
from tecast_service.archives.bodies import MAX_BYTES
from tecast_service.archives.downloader import Downloader

PLAIN = b"the file" * 100


def get(url, **options):
    return Downloader(FakeClock(at("2026-10-20")), 5, **options).get(httpx.URL(url), tries=1)


@pytest.fixture
def use_proxy(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    return lambda url: monkeypatch.setenv("ALL_PROXY", url)


class Socks5(socketserver.BaseRequestHandler):
    """It connects to loopback only."""

    def handle(self):
        client = self.request
        client.recv(16)
        client.sendall(b"\x05\x00")
        self.server.ports.append(port := int.from_bytes(client.recv(64)[-2:]))
        with socket.create_connection(("127.0.0.1", port)) as host, suppress(OSError):
            client.sendall(b"\x05\x00\x00\x01" + bytes(6))
            other = {client: host, host: client}
            while (ready := select.select(other, [], [], 5)[0]) and (data := ready[0].recv(65536)):
                other[ready[0]].sendall(data)


@pytest.mark.parametrize("scheme", ["socks5", "socks5h"])
def test_a_socks_proxy_is_used(hosts, use_proxy, scheme):
    hosts.fault = lambda host, path: Reply(200, PLAIN)
    with socketserver.TCPServer(("127.0.0.1", 0), Socks5) as proxy:
        proxy.ports = []
        threading.Thread(target=proxy.handle_request, daemon=True).start()
        use_proxy(f"{scheme}://127.0.0.1:{proxy.server_address[1]}")
        assert get(f"{hosts.url('storage')}/file").content == PLAIN
    assert proxy.ports == [httpx.URL(hosts.url("storage")).port]


def test_a_proxy_of_another_kind_is_named_without_its_password(use_proxy):
    use_proxy("socks4://me:s3cret@127.0.0.1:1")
    with pytest.raises(UnreachableError, match=r"ALL_PROXY.*socks5") as refusal:
        get("https://127.0.0.1:1/file")
    assert "s3cret" not in str(refusal.value)


@pytest.mark.parametrize(
    ("encoding", "encode"),
    [
        ("gzip", gzip.compress),
        ("X-GZIP", gzip.compress),
        ("deflate", zlib.compress),
        ("identity", bytes),
        ("deflate, gzip", lambda plain: gzip.compress(zlib.compress(plain))),
    ],
)
def test_a_content_encoding_is_undone(hosts, encoding, encode):
    hosts.fault = lambda host, path: Reply(200, encode(PLAIN), (("Content-Encoding", encoding),))
    assert get(f"{hosts.url('storage')}/file").content == PLAIN


@pytest.mark.parametrize(
    ("encoding", "body", "reason"),
    [
        ("gzip", lambda: gzip.compress(bytes(MAX_BYTES + 1), 1), "is over 32 MiB"),
        ("gzip", lambda: gzip.compress(PLAIN)[:-9], "'gzip', cannot be decoded"),
        ("br", lambda: PLAIN, "'br', cannot be decoded"),
    ],
)
def test_an_encoded_body_that_is_huge_cut_off_or_unknown_is_refused(hosts, encoding, body, reason):
    hosts.fault = lambda host, path: Reply(200, body(), (("Content-Encoding", encoding),))
    with pytest.raises(BadBodyError, match=reason):
        get(f"{hosts.url('storage')}/file")


@pytest.mark.parametrize(
    ("cause", "at_a_mirror"),
    [
        (OSError(errno.ECONNREFUSED, "in any language"), UnreachableError),
        (socket.gaierror(socket.EAI_NONAME, "in any language"), UnreachableError),
        (OSError(errno.ENETUNREACH, "in any language"), NoNetworkError),
        (socket.gaierror(socket.EAI_AGAIN, "in any language"), NoNetworkError),
    ],
)
def test_no_network_is_told_by_the_errors_type(monkeypatch, cause, at_a_mirror):
    def fail(*_, **__):
        raise cause

    monkeypatch.setattr(socket, "create_connection", fail)
    for on_internet, expected in {False: at_a_mirror, True: NoNetworkError}.items():
        with pytest.raises(UnreachableError) as error:
            get("https://127.0.0.1:1/file", on_internet=on_internet)
        assert error.type is expected
