"""The service left alone against mock archives that misbehave."""

import logging
from contextlib import contextmanager
from datetime import date, timedelta
from pathlib import Path

import pytest

from support import hosts as mock
from support.files import LOGIN_PAGE
from support.hosts import Reply
from support.service import at, on_sqlite
from tecast.forecasting.model import load_model
from tecast.maps.products import Product
from tecast.times import days_from
from tecast_service.archives.timetable import usual_time
from tecast_service.catalogue.source_tables import RealtimeMap
from tecast_service.catalogue.tables import Run, SourceFile

FIRST, LAST = date(2026, 9, 1), date(2026, 10, 30)  # CODE renamed its predictions on 09-21.
BOTH, SLOW_DOWN = ("cddis", "storage"), Reply(429, headers=(("Retry-After", "120"),))
SHORT_WAIT = Reply(429, headers=(("Retry-After", "20"),))
BOTH_DOWN = days_from(date(2026, 10, 12), date(2026, 10, 14))
STREAM_STOPS, STREAM_LATE, STREAM_GOES_BACK = (date(2026, 9, day) for day in (15, 19, 22))
STREAM_DELAYS = {STREAM_LATE: timedelta(hours=2), STREAM_GOES_BACK: timedelta(days=2)}
LEAD_DAYS = load_model().card.layout.lead_days
DATABASE_DOWN, TOKEN_EXPIRES = date(2026, 10, 5), at("2026-10-20")


def fault_on(day):
    """The hosts that misbehave on a day, and how. On most of them AIUB can stand in."""
    wrong_day = (
        mock.packed_file(Product.RAPID, date(2026, 8, 1), 1, ".gz") if day.day == 17 else b""
    )
    return {
        date(2026, 9, 3): (["cddis"], Reply(200, LOGIN_PAGE)),
        date(2026, 9, 5): (["cddis"], Reply(404)),
        date(2026, 9, 7): (["cddis"], SLOW_DOWN),
        date(2026, 9, 9): (["cddis"], Reply(500)),
        date(2026, 9, 11): (["cddis"], Reply(200, stall=6)),
        date(2026, 9, 13): (["cddis"], Reply(200, b"\x1f\x8b", missing_bytes=5000)),
        date(2026, 9, 17): (["cddis"], Reply(200, wrong_day)),
        **dict.fromkeys(days_from(date(2026, 9, 24), date(2026, 9, 26)), (["cddis"], Reply(503))),
        **dict.fromkeys(
            days_from(date(2026, 9, 28), date(2026, 9, 29)), (["celestrak"], Reply(500))
        ),
        STREAM_STOPS: (["noaa"], Reply(503)),
        **dict.fromkeys(BOTH_DOWN, (BOTH, Reply(503))),
    }.get(day, ([], None))


@contextmanager
def database_down(one, request):
    if one.url.startswith("postgres"):
        server = request.getfixturevalue("postgres")
        server.stop()
        yield
        server.start()
    else:
        one.catalogue.engine.dispose()
        folder = Path(one.catalogue.engine.url.database).parent
        away = folder.rename(f"{folder}.away")
        folder.write_text("not a folder")
        yield
        folder.unlink()
        away.rename(folder)


def check_api(one):
    today, latest = one.get("/forecast/today?north=-87"), one.json("/forecast/latest?north=-87")
    assert latest["stale"] == (latest["day"] < str(one.clock.today()))
    assert today.status_code == (404 if latest["stale"] else 200)
    assert latest["stale"] or today.json()["times"][0].startswith(str(one.clock.today()))
    return latest


def check_updates(one, state):
    """The update that serves read nothing that was published after it was issued."""
    answer = one.get("/now?north=-87")
    assert (answer.json().get("run_kind") == "update") == state["serving"]
    if not state["serving"]:
        return
    runs = {run.id: run for run in one.rows(Run)}
    update = runs[answer.json()["run_id"]]
    newest_map = next(row for row in one.rows(RealtimeMap) if row.time == update.reference_time)
    assert update.reference_time <= newest_map.fetched_at <= update.issued_at == update.known_at
    assert runs[update.background_id].issued_at <= update.issued_at
    fetched = {file.sha256: file.fetched_at for file in one.rows(SourceFile)}
    assert all(fetched[file["sha256"]] <= update.issued_at for file in update.inputs[:-1])


