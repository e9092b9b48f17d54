import dataclasses
import json
import re
from pathlib import Path

import pytest

from devlint.catalogue import all_rules
from devlint.runtime.scenario import CannotRun
from devlint.runtime.validation import jobs, records, table

ROOT = Path(__file__).parents[2]
FIXTURE = """\
# fails (exception): --gpus 2 -- 0
# works: --gpus 1 -- 1
import sys
print(1 // int(sys.argv[1]))
"""


FORMAT_1 = {
    "format": 1,
    "date": "2026-12-25",
    "backend": "virtual",
    "real_hardware": False,
    "gpu_model": None,
    "gpu_count": 0,
    "driver": None,
    "torch": "2.11.0",
    "python": "3.11.7",
    "results": [
        {
            "name": "availability-ignores-config/founding_zero_gpus_requested.py",
            "scenario": "fails (mixed-devices): --gpus 1 --expect cpu -- --num-gpus 0",
            "sha256": "f106ce11b5d8d669f47a17720da32e9e6806dfcfceb2e43a6e4d92f4878890a8",
            "outcome": "passed",
            "detail": None,
        },
        {
            "name": "probe 35",
            "scenario": "barrier_ignores_current",
            "sha256": "dc3ca9c19003fd63f27ca5ddba138ca258567962a77a4012a8858e4e12823cce",
            "outcome": "not run",
            "detail": "needs 2 GPUs",
        },
    ],
}


@pytest.fixture
def checkout(tmp_path, write, monkeypatch):
    """A checkout with one fixture, and no probes."""
    write(FIXTURE, "tests/fixtures/some-rule/case.py")
    write("print(1)", "tests/fixtures/some-rule/case.fixed.py")
    monkeypatch.setattr(jobs.probes, "discover", list)
    monkeypatch.setattr(jobs.operand_probes, "discover", list)
    return tmp_path


def record_of(checkout, outcomes, used_gpu=(True, True), **changes):
    results = [
        records.Result(job.name, job.scenario, job.sha256, outcome, None, used)
        for job, outcome, used in zip(
            jobs.all_jobs(checkout / table.FIXTURES), outcomes, used_gpu, strict=True
        )
    ]
    record = records.Record(2, "2026-01-01", "cuda", True, "X1", 2, "1.0", "2.13", "3.12", results)
    record = dataclasses.replace(record, **changes)
    record.write(checkout / table.RECORDS / record.file_name)
    return record


def row(checkout):
    return next(line for line in table.render(checkout).splitlines() if "some-rule" in line)


def test_the_table_in_the_docs_is_current():
    advice = "run: python -m devlint.runtime.validation --backend virtual"
    assert (ROOT / table.PAGE).read_text("utf-8") == table.page_with_current_table(ROOT), advice


@pytest.mark.parametrize(
    ("outcomes", "changes", "cell"),
    [
        (["passed", "passed"], {}, "validated (2 of 2, 2 using a GPU)"),
        (["passed", "not run"], {}, "validated (1 of 2, 1 using a GPU)"),
        (["passed", "unfinished"], {}, "validated (1 of 2, 1 using a GPU)"),
        (["not run", "passed"], {}, "not yet"),
        (["passed", "failed"], {}, "**1 of 2 failed**"),
        (["passed", "passed"], {"real_hardware": False}, "not yet"),
        (["passed", "passed"], {"used_gpu": [False, False]}, "not yet"),
        (["passed", "passed"], {"used_gpu": [False, True]}, "validated (2 of 2, 1 using a GPU)"),
    ],
)
def test_what_counts_as_validated_on_real_gpus(checkout, outcomes, changes, cell):
    record_of(checkout, outcomes, **changes)
    assert row(checkout) == f"| `some-rule` | not yet | {cell} |"


