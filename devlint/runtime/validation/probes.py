"""The probes: facts about CUDA that both back ends must show."""

from __future__ import annotations

import ast
import tempfile
from dataclasses import dataclass
from pathlib import Path

from devlint.runtime.runner import Runner
from devlint.runtime.scenario import Scenario

PROGRAM = Path(__file__).with_name("probe_program.py")


@dataclass(frozen=True)
class Probe:
    name: str
    number: int
    gpus: int = 1
    ranks: int | None = None
    needs: tuple[str, ...] = ()
    touches: tuple[int, ...] | None = None
    """The GPUs that the report must hold against the program, where that is the point."""

    @property
    def scenario(self) -> Scenario:
        return Scenario(self.gpus, self.ranks, arguments=(self.name,), timeout=60)


def discover() -> list[Probe]:
    """Read from the program's decorators, as importing it would import torch."""
    return [
        Probe(
            function.name,
            *map(ast.literal_eval, call.args),
            **{str(keyword.arg): ast.literal_eval(keyword.value) for keyword in call.keywords},
        )
        for function in ast.parse(PROGRAM.read_bytes()).body
        if isinstance(function, ast.FunctionDef)
        for call in function.decorator_list
        if isinstance(call, ast.Call) and ast.unparse(call.func) == "probe"
    ]


def check(runner: Runner, probe: Probe) -> str | None:
    """What contradicts the probe, if anything."""
    with tempfile.TemporaryDirectory(prefix="devlint-probe-") as scratch:
        seen = runner.run(PROGRAM, probe.scenario, cwd=Path(scratch))
    if seen.outcome == "interrupted":
        raise KeyboardInterrupt
    if seen.problems:
        first = seen.problems[0]
        return f"line {first.line and first.line.number}: {first.category}: {first.message}"
    if probe.touches is not None and seen.gpus != set(probe.touches):
        return f"reported GPUs {sorted(seen.gpus)}, not {list(probe.touches)}"
    return None
