"""Holds the GPUs that were touched against `--expect`."""

from __future__ import annotations

from devlint.runtime.observation import Problem, Process
from devlint.runtime.scenario import Scenario


def _allowed_gpu(process: Process, scenario: Scenario) -> int | None:
    return (process.local_rank or 0) if scenario.expect == "local-rank" else scenario.expected_gpu


def stray_touches(processes: list[Process], scenario: Scenario) -> list[Problem]:
    if scenario.expect is None:
        return []
    problems = []
    for process in processes:
        allowed = _allowed_gpu(process, scenario)
        wanted = "the CPU only" if allowed is None else f"GPU {allowed} only"
        for gpu in sorted(process.gpus - {allowed}):
            first = next(t for t in process.touches if t.gpu == gpu and t.use != "peer")
            message = f"used GPU {gpu}; expected {wanted}"
            problems.append(Problem("wrong-device", message, process.name, first.line))
    return problems


def idle_gpus(processes: list[Process], scenario: Scenario) -> list[Problem]:
    """Staying off the wrong GPU is not enough: the work has to reach the right one."""
    owners: dict[tuple[int, int], str] = {}
    for process in processes:
        allowed = _allowed_gpu(process, scenario)
        if allowed is not None and (process.launched or process.local_rank is not None):
            owners[process.node, allowed] = process.name
    used = {(p.node, t.gpu) for p in processes for t in p.touches if t.use == "tensors"}
    return [
        Problem("wrong-device", f"put no tensor on GPU {gpu}", name)
        for (node, gpu), name in owners.items()
        if (node, gpu) not in used
    ]
