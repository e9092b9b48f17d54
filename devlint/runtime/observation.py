"""What was seen in a run. Both back ends report in this form."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from devlint.runtime.faults import Fault, Line, Note
from devlint.runtime.program import Program
from devlint.runtime.scenario import Scenario

Backend = Literal["cuda", "virtual"]
Use = Literal["tensors", "context", "peer"]
Outcome = Literal["passed", "failed", "not-supported", "interrupted"]


@dataclass(frozen=True)
class Touch:
    """The first use of one kind that a process made of a GPU."""

    gpu: int
    """The GPU's number on its node, whatever the script masked."""
    ordinal: int
    """The index by which the process knew it."""
    use: Use
    """`peer` is a context that torch opened for a copy between two other GPUs."""
    line: Line | None


@dataclass
class Process:
    name: str
    node: int
    rank: int | None = None
    local_rank: int | None = None
    touches: list[Touch] = field(default_factory=list)
    launched: bool = False
    """Started by devlint. Only such a process has a status and output, its children's included."""
    status: int | None = None
    """Negative for a signal, and None if devlint had to stop the process."""
    stdout: str = ""
    stderr: str = ""

    @property
    def gpus(self) -> set[int]:
        return {touch.gpu for touch in self.touches if touch.use != "peer"}


@dataclass(frozen=True)
class Problem:
    category: str
    """One of `categories`, or `wrong-device`, `not-supported` or `interrupted`."""
    message: str
    process: str | None = None
    line: Line | None = None
    notes: tuple[Note, ...] = ()
    faults: tuple[Fault, ...] = ()
    """The device errors behind it."""
    tests: tuple[str, ...] = ()
    """Those that it failed."""


@dataclass(frozen=True)
class Result:
    """Of one test, under pytest."""

    outcome: str
    """`passed`, `failed`, `skipped` or `expected to fail`."""
    fault: Fault | None = None
    limit: str | None = None
    """What the back end lacks, if that is why it was skipped."""


@dataclass
class Observation:
    program: Program
    scenario: Scenario
    backend: Backend
    torch: str
    gpu_model: str | None
    fallback: str | None
    """Why `auto` did not take real GPUs."""
    processes: list[Process]
    problems: list[Problem]
    modules: list[Path]
    """The project's source files that were loaded."""
    overlay_refusal: str | None = None
    """Why a protected run was made in a copy of the files."""
    tests: dict[str, Result] = field(default_factory=dict)

    @property
    def faults(self) -> list[Fault]:
        return [fault for problem in self.problems for fault in problem.faults]

    def tests_that(self, outcome: str) -> set[str]:
        return {name for name, result in self.tests.items() if result.outcome == outcome}

    @property
    def categories(self) -> set[str]:
        return {problem.category for problem in self.problems}

    @property
    def outcome(self) -> Outcome:
        if "interrupted" in self.categories:
            return "interrupted"
        if "not-supported" in self.categories:
            return "not-supported"
        return "failed" if self.problems else "passed"

    @property
    def gpus(self) -> set[int]:
        return {gpu for process in self.processes for gpu in process.gpus}

    @property
    def stdout(self) -> str:
        """Of all ranks, in order."""
        return "".join(process.stdout for process in self.processes)
