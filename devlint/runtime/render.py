"""Observations and verifications as text and as JSON."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from devlint.runtime.faults import Line
from devlint.runtime.observation import Observation, Problem, Process
from devlint.runtime.program import Command, Module
from devlint.runtime.verification import Verification

_SHOWN_LINES = 20
_SHOWN_PATHS = 5
_SHOWN_TESTS = 1
_SHOWN_COLUMNS = 300
_OUTCOMES = ("passed", "failed", "skipped")
_CONTROL = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f]")


def _relative(path: Path) -> str:
    relative = os.path.relpath(path)
    return str(path) if relative.startswith("..") else relative


def _place(line: Line) -> str:
    return f"{_relative(line.path)}:{line.number}"


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def _clip(text: str) -> str:
    text = _CONTROL.sub("", text[: _SHOWN_COLUMNS * 4])
    return text if len(text) <= _SHOWN_COLUMNS else f"{text[:_SHOWN_COLUMNS]}..."


def _heading(seen: Observation) -> list[str]:
    scenario = seen.scenario
    parts = [_count(scenario.nodes, "node"), f"{_count(scenario.gpus, 'GPU')} per node"]
    if scenario.has_mps:
        parts[1] = "one MPS device and no CUDA"
    if scenario.distributed:
        parts.append(f"{_count(scenario.ranks_per_node, 'rank')} per node")
    hardware = seen.gpu_model if seen.backend == "cuda" else "simulated on the CPU"
    lines = [f"back end: {seen.backend} ({hardware}), torch {seen.torch}"]
    if seen.fallback:
        lines.append(f"fell back to virtual GPUs: {seen.fallback}")
    return [*lines, f"scenario: {', '.join(parts)}"]


def _output(seen: Observation) -> list[str]:
    lines = []
    for process in seen.processes:
        for label, text in (("stdout", process.stdout), ("stderr", process.stderr)):
            printed = text.splitlines()
            if printed:
                cut = f", last {_SHOWN_LINES} lines" if len(printed) > _SHOWN_LINES else ""
                lines.append(f"{process.name}, {label}{cut}:")
                lines += [f"  | {_clip(line)}".rstrip() for line in printed[-_SHOWN_LINES:]]
    return [*lines, ""] if lines else []


def _cell(process: Process, gpu: int) -> str:
    touches = [touch for touch in process.touches if touch.gpu == gpu]
    counted = [touch for touch in touches if touch.use != "peer"]
    if not counted:
        return "(opened by torch)" if touches else "-"
    use = "tensors" if any(touch.use == "tensors" for touch in counted) else "context"
    return f"{use} {_place(counted[0].line)}" if counted[0].line else use


def _state(process: Process, seen: Observation) -> str:
    own = [problem.category for problem in seen.problems if problem.process == process.name]
    if own:
        return own[0]
    if process.status and (seen.tests or not seen.scenario.distributed):
        return "failed"
    finished = process.status == 0 if process.launched else seen.categories <= {"wrong-device"}
    return "ok" if finished else "stopped" if process.launched else "-"


def _table(seen: Observation) -> list[str]:
    names = ["MPS"] * seen.scenario.has_mps or [f"GPU {gpu}" for gpu in range(seen.scenario.gpus)]
    gpus = range(len(names))
    rows = [["process", "node", *names, "result"]]
    for process in seen.processes:
        cells = [_cell(process, gpu) for gpu in gpus]
        rows.append([process.name, str(process.node), *cells, _state(process, seen)])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def _problem(problem: Problem) -> str:
    parts = [
        _place(problem.line) if problem.line else None,
        problem.category,
        problem.process,
        _clip(problem.message),
    ]
    lines = [": ".join(filter(None, parts))]
    for note in problem.notes:
        lines.append(f"  {_place(note.line)}: {note.message}" if note.line else f"  {note.message}")
    if problem.tests:
        lines.append(f"  {_count(len(problem.tests), 'test')}: {_first_few(problem.tests)}")
    return "\n".join([lines[0], *map(_clip, lines[1:])])


def _first_few(names: Sequence[str]) -> str:
    more = len(names) - _SHOWN_TESTS
    return ", ".join(names[:_SHOWN_TESTS]) + f" and {more} more" * (more > 0)


def _tests(seen: Observation) -> list[str]:
    counts = ", ".join(f"{len(seen.tests_that(outcome))} {outcome}" for outcome in _OUTCOMES)
    limits = Counter(result.limit for result in seen.tests.values() if result.limit)
    skips = [f"  {_count(n, 'test')} skipped for {_clip(limit)}" for limit, n in limits.items()]
    return [f"tests: {counts}", *skips] if seen.tests else []


def _result(seen: Observation) -> str:
    if seen.outcome == "not-supported":
        where = ", in a copy of its files" if seen.overlay_refusal else ""
        return f"not supported: the {seen.backend} back end cannot judge this script{where}"
    if seen.outcome == "passed":
        expect = seen.scenario.expect
        return f"passed: ran and met --expect {expect}" if expect else "passed: ran without error"
    if seen.outcome == "interrupted":
        return "interrupted"
    return f"failed: {', '.join(sorted(seen.categories))}"


def _body(seen: Observation) -> list[str]:
    problems = map(_problem, seen.problems)
    return [*_output(seen), *_table(seen), "", *problems, *_tests(seen), _result(seen)]


def run_text(seen: Observation) -> str:
    return "\n".join([*_heading(seen), "", *_body(seen)])


def _diff(verification: Verification) -> str:
    return "".join(
        rewrite.diff(_relative(path).lstrip("/"))
        for path, rewrite in sorted(verification.rewrites.items())
    )


def _some(paths: Sequence[Path]) -> str:
    more = len(paths) - _SHOWN_PATHS
    shown = ", ".join(_clip(_relative(path)) for path in paths[:_SHOWN_PATHS])
    return f"{shown} and {more} more" if more > 0 else shown


def _protection(verification: Verification) -> list[str]:
    lines = [f"protected: {_some(verification.protection.folders)}"]
    if refusal := verification.before.overlay_refusal:
        lines.append(f"fell back to a copy of the files: {refusal}")
    return lines


def _changes(verification: Verification) -> list[str]:
    if not verification.output_changed:
        return []
    if not verification.changes:
        if verification.devices_changed:
            return ["The two runs printed different output, on different devices; compare them."]
        return ["The two runs printed different output, but only in what varies without the fix."]
    lines = ["The fix changes the output, on the same devices:"]
    for change in verification.changes[:_SHOWN_LINES]:
        for sign, text in (("-", change.before), ("+", change.after)):
            if text is not None:
                lines.append(f"  {change.process}, {change.stream}: {sign} {_clip(text)}")
    if (more := len(verification.changes) - _SHOWN_LINES) > 0:
        lines.append(f"  and {_count(more, 'more line')}")
    return lines


def verify_text(
    verification: Verification,
    hint: str | None,
    passed_over: Sequence[Path] = (),
    written: Sequence[Path] = (),
) -> str:
    lines = [*_heading(verification.before), *_protection(verification), ""]
    if verification.rewrites:
        lines.append(_diff(verification))
    lines += ["== before ==", *_body(verification.before), ""]
    if verification.after is not None:
        lines += ["== after ==", *_body(verification.after), ""]
    elif verification.before.outcome in ("passed", "failed"):
        lines.append("No fix applies to the files that the script loaded.")
    if verification.contradiction is not None:
        lines += ["== repeated ==", *_body(verification.contradiction), ""]
    if verification.verdict == "inconclusive":
        lines.append(
            "The same code ended differently when it was run again. It depends on chance, or on "
            "something that a run left outside the protected folders; see --protect."
        )
    lines += _changes(verification)
    if passed_over:
        lines.append(f"Excluded or ignored, and so not fixed: {_some(passed_over)}")
    if broken := verification.broken_tests:
        lines.append(
            _clip(f"{_count(len(broken), 'test')} passed only before: {_first_few(broken)}")
        )
    if verification.verdict == "fixed" and verification.after and verification.after.problems:
        lines.append("The tests that still fail did so before, with no device error.")
    if written:
        lines.append(f"Wrote {_count(len(written), 'file')}: {_some(written)}")
    if hint:
        lines.append(hint)
    return "\n".join([*lines, f"verdict: {verification.verdict}"])


def _line_json(line: Line | None) -> dict[str, object]:
    return {"path": line and _relative(line.path), "line": line and line.number}


def run_json(seen: Observation) -> dict[str, object]:
    scenario, program = seen.scenario, seen.program
    return {
        "script": _relative(program) if isinstance(program, Path) else None,
        "module": program.name if isinstance(program, Module) else None,
        "command": program.name if isinstance(program, Command) else None,
        "backend": seen.backend,
        "fallback": seen.fallback,
        "gpu_model": seen.gpu_model,
        "torch": seen.torch,
        "scenario": {
            "gpus": scenario.gpus,
            "mps": scenario.has_mps,
            "ranks": scenario.ranks,
            "nodes": scenario.nodes,
            "expect": scenario.expect,
            "arguments": list(scenario.arguments),
        },
        "outcome": seen.outcome,
        "problems": [
            {"category": p.category, "message": p.message, "process": p.process}
            | _line_json(p.line)
            | {"notes": [{"message": n.message} | _line_json(n.line) for n in p.notes]}
            | {"tests": list(p.tests)}
            for p in seen.problems
        ],
        "tests": {each: len(seen.tests_that(each)) for each in _OUTCOMES} if seen.tests else None,
        "processes": [
            {
                "name": process.name,
                "node": process.node,
                "rank": process.rank,
                "local_rank": process.local_rank,
                "status": process.status,
                "touches": [
                    {"gpu": t.gpu, "ordinal": t.ordinal, "use": t.use} | _line_json(t.line)
                    for t in process.touches
                ],
                "stdout": process.stdout,
                "stderr": process.stderr,
            }
            for process in seen.processes
        ],
    }


def verify_json(
    verification: Verification, passed_over: Sequence[Path] = (), written: Sequence[Path] = ()
) -> dict[str, object]:
    return {
        "verdict": verification.verdict,
        "backend": verification.before.backend,
        "diff": _diff(verification),
        "output_changed": verification.output_changed,
        "changes": [asdict(change) for change in verification.changes],
        "passed_over": [_relative(path) for path in passed_over],
        "broken_tests": verification.broken_tests,
        "written": [_relative(path) for path in written],
        "protection": {
            "folders": [str(folder) for folder in verification.protection.folders],
            "method": "copy" if verification.before.overlay_refusal else "overlay",
            "fallback": verification.before.overlay_refusal,
        },
        "before": run_json(verification.before),
        "after": verification.after and run_json(verification.after),
        "repeated": verification.contradiction and run_json(verification.contradiction),
    }
