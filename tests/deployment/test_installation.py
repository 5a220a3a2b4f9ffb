"""Installing, and the Compose files, as far as they can be run without a Docker engine."""

import json
import shutil
import subprocess
import sys
from contextlib import ExitStack

import httpx
import psycopg
import pytest

from support import ROOT, program
from support.how_tos import blocks
from support.processes import BIN, free_port, running, serving, wait_for_ok, wait_until


def compose(*overrides):
    plugin = (
        shutil.which("docker")
        and not subprocess.run(["docker", "compose", "version"], capture_output=True).returncode
    )
    command = ["docker", "compose"] if plugin else [program("docker-compose")]
    for name in ("docker-compose.yml", *(f"docker/compose.{name}.yml" for name in overrides)):
        command += ["--file", name]
    return json.loads(
        subprocess.check_output(
            [*command, "--env-file", ".env.example", "config", "--format", "json"], cwd=ROOT
        )
    )


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A repository of just what the image's build is given."""
    folder = tmp_path_factory.mktemp("source")
    allowed = [line[1:] for line in (ROOT / ".dockerignore").read_text().split() if line[0] == "!"]
    for name in allowed:
        (folder / name).parent.mkdir(exist_ok=True)
        if (ROOT / name).is_dir():
            shutil.copytree(
                ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__")
            )
        else:
            shutil.copy(ROOT / name, folder / name)
    program("git")
    git = "git init -q && git add . && git -c user.name=t -c user.email=t@example.org commit -qm t"
    subprocess.run(git, shell=True, cwd=folder, check=True)
    return folder


def install(requirement, folder):
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    subprocess.run(
        [folder / "bin/pip", "install", "--quiet", "--no-compile", requirement],
        check=True,
        cwd=folder,
    )
    assert not list(folder.glob("lib/*/site-packages/torch"))
    return folder / "bin"


@pytest.mark.slow
def test_an_install_from_git_serves_a_real_forecast(source, shared, tmp_path):
    tools, port = install(f"git+file://{source}", tmp_path / "venv"), free_port()
    with running(
        [tools / "tecast", "serve", "--archive", shared / "gim", "--port", port],
        tmp_path / "log",
        cwd=tmp_path,
    ):
        latest = wait_for_ok(f"http://127.0.0.1:{port}/forecast/latest").json()
        assert (latest["day"], latest["stale"], latest["simulated"]) == ("2025-03-31", True, False)
        for path in ("", "static/vendor/lit.js", "static/coastlines.json", "docs"):
            assert httpx.get(f"http://127.0.0.1:{port}/{path}").is_success
    refused = subprocess.run(
        [tools / "tecast", "train"], capture_output=True, text=True, cwd=tmp_path
    )
    assert "needs PyTorch" in refused.stderr


@pytest.mark.slow
def test_composes_own_commands_serve_a_forecast_from_the_built_wheel(source, postgres, tmp_path):
    subprocess.run(
        [sys.executable, "-m", "build", "--outdir", tmp_path, source],
        check=True,
        capture_output=True,
    )
    tools, services = (
        install(next(tmp_path.glob("*.whl")), tmp_path / "venv"),
        compose("demo")["services"],
    )
    wanted = {
        path.relative_to(source / top)
        for top in ("model", "service")
        for path in (source / top).rglob("*.*")
    }
    assert [
        path
        for path in wanted
        if not next((tmp_path / "venv").glob(f"lib/*/site-packages/{path}"), None)
    ] == []
    database = postgres.new_database().rpartition("/")[2]

    def environment(name):
        """Only the address and the password of Postgres differ from the file's."""
        given = services[name]["environment"]
        url = given["TECAST_DATABASE_URL"].replace(
            "postgres:5432/tecast", f"127.0.0.1:{postgres.port}/{database}"
        )
        assert given["PGPASSWORD"] == services["postgres"]["environment"]["POSTGRES_PASSWORD"]
        return given | {
            "TECAST_DATABASE_URL": url,
            "PGPASSWORD": "secret",
            "TECAST_HOST": "127.0.0.1",
        }

    def start(name, **more):
        log = tmp_path / f"{name}{more.get('TECAST_PORT', '')}.log"
        return running(
            [tools / "tecast", *services[name]["command"]], log, environment(name) | more, tmp_path
        )

    def healthy(name, port=8000):
        first, *rest = (
            part.replace("8000", str(port)) for part in services[name]["healthcheck"]["test"][1:]
        )
        with running([tools / first, *rest], tmp_path / "check.log", environment(name)) as check:
            return check.wait() == 0

    with start("migrate") as migration:
        assert migration.wait() == 0
    ports = [free_port(), free_port()]
    assert not healthy("worker") and not healthy("api", ports[0])
    with ExitStack() as stack:
        stack.enter_context(start("worker"))
        for port in ports:
            stack.enter_context(start("api", TECAST_PORT=str(port)))
        wait_until(
            lambda: "issued a" in (tmp_path / "worker.log").read_text() and healthy("worker"), 600
        )
        first, second = (wait_for_ok(f"http://127.0.0.1:{port}/forecast/today") for port in ports)
        assert (
            first.content == second.content
            and first.json()["simulated"]
            and healthy("api", ports[1])
        )
    password = services["grafana"]["environment"]["GRAFANA_DB_PASSWORD"]
    with psycopg.connect(
        postgres.url(database), user="tecast_grafana", password=password
    ) as grafana:
        assert grafana.execute("SELECT stale, data FROM grafana_service").fetchone() == (
            False,
            "simulated",
        )


