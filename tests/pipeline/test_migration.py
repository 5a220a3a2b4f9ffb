"""A catalogue that release 0.1.0 made, opened by today's code."""

import hashlib
import json
import lzma
from pathlib import Path

import numpy as np
import pytest
from alembic import command
from sqlalchemy import MetaData, create_engine, delete, func, make_url, select

from support.files import write_days
from support.service import Service, at, october
from tecast.forecasting.run import make_run
from tecast.times import midnight
from tecast_service.catalogue import models
from tecast_service.catalogue.database import migration_config
from tecast_service.catalogue.indices import load_indices
from tecast_service.catalogue.observations import inputs_in
from tecast_service.catalogue.runs import run_maps
from tecast_service.catalogue.score_tables import score_sums
from tecast_service.catalogue.tables import Run, SourceFile, StoredModel
from tecast_service.pipeline.scoring import score_days

RELEASE = Path(__file__).with_name("release-0.1.0")
ANSWERS = json.loads((RELEASE / "answers.json").read_text())


def copy_to_postgres(file, url):
    """The release's own migrations make the tables, and every row goes in as it is."""
    source = create_engine(f"sqlite:///{file}")
    target = create_engine(make_url(url).set(drivername="postgresql+psycopg"))
    (old := MetaData()).reflect(source)
    with source.connect() as reading, target.begin() as writing:
        command.upgrade(migration_config(writing), "0002")
        writing.exec_driver_sql("SET LOCAL timezone = 'UTC'")
        (new := MetaData()).reflect(writing)
        for table in old.sorted_tables:
            rows = reading.execute(select(table)).mappings().all()
            if rows and table.name != "alembic_version":
                writing.execute(new.tables[table.name].insert(), rows)
        for name in ("source_files", "deployments"):
            writing.execute(select(func.setval(f"{name}_id_seq", 100)))
    source.dispose()
    target.dispose()


@pytest.fixture
def upgraded(new_database, tmp_path):
    url = new_database()
    file = Path(make_url(url).database) if url.startswith("sqlite") else tmp_path / "old.db"
    file.write_bytes(lzma.decompress((RELEASE / "tecast.db.xz").read_bytes()))
    if not url.startswith("sqlite"):
        copy_to_postgres(file, url)
    one = Service(url, at("2026-10-25 12:00"), archive=[str(tmp_path)])
    yield one
    one.close()


def scores_of(one):
    return [pytest.approx(row) for row in one.json("/skill?start=2026-10-20")["scores"]]


def test_it_serves_the_same_maps_and_scores(upgraded):
    served = {}
    for run in upgraded.json("/runs")["runs"]:
        maps = upgraded.json(f"/runs/{run['run_id']}")
        values = json.dumps([maps["times"], maps["vtec"], maps["rms"]]).encode()
        served[run["run_id"]] = hashlib.sha256(values).hexdigest()
    assert served == ANSWERS["runs"] and ANSWERS["scores"] == scores_of(upgraded)
    assert {(run.kind, run.lead_days, run.scored) for run in upgraded.rows(Run)} == {
        ("daily", 2, True)
    }
    assert upgraded.json("/forecast/2026-10-21")["lead_day"] == 2
    assert upgraded.get("/forecast/2026-10-23").status_code == 404


def test_todays_code_makes_the_same_forecasts_and_scores(upgraded):
    catalogue = upgraded.catalogue
    for run in upgraded.rows(Run):
        with catalogue.read() as session:
            model = models.open_model(session.get_one(StoredModel, run.model_id), "cpu")
            stored, indices = run_maps(session, run), load_indices(session)
        history = inputs_in(catalogue).history(run.day, model.card.layout)
        again = make_run(history, indices, model, run.issued_at, midnight(run.day))
        for name in ("vtec", "rms"):  # Another processor may round the last digit the other way.
            assert np.abs(again[name].values - stored[name].values).max() < 0.0101
            assert np.mean(again[name].values == stored[name].values) > 0.99
    with catalogue.write() as session:
        session.execute(delete(score_sums))
    score_days(catalogue, october(16), october(22))
    assert ANSWERS["scores"] == scores_of(upgraded)


def test_the_broadcast_model_is_no_longer_truth_and_the_scheduler_carries_on(upgraded, tmp_path):
    write_days(tmp_path, october(23), october(23))
    products = {file.name[:4]: file.product for file in upgraded.rows(SourceFile)}
    assert products["ckmg"] == "broadcast"
    assert upgraded.json("/skill?end=2026-10-19")["scores"] == []
    upgraded.tick()
    assert upgraded.json("/skill?end=2026-10-19")["truth"][0]["kind"] == "provisional"
    assert (
        ANSWERS["scores"] == scores_of(upgraded) and "failing_worker" not in upgraded.conditions()
    )
