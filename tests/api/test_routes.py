import csv
import gzip
import io
import re
import subprocess

import numpy as np
import pytest
import xarray as xr
from prometheus_client.parser import text_string_to_metric_families

from support import rtklib
from support.processes import BIN
from tecast.maps.delay import SlantDelay
from tecast.maps.ionex.reader import parse_ionex

RAY = "lat=50&lon=5&time=2026-10-20T13:10&azimuth=120&elevation=25"
READS = [
    *(f"/forecast/latest{tail}" for tail in ("", "/ionex", "/netcdf", "/map.png")),
    *(
        "/observed/2026-10-19",
        "/observed/latest/netcdf",
        "/netcdf?start=2026-10-18",
        "/runs",
        "/skill",
    ),
    *(
        "/point?lat=50&lon=5",
        f"/delay?{RAY}",
        f"/delay?{RAY}&format=csv",
        "/ionex/2026/293/tcpg2930.26i",
        "/best/today",
        "/best/2026-10-18/ionex",
        "/observed/latest/map.png",
        "/now",
        "/alerts",
    ),
]


def opened(answer):
    return xr.load_dataset(io.BytesIO(answer.content))


def test_every_format_gives_the_same_forecast(simulated):
    document = simulated.json("/forecast/latest")
    ionex, netcdf = (
        simulated.get("/forecast/today/ionex"),
        simulated.get("/forecast/2026-10-20/netcdf"),
    )
    assert (len(document["times"]), document["lat"][0], document["lon"][-1]) == (12, 87.5, 180)
    assert ionex.headers["content-disposition"] == 'attachment; filename="tcpg2930.26i"'
    for name in ("vtec", "rms"):
        np.testing.assert_allclose(
            parse_ionex(ionex.content, "x")[name][:12], document[name], atol=0.0501
        )
        np.testing.assert_allclose(opened(netcdf)[name][:12], document[name], atol=1e-4)
        assert simulated.json(f"/runs/{document['run_id']}")[name][:12] == document[name]
        assert simulated.json("/point?lat=50&lon=5")[name] == [
            one[15][37] for one in document[name]
        ]


def test_the_archive_tree_has_both_names_and_no_others(simulated):
    short = simulated.get("/forecast/tomorrow/ionex").content
    long = "/ionex/2026/294/TEC0OPSPRD_20262940000_01D_02H_GIM.INX"
    assert b"lead day 2" in short
    assert (
        simulated.get(long).content == gzip.decompress(simulated.get(f"{long}.gz").content) == short
    )
    for path in ("294/tcpg2930.26i", "294/codg2940.26i", "299/tcpg2990.26i"):
        assert simulated.get(f"/ionex/2026/{path}").status_code == 404


@pytest.mark.parametrize("path", READS)
def test_http_habits(simulated, path):
    plain = simulated.get(
        path, headers={"Accept-Encoding": "identity", "Origin": "https://example.org"}
    )
    assert plain.status_code == 200 and plain.headers["access-control-allow-origin"] == "*"
    assert plain.headers["x-tecast-simulated"] == "true" and b"simulated" in plain.content.lower()
    packed = simulated.get(path)
    assert packed.content == plain.content
    assert ("content-encoding" in packed.headers) == (
        len(plain.content) > 1024 and "png" not in path
    )
    again = simulated.get(path, headers={"If-None-Match": plain.headers["etag"]})
    assert (again.status_code, again.content) == (304, b"")
    head = simulated.client.head(path, headers={"Accept-Encoding": "identity"})
    assert (head.content, int(head.headers["content-length"])) == (b"", len(plain.content))
    assert simulated.client.delete(path).status_code == 405


def test_today_counts_as_modified_at_midnight(simulated, monkeypatch):
    since = {"If-Modified-Since": simulated.get("/forecast/today/ionex").headers["last-modified"]}
    assert simulated.get("/forecast/today/ionex", headers=since).status_code == 304
    monkeypatch.setattr(simulated.clock, "time", simulated.clock.time.replace(day=21, hour=1))
    assert b"lead day 2" in simulated.get("/forecast/today/ionex", headers=since).content


