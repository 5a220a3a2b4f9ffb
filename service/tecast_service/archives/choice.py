"""The sources that the settings ask for, in the order in which they are tried."""

from pathlib import Path

import httpx

from tecast.errors import InputError
from tecast_service.archives.base import Archive, IndexFeed
from tecast_service.archives.credentials import credentials_in, earthdata_credentials
from tecast_service.archives.downloader import Downloader
from tecast_service.archives.local import FolderArchive, IndexFile
from tecast_service.archives.remote import Aiub, Mirror, PublicIndexFeed, RemoteIndexFeed, Tree
from tecast_service.archives.simulated import SimulatedArchive, SimulatedIndexFeed
from tecast_service.archives.streams.base import Stream
from tecast_service.archives.streams.local import FolderStream, SimulatedStream
from tecast_service.archives.streams.remote import Glotec, remote_stream
from tecast_service.clock import Clock
from tecast_service.settings import SIMULATED, Settings


def choose_archives(settings: Settings, clock: Clock) -> list[Archive]:
    if settings.archive:
        given = [_archive(where, settings, clock) for where in settings.archive]
        return list({archive.name: archive for archive in given}.values())
    downloader = Downloader(clock, settings.timeout_seconds, on_internet=True)
    aiub = Aiub("AIUB", http_url(settings.aiub_url), downloader)
    return [cddis, aiub] if (cddis := _cddis(settings, clock)) else [aiub]


def choose_index_feeds(settings: Settings, clock: Clock) -> list[IndexFeed]:
    if settings.indices:
        return [_feed(settings.indices, RemoteIndexFeed, settings, clock)]
    default = [] if settings.archive else settings.index_feeds
    return [_feed(where, PublicIndexFeed, settings, clock) for where in default]


def choose_stream(settings: Settings, clock: Clock) -> Stream | None:
    where = settings.realtime or ("off" if settings.archive else "glotec")
    if where.lower() == "off":
        return None
    if where.lower() == "glotec":
        url = http_url(settings.glotec_url)
        return Glotec(url, downloader_for(url, settings, clock), "GloTEC")
    if where == SIMULATED:
        return SimulatedStream(clock)
    if "://" not in where:
        return FolderStream(Path(where).expanduser(), clock)
    url = http_url(where)
    return remote_stream(url, downloader_for(url, settings, clock), clock)


def _cddis(settings: Settings, clock: Clock) -> Archive | None:
    if not (credentials := earthdata_credentials(settings)):
        return None
    downloader = Downloader(clock, settings.timeout_seconds, credentials, on_internet=True)
    cddis = Tree("CDDIS", http_url(settings.cddis_url), downloader)
    cddis.credentials_expire_at = credentials.expire_at
    return cddis


def _archive(where: str, settings: Settings, clock: Clock) -> Archive:
    if where == SIMULATED:
        return SimulatedArchive(clock)
    if "://" not in where:
        return FolderArchive(Path(where).expanduser())
    if where.rstrip("/") == settings.cddis_url.rstrip("/") and (cddis := _cddis(settings, clock)):
        return cddis
    url = http_url(where)
    return Mirror(url, downloader_for(url, settings, clock), clock)


def _feed(where: str, remote: type[RemoteIndexFeed], settings: Settings, clock: Clock) -> IndexFeed:
    if where == SIMULATED:
        return SimulatedIndexFeed(clock)
    if "://" not in where:
        return IndexFile(Path(where).expanduser())
    url = http_url(where)
    return remote(url, downloader_for(url, settings, clock))


def downloader_for(url: httpx.URL, settings: Settings, clock: Clock) -> Downloader:
    return Downloader(clock, settings.timeout_seconds, credentials_in(url))


def http_url(text: str) -> httpx.URL:
    try:
        url = httpx.URL(text)
    except httpx.InvalidURL:
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not url.host:
        # Only the end of it, which cannot hold a password.
        raise InputError(f"{text.rpartition('@')[2].partition('?')[0]}: is not a valid http(s) URL")
    return url
