"""CDDIS, Earthdata's login, AIUB, CelesTrak, GFZ and NOAA on loopback, with simulated data."""

import base64
import json
import ssl
import threading
import time
import zlib
from contextlib import suppress
from datetime import date
from functools import lru_cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qs, urlencode, urlsplit

import trustme

from support.files import LOGIN_PAGE, plain_file
from support.noaa import Noaa
from tecast.maps.ionex.packing import pack
from tecast.maps.products import CODE_NAMES, Product, day_in_name
from tecast_service.archives.simulated import simulated_indices, simulated_nowcast, version_at

USER, PASSWORD, COOKIE, CODE = "observer", "s3cret-pass", "c00kie-value", "0auth-c0de"
RENAMED = {Product.FINAL: date(2022, 11, 27), Product.RAPID: date(2022, 11, 27)}
PREDICTIONS_RENAMED = date(2026, 9, 21)


class Reply(NamedTuple):
    status: int
    body: bytes = b""
    headers: tuple = ()
    stall: float = 0
    missing_bytes: int = 0


class Request(NamedTuple):
    host: str
    path: str
    headers: dict
    status: int


def token(expires):
    claims = base64.urlsafe_b64encode(json.dumps({"exp": expires.timestamp()}).encode())
    return f"header.{claims.decode().rstrip('=')}.s1gnature"


def redirect(url, status=302, *headers):
    return Reply(status, headers=(("Location", url), *headers))


@lru_cache(maxsize=64)
def packed_file(product, day, version, suffix):
    return pack(plain_file(product, day, version), suffix)


class Hosts:
    """`fault(host, path)` may return a Reply to give instead of the right one."""

    def __init__(self, folder):
        self.clock, self.fault, self.valid_token = None, lambda host, path: None, None
        self.requests, self.busy, self.most_busy, self._lock = [], 0, 0, threading.Lock()
        authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        authority.issue_cert("127.0.0.1").configure_cert(context)
        self.certificate = folder / "authority.pem"
        authority.cert_pem.write_to_path(self.certificate)
        names = ("cddis", "login", "aiub", "storage", "celestrak", "gfz", "noaa")
        self._servers = {name: self._start(name, context) for name in names}
        self.glotec, self.glotec_url = Noaa(), f"{self.url('noaa')}/products/glotec"

    def url(self, host):
        return f"https://127.0.0.1:{self._servers[host].server_port}"

    def settings(self, gfz=False, realtime=False):
        feeds = [f"{self.url('celestrak')}/SpaceData/SW-Last5Years.csv"]
        feeds += [f"{self.url('gfz')}/app/files/Kp_ap_Ap_SN_F107_nowcast.txt"] * gfz
        return {
            "cddis_url": f"{self.url('cddis')}/archive/gnss/products/ionex",
            "earthdata_url": self.url("login"),
            "aiub_url": f"{self.url('aiub')}/download",
            "realtime": self.glotec_url if realtime else "off",
            "index_feeds": feeds,
        }

    def asked(self, host):
        return [request for request in self.requests if request.host == host]

    def close(self):
        for server in self._servers.values():
            server.shutdown()
            server.server_close()

    def cddis(self, path, query, headers):
        if path == "/proxyauth":
            cookie = "Set-Cookie", f"ProxyAuth={COOKIE}; Path=/"
            return redirect(base64.b64decode(query["state"][0]).decode(), 302, cookie)
        by_token = self.valid_token and headers.get("authorization") == f"Bearer {self.valid_token}"
        if by_token or COOKIE in headers.get("cookie", ""):
            return self._file(path, headers, lambda product, day: f"/{day:%Y/%j}")
        state = base64.b64encode(f"{self.url('cddis').replace('https', 'http')}{path}".encode())
        return redirect(f"{self.url('login')}/oauth/authorize?{urlencode({'state': state})}")

    def login(self, path, query, headers):
        if "authorization" not in headers:
            return Reply(200, LOGIN_PAGE)
        if (
            headers["authorization"]
            != f"Basic {base64.b64encode(f'{USER}:{PASSWORD}'.encode()).decode()}"
        ):
            return Reply(401)
        onward = urlencode({"code": CODE, "state": query["state"][0]})
        return redirect(f"{self.url('cddis')}/proxyauth?{onward}")

    def aiub(self, path, query, headers):
        return redirect(f"{self.url('storage')}{path}", 301)

    def storage(self, path, query, headers):
        def folder(product, day):
            if product == Product.RAPID:
                return "/CODE" if (self.clock.today() - day).days <= 4 else "gone"
            return f"/CODE/{day.year}" if product == Product.FINAL else "/CODE/IONO/PRD"

        return self._file(path, headers, folder, str.upper)

    def celestrak(self, path, query, headers):
        days = 2000 if path.endswith("SW-All.csv") else 120
        return Reply(200, simulated_indices(self.clock.now(), days))

    def gfz(self, path, query, headers):
        return Reply(200, simulated_nowcast(self.clock.now(), 2000 if "1932" in path else 30))

    def noaa(self, path, query, headers):
        if (content := self.glotec.content(path, self.clock.now())) is None:
            return Reply(404, b"<html>Not Found</html>")
        tag = f'"{zlib.crc32(content)}"'
        return (
            Reply(304)
            if headers.get("if-none-match") == tag
            else Reply(200, content, (("ETag", tag),))
        )

    def _file(self, path, headers, folder, short_case=str):
        parent, _, name = path.rpartition("/")
        day = day_in_name(name)
        for product, names in CODE_NAMES.items() if day else ():
            renamed = day >= RENAMED.get(product, PREDICTIONS_RENAMED)
            proper = f"{names.long(day)}.gz" if renamed else f"{short_case(names.short(day))}.Z"
            version = version_at(product, day, self.clock.now())
            if name == proper and version and parent.endswith(folder(product, day)):
                if headers.get("if-none-match") == f'"{version}"':
                    return Reply(304)
                body = packed_file(product, day, version, name[name.rindex(".") :])
                return Reply(200, body, (("ETag", f'"{version}"'),))
        return Reply(404, b"<html>Not Found</html>")

    def _start(self, host, context):
        hosts = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

            def do_GET(self):
                url, headers = urlsplit(self.path), {k.lower(): v for k, v in self.headers.items()}
                with hosts._lock:
                    hosts.busy += 1
                    hosts.most_busy = max(hosts.most_busy, hosts.busy)
                usual = getattr(hosts, host)
                reply = hosts.fault(host, url.path) or usual(url.path, parse_qs(url.query), headers)
                with hosts._lock:
                    hosts.busy -= 1
                    hosts.requests.append(Request(host, url.path, headers, reply.status))
                time.sleep(reply.stall)
                self.close_connection = bool(reply.missing_bytes)
                with suppress(OSError):
                    self.send_response(reply.status)
                    self.send_header("Content-Length", len(reply.body) + reply.missing_bytes)
                    for header in reply.headers:
                        self.send_header(*header)
                    self.end_headers()
                    self.wfile.write(reply.body)

            def log_message(self, *_):
                pass

        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        return server
