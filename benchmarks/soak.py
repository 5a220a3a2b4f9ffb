"""64 connections for five minutes, while a new run is published every few seconds."""

import subprocess
import time
from collections.abc import Iterator
from datetime import date, timedelta
from pathlib import Path

import httpx
import numpy as np

from benchmarks.backfill import write_day
from benchmarks.measuring import TECAST, Row, memory, server
from tecast.maps.products import Product

SECONDS = 300
SCRIPT = """
local paths = {"/forecast/latest", "/forecast/latest/ionex", "/point?lat=50&lon=5", "/runs?limit=5"}
local turn, threads = 0, {}
failed, partial = 0, 0
function setup(thread) table.insert(threads, thread) end
function request()
  turn = turn + 1
  return wrk.format("GET", paths[turn % #paths + 1])
end
function response(status, headers, body)
  if status ~= 200 then failed = failed + 1
  elseif body:sub(-1) ~= "}" and not body:sub(-30):find("END OF FILE") then
    partial = partial + 1
  end
end
function done(summary)
  local lost = summary.errors.connect + summary.errors.read + summary.errors.timeout
  print(summary.requests, threads[1]:get("failed") + lost, threads[1]:get("partial"))
end
"""


def rows(data: Path, scratch: Path) -> Iterator[Row]:
    maps, days = scratch / "maps", (date(2026, 1, 1) + timedelta(n) for n in range(365))
    (scratch / "check.lua").write_text(SCRIPT)
    for _ in range(3):
        write_day(maps, next(days), (Product.RAPID,))
    command = TECAST, "serve", "--archive", maps, "--data-dir", scratch, "--port"
    with server(*command, ready="/forecast/latest", TECAST_TICK_SECONDS="2") as (url, pid):
        load = [
            "wrk",
            "-t1",
            "-c64",
            f"-d{SECONDS}s",
            "--timeout=10s",
            "-s",
            scratch / "check.lua",
            url,
        ]
        held = []
        with subprocess.Popen(load, stdout=subprocess.PIPE, text=True) as wrk:
            while wrk.poll() is None:
                write_day(maps, next(days), (Product.RAPID,))
                time.sleep(4)
                held.append(memory(pid, "VmRSS"))
            requests, failed, partial = map(int, wrk.stdout.read().split()[-3:])
        runs = len(httpx.get(f"{url}/runs?limit=1000").json()["runs"])
    by_minute = ", ".join(f"{minute.max():.0f}" for minute in np.array_split(held, SECONDS // 60))
    outcome = f"{requests:,} answers, {failed} failed, {partial} partial; MB by minute: {by_minute}"
    yield [f"64 connections for {SECONDS} s, over {runs} new runs", outcome, "", ""]
