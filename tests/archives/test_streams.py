"""Real-time streams on loopback and in folders, asked as the scheduler asks them."""

import shutil
from datetime import date, timedelta

import numpy as np
import pytest
from sqlalchemy import update

from support import noaa
from support.hosts import Reply
from support.service import Service, at
from tecast import simulation
from tecast.errors import InputError
from tecast.maps.ionex.packing import pack
from tecast.times import days_from
from tecast_service.archives.choice import choose_stream
from tecast_service.archives.streams.local import simulated_hours, simulated_stream_file
from tecast_service.catalogue.damage import DamagedError
from tecast_service.catalogue.realtime import load_realtime, lost_maps, newest_realtime
from tecast_service.catalogue.source_tables import RealtimeMap, Source
from tecast_service.catalogue.tables import SourceFile
from tecast_service.pipeline import realtime
from tecast_service.settings import load_settings

TODAY, EVER = date(2026, 10, 20), (at("2000-01-01"), at("2100-01-01"))
MEGABYTES = {"geojson": 2.5, "nc": 14, "json": 0.5}  # Of NOAA's own files.


class Streaming(Service):
    def start(self):
        self.stream = choose_stream(self.settings, self.clock)
        with self.catalogue.write() as session:
            session.merge(Source(name=self.stream.name, kind="realtime", in_use=True))

    def refresh(self, now=None):
        self.clock.time = at(now) if now else self.clock.time
        realtime.refresh_realtime(self.catalogue, self.stream)
        with self.catalogue.read() as session:
            return newest_realtime(session)

    def maps(self, known_at=None):
        with self.catalogue.read() as session:
            return load_realtime(session, *EVER, known_at)

    def source(self):
        return self.json("/status")["sources"][0]


@pytest.fixture
def start(hosts, tmp_path, monkeypatch):
    made = []

    def started(now, past_days=1, **options):
        monkeypatch.setattr(realtime, "PAST_DAYS", past_days)
        settings = {"glotec_url": hosts.glotec_url} | options
        made.append(one := Streaming(f"sqlite:///{tmp_path}/tecast.db", at(now), **settings))
        hosts.clock = one.clock
        one.start()
        return one

    yield started
    for one in made:
        one.close()


def megabytes(requests):
    """A refusal is counted as a kilobyte."""
    return sum(MEGABYTES[r.path.rpartition(".")[2]] if r.status == 200 else 1e-3 for r in requests)


def assert_simulated(maps, hours):
    assert len(maps.time) == hours and maps.attrs["simulated"]
    assert np.abs(maps.vtec.values - simulation.realtime(maps.time.values)).mean() < 0.3


def test_glotec_is_the_default_unless_an_archive_is_given(tmp_path):
    def name(**options):
        stream = choose_stream(load_settings(glotec_url="https://127.0.0.1:1/g", **options), None)
        return stream and stream.name

    assert name() == name(archive=[str(tmp_path)], realtime="GloTEC") == "GloTEC"
    assert name(archive=[str(tmp_path)]) is name(realtime="off") is name(realtime="OFF") is None
    with pytest.raises(InputError, match="neither a folder"):
        name(realtime=str(tmp_path / "absent"))


def test_a_map_is_fetched_within_minutes_of_appearing_and_kept_from_truth(start, hosts):
    one = start("2026-10-20 11:50")
    assert one.refresh() == at("2026-10-20 11:00")
    hosts.requests.clear()
    newest = {minute: one.refresh(f"2026-10-20 12:{minute:02}") for minute in range(30)}
    # The map of 11:55 appears at 12:17.
    assert (newest[16], newest[19]) == (at("2026-10-20 11:00"), at("2026-10-20 12:00"))
    assert megabytes(hosts.requests) < 2.6 and len(hosts.requests) < 15
    assert_simulated(one.maps(), 36)
    assert len(one.maps(known_at=at("2026-10-20 12:16")).time) == 35 and one.rows(SourceFile) == []


