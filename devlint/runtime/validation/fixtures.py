"""Fixtures that declare scenarios in their comments, and the check of their fixes."""

from __future__ import annotations

import argparse
import hashlib
import re
import shlex
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

from devlint.runtime.categories import DEVICE_ERRORS, OTHER_FAILURES
from devlint.runtime.observation import Observation
from devlint.runtime.runner import Runner
from devlint.runtime.scenario import (
    CannotRun,
    Scenario,
    add_scenario_options,
    scenario_from,
    split_script_arguments,
)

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
    def twin(self) -> bytes | None:
        path = self.path.with_suffix(".fixed.py")
        return path.read_bytes() if path.exists() else None

    @property
    def digest(self) -> str:
        return digest(self.path.read_bytes() + b"\0" + (self.twin or b""))


def digest(text: bytes) -> str:
    return hashlib.sha256(text.replace(b"\r\n", b"\n")).hexdigest()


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
    own, arguments = split_script_arguments(shlex.split(match["options"]))
    options = parser.parse_args(own)
    return Case(declaration[2:], scenario_from(options, arguments), kinds, options.prints)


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


def _observe(runner: Runner, path: Path, case: Case, text: bytes | None) -> Observation:
    with tempfile.TemporaryDirectory(prefix="devlint-fixture-") as scratch:
        rewritten = None if text is None else {path: text}
        seen = runner.run(path, case.scenario, cwd=Path(scratch), rewritten=rewritten)
    if seen.outcome == "interrupted":
        raise KeyboardInterrupt
    return seen


def _misbehaviour(seen: Observation, case: Case) -> dict[str, str]:
    found = {problem.category: problem.message for problem in seen.problems}
    if not found and case.prints is not None and case.prints not in seen.stdout:
        found["wrong-output"] = f"printed {seen.stdout!r}, without {case.prints!r}"
    return found


def _describe(found: dict[str, str]) -> str:
    return "; ".join(f"{kind}: {message}" for kind, message in found.items()) or "nothing wrong"


def check(runner: Runner, fixture: Fixture, case: Case, fixed: bytes | None) -> str | None:
    """What contradicts the declaration, if anything. `fixed` is None where there is no fix."""
    before = _observe(runner, fixture.path, case, None)
    found = _misbehaviour(before, case)
    if case.kinds and not case.kinds & found.keys():
        wanted = " or ".join(sorted(case.kinds))
        return f"the original should show {wanted}, but shows {_describe(found)}"
    if not case.kinds and found:
        return f"the original should work, but shows {_describe(found)}"
    if not case.kinds and not before.stdout.strip():
        return "the original prints no result to compare"
    if fixed is None:
        return None
    after = _observe(runner, fixture.path, case, fixed)
    if found := _misbehaviour(after, case):
        return f"the fixed program shows {_describe(found)}"
    if not case.kinds and after.stdout != before.stdout:
        return f"the fix changed the output from {before.stdout!r} to {after.stdout!r}"
    return None
