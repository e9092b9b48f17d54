"""The probes: facts about CUDA that both back ends must show."""

from __future__ import annotations

import ast
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from devlint.runtime.runner import Runner
from devlint.runtime.scenario import Scenario
from devlint.runtime.validation import digests
from devlint.runtime.validation.trial import Verdict, observe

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

    @property
    def digest(self) -> str:
        own = digests.with_dependencies(_parse(PROGRAM.read_bytes()), self.name)
        return digests.digest(digests.code(own), digests.launch(self.scenario))


@cache
def _parse(source: bytes) -> ast.Module:
    return ast.parse(source)


def discover() -> list[Probe]:
    """Read from the program's decorators, as importing it would import torch."""
    return [
        Probe(
            function.name,
            *map(ast.literal_eval, call.args),
            **{str(keyword.arg): ast.literal_eval(keyword.value) for keyword in call.keywords},
        )
        for function in _parse(PROGRAM.read_bytes()).body
        if isinstance(function, ast.FunctionDef)
        for call in function.decorator_list
        if isinstance(call, ast.Call) and ast.unparse(call.func) == "probe"
    ]


def check(runner: Runner, probe: Probe) -> Verdict:
    seen = observe(runner, PROGRAM, probe.scenario)
    contradiction = None
    if seen.problems:
        first = seen.problems[0]
        contradiction = (
            f"line {first.line and first.line.number}: {first.category}: {first.message}"
        )
    elif probe.touches is not None and seen.gpus != set(probe.touches):
        contradiction = f"reported GPUs {sorted(seen.gpus)}, not {list(probe.touches)}"
    return Verdict(contradiction, bool(seen.gpus))
