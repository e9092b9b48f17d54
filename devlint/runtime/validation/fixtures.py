"""Fixtures that declare scenarios in their comments, and the check of their fixes."""

from __future__ import annotations

import argparse
import ast
import re
import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

from devlint.runtime.agent.categories import DEVICE_ERRORS, OTHER_FAILURES
from devlint.runtime.observation import Observation
from devlint.runtime.runner import Runner
from devlint.runtime.scenario import (
    CannotRun,
    Scenario,
    add_scenario_options,
    on_target,
    scenario_from,
    split_script_arguments,
)
from devlint.runtime.validation import digests
from devlint.runtime.validation.trial import Verdict, observe

KINDS = frozenset([*DEVICE_ERRORS, *OTHER_FAILURES, "wrong-device", "wrong-output"])
_DECLARATION = re.compile(r"# (?:fails \((?P<kinds>[^)]*)\)|works):(?P<options>.*)")
_NEAR_MISS = re.compile(r"#\s*(fails|works)\s*(\(.*\))?\s*:")


@dataclass(frozen=True)
class Case:
    declaration: str
    scenario: Scenario
    kinds: frozenset[str]
    """The original must misbehave in one of these ways. Empty if it works."""
    prints: str | None


@dataclass(frozen=True)
class Fixture:
    path: Path
    cases: tuple[Case, ...]
    needs: tuple[str, ...]

    @property
    def rule(self) -> str:
        return self.path.parent.name

    @property
    def name(self) -> str:
        return f"{self.rule}/{self.path.name}"

    @property
    def twin_path(self) -> Path:
        return self.path.with_suffix(".fixed.py")

    @property
    def twin(self) -> bytes | None:
        return self.twin_path.read_bytes() if self.twin_path.exists() else None

    def digest(self, case: Case) -> str:
        programs = [_code(path) for path in (self.path, self.twin_path) if path.exists()]
        return digests.digest(
            programs, digests.launch(case.scenario), sorted(case.kinds), case.prints
        )


def _code(path: Path) -> object:
    try:
        return digests.code(ast.parse(path.read_bytes()))
    except (SyntaxError, ValueError) as error:
        raise CannotRun(f"{path}: not valid Python: {error}") from None


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise CannotRun(message)


def parse_case(declaration: str) -> Case:
    match = _DECLARATION.fullmatch(declaration)
    if match is None:
        raise CannotRun("write `# fails (KIND): OPTIONS` or `# works: OPTIONS`")
    kinds = frozenset(() if match["kinds"] is None else match["kinds"].split(" or "))
    if kinds - KINDS:
        raise CannotRun(f"unknown kind {min(kinds - KINDS)!r}; use {', '.join(sorted(KINDS))}")
    parser = _Parser(add_help=False, allow_abbrev=False)
    add_scenario_options(parser)
    parser.set_defaults(timeout=60)
    parser.add_argument("--prints")
    parser.add_argument("--target", choices=["mps"])
    own, arguments = split_script_arguments(shlex.split(match["options"]))
    options = parser.parse_args(own)
    scenario = scenario_from(options, arguments)
    scenario = on_target(scenario, options.target) if options.target else scenario
    return Case(declaration[2:], scenario, kinds, options.prints)


def load(path: Path) -> Fixture:
    cases: list[Case] = []
    needs: list[str] = []
    for number, line in enumerate(path.read_text("utf-8", "replace").splitlines(), start=1):
        if line.startswith("# needs:"):
            needs += line.split()[2:]
        elif _NEAR_MISS.match(line):
            try:
                cases.append(parse_case(line.rstrip()))
            except (CannotRun, ValueError) as error:
                raise CannotRun(f"{path}:{number}: {error}") from None
    return Fixture(path, tuple(cases), tuple(needs))


def discover(folder: Path) -> list[Fixture]:
    paths = sorted(path for path in folder.glob("*/*.py") if not path.name.endswith(".fixed.py"))
    return [fixture for fixture in map(load, paths) if fixture.cases]


def _misbehaviour(seen: Observation, case: Case) -> dict[str, str]:
    found = {problem.category: problem.message for problem in seen.problems}
    if not found and case.prints is not None and case.prints not in seen.stdout:
        found["wrong-output"] = f"printed {seen.stdout!r}, without {case.prints!r}"
    return found


def _describe(found: dict[str, str]) -> str:
    return "; ".join(f"{kind}: {message}" for kind, message in found.items()) or "nothing wrong"


def _against_original(before: Observation, case: Case) -> str | None:
    found = _misbehaviour(before, case)
    if case.kinds and not case.kinds & found.keys():
        wanted = " or ".join(sorted(case.kinds))
        return f"the original should show {wanted}, but shows {_describe(found)}"
    if not case.kinds and found:
        return f"the original should work, but shows {_describe(found)}"
    if not case.kinds and not before.stdout.strip():
        return "the original prints no result to compare"
    return None


def _against_fix(before: Observation, after: Observation, case: Case) -> str | None:
    if found := _misbehaviour(after, case):
        return f"the fixed program shows {_describe(found)}"
    if not case.kinds and after.stdout != before.stdout:
        return f"the fix changed the output from {before.stdout!r} to {after.stdout!r}"
    return None


def check(runner: Runner, fixture: Fixture, case: Case, fixed: bytes | None) -> Verdict:
    """Holds a fixture to a declaration. `fixed` is None where there is no fix."""
    before = observe(runner, fixture.path, case.scenario)
    contradiction = _against_original(before, case)
    if contradiction is not None or fixed is None:
        return Verdict(contradiction, bool(before.gpus))
    after = observe(runner, fixture.path, case.scenario, fixed)
    return Verdict(_against_fix(before, after, case), bool(before.gpus or after.gpus))