def test_runs_are_paged_and_immutable(simulated):
    listed, page = [], "/runs?limit=5"
    while page:
        answer = simulated.json(page)
        listed, page = listed + answer["runs"], answer["next"]
    assert [run["day"] for run in listed] == [f"2026-10-{day:02}" for day in range(20, 8, -1)]
    for tail in ("", "/netcdf", "/ionex?lead_day=2"):
        assert (
            "immutable"
            in simulated.get(f"/runs/{listed[3]['run_id']}{tail}").headers["cache-control"]
        )


@pytest.mark.parametrize(
    ("path", "status", "detail"),
    [
        ("/point?lat=91&lon=0", 422, "lat: must be from -90 to 90, not 91"),
        ("/point?lat=nan&lon=0", 422, "not nan"),
        ("/point?lon=0", 422, "lat is required"),
        (
            "/point?lat=0&lon=0&start=2026-10-20&end=2027-10-20",
            422,
            "to 92 days after it, not 2027-10-20",
        ),
        ("/point?lat=0&lon=0&start=2026-10-26", 404, "no run covers 2026-10-26"),
        ("/point?lat=0&lon=0&start=10/20/26", 422, "not '10/20/26'"),
        (f"/delay?{RAY}&frequency=L9", 422, "one of L1, L2"),
        ("/forecast/2026-02-30", 422, "YYYY-MM-DD, not '2026-02-30'"),
        ("/forecast/2020-01-01/ionex", 404, "between 2026-10-09 and 2026-10-2"),
        ("/forecast/latest?lead_day=30", 422, "lead_day must be from 1 to"),
        ("/forecast/latest?south=1&north=2", 422, "no node lies"),
        ("/netcdf?start=2026-10-10T01:00&end=2026-10-10T01:30", 422, "no map lies"),
        ("/observed/today", 404, "no observed maps"),
        ("/runs/%00", 404, "no run"),
        ("/skill?start=2026-10-10&end=2026-10-01", 422, "on or after start"),
        (f"/delay?{RAY}&freq=150e6", 422, "'freq' is no parameter here: the nearest is frequency"),
        ("/point?lat=0&lon=0&time=2026-10-19T12:00", 422, "'time' is no parameter here"),
        ("/point?latitude=0&lon=0", 422, "the nearest is lat,"),
        ("/point?lat=52.9&lat=10&lon=5", 422, "lat is given more than once"),
        ("/forecast/latest/map.png?south=30", 422, "'south' is no parameter here"),
        ("/nothing", 404, "Not Found"),
    ],
)
def test_errors_are_problem_details(simulated, path, status, detail):
    answer = simulated.get(path)
    assert (answer.status_code, answer.headers["content-type"]) == (
        status,
        "application/problem+json",
    )
    assert detail in answer.json()["detail"] and answer.json()["status"] == status


def test_every_route_refuses_a_parameter_that_it_would_ignore(simulated):
    for path, methods in simulated.json("/openapi.json")["paths"].items():
        for method in methods:
            answer = simulated.client.request(method, re.sub(r"{\w+}", "1", path) + "?colour=red")
            assert answer.status_code == 422 and "'colour'" in answer.json()["detail"], path
    assert simulated.get("/?lat=50").is_success


def test_an_answer_states_its_place_and_frequency_after_the_old_columns(simulated):
    answer = simulated.json(f"/delay?{RAY}&frequency=150e6")
    assert (answer["frequency_hz"], answer["lat"], answer["lon"]) == (150e6, 50, 5)
    (ray,) = csv.DictReader(simulated.get(f"/delay?{RAY}&frequency=l2&format=csv").text.split())
    assert list(ray)[:8] == [*SlantDelay._fields, "simulated"]
    assert (float(ray["frequency_hz"]), ray["time"]) == (1227.6e6, "2026-10-20T13:10:00Z")
    row = next(csv.DictReader(simulated.get("/point?lat=50&lon=5&format=csv").text.split()))
    assert list(row)[:4] == ["time", "vtec", "rms", "simulated"]
    assert (row["lat"], row["lon"], row["stale"]) == ("50.0", "5.0", "false")


def test_a_point_runs_across_midnight_from_each_days_own_run(simulated):
    query = (
        "/point?lat=-20&lon=350&source=forecast&start=2026-10-19 22:00&end=2026-10-22T00:00%2B02:00"
    )
    answer = simulated.json(query)
    assert [(run["day"][-2:], run["lead_day"]) for run in answer["runs"]] == [
        ("19", 1),
        ("20", 1),
        ("21", 2),
    ]
    assert (
        answer["vtec"][1:13] == simulated.json("/point?lat=-20&lon=-10&lead_day=1")["vtec"]
        and len(answer["times"]) == 25
    )
    table = csv.DictReader(simulated.get(f"{query}&format=CSV").text.splitlines())
    assert [float(row["vtec"]) for row in table] == answer["vtec"]


