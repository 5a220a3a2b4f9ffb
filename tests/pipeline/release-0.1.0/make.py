"""Makes the catalogue beside this file, and notes its answers. All its maps are simulated.

Run it with the Python of release 0.1.0 (commit 3578f22), with that commit's tests on PYTHONPATH.
A database URL as the argument fills that database too, and writes nothing.
"""

import hashlib
import json
import lzma
import sqlite3
import sys
import tempfile
from datetime import date
from pathlib import Path

from support.files import simulated_maps
from support.service import Service, at
from tecast.maps.ionex.writer import format_ionex
from tecast.maps.products import CODE_NAMES, Product
from tecast_service.archives.simulated import _TITLES, simulated_indices
from tecast_service.pipeline import deployment

HERE, SCRATCH = Path(__file__).parent, Path(tempfile.mkdtemp())


def write(product, day, name=None):
    (maps,) = simulated_maps(date(2026, 10, day), date(2026, 10, day), product)
    content = format_ionex(maps.isel(time=slice(0, 25, 2)), run_by="AIUB", title=_TITLES[product])
    (SCRATCH / "maps" / (name or CODE_NAMES[product].long(date(2026, 10, day)))).write_bytes(
        content
    )


(SCRATCH / "maps").mkdir()
deployment.SHIPPED_MODEL = SCRATCH / "model.onnx"
small = HERE.parents[1] / "forecasting/model-0.1.0.onnx.xz"
deployment.SHIPPED_MODEL.write_bytes(lzma.decompress(small.read_bytes()))
(SCRATCH / "indices.csv").write_bytes(simulated_indices(at("2026-10-21"), 40))
url = sys.argv[1] if sys.argv[1:] else f"sqlite:///{SCRATCH}/tecast.db"
sources = {"archive": [str(SCRATCH / "maps")], "indices": str(SCRATCH / "indices.csv")}
one = Service(url, at("2026-10-20 06:30"), **sources)
for day in range(16, 20):
    write(Product.RAPID, day)
one.tick()  # A hindcast for the 19th, and a live run for the 20th.
write(Product.FINAL, 20)
write(Product.C1PG, 20)
write(Product.FINAL, 19, "ckmg2920.26i")  # Named as the broadcast model, and taken for truth.
one.tick("2026-10-25 12:00")
answers = {"scores": one.json("/skill?start=2026-10-20")["scores"], "runs": {}}
for run in one.json("/runs")["runs"]:
    maps = one.json(f"/runs/{run['run_id']}")
    values = json.dumps([maps["times"], maps["vtec"], maps["rms"]]).encode()
    answers["runs"][run["run_id"]] = hashlib.sha256(values).hexdigest()
one.close()
if not sys.argv[1:]:
    with sqlite3.connect(SCRATCH / "tecast.db") as database:
        database.execute("VACUUM INTO ?", [str(SCRATCH / "copy.db")])
    (HERE / "tecast.db.xz").write_bytes(lzma.compress((SCRATCH / "copy.db").read_bytes()))
    (HERE / "answers.json").write_text(json.dumps(answers, indent=1) + "\n")
