"""CelesTrak and GFZ on loopback, asked as the scheduler and a backfill ask them."""

from datetime import date, timedelta
from email.utils import format_datetime

import numpy as np
import pytest

from support.hosts import Reply
from support.service import Service, at
from tecast_service.archives.choice import choose_index_feeds
from tecast_service.archives.simulated import simulated_indices, simulated_nowcast
from tecast_service.catalogue.indices import load_indices
from tecast_service.pipeline.indices import refresh_indices

TODAY, YESTERDAY = date(2026, 10, 20), date(2026, 10, 19)


class Feeds(Service):
    def start(self):
        self.worker.introduce_sources(only=True)
        self.feeds = choose_index_feeds(self.settings, self.clock)

    def refresh(self, now=None, since=None):
        self.clock.time = at(now) if now else self.clock.time
        return refresh_indices(self.catalogue, self.feeds, since)

    def run_until(self, end, minutes=5):
        while self.clock.time < at(end):
            self.clock.time += timedelta(minutes=minutes)
            self.refresh()

    def held(self, day):
        with self.catalogue.read() as session:
            return load_indices(session, day, day)

    def kp_values(self, day):
        return int(np.isfinite(self.held(day).kp).sum())

    def failing(self):
        return [
            s["name"].rpartition("/")[2][:2]
            for s in self.json("/status")["sources"]
            if s["failing"]
        ]


@pytest.fixture
def feeds(hosts, tmp_path):
    made = []

    def start(now="2026-10-20 05:00", gfz=True, **options):
        one = Feeds(f"sqlite:///{tmp_path}/tecast.db", at(now), **hosts.settings(gfz) | options)
        hosts.clock = one.clock
        one.start()
        made.append(one)
        return one

    yield start
    for one in made:
        one.close()


def names(hosts, host):
    return [request.path.rpartition("/")[2] for request in hosts.asked(host)]


def test_each_finished_kp_is_held_by_20_past_for_few_small_requests(feeds, hosts):
    one = feeds("2026-10-20 00:30")
    for finished in range(1, 8):
        one.run_until(f"2026-10-20 {3 * finished:02}:20")
        assert one.kp_values(TODAY) == finished
    assert names(hosts, "celestrak") == ["SW-Last5Years.csv"] * 7 and len(hosts.asked("gfz")) == 8


def test_a_late_kp_is_asked_for_again_within_minutes(feeds, hosts):
    one = feeds("2026-10-20 06:10")
    hosts.fault = lambda host, path: (
        host == "gfz" and Reply(200, simulated_nowcast(at("2026-10-20 05:00"), 30))
    )
    one.refresh()
    hosts.fault = lambda host, path: None
    one.refresh("2026-10-20 06:15")
    assert one.kp_values(TODAY) == 2


def test_celestraks_row_for_today_is_never_stored(feeds):
    one = feeds("2026-10-20 22:00", gfz=False)
    one.refresh()
    assert (one.kp_values(YESTERDAY), one.kp_values(TODAY)) == (8, 0)


@pytest.mark.parametrize(
    ("host", "table", "values"),
    [("celestrak", simulated_indices, 0), ("gfz", simulated_nowcast, 4)],
)
def test_values_unfinished_when_the_table_was_written_are_left_out(
    feeds, hosts, host, table, values
):
    one, written = feeds(), ("Last-Modified", format_datetime(at("2026-10-19 13:00"), True))
    reply = Reply(200, table(at("2026-10-19 23:59"), 40), (written,))
    hosts.fault = lambda asked, path: reply if asked == host else Reply(500)
    one.refresh()
    assert one.kp_values(YESTERDAY) == values and one.kp_values(YESTERDAY - timedelta(1)) == 8


def test_no_feed_stays_failing_after_an_outage_of_both(feeds, hosts):
    one = feeds()
    hosts.fault = lambda host, path: Reply(500)
    assert not one.refresh() and sorted(one.failing()) == ["Kp", "SW"]
    hosts.fault = lambda host, path: None
    one.run_until("2026-10-20 07:55")
    assert one.failing() == ["SW"] and len(hosts.asked("celestrak")) == 1
    assert one.refresh("2026-10-20 08:00") and one.failing() == []


def test_gfz_covers_for_a_stale_celestrak_that_answers_200(feeds, hosts):
    one, old = feeds(), Reply(200, simulated_indices(at("2026-10-10"), 40))
    hosts.fault = lambda host, path: host == "celestrak" and old
    one.refresh()
    assert one.kp_values(YESTERDAY) == 8 and np.isfinite(one.held(YESTERDAY).flux).all()
    assert "its newest day is 2026-10-10" in str(one.json("/status")["warnings"])


def test_feeds_that_differ_on_f107_do_not_take_turns(feeds, hosts):
    one = feeds()
    one.refresh()
    flux = one.held(YESTERDAY).flux[0]
    other = simulated_nowcast(at("2026-10-20 06:10"), 30).replace(b" %.1f " % flux, b" 99.0 ")
    hosts.fault = lambda host, path: host == "gfz" and Reply(200, other)
    one.refresh("2026-10-20 06:10")
    assert b" 99.0 " in other and one.kp_values(TODAY) == 2 and one.held(YESTERDAY).flux == [flux]


@pytest.mark.parametrize("restart", [False, True])
def test_a_start_with_no_network_does_not_pause_the_feeds_for_long(
    feeds, hosts, monkeypatch, restart
):
    with monkeypatch.context() as offline:
        offline.setenv("HTTPS_PROXY", "http://127.0.0.1:1")
        offline.setenv("NO_PROXY", "")
        offline.delenv("no_proxy", raising=False)
        offline.delenv("https_proxy", raising=False)
        assert not (one := feeds()).refresh()
    if restart:
        one = feeds()
    one.feeds = choose_index_feeds(one.settings, one.clock)
    assert one.refresh(None if restart else "2026-10-20 05:04") and one.failing() == []


def test_the_whole_record_is_fetched_once_and_only_for_a_backfill_that_needs_it(feeds, hosts):
    one = feeds()
    one.refresh(since=date(2026, 9, 1))
    for _ in range(2):
        feeds().refresh(since=date(2023, 1, 1))
    assert names(hosts, "celestrak") == ["SW-Last5Years.csv", "SW-All.csv"]
    assert len(hosts.asked("gfz")) == 1 and one.kp_values(date(2022, 12, 10)) == 8


def test_after_a_403_celestrak_is_left_alone_for_a_day_also_across_a_restart(feeds, hosts):
    hosts.fault = lambda host, path: host == "celestrak" and Reply(403)
    feeds().refresh()
    (one := feeds()).refresh(since=date(2023, 1, 1))
    one.run_until("2026-10-21 04:00", minutes=60)
    assert len(hosts.asked("celestrak")) == 1 and one.kp_values(date(2023, 1, 1)) == 8
    one.refresh("2026-10-21 05:00")
    assert len(hosts.asked("celestrak")) == 2


@pytest.mark.parametrize("has_small_table", [True, False])
def test_a_setting_that_names_the_record_gets_the_small_table_if_there_is_one(
    feeds, hosts, has_small_table
):
    hosts.fault = lambda host, path: "Last5" in path and not has_small_table and Reply(404)
    assert feeds(index_feeds=[f"{hosts.url('celestrak')}/SpaceData/SW-All.csv"]).refresh()
    assert ("SW-All.csv" in names(hosts, "celestrak")) != has_small_table
