import subprocess
from datetime import timedelta

import pytest

from support.processes import BIN, serving

# Values that exist, so that generated requests also reach the answers and not only the errors.
KNOWN = """
[parameters]
"path.day" = "2026-10-18"
"path.run_id" = "{run_id}"
"query.time" = "2026-10-18T05:30"
"body.time" = "2026-10-18T05:30"
"""
CONFORMANCE = ("status_code", "content_type", "response_schema")
CHECKS = ",".join(["not_a_server_error", *(f"{name}_conformance" for name in CONFORMANCE)])


@pytest.mark.slow
@pytest.mark.parametrize("config", ["", KNOWN], ids=["anything", "known days"])
def test_schemathesis_finds_no_500_and_nothing_outside_the_schema(simulated, tmp_path, config):
    run_id = simulated.json("/runs")["runs"][0]["run_id"]
    (tmp_path / "schemathesis.toml").write_text(config.format(run_id=run_id))
    with serving(simulated.app) as url:
        options = [
            "--checks",
            CHECKS,
            "--max-examples=20",
            "--seed=0",
            "--phases=examples,coverage,fuzzing",
        ]
        done = subprocess.run(
            [BIN / "schemathesis", "run", f"{url}/openapi.json", *options],
            cwd=tmp_path,
            capture_output=True,
            text=True,
        )
    assert done.returncode == 0, done.stdout[-6000:]


@pytest.mark.parametrize("days_later", [0, 400], ids=["current", "stale"])
def test_every_example_in_the_reference_works_as_it_stands(simulated, monkeypatch, days_later):
    """As Swagger UI sends it: with each example and default filled in."""
    monkeypatch.setattr(simulated.clock, "time", simulated.clock.time + timedelta(days_later))
    for path, methods in simulated.json("/openapi.json")["paths"].items():
        for method, operation in methods.items():
            values = {"path": {}, "query": {}}
            for one in operation.get("parameters", []):
                examples = [example["value"] for example in one.get("examples", {}).values()]
                assert examples or not one["required"], (path, one["name"])
                if (value := next(iter(examples), one["schema"].get("default"))) is not None:
                    values[one["in"]][one["name"]] = value
            body = operation.get("requestBody", {}).get("content", {}).get("application/json")
            answer = simulated.client.request(
                method,
                path.format(**values["path"]),
                params=values["query"],
                json=body and body["schema"]["examples"][0],
            )
            assert answer.is_success or (days_later and path == "/ready"), (path, answer.text)
