from contextlib import suppress
from datetime import date

import numpy as np
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy import text

from tecast.forecasting.resampling import even_hours
from tecast.maps.dataset import make_maps
from tecast_service.catalogue.base import Base
from tecast_service.catalogue.damage import DamagedError, stored_maps
from tecast_service.catalogue.database import Catalogue, CatalogueError
from tecast_service.catalogue.encoding import decode_maps, encode_maps
from tecast_service.catalogue.tables import Run


def test_the_migrations_make_the_tables_that_the_code_expects(service):
    with service("2026-10-20").catalogue.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), Base.metadata) == []


def test_a_catalogue_from_a_newer_release_is_refused(service):
    one = service("2026-10-20")
    with one.catalogue.write() as session:
        session.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(CatalogueError, match="newer tecast"):
        Catalogue(one.url)


@given(st.integers(0, 2**32), st.integers(0, 4))
def test_stored_maps_come_back_exactly(seed, decimals):
    random = np.random.default_rng(seed)
    vtec = random.uniform(-50, 999, (2, 71, 73)).round(decimals)
    vtec[random.random(vtec.shape) < 0.3] = np.nan
    maps = make_maps(even_hours(date(1998, 6, 1))[:2], vtec, vtec[::-1])
    assert decode_maps(encode_maps(maps)).equals(maps)


def test_stored_maps_carry_their_own_grid():
    lat, lon = np.array([10.0, 20]), np.array([0.0, 1, 2])
    maps = make_maps(even_hours(date(2026, 6, 1))[:1], np.ones((1, 2, 3)), lat=lat, lon=lon)
    assert decode_maps(encode_maps(maps)).equals(maps)


@given(st.floats(0, 1, exclude_max=True), st.integers(0, 7), st.booleans())
def test_damaged_bytes_never_come_back_as_other_maps(where, bit, cut_off):
    maps = make_maps(even_hours(date(2026, 6, 1))[:1], np.arange(71 * 73.0).reshape(1, 71, 73))
    content = bytearray(encode_maps(maps))
    content[position := int(where * len(content))] ^= 1 << bit
    with suppress(DamagedError):
        assert stored_maps(Run(), "it", content[:position] if cut_off else content).equals(maps)