@pytest.mark.parametrize("overrides", [[], ["gpu"], ["demo"]], ids=str)
def test_each_compose_variant_is_valid_and_closed_by_default(overrides):
    project = compose(*overrides)
    services = project["services"]
    published = {
        name: port["host_ip"] for name, one in services.items() for port in one.get("ports", [])
    }
    assert published == {"proxy": "127.0.0.1", "grafana": "127.0.0.1"}
    for name, one in services.items():
        assert "build" in one or one["image"].partition(":")[2][0].isdigit()
        assert "build" not in one or one["init"]
        assert name == "migrate" or (one["healthcheck"] and one["restart"] == "unless-stopped")
    assert (services["worker"]["environment"].get("TECAST_DEVICE") == "cuda") == (
        overrides == ["gpu"]
    )
    assert project["volumes"]["postgres"]["name"].startswith("tecast-demo") == (
        overrides == ["demo"]
    )


def test_hadolint_passes_the_dockerfile():
    linted = subprocess.run(
        [BIN / "hadolint", ROOT / "docker/Dockerfile"], capture_output=True, text=True
    )
    assert linted.returncode == 0, linted.stdout


def test_nginx_proxies_with_the_composed_configuration(simulated, tmp_path):
    port = free_port()
    with serving(simulated.app) as api:
        site = (
            (ROOT / "docker/nginx.conf")
            .read_text()
            .replace("http://api:8000", api)
            .replace("8080", f"127.0.0.1:{port}")
        )
        scratch = "".join(
            f"{kind}_temp_path .;" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        )
        (tmp_path / "conf").write_text(
            f"daemon off; master_process off; pid pid; events {{}} http {{ {scratch} {site} }}"
        )
        with running(
            [program("nginx", "/usr/sbin"), "-p", tmp_path, "-c", "conf", "-e", "stderr"],
            tmp_path / "log",
        ):
            path = "/forecast/latest?lead_day=2"
            assert (
                wait_for_ok(f"http://127.0.0.1:{port}{path}").content == simulated.get(path).content
            )
            assert httpx.post(f"http://127.0.0.1:{port}/no-webhook").status_code == 204


@pytest.mark.slow
def test_the_systemd_how_to_gives_a_unit_that_verifies_and_serves(source, tmp_path):
    program("systemd-analyze")
    places = {"/opt/tecast": f"{tmp_path}/opt", "/etc/systemd/system": str(tmp_path)}
    unit = (ROOT / "systemd/tecast.service").read_text().replace("/opt/tecast", f"{tmp_path}/opt")
    clone = shutil.copytree(source, tmp_path / "clone")
    (clone / "systemd").mkdir()
    (clone / "systemd/tecast.service").write_text(unit)
    [(_, commands)] = blocks("systemd", places | {"python3 -m": f"{sys.executable} -m"})
    done = subprocess.run(["bash", "-ec", commands], cwd=clone, capture_output=True, text=True)
    # A wrong line in a unit is only a warning.
    assert done.returncode == 0 and "tecast.service" not in done.stderr, done.stderr
    lines = dict(line.split("=", 1) for line in unit.splitlines() if "=" in line)
    env = dict(
        pair.replace("%S", str(tmp_path)).split("=") for pair in lines["Environment"].split()
    )
    env |= {"TECAST_ARCHIVE": "simulated", "TECAST_PORT": str(port := free_port())}
    with running(lines["ExecStart"].split(), tmp_path / "log", env, "/") as server:
        wait_for_ok(f"http://127.0.0.1:{port}/ready")
        server.terminate()
        assert server.wait(60) == 0 and (tmp_path / "tecast/tecast.db").exists()