def test_the_map_after_the_hour_stands_in_for_the_one_before(start, hosts):
    def ten_minutes_later(day):
        maps = noaa.simulated_day(day)
        return maps.assign_coords(time=maps.time + np.timedelta64(10, "m"))

    hosts.glotec.day_of_maps = ten_minutes_later
    assert start("2026-10-20 12:30", past_days=0).refresh() == at("2026-10-20 12:00")
    assert "T1205" in hosts.requests[1].path


@pytest.mark.slow
@pytest.mark.parametrize(
    "fault",
    [None, Reply(200, b"{}"), Reply(200, b"{", missing_bytes=9)],
    ids=["none", "useless files", "broken off"],
)
def test_noaa_is_asked_for_250_mb_at_first_and_100_a_day_across_restarts(start, hosts, fault):
    def day_of_restarts():
        hosts.requests.clear()
        for _ in range(48):
            one.start()
            one.refresh()
            one.clock.time += timedelta(minutes=30)
        return megabytes(hosts.requests)

    hosts.fault = lambda host, path: fault
    one = start("2026-10-01 00:30", past_days=realtime.PAST_DAYS)
    assert 60 <= day_of_restarts() <= 250
    assert fault or len(one.maps().time) == 13 * 24 - 1
    one.clock.time += timedelta(days=9)  # An outage leaves more to fetch than a day allows.
    assert 60 <= day_of_restarts() <= 100
    assert fault or one.refresh() == at("2026-10-12 00:00")


def test_hours_missed_while_down_come_from_the_days_file(start, hosts):
    (one := start("2026-10-20 03:30")).refresh()
    hosts.fault = lambda host, path: path.endswith(".nc") and Reply(500)
    one.refresh("2026-10-20 14:00")
    hosts.fault = lambda host, path: None
    one.refresh("2026-10-20 15:30")
    assert_simulated(one.maps(), 39)


def test_a_stream_that_fails_or_goes_back_in_time_changes_nothing_held(start, hosts):
    (one := start("2026-10-20 11:30")).refresh()
    before = one.maps()
    old = noaa.geojson(at("2026-10-20 08:55"), noaa.simulated_day(TODAY).TEC.values[3], True)
    for hour, reply in {12: Reply(200, old), 13: Reply(200, b"{}"), 14: Reply(500)}.items():
        hosts.fault = lambda host, path, reply=reply: reply
        one.refresh(f"2026-10-20 {hour}:30")
        assert one.maps().equals(before) and one.source()["failing"] == (hour > 12)
    hosts.fault = lambda host, path: None
    assert one.refresh("2026-10-20 15:20") == at("2026-10-20 15:00") and not one.source()["failing"]


def test_a_damaged_map_is_fetched_again(start):
    (one := start("2026-10-20 11:30")).refresh()
    before = one.maps()
    with one.catalogue.write() as session:
        session.execute(
            update(RealtimeMap).filter_by(time=at("2026-10-19 05:00")).values(maps=b"x")
        )
    one.clock.time += timedelta(minutes=1)
    with pytest.raises(DamagedError):
        one.maps()
    one.refresh("2026-10-20 11:32")
    with one.catalogue.read() as session:
        assert one.maps().equals(before) and lost_maps(session) == []


def test_a_copy_of_noaas_tree_is_known_under_any_name(start, hosts):
    assert start("2026-10-20 11:30", realtime=f"{hosts.url('noaa')}/copy/").refresh()