@pytest.mark.parametrize(
    ("name", "text", "cell"),
    [
        ("case.fixed.py", "print(2)", "not yet"),
        ("case.py", FIXTURE.replace("1 //", "2 //"), "not yet"),
        ("case.py", FIXTURE.replace("--gpus 2", "--gpus 3"), "not yet"),
        ("case.py", FIXTURE.replace("(exception)", "(no-gpu)"), "not yet"),
        ("case.py", FIXTURE.replace("-- 1", "--prints 1 -- 1"), "validated (1 of 2"),
        ("case.py", FIXTURE.replace("-- 1", "--env A=1 -- 1"), "validated (1 of 2"),
        ("case.py", FIXTURE.replace("-- 1", "-- 2"), "validated (1 of 2"),
        ("case.py", FIXTURE.replace("--gpus 2", "--gpus=2"), "validated (2 of 2"),
        ("case.py", FIXTURE.replace("]))", "]))  # expect: GPU101 error"), "validated (2 of 2"),
        ("case.fixed.py", '"""Why."""\n\nprint(\n    1,\n)', "validated (2 of 2"),
    ],
)
def test_a_result_lapses_only_when_what_runs_changes(checkout, write, name, text, cell):
    record_of(checkout, ["passed", "passed"])
    write(text, f"tests/fixtures/some-rule/{name}")
    assert row(checkout).startswith(f"| `some-rule` | not yet | {cell}")


def test_a_record_is_read_as_it_was_written(checkout):
    record = record_of(checkout, ["passed", "failed"], used_gpu=[False, True])
    [path] = (checkout / table.RECORDS).iterdir()
    assert records.read(path) == record


def test_a_record_of_format_1_opens_whole(checkout, write):
    record = records.read(write(json.dumps(FORMAT_1), "docs/records/old.json"))
    results = [{**result, "used_gpu": None} for result in FORMAT_1["results"]]
    assert dataclasses.asdict(record) == {**FORMAT_1, "results": results}
    listed = "- Virtual GPUs: torch 2.11.0, Python 3.11.7, 2026-12-25. 0 of its 1 results count."
    assert listed in table.render(checkout).splitlines()


@pytest.mark.parametrize("text", ["", "[]", '{"format": 1}', json.dumps({**FORMAT_1, "format": 3})])
def test_a_bad_record_is_named(write, text):
    with pytest.raises(CannotRun, match=r"bad\.json"):
        records.read(write(text, "bad.json"))


def test_a_write_that_breaks_off_leaves_the_record_before_it(checkout, monkeypatch):
    before = record_of(checkout, ["passed", "unfinished"])

    def half(path, text, encoding):
        path.write_bytes(text[: len(text) // 2].encode(encoding))
        raise OSError("disk full")

    monkeypatch.setattr(Path, "write_text", half)
    with pytest.raises(OSError, match="disk full"):
        record_of(checkout, ["passed", "passed"])
    assert [records.read(path) for path in (checkout / table.RECORDS).glob("*.json")] == [before]


def test_a_fixture_that_does_not_parse_is_named(checkout, write):
    write("print(", "tests/fixtures/some-rule/case.fixed.py")
    with pytest.raises(CannotRun, match=r"case\.fixed\.py: not valid Python"):
        table.render(checkout)


def test_what_needs_more_gpus_than_the_host_has_is_not_run(virtual, checkout):
    results = [job.perform(virtual, gpus=1) for job in jobs.all_jobs(checkout / table.FIXTURES)]
    assert [(r.outcome, r.detail, r.used_gpu) for r in results] == [
        ("not run", "needs 2 GPUs", None),
        ("passed", None, False),
    ]


def test_the_headline_fixes_and_the_probes_come_first():
    found = jobs.all_jobs(ROOT / table.FIXTURES)
    groups = list(dict.fromkeys(re.split("[/ ]", job.name)[0] for job in found))
    codes = {rule.name: rule.code for rule in all_rules()}
    assert {codes[name] for name in groups[:4]} == {"GPU101", "GPU102", "GPU201", "GPU301"}
    assert groups[4:6] == ["probe", "operands"]
