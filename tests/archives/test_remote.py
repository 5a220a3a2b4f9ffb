import logging
from datetime import date, timedelta
from email.utils import format_datetime

import httpx
import pytest

from support import hosts as mock
from support.files import LOGIN_PAGE
from support.hosts import Reply, redirect
from support.service import FakeClock, at
from tecast.errors import InputError
from tecast.maps.products import Product
from tecast_service.archives import bodies
from tecast_service.archives.base import (
    AbsentError,
    LoginError,
    Offer,
    SourceError,
    TransientError,
    UnavailableError,
)
from tecast_service.archives.choice import choose_archives, choose_index_feeds
from tecast_service.settings import load_settings

RAPID = Offer(date(2026, 10, 19), "rapid", Product.RAPID)
ACCOUNT = {"earthdata_user": mock.USER, "earthdata_password": mock.PASSWORD}


@pytest.fixture
def archives(hosts):
    hosts.clock = FakeClock(at("2026-10-20 07:00"))
    return lambda **options: choose_archives(
        load_settings(**hosts.settings() | options), hosts.clock
    )


def test_cddis_comes_first_only_with_a_login_meant_for_it(archives, tmp_path, monkeypatch):
    def names(**options):
        return [archive.name for archive in archives(**options)]

    assert names() == ["AIUB"]
    assert names(earthdata_token="t") == names(**ACCOUNT) == ["CDDIS", "AIUB"]
    monkeypatch.setenv("NETRC", str(netrc := tmp_path / "netrc"))
    netrc.write_text("default login anonymous password other")
    assert names() == ["AIUB"]
    netrc.write_text(f"machine 127.0.0.1 login {mock.USER} password {mock.PASSWORD}")
    assert archives()[0].fetch(RAPID, None).name == "COD0OPSRAP_20262920000_01D_01H_GIM.INX.gz"


def test_a_folder_means_no_index_feed(tmp_path):
    assert choose_index_feeds(load_settings(archive=[str(tmp_path)]), FakeClock(None)) == []


def test_a_password_goes_once_and_only_to_the_login_host(archives, hosts, caplog):
    caplog.set_level(logging.DEBUG)
    cddis = archives(**ACCOUNT)[0]
    first = cddis.fetch(RAPID, None)
    assert cddis.fetch(RAPID, first.stamp) is None
    assert [(r.host, r.status) for r in hosts.requests] == [
        ("cddis", 302),
        ("login", 302),
        ("cddis", 302),
        ("cddis", 200),
        ("cddis", 304),
    ]
    assert [r.host for r in hosts.requests if "authorization" in r.headers] == ["login"]
    assert not any(secret in caplog.text for secret in (mock.PASSWORD, mock.CODE, mock.COOKIE))


def test_a_token_does_not_follow_a_redirect_to_another_host(archives, hosts):
    hosts.fault = lambda host, path: (
        host == "cddis" and redirect(f"{hosts.url('storage')}/CODE/{path.rpartition('/')[2]}")
    )
    assert archives(earthdata_token="t0ken")[0].fetch(RAPID, None)
    assert {r.host: r.headers.get("authorization") for r in hosts.requests} == {
        "cddis": "Bearer t0ken",
        "storage": None,
    }


@pytest.mark.parametrize(
    "options",
    [
        {"cddis_url": "http://127.0.0.1:1", **ACCOUNT},
        {"archive": [f"http://me:{mock.PASSWORD}@127.0.0.1:1"]},
    ],
)
def test_credentials_are_never_sent_over_http(archives, options):
    with pytest.raises(InputError, match="https") as refusal:
        archives(**options)
    assert mock.PASSWORD not in str(refusal.value)


@pytest.mark.parametrize("reply", [Reply(401), Reply(403), Reply(200, LOGIN_PAGE)], ids=str)
def test_a_refused_login_is_not_retried(archives, hosts, reply):
    hosts.fault = lambda host, path: host == "login" and reply
    with pytest.raises(LoginError, match="Earthdata"):
        archives(**ACCOUNT)[0].fetch(RAPID, None)
    assert len(hosts.asked("login")) == 1


@pytest.mark.parametrize(
    ("product", "day", "at_cddis", "at_aiub"),
    [
        ("final", date(1998, 6, 1), "codg1520.98i.Z", "CODE/1998/CODG1520.98I.Z"),
        (
            "final",
            date(2022, 11, 27),
            "COD0OPSFIN_20223310000_01D_01H_GIM.INX.gz",
            "CODE/2022/COD0OPSFIN",
        ),
        (
            "c1pg",
            date(2026, 9, 21),
            "COD0OPSP0D_20262640000_01D_01H_GIM.INX.gz",
            "CODE/IONO/PRD/COD0OPSP0D",
        ),
        (
            "c2pg",
            date(2026, 10, 21),
            "COD0OPSP1D_20262940000_01D_01H_GIM.INX.gz",
            "CODE/IONO/PRD/COD0OPSP1D",
        ),
    ],
)
def test_each_product_is_found_under_the_name_of_its_time(
    archives, hosts, product, day, at_cddis, at_aiub
):
    cddis, aiub = archives(**ACCOUNT)
    offer = Offer(day, product, Product(product))
    assert cddis.fetch(offer, None).name == at_cddis
    assert aiub.fetch(offer, None) and at_aiub in hosts.requests[-1].path


@pytest.mark.parametrize(
    ("reply", "error", "tries"),
    [
        (Reply(404), AbsentError, 1),
        (Reply(400), SourceError, 1),
        (Reply(500), TransientError, 3),
        (Reply(200, b"half", missing_bytes=99), TransientError, 3),
        (Reply(200, stall=3), TransientError, 3),
        (Reply(429, headers=(("Retry-After", "3600"),)), UnavailableError, 1),
        (Reply(200, b"x", missing_bytes=bodies.MAX_BYTES), SourceError, 1),
        (redirect("/again"), SourceError, 11),
    ],
    ids=["404", "400", "500", "cut off", "stalled", "long wait", "huge", "loop"],
)
def test_only_transient_faults_are_retried_and_only_so_often(archives, hosts, reply, error, tries):
    hosts.fault = lambda host, path: reply
    with pytest.raises(error):
        archives(timeout_seconds=1)[0].fetch(RAPID, None)
    assert len(hosts.requests) == tries
    assert hosts.clock.waits == ([1, 2] if tries == 3 else [])


@pytest.mark.parametrize("as_date", [False, True])
def test_retry_after_is_waited_out(archives, hosts, as_date):
    aiub = archives()[0]
    wait = format_datetime(hosts.clock.now() + timedelta(seconds=7), True) if as_date else "7"
    replies = iter([Reply(429, headers=(("Retry-After", wait),))])
    hosts.fault = lambda host, path: next(replies, None)
    assert aiub.fetch(RAPID, None) and hosts.clock.waits == [7]


def test_a_mirror_that_stopped_long_ago_is_dated_by_its_listing(archives, hosts):
    pages = {
        "/": b'<a href="2019/">2019/</a> <a href="2021/">2021/</a>',
        "/2021/": b'<a href="/2021/078/">078</a>',
    }
    hosts.fault = lambda host, path: Reply(200, pages[path])
    mirror = archives(archive=[str(httpx.URL(hosts.url("storage"), username="me", password="pw"))])[
        0
    ]
    assert mirror.newest_day(date(2026, 10, 20)) == date(2021, 3, 19)
    assert mirror.name == hosts.url("storage") and "authorization" in hosts.requests[0].headers
