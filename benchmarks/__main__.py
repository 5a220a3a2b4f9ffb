import argparse
import tempfile
from pathlib import Path

from benchmarks import (
    backfill,
    commands,
    library,
    limits,
    load,
    nowcast,
    page,
    scoreboard,
    serving,
    soak,
    training,
    updates,
)
from benchmarks.measuring import COLUMNS
from tecast.verification.report import table

SECTIONS = {
    "library": library.rows,
    "nowcast": nowcast.rows,
    "commands": commands.rows,
    "mirror": commands.mirror_rows,
    "serving": serving.rows,
    "scoreboard": scoreboard.rows,
    "page": page.rows,
    "load": load.rows,
    "limits": limits.rows,
    "backfill": backfill.rows,
    "updates": updates.rows,
    "training": training.rows,
    "soak": soak.rows,
}

parser = argparse.ArgumentParser(prog="python -m benchmarks")
parser.add_argument("sections", nargs="*", help=f"of {', '.join(SECTIONS)}; by default all")
parser.add_argument("--data", type=Path, default=Path("../shared"), help="from `tecast fetch`")
options = parser.parse_args()
if unknown := set(options.sections) - set(SECTIONS):
    parser.error(f"there is no section {', '.join(unknown)}")
if not (options.data / "gim").is_dir():
    parser.error(
        f"{options.data}: holds no real maps; run `tecast fetch maps`, and give --data maps"
    )
for name in options.sections or SECTIONS:
    with tempfile.TemporaryDirectory() as scratch:
        rows = list(SECTIONS[name](options.data.resolve(), Path(scratch)))
    print(f"## {name}\n\n{table(COLUMNS, rows)}\n", flush=True)
