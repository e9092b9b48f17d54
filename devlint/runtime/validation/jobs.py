"""Everything there is to run, with what matters most first."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from devlint.runtime.runner import Runner
from devlint.runtime.validation import fixtures, operand_probes, probes
from devlint.runtime.validation.records import Result
from devlint.runtime.validation.trial import Verdict

HEADLINE_RULES = (
    "hardcoded-device-index",
    "bare-cuda",
    "availability-ignores-config",
    "missing-set-device",
)
PROBE = "probe "
OPERAND_PROBE = "operands of "


@dataclass(frozen=True)
class Job:
    name: str
    scenario: str
    sha256: str
    gpus: int
    needs: tuple[str, ...]
    check: Callable[[Runner], Verdict]
    needs_mps: bool = False

    def unfinished(self, cause: str) -> Result:
        return Result(self.name, self.scenario, self.sha256, "unfinished", cause)

    def perform(self, runner: Runner, gpus: int | None) -> Result:
        """`gpus` is how many the host has, or None for virtual ones."""
        result = partial(Result, self.name, self.scenario, self.sha256)
        if gpus is not None and self.gpus > gpus:
            return result("not run", f"needs {self.gpus} GPUs")
        if gpus is not None and self.needs_mps:
            return result("not run", "needs a Mac")  # It would be virtual, in a real record.
        if missing := runner.missing_packages(self.needs):
            return result("not run", f"needs {', '.join(missing)}")
        verdict = self.check(runner)
        if verdict.contradiction is None:
            return result("passed", None, verdict.used_gpu)
        return result("failed", verdict.contradiction, verdict.used_gpu)


def _of_fixtures(chosen: list[fixtures.Fixture]) -> list[Job]:
    return [
        Job(
            fixture.name,
            case.declaration,
            fixture.digest(case),
            case.scenario.total_gpus,
            fixture.needs,
            partial(fixtures.check, fixture=fixture, case=case, fixed=fixture.twin),
            case.scenario.has_mps,
        )
        for fixture in chosen
        for case in fixture.cases
    ]


def _of_probes() -> list[Job]:
    return [
        Job(
            f"{PROBE}{probe.number}",
            probe.name,
            probe.digest,
            probe.gpus,
            probe.needs,
            partial(probes.check, probe=probe),
        )
        for probe in probes.discover()
    ] + [
        Job(
            f"{OPERAND_PROBE}{probe.name}",
            f"{len(probe.attempts)} calls",
            probe.digest,
            1,
            (),
            partial(operand_probes.check, probe=probe),
        )
        for probe in operand_probes.discover()
    ]


def all_jobs(fixture_folder: Path) -> list[Job]:
    found = fixtures.discover(fixture_folder)
    return [
        *_of_fixtures([fixture for fixture in found if fixture.rule in HEADLINE_RULES]),
        *_of_probes(),
        *_of_fixtures([fixture for fixture in found if fixture.rule not in HEADLINE_RULES]),
    ]