@pytest.mark.parametrize(
    ("given", "folder"),
    [
        ("/last_results", "/last_results"),
        ("/tree/", "/tree/%Y/%j"),
        ("/x/{YYYY}-{MM}-{DD}/", "/x/%Y-%m-%d"),
        ("/unlisted/{YYYY}/usrg{DDD}0.{YY}i.Z", "/unlisted/%Y"),
    ],
)
def test_an_ionex_file_that_grows_is_found_by_url(start, hosts, given, folder):
    def serve(host, path):
        now = hosts.clock.now()
        files = {
            f"{day.strftime(folder)}/usrg{day:%j}0.26i.Z": (day, hours)
            for day in days_from(date(2026, 10, 19), now.date())
            if (hours := simulated_hours(day, now))
        }
        if path in files:
            return Reply(200, pack(simulated_stream_file(*files[path]), ".Z"))
        names = [name.rpartition("/")[2] for name in files if name.rpartition("/")[0] + "/" == path]
        page = "".join(f'<a href="{n}">{n}</a><a href="c1pg{n[4:]}">' for n in names)
        return Reply(200, page.encode()) if names and "unlisted" not in path else Reply(404)

    hosts.fault = serve
    one = start("2026-10-20 22:30", realtime=hosts.url("storage") + given)
    assert one.refresh() == at("2026-10-20 22:00")
    assert one.refresh("2026-10-20 23:21") == at("2026-10-20 23:00")
    assert one.refresh("2026-10-21 00:19") == at("2026-10-20 23:00")
    assert one.refresh("2026-10-21 00:23") == at("2026-10-21 00:00")
    assert_simulated(one.maps(), 49)


def test_a_large_ionex_file_that_has_stopped_growing_is_not_fetched_without_end(start, hosts):
    stuck = Reply(200, simulated_stream_file(TODAY, 3) + b" " * 1_000_000)
    hosts.fault = lambda host, path: stuck
    one = start("2026-10-20 12:00", past_days=0, realtime=f"{hosts.url('storage')}/stream.inx")
    for minute in range(60):
        one.refresh(f"2026-10-20 12:{minute:02}")
    assert 0 < len(hosts.requests) * len(stuck.body) < 100e6 / 24 + len(stuck.body)


@pytest.mark.parametrize("name", ["usrg2930.26i", "stream.txt"])
def test_a_file_that_grows_in_a_folder_is_read_as_far_as_it_is_whole(start, tmp_path, name):
    (folder := tmp_path / "stream").mkdir()
    (folder / "README").write_text("notes")
    one, whole = start("2026-10-20 05:30", realtime=str(folder)), simulated_stream_file(TODAY, 8)
    (folder / name).write_bytes(whole[: len(whole) * 9 // 16])
    assert one.refresh() == at("2026-10-20 03:00")
    (folder / name).write_bytes(whole)
    assert one.refresh() == at("2026-10-20 05:00")  # The rest is ahead of the clock.
    assert one.source()["last_error"] is None
    shutil.rmtree(folder)
    assert one.refresh() and one.source()["failing"]


def test_the_maps_of_two_streams_are_never_mixed(start):
    start("2026-10-20 11:30").refresh()
    (one := start("2026-10-20 11:40", realtime="simulated")).refresh()
    assert {row.stream for row in one.rows(RealtimeMap)} == {"simulated stream"}
    assert_simulated(one.maps(), 36)


@pytest.mark.slow
def test_38_real_days_land_on_the_right_places_in_both_formats(start, hosts, shared):
    hosts.glotec.day_of_maps = real = noaa.real_days(shared / "realtime/glotec")
    days = days_from(date(2026, 6, 18), date(2026, 7, 25))
    one, from_geojson = start("2026-06-18 00:00"), []
    for day in days:
        from_geojson.append(one.refresh(f"{day} 14:30"))
    one.refresh("2026-07-26 14:30")
    maps = one.maps()
    assert from_geojson == [at(f"{day} 14:00") for day in days] and not maps.attrs["simulated"]
    formats = {r.path.rpartition(".")[2] for r in hosts.requests if r.status == 200}
    assert formats == {"geojson", "nc"}
    for day in days:
        theirs = real(day).TEC
        theirs = theirs.isel(time=theirs.time.dt.minute.values == 55)
        ours = maps.vtec.sel(time=theirs.time.values + np.timedelta64(5, "m")).values
        # Each of our rows lies between two of NOAA's. In the five minutes to the hour the sun
        # moves 1.25 degrees, so our longitude L is NOAA's L + 1.25.
        rows = (theirs.values[:, :-1] + theirs.values[:, 1:])[:, ::-1] / 2
        expected = 0.25 * np.roll(rows, 1, axis=2) + 0.75 * rows
        assert np.abs(ours[:, :, :-1] - expected).max() < 0.06, day
