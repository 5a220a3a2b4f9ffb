"""`make run` on Pythons that do not fit, and the wheels that other platforms need."""

import os
import shutil
import subprocess
import sys
import tomllib

import pytest

from support import ROOT, program


@pytest.fixture
def make(tmp_path):
    """Runs make in a copy whose every install fails at once, as it has no package index."""
    for name in ("Makefile", "pyproject.toml", "model/tecast/__init__.py"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, tmp_path / name)
    env = {"PATH": os.environ["PATH"], "PIP_CONFIG_FILE": os.devnull, "PIP_NO_INDEX": "1"}
    return lambda *arguments: subprocess.run(
        [program("make"), *arguments], cwd=tmp_path, env=env, capture_output=True, text=True
    )


def python_of_version(path, version):
    path.parent.mkdir(parents=True, exist_ok=True)
    check = f"import sys; sys.version_info = {version}; exec(sys.argv[1])"
    path.write_text(f'#!/bin/sh\nexec "{sys.executable}" -c "{check}" "$2"\n')
    path.chmod(0o755)
    return path


@pytest.mark.parametrize("version", [(3, 9, 18), (3, 10, 13), (3, 15, 0)], ids=str)
def test_a_python_that_does_not_fit_gets_one_line_and_leaves_nothing(make, tmp_path, version):
    done = make("run", f"PYTHON={python_of_version(tmp_path / 'python', version)}")
    assert done.returncode and done.stderr.count("\n") == 1 and "3.11 to 3.14" in done.stderr
    assert not (tmp_path / ".venv").exists()


def test_the_first_python_that_fits_replaces_an_environment_that_does_not(make, tmp_path):
    old = python_of_version(tmp_path / ".venv/bin/python", (3, 9, 18))
    for name in ("bin/pip", ".serve"):
        (tmp_path / ".venv" / name).touch()
    plan = make("--dry-run", "run", f"PYTHON=absent {old} {sys.executable}").stdout
    assert f"{sys.executable} -m venv --clear .venv" in plan and "--editable" in plan


def test_an_environment_that_works_is_kept(make, tmp_path):
    python_of_version(tmp_path / ".venv/bin/python", (3, 12, 1))
    (tmp_path / ".venv/bin/pip").touch()
    plan = make("--dry-run", "run").stdout
    assert "-m venv" not in plan and "--editable" in plan


@pytest.mark.slow
def test_a_failed_first_install_does_not_bind_the_retry_to_its_python(make):
    assert make("run", f"PYTHON={sys.executable}").returncode
    assert "-m venv --clear" in make("--dry-run", "run", f"PYTHON={sys.executable}").stdout


@pytest.mark.slow
@pytest.mark.parametrize(
    ("platform", "python"),
    [
        ("macosx_13_0_arm64", "3.11"),
        ("macosx_13_0_x86_64", "3.13"),
        ("macosx_14_0_arm64", "3.14"),
        ("macosx_14_0_x86_64", "3.12"),
    ],
)
def test_every_dependency_has_a_wheel_for_macos(platform, python, tmp_path):
    needed = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    options = (
        f"--quiet --dry-run --only-binary :all: --platform {platform} --python-version {python}"
    )
    pip = [sys.executable, "-m", "pip", "install", *options.split(), "--target", tmp_path]
    done = subprocess.run([*pip, *needed], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
