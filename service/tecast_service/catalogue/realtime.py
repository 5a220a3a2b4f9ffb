"""Real-time maps, one an hour. They feed updates, and are kept apart from truth."""

import zlib
from datetime import datetime, timedelta

import numpy as np
import xarray as xr
from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from tecast.maps.dataset import LAT, LON, Floats, axis, field, make_maps, source_of
from tecast.maps.products import Product
from tecast.times import as_datetime
from tecast_service.catalogue.damage import DamagedError, note_repair
from tecast_service.catalogue.files import require_same_kind_of_data
from tecast_service.catalogue.source_tables import RealtimeMap, StreamDownload
from tecast_service.catalogue.tables import Damage
from tecast_service.clock import as_datetime64

KEPT = timedelta(days=60)
_GAP = -1
_LOST = Damage.key.startswith(RealtimeMap.__tablename__) & Damage.repaired_at.is_(None)


def store_realtime(session: Session, maps: xr.Dataset, stream: str, now: datetime) -> set[datetime]:
    """Adds and returns the hours not yet held. A held map stays, since an update has read it."""
    hours = [as_datetime(time) for time in axis(maps, "time")]
    simulated = bool(maps.attrs["simulated"])
    require_same_kind_of_data(session, source_of(maps), simulated)
    held = realtime_hours(session, min(hours, default=now))
    new = {hour: index for index, hour in enumerate(hours) if hour not in held}
    any_lost = bool(lost_maps(session))
    for hour, index in new.items():
        row = RealtimeMap(
            time=hour,
            stream=stream,
            centre=maps.attrs["centre"],
            fetched_at=now,
            simulated=simulated,
            maps=_encode(field(maps)[index]),
        )
        session.add(row)
        if any_lost:
            note_repair(session, row, now)
    return set(new)


def load_realtime(
    session: Session, first: datetime, last: datetime, known_at: datetime | None = None
) -> xr.Dataset | None:
    """The hours held from `first` to `last`; with `known_at`, only those fetched by then."""
    chosen = select(RealtimeMap, RealtimeMap.maps).where(RealtimeMap.time.between(first, last))
    if known_at:
        chosen = chosen.where(RealtimeMap.fetched_at <= known_at)
    if not (rows := session.execute(chosen.order_by(RealtimeMap.time)).all()):
        return None
    newest = rows[-1][0]
    return make_maps(
        np.array([as_datetime64(row.time) for row, _ in rows]),
        np.stack([_decode(row, encoded) for row, encoded in rows]),
        source=newest.stream,
        centre=newest.centre,
        product=Product.REALTIME.value,
        simulated=int(newest.simulated),
    )


def newest_realtime(session: Session) -> datetime | None:
    return session.scalar(select(func.max(RealtimeMap.time)))


def realtime_hours(session: Session, since: datetime) -> set[datetime]:
    return set(session.scalars(select(RealtimeMap.time).where(RealtimeMap.time >= since)))


def lost_maps(session: Session) -> list[Damage]:
    """Those that were damaged, and have not been fetched again."""
    return list(session.scalars(select(Damage).where(_LOST)))


def drop_realtime(session: Session, stream: str, now: datetime, reach: timedelta) -> None:
    """Old maps, those of another stream, and the note of damage beyond `reach` of a download."""
    other, old = RealtimeMap.stream != stream, RealtimeMap.time < now - KEPT
    session.execute(delete(RealtimeMap).where(other | old))
    session.execute(delete(StreamDownload).where(StreamDownload.stream != stream))
    session.execute(delete(Damage).where(_LOST, Damage.day < (now - reach).date()))


def _encode(vtec: Floats) -> bytes:
    """Bare tenths of a TECU. An update reads hundreds, and `decode_maps` takes 4 ms for each."""
    tenths = np.nan_to_num(np.rint(10 * vtec.clip(0)), nan=_GAP)
    return zlib.compress(tenths.astype("<i2").tobytes())


def _decode(row: RealtimeMap, encoded: bytes) -> Floats:
    try:
        tenths = np.frombuffer(zlib.decompress(encoded), "<i2").reshape(len(LAT), len(LON))
    except (zlib.error, ValueError):
        raise DamagedError(row, f"the real-time map of {row.time:%F %R}") from None
    return np.where(tenths == _GAP, np.nan, tenths / 10)
