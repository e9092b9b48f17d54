"""The table in docs/validation.md, generated from the records."""

from __future__ import annotations

import re
from pathlib import Path

from devlint.runtime.scenario import CannotRun
from devlint.runtime.validation import fixtures, records
from devlint.runtime.validation.jobs import OPERAND_PROBE, PROBE, Job, all_jobs
from devlint.runtime.validation.records import Record

PAGE = Path("docs/validation.md")
RECORDS = Path("docs/records")
FIXTURES = Path("tests/fixtures")
_GENERATED = re.compile(r"(?<=<!-- generated -->\n).*?(?=<!-- end -->)", re.DOTALL)


def _cell(jobs: list[Job], sources: list[Record]) -> str:
    """A result counts only while the code and the scenario are those that were run."""
    results = [result for record in sources for result in record.results]

    def among(digests: set[str]) -> list[Job]:
        return [job for job in jobs if job.sha256 in digests]

    if failed := among({r.sha256 for r in results if r.outcome == "failed"}):
        return f"**{len(failed)} of {len(jobs)} failed**"
    passed = among({r.sha256 for r in results if r.outcome == "passed"})
    on_gpu = among({r.sha256 for r in results if r.outcome == "passed" and r.used_gpu})
    # That a fix breaks nothing does not show that it mends anything, and a host's GPUs are no
    # evidence for a run that left them alone.
    if not on_gpu or all(job.scenario.startswith("works:") for job in passed):
        return "not yet"
    return f"validated ({len(passed)} of {len(jobs)}, {len(on_gpu)} using a GPU)"


def _source(record: Record, jobs: list[Job]) -> str:
    machine = "Virtual GPUs"
    if record.real_hardware:
        machine = f"{record.gpu_count} x {record.gpu_model}, driver {record.driver}"
    current = {job.sha256 for job in jobs}
    ran = [result for result in record.results if result.outcome in ("passed", "failed")]
    return (
        f"- {machine}: torch {record.torch}, Python {record.python}, {record.date}. "
        f"{sum(result.sha256 in current for result in ran)} of its {len(ran)} results count."
    )


def render(root: Path) -> str:
    found = [records.read(path) for path in sorted((root / RECORDS).glob("*.json"))]
    virtual = [record for record in found if record.backend == "virtual"]
    real = [record for record in found if record.real_hardware]
    jobs = all_jobs(root / FIXTURES)
    with_twin = {f.name for f in fixtures.discover(root / FIXTURES) if f.twin is not None}
    rules = sorted({path.parent.name for path in (root / FIXTURES).glob("*/*.fixed.py")})
    rows = {
        f"`{rule}`": [j for j in jobs if j.name in with_twin and j.name.startswith(f"{rule}/")]
        for rule in rules
    }
    rows["the probes"] = [job for job in jobs if job.name.startswith(PROBE)]
    rows["the operand probes"] = [job for job in jobs if job.name.startswith(OPERAND_PROBE)]
    lines = ["| Fix | On virtual GPUs | On real GPUs |", "|---|---|---|"]
    lines += [f"| {name} | {_cell(js, virtual)} | {_cell(js, real)} |" for name, js in rows.items()]
    lines.append("")
    lines += [_source(record, jobs) for record in (*virtual, *real)]
    if not real:
        lines.append("- No run on real GPUs is recorded.")
    return "\n".join(lines) + "\n"


def page_with_current_table(root: Path) -> str:
    table = render(root)
    page, count = _GENERATED.subn(lambda _: table, (root / PAGE).read_text(encoding="utf-8"))
    if count != 1:
        raise CannotRun(f"{PAGE} needs one pair of <!-- generated --> and <!-- end --> lines")
    return page
