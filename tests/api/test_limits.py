"""What clients cannot do to the server. How quickly it says so is in benchmarks/load.py."""

import http.client
import json
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from datetime import date, timedelta

import httpx
import psycopg
import pytest

from support.processes import serving, wait_until
from support.service import Service, at
from tecast_service.api import uploads, watch
from tecast_service.api.app import create_app

RAY = {"time": "2026-10-20T13:10", "lat": 50, "lon": 5, "azimuth": 120, "elevation": 25}
MANY = json.dumps(RAY | {"elevation": [25] * 100_000}).encode()


def begin_upload(url):
    """A connection that has sent the start of a large body, and then nothing."""
    connection = http.client.HTTPConnection(url.removeprefix("http://"), timeout=60)
    connection.request("POST", "/delay", MANY[:1000], {"Content-Length": str(len(MANY))})
    return closing(connection)


@pytest.mark.parametrize(
    ("body", "detail"),
    [
        (json.dumps(RAY | {"freq": 150e6}), "'freq' is no key here: the nearest is frequency"),
        (json.dumps(RAY)[:-1] + ', "lat": 10}', "lat is given more than once"),
        (json.dumps(RAY)[:-1] + ', "l\\u0061t"\n: 10}', "lat is given more than once"),
        (json.dumps(RAY | {"lat": ["north"] * 100_000}), "lat: Input should be a valid number"),
        (json.dumps({f"k{n}": 0 for n in range(200_000)}), "'k0' is no key"),
        (json.dumps(RAY | {"lat": [[]] * 50}), "flat array"),
        (json.dumps(RAY | {"lat": [0] * 800_000}), "at most 100000"),
        (json.dumps([RAY]), "the body: Input should be"),
        (json.dumps(RAY)[:-9], "not valid JSON"),
        ("", "not valid JSON"),
    ],
    ids=range(10),
)
def test_a_wrong_body_gets_one_short_reason(simulated, body, detail):
    answer = simulated.post("/delay", content=body)
    assert answer.status_code == 422 and detail in answer.json()["detail"]
    assert len(answer.content) < 400


def test_a_body_from_a_windows_editor_is_the_same_body(simulated):
    text = "\ufeff" + json.dumps(RAY, indent=2).replace("\n", "\r\n")
    assert (
        simulated.post("/delay", content=text).json() == simulated.post("/delay", json=RAY).json()
    )


def test_a_stalled_upload_is_timed_out(simulated, monkeypatch):
    monkeypatch.setattr(uploads, "STALL_SECONDS", 0.2)
    app = create_app(simulated.settings, simulated.catalogue)
    with serving(app) as url, begin_upload(url) as stalled:
        assert stalled.getresponse().status == 408


def test_large_requests_are_turned_away_while_small_ones_are_served(simulated, monkeypatch):
    monkeypatch.setattr(uploads, "STALL_SECONDS", 600)
    app = create_app(simulated.settings, simulated.catalogue)
    with serving(app) as url, httpx.Client(base_url=url, timeout=60) as api:
        with ExitStack() as stalled:
            for _ in range(8):
                stalled.enter_context(begin_upload(url))
            refused = wait_until(
                lambda: (answer := api.get("/netcdf?start=2026-10-18")).is_error and answer
            )
            assert (refused.status_code, refused.headers["retry-after"]) == (503, "10")
            assert api.get("/forecast/latest").is_success
            assert api.post("/delay", json=RAY).is_success
        wait_until(lambda: api.post("/delay", content=MANY).is_success)


def test_an_answer_that_nobody_reads_is_dropped(simulated, monkeypatch):
    monkeypatch.setattr(uploads, "STALL_SECONDS", 0.2)
    app = create_app(simulated.settings, simulated.catalogue)
    with serving(app) as url, socket.socket() as idle:
        idle.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        idle.connect(("127.0.0.1", httpx.URL(url).port))
        head = f"POST /delay HTTP/1.1\r\nHost: x\r\nContent-Length: {len(MANY)}\r\n\r\n"
        idle.sendall(head.replace("/delay", "/delay?format=csv").encode() + MANY)
        wait_until(lambda: app.state.metrics.requests["/delay", 200])
        threading.Event().wait(1)
        with pytest.raises(http.client.IncompleteRead):
            (answer := http.client.HTTPResponse(idle)).begin()
            answer.read()


def test_many_small_requests_at_once_all_get_their_answers(simulated):
    app = create_app(simulated.settings, simulated.catalogue)
    with serving(app) as url, httpx.Client(timeout=60) as api, ThreadPoolExecutor(30) as pool:
        answers = pool.map(lambda lat: api.get(f"{url}/point?lat={lat}&lon=5").json(), range(60))
        assert [answer["lat"] for answer in answers] == list(range(60))


def test_a_frozen_postgres_holds_up_no_cached_answer(postgres, monkeypatch):
    monkeypatch.setattr(watch, "FROZEN_SECONDS", watch.PATIENCE_SECONDS)
    one = Service(postgres.new_database(), at("2026-10-20 12:00"), archive=["simulated"])
    one.backfill(date(2026, 10, 17), date(2026, 10, 19))
    with serving(one.app) as url, httpx.Client(base_url=url, timeout=60) as api:
        cached = api.get("/forecast/latest").raise_for_status().content
        with psycopg.connect(one.url) as holder:  # Every query of the server now waits.
            holder.execute("LOCK TABLE state, runs, source_files")
            one.clock.time += timedelta(minutes=5)
            threading.Event().wait(watch.RECHECK_SECONDS)
            assert api.get("/forecast/latest").content == cached
            assert api.get("/health").is_success
            for path in ("/ready", "/forecast/latest/ionex"):
                assert "does not answer" in api.get(path).json()["detail"]
        wait_until(lambda: api.get("/forecast/latest/ionex").is_success)
    one.close()
