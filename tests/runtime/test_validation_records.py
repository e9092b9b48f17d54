import dataclasses
import json
import subprocess
import sys
from pathlib import Path

import pytest

from devlint.runtime.scenario import CannotRun
from devlint.runtime.validation import records, table
from devlint.runtime.validation.__main__ import main

ROOT = Path(__file__).parents[2]
FIXTURE = """\
# fails (exception): --gpus 2 -- 0
# works: --gpus 1 -- 1
import sys
print(1 // int(sys.argv[1]))
"""


@pytest.fixture
def checkout(tmp_path, write, monkeypatch):
    """A checkout with one fixture, and no probes."""
    write(FIXTURE, "tests/fixtures/some-rule/case.py")
    write("print(1)", "tests/fixtures/some-rule/case.fixed.py")
    write("Before\n<!-- generated -->\n<!-- end -->\nAfter\n", "docs/validation.md")
    monkeypatch.setattr(records.probes, "discover", list)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def record_of(checkout, outcomes, **changes):
    jobs = records.all_jobs(checkout / table.FIXTURES)
    results = [
        records.Result(job.name, job.scenario, job.sha256, outcome, None)
        for job, outcome in zip(jobs, outcomes, strict=True)
    ]
    record = records.Record(1, "2026-01-01", "cuda", True, "X1", 2, "1.0", "2.13", "3.12", results)
    record = dataclasses.replace(record, **changes)
    record.write(checkout / table.RECORDS / record.file_name)


def row(checkout):
    return next(line for line in table.render(checkout).splitlines() if "some-rule" in line)


def test_the_table_in_the_docs_is_current():
    advice = "run: python -m devlint.runtime.validation --backend virtual"
    assert (ROOT / table.PAGE).read_text("utf-8") == table.page_with_current_table(ROOT), advice


@pytest.mark.parametrize(
    ("outcomes", "changes", "cell"),
    [
        (["passed", "passed"], {}, "validated (2 of 2)"),
        (["passed", "not run"], {}, "validated (1 of 2)"),
        (["not run", "passed"], {}, "not yet"),
        (["passed", "failed"], {}, "**1 of 2 failed**"),
        (["passed", "passed"], {"real_hardware": False}, "not yet"),
    ],
)
def test_what_counts_as_validated_on_real_gpus(checkout, outcomes, changes, cell):
    record_of(checkout, outcomes, **changes)
    assert row(checkout) == f"| `some-rule` | not yet | {cell} |"


def test_a_record_lapses_when_the_twin_changes(checkout, write):
    record_of(checkout, ["passed", "passed"])
    write("print(2)", "tests/fixtures/some-rule/case.fixed.py")
    assert row(checkout) == "| `some-rule` | not yet | not yet |"


@pytest.mark.parametrize("text", ["", "[]", '{"format": 1}', '{"format": 2}'])
def test_a_bad_record_is_named(write, text):
    with pytest.raises(CannotRun, match=r"bad\.json"):
        records.read(write(text, "bad.json"))


def test_the_command_writes_a_record_and_the_table(needs_torch, checkout, write):
    write("# needs: absent_package\n# works: --gpus 1\n", "tests/fixtures/other-rule/case.py")
    assert main(["--backend", "virtual", "--jobs", "1"]) == 0
    [path] = (checkout / table.RECORDS).iterdir()
    record = json.loads(path.read_text())
    assert (record["backend"], record["real_hardware"]) == ("virtual", False)
    assert [(result["outcome"], result["detail"]) for result in record["results"]] == [
        ("not run", "needs absent_package"),
        ("passed", None),
        ("passed", None),
    ]
    page = (checkout / table.PAGE).read_text()
    assert "| `some-rule` | validated (2 of 2) | not yet |" in page
    assert "No run on real GPUs is recorded" in page


def test_what_needs_more_gpus_than_the_host_has_is_not_run(virtual, checkout):
    results = [records.perform(job, virtual, gpus=1) for job in records.all_jobs(table.FIXTURES)]
    assert [(r.outcome, r.detail) for r in results] == [
        ("not run", "needs 2 GPUs"),
        ("passed", None),
    ]


def test_the_command_needs_no_libcst_and_never_falls_back(needs_torch, checkout, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    program = (
        "import runpy, sys; sys.modules.update(libcst=None, pathspec=None, torch=None);"
        "runpy.run_module('devlint.runtime.validation', run_name='__main__')"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.returncode == 2
    assert done.stderr.startswith("error: torch finds no real GPU here")
    assert not (checkout / table.RECORDS).exists()
