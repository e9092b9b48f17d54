"""Observations and verifications as text and as JSON."""

from __future__ import annotations

import os
import re
from pathlib import Path

from devlint.runtime.observation import Line, Observation, Problem, Process
from devlint.runtime.verification import Verification

_SHOWN_LINES = 20
_SHOWN_COLUMNS = 300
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
    finished = process.status == 0 if process.launched else seen.categories <= {"wrong-device"}
    return "ok" if finished else "stopped" if process.launched else "-"


def _table(seen: Observation) -> list[str]:
    gpus = range(seen.scenario.gpus)
    rows = [["process", "node", *(f"GPU {gpu}" for gpu in gpus), "result"]]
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
    return ": ".join(filter(None, parts))


def _result(seen: Observation) -> str:
    if seen.outcome == "not-supported":
        return f"not supported: the {seen.backend} back end cannot judge this script"
    if seen.outcome == "passed":
        expect = seen.scenario.expect
        return f"passed: ran and met --expect {expect}" if expect else "passed: ran without error"
    if seen.outcome == "interrupted":
        return "interrupted"
    return f"failed: {', '.join(sorted(seen.categories))}"


def _body(seen: Observation) -> list[str]:
    return [*_output(seen), *_table(seen), "", *map(_problem, seen.problems), _result(seen)]


def run_text(seen: Observation) -> str:
    return "\n".join([*_heading(seen), "", *_body(seen)])


def _diff(verification: Verification) -> str:
    return "".join(
        rewrite.diff(_relative(path).lstrip("/"))
        for path, rewrite in sorted(verification.rewrites.items())
    )


def verify_text(verification: Verification, hint: str | None) -> str:
    lines = [*_heading(verification.before), ""]
    if verification.rewrites:
        lines.append(_diff(verification))
    lines += ["== before ==", *_body(verification.before), ""]
    if verification.after is not None:
        lines += ["== after ==", *_body(verification.after), ""]
    elif verification.before.outcome in ("passed", "failed"):
        lines.append("No fix applies to the files that the script loaded.")
    if verification.output_changed:
        lines.append("The two runs printed different output; compare them above.")
    if hint:
        lines.append(hint)
    return "\n".join([*lines, f"verdict: {verification.verdict}"])


def _line_json(line: Line | None) -> dict[str, object]:
    return {"path": line and _relative(line.path), "line": line and line.number}


def run_json(seen: Observation) -> dict[str, object]:
    scenario = seen.scenario
    return {
        "script": _relative(seen.script),
        "backend": seen.backend,
        "fallback": seen.fallback,
        "gpu_model": seen.gpu_model,
        "torch": seen.torch,
        "scenario": {
            "gpus": scenario.gpus,
            "ranks": scenario.ranks,
            "nodes": scenario.nodes,
            "expect": scenario.expect,
            "arguments": list(scenario.arguments),
        },
        "outcome": seen.outcome,
        "problems": [
            {"category": p.category, "message": p.message, "process": p.process}
            | _line_json(p.line)
            for p in seen.problems
        ],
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


def verify_json(verification: Verification) -> dict[str, object]:
    return {
        "verdict": verification.verdict,
        "backend": verification.before.backend,
        "diff": _diff(verification),
        "output_changed": verification.output_changed,
        "before": run_json(verification.before),
        "after": verification.after and run_json(verification.after),
    }