@pytest.mark.slow
def test_sixty_days_of_faults_lose_no_run_and_serve_no_wrong_one(service, hosts, request, caplog):
    caplog.set_level(logging.INFO, "tecast_service")
    hosts.valid_token = token = mock.token(TOKEN_EXPIRES)
    one = service(
        f"{FIRST} 06:30", earthdata_token=token, timeout_seconds=5, **hosts.settings(realtime=True)
    )
    hosts.clock, statuses = one.clock, {}
    one.tick()
    for day in days_from(FIRST + timedelta(1), LAST):
        faulty, reply = fault_on(day)
        hosts.fault = lambda host, path, faulty=faulty, reply=reply: host in faulty and reply
        hosts.valid_token = token if day < TOKEN_EXPIRES.date() else None
        hosts.glotec.delay = STREAM_DELAYS.get(day, timedelta(minutes=22))
        one.tick(f"{day} 06:18")
        assert check_api(one)["stale"] == (day in BOTH_DOWN[LEAD_DAYS - 1 :])
        if day == DATABASE_DOWN:
            with database_down(one, request):
                for time in ("06:25", "06:55", "07:24"):
                    one.tick(f"{day} {time}")
                    assert (one.get("/health").status_code, one.get("/ready").status_code) == (
                        200,
                        503,
                    )
                    assert one.json("/forecast/today?north=-87")["day"] == str(day)
        one.tick(f"{day} {'07:25' if day == DATABASE_DOWN else '06:26'}")
        assert (check_api(one)["run_id"][:8] == f"{day:%Y%m%d}") == (day not in BOTH_DOWN)
        statuses[day] = one.json("/status")
        check_updates(one, statuses[day]["updates"])
        if day == date(2026, 9, 20):
            assert one.backfill(date(2022, 11, 25), date(2022, 11, 28)) == []

    runs = [run for run in one.rows(Run) if run.kind == "daily"]
    files = {file.sha256: file for file in one.rows(SourceFile)}
    expected = [date(2022, 11, 28), date(2022, 11, 29), *days_from(date(2026, 8, 5), LAST)]
    assert sorted(run.day for run in runs if run.number == 1) == expected
    assert len({(run.day, str(run.inputs), run.has_indices) for run in runs}) == len(runs)
    for run in runs:
        assert run.live == (run.day >= FIRST and run.day not in BOTH_DOWN) and not run.missing
        for file in (files[used["sha256"]] for used in run.inputs):
            assert usual_time(Product(file.product), file.day) <= file.fetched_at <= run.issued_at
            assert file.day < run.day and file.product == "rapid"
    assert [run.day for run in runs if run.live and run.scored and not run.has_indices] == [
        date(2026, 9, 28),
        date(2026, 9, 29),
    ]
    assert {file.version for file in files.values() if file.product == "rapid"} == {1, 2}
    assert {file.name[:4] for file in files.values()} == {"COD0", "codg", "corg", "c1pg", "c2pg"}
    skill = one.json("/skill?start=2026-09-01")
    assert (skill["headline"]["mode"], skill["headline"]["days"]) == ("live", 59 - len(BOTH_DOWN))

    served = {day for day, status in statuses.items() if status["updates"]["serving"]}
    assert set(statuses) - served == {STREAM_STOPS, STREAM_GOES_BACK, *BOTH_DOWN[LEAD_DAYS - 1 :]}
    assert statuses[STREAM_LATE]["updates"]["newest_update"] == f"{STREAM_LATE}T04:00:00Z"
    analysis = next(row for row in skill["updates"] if row["mode"] == "live")
    assert analysis["gain"] > 0.2 and analysis["days"] > 50
    oldest_update = min(run.day for run in one.rows(Run) if run.kind == "update")
    assert oldest_update == LAST - timedelta(30)

    assert "not of 2026-09-16" in str(statuses[date(2026, 9, 17)]["bad_files"])
    assert "expires on 2026-10-20" in statuses[date(2026, 10, 10)]["warnings"][0]
    assert statuses[LAST]["ready"] and "CDDIS is failing" in statuses[LAST]["warnings"][0]
    assert token not in f"{statuses} {caplog.text}" and "unexpected" not in caplog.text
    assert hosts.most_busy <= 4


@on_sqlite
def test_a_wrong_password_is_sent_once_while_aiub_covers(service, hosts):
    one = service(
        "2026-10-20 07:00", earthdata_user=mock.USER, earthdata_password="wrong", **hosts.settings()
    )
    hosts.clock = one.clock
    assert one.backfill(date(2026, 10, 17), date(2026, 10, 19)) == []
    assert len(hosts.asked("login")) == 1
    assert (
        one.get("/ready").is_success and "refused the login" in one.json("/status")["warnings"][0]
    )


@on_sqlite
def test_a_hindcast_waits_for_a_day_that_only_failed_to_download(service, hosts):
    one = service("2026-10-20 07:00", **hosts.settings())
    hosts.clock, hosts.fault = one.clock, lambda host, path: "FIN_2026245" in path and Reply(500)
    assert one.backfill(date(2026, 9, 1), date(2026, 9, 3)) == [date(2026, 9, 2)]
    assert one.rows(Run) == []
    hosts.fault = lambda host, path: None
    one.backfill(date(2026, 9, 1), date(2026, 9, 3))
    assert [run.missing for run in one.rows(Run)] == [[]]


@on_sqlite
@pytest.mark.parametrize(
    "reply", [Reply(500), Reply(503), Reply(200, LOGIN_PAGE), SHORT_WAIT], ids=str
)
def test_one_bad_day_does_not_stop_a_backfill(service, hosts, reply):
    one = service("2026-10-20 07:00", **hosts.settings())
    hosts.clock, hosts.fault = one.clock, lambda host, path: "_2026245" in path and reply
    assert one.backfill(date(2026, 9, 1), date(2026, 9, 6)) == [date(2026, 9, 2)]


def test_with_no_network_status_and_log_point_to_the_offline_ways(service, caplog):
    one = service("2026-10-20 07:00")  # The tests' default hosts are a closed loopback port.
    one.tick()
    for text in (caplog.text, one.json("/status")["waiting_for"], one.get("/forecast/latest").text):
        assert "no network" in text and "ARCHIVE=" in text and "make demo" in text
