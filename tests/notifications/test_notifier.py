"""Notifications, as a webhook on loopback receives them."""

import json
import logging
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from support.service import Service, at
from tecast import read_ionex, write_ionex
from tecast.errors import InputError
from tecast.maps.products import CODE_NAMES, Product
from tecast_service.archives.simulated import simulated_file
from tecast_service.catalogue.notifications import claim
from tecast_service.notifications.endpoints import parse_endpoints
from tecast_service.notifications.notifier import Notifier

SECRET = "s3cret-path"


class Webhook(BaseHTTPRequestHandler):
    def do_POST(self):
        hook, body = self.server, json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        hook.called.set()
        hook.answering.wait(60)
        if hook.status == 200:
            hook.received.append(body | {"path": self.path})
        self.send_response(hook.status)
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def hook():
    with ThreadingHTTPServer(("127.0.0.1", 0), Webhook) as server:
        server.received, server.status = [], 200
        server.called, server.answering = threading.Event(), threading.Event()
        server.answering.set()
        server.url = f"http://127.0.0.1:{server.server_port}/{SECRET}"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.answering.set()
        server.shutdown()


@pytest.fixture
def maps(tmp_path):
    (folder := tmp_path / "maps").mkdir()
    for day in (17, 18, 19):
        put_day(folder, day)
    return folder


@pytest.fixture
def start(tmp_path, maps, hook):
    made = []

    def started(notify=hook.url):
        url, now = f"sqlite:///{tmp_path}/tecast.db", at("2026-10-20 07:00")
        made.append(Service(url, now, archive=[str(maps)], notify=notify))
        return made[-1]

    yield started
    for one in made:
        one.close()


def put_day(folder, day):
    day = date(2026, 10, day)
    path = folder / CODE_NAMES[Product.RAPID].long(day)
    path.write_bytes(simulated_file(Product.RAPID, day))


def news(one, hook, now=None):
    """Each time from a new notifier, as after a restart."""
    one.tick(now)
    hook.received.clear()
    Notifier(one.settings, one.catalogue).tick()
    return [message["title"].removeprefix("tecast (SIMULATED): ") for message in hook.received]


def test_a_run_a_late_one_and_a_failing_source_are_each_told_once(start, hook, maps):
    one = start()
    assert news(one, hook) == ["New daily run"]
    assert one.json("/status")["forecast"]["run_id"] in hook.received[0]["message"]
    put_day(maps, 16)
    assert news(one, hook) == news(one, hook, "2026-10-21 08:00") == []
    assert news(one, hook, "2026-10-21 08:30") == ["Late run"]
    away = maps.rename(maps.with_name("away"))
    assert news(one, hook) == []
    assert news(one, hook, "2026-10-21 08:45") == ["Failing source"]
    assert news(one, hook, "2026-10-21 12:00") == []
    put_day(away.rename(maps), 20)
    assert news(one, hook) == ["New daily run"]


def test_a_disturbance_is_told_once_though_it_lasts_past_midnight(start, hook, maps):
    for path in maps.iterdir():
        day = read_ionex(path)
        write_ionex(day.assign(vtec=day.vtec * 2.2), path)
    one = start()
    told = news(one, hook).count("Disturbance")
    assert told == len(one.json("/alerts")["alerts"]) > 0
    assert "not an official advisory" in hook.received[-1]["message"]
    assert news(one, hook, "2026-10-21 01:00") == [] != one.json("/alerts")["alerts"]


def test_of_several_workers_only_one_claims_an_event(service):
    workers = [service("2026-10-20 07:00") for _ in range(2)]
    with ThreadPoolExecutor(4) as pool:
        for key in "abcdefgh":
            claims = pool.map(lambda one, key=key: claim(one.catalogue, [key], 1), workers * 2)
            assert sum(claims) == 1


def test_an_endpoint_that_fails_is_tried_again_and_its_url_stays_secret(
    start, hook, caplog, tmp_path
):
    caplog.set_level(logging.DEBUG)
    one = start(f"json://me:{SECRET}@127.0.0.1:1/{SECRET}, {hook.url}?token={SECRET}")
    hook.status = 500
    assert news(one, hook) == []
    hook.status = 200
    assert news(one, hook, "2026-10-20 07:01") == []
    assert news(one, hook, "2026-10-20 07:05") == ["New daily run"]
    assert hook.received[0]["path"] == f"/{SECRET}?token={SECRET}"
    assert news(one, hook, "2026-10-20 07:30") == []
    stored = b"".join(path.read_bytes() for path in tmp_path.glob("tecast.db*"))
    shown = f"{caplog.text} {one.get('/status').text} {one.settings!r}"
    assert "URL 1 of TECAST_NOTIFY" in caplog.text
    assert SECRET not in shown and SECRET.encode() not in stored


def test_an_endpoint_that_hangs_holds_up_no_run(start, hook, maps):
    (one := start(hook.url.replace("http", "json") + "?rto=60")).tick()
    hook.answering.clear()
    sending = threading.Thread(target=Notifier(one.settings, one.catalogue).tick)
    sending.start()
    assert hook.called.wait(60)
    put_day(maps, 20)
    one.tick("2026-10-21 07:00")
    assert one.json("/status")["forecast"]["run_id"][:8] == "20261021" and sending.is_alive()
    hook.answering.set()
    sending.join()


@pytest.mark.parametrize("setting", [SECRET, f"nosuch://{SECRET}", f"http://[{SECRET}"])
def test_a_url_that_leads_nowhere_is_refused_without_being_shown(setting, caplog):
    with pytest.raises(InputError, match="TECAST_NOTIFY: URL 1") as refusal:
        parse_endpoints(setting)
    assert SECRET not in f"{refusal.value} {caplog.text}"