def test_slm_delays_are_within_3_cm_of_rtklib_on_the_served_file(simulated, tmp_path):
    (path := tmp_path / "tcpg2930.26i").write_bytes(simulated.get("/forecast/today/ionex").content)
    random = np.random.default_rng(0)
    lat, lon, azimuth, elevation = random.uniform(
        [-90, -180, 0, 5], [90, 180, 360, 90], (2000, 4)
    ).T
    times = np.datetime64("2026-10-20T00:00:00") + random.integers(86400, size=2000)
    rays = {
        "time": times.astype(str),
        "lat": lat,
        "lon": lon,
        "azimuth": azimuth,
        "elevation": elevation,
    }
    ours = simulated.post(
        "/delay", json={k: v.tolist() for k, v in rays.items()} | {"mapping": "slm"}
    ).json()
    navigation = rtklib.read(path)
    theirs = np.array(
        [rtklib.delay_on_l1(navigation, *ray) for ray in zip(*rays.values(), strict=True)]
    )
    on_grid = np.abs(ours["pierce_lat"]) <= 87.5  # Beyond it, RTKLIB takes the nearest node.
    worst = np.abs(ours["delay_m"] - theirs)[on_grid].max()
    print(f"largest difference {100 * worst:.2f} cm over {on_grid.sum()} rays")
    assert on_grid.sum() > 1900 and worst < 0.03


def test_post_takes_100000_rays_and_no_more(simulated):
    rays = {"time": "2026-10-20T13:10", "lat": 50, "lon": 5, "azimuth": 120, "frequency": "l1"}
    many = simulated.post("/delay", json=rays | {"elevation": [25] * 100_000}).json()
    assert many["delay_m"] == [simulated.json(f"/delay?{RAY}")["delay_m"]] * 100_000
    assert (
        "100000"
        in simulated.post("/delay", json=rays | {"elevation": [25] * 100_001}).json()["detail"]
    )
    assert (
        "one length"
        in simulated.post("/delay", json=rays | {"elevation": [1, 2], "lat": [1, 2, 3]}).text
    )
    for body in (bytes(21 * 2**20), iter([bytes(2**20)] * 40)):
        assert simulated.post("/delay", content=body).status_code == 413


def test_a_range_and_region_of_forecasts_and_truth_line_up(simulated):
    cut = "/netcdf?start=2026-10-17T12:00&end=2026-10-19T02:00&west=170&east=-170&south=0&north=10"
    forecast, observed = (
        opened(simulated.get(f"{cut}&source={kind}")) for kind in ("forecast", "observed")
    )
    assert (forecast.vtec - observed.vtec).shape == (20, 5, 5)
    assert observed.vtec.sel(time="2026-10-18T04", lat=0, lon=185) == np.float32(
        simulated.json("/observed/2026-10-18")["vtec"][2][35][1]
    )


@pytest.mark.parametrize(
    "path",
    ["/forecast/latest/netcdf", "/netcdf?start=2026-10-18&source=observed&west=170&east=200"],
)
def test_netcdf_passes_a_cf_checker(simulated, tmp_path, path):
    (file := tmp_path / "maps.nc").write_bytes(simulated.get(path).content)
    command = [BIN / "compliance-checker", "--test=cf:1.11", "--criteria=strict", file]
    checked = subprocess.run(command, capture_output=True, text=True)
    assert "All tests passed" in checked.stdout, checked.stdout


def test_status_and_metrics_agree(simulated):
    simulated.get("/forecast/latest")
    status = simulated.json("/status")
    samples = {
        (s.name, *s.labels.values()): s.value
        for f in text_string_to_metric_families(simulated.get("/metrics").text)
        for s in f.samples
    }
    assert (
        status["provider"].endswith("ExecutionProvider")
        and status["ready"] == samples["tecast_ready",] == 1
    )
    assert (
        status["sources"][1]["age_hours"] * 3600
        == samples["tecast_source_age_seconds", "simulated archive"]
        == 43200
    )
    assert samples["tecast_http_requests_total", "/forecast/{day}", "200"] >= 1
