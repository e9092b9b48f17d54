"""Runs a script before and after its fixes, and says what the fixes did."""

from __future__ import annotations

import difflib
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Literal

from devlint.runtime.faults import Fault
from devlint.runtime.observation import Observation
from devlint.runtime.output_changes import Change, output_changes
from devlint.runtime.program import Program
from devlint.runtime.protection import Protection, protect
from devlint.runtime.runner import Runner
from devlint.runtime.scenario import Scenario

Verdict = Literal[
    "fixed",
    "already fine",
    "not fixed",
    "broken by the fix",
    "changed by the fix",
    "inconclusive",
    "not supported",
    "interrupted",
]
_MOST_RUNS_OF_EACH = 3
_MOST_ROUNDS_OF_MENDING = 25


@dataclass(frozen=True)
class Rewrite:
    original: bytes
    fixed: bytes

    def diff(self, label: str) -> str:
        before, after = (
            [f"{line}\n" for line in text.decode(errors="replace").splitlines()]
            for text in (self.original, self.fixed)
        )
        return "".join(difflib.unified_diff(before, after, f"a/{label}", f"b/{label}"))

    def moved_lines(self) -> set[tuple[int, int]]:
        """The old and the new number of each line; for an edited one, all that it may have."""
        matcher = difflib.SequenceMatcher(None, self.original.splitlines(), self.fixed.splitlines())
        moved: set[tuple[int, int]] = set()
        for kind, start, end, new_start, new_end in matcher.get_opcodes():
            old, new = range(start + 1, end + 1), range(new_start + 1, new_end + 1)
            if kind == "equal":
                moved.update(zip(old, new, strict=True))
            else:
                moved.update((before, after) for before in old for after in new)
        return moved


Fixer = Callable[[Collection[Path]], Mapping[Path, Rewrite]]
"""Takes the source files that have been loaded to the rewrites of these, and maybe of others."""
Mender = Callable[[Collection[Fault], Mapping[Path, bytes]], Mapping[Path, Rewrite]]
"""Takes the faults of a run, and the texts that it read in place of files, to rewrites of those."""


@dataclass(frozen=True)
class Verification:
    before: Observation
    after: Observation | None
    """None if there was nothing to fix, or the first run settled nothing."""
    rewrites: Mapping[Path, Rewrite]
    """Of the files that were loaded."""
    protection: Protection
    changes: tuple[Change, ...] = ()
    """What the fix changed in the output of a script that passes on the same devices."""
    contradiction: Observation | None = None
    """A repeated run that did not end as the same code had before."""

    @property
    def loaded(self) -> list[Path]:
        return sorted({*self.before.modules, *(self.after or self.before).modules})

    @property
    def verdict(self) -> Verdict:
        before, after = self.before.outcome, (self.after or self.before).outcome
        outcomes = (before, after, self.contradiction and self.contradiction.outcome)
        if "interrupted" in outcomes:
            return "interrupted"
        if "not-supported" in outcomes:
            return "not supported"
        if self.contradiction:
            return "inconclusive"
        if self.changes:
            return "changed by the fix"
        if self.broken_tests:
            return "broken by the fix"
        if before == "passed":
            return "already fine" if after == "passed" else "broken by the fix"
        is_fixed = self._mends_tests if self.before.tests else after == "passed"
        return "fixed" if is_fixed else "not fixed"

    @property
    def broken_tests(self) -> list[str]:
        """Those that passed, and now fail or are skipped."""
        if self.after is None:
            return []
        broken = self.before.tests_that("passed") - self.after.tests_that("passed")
        # A run that was stopped says nothing of the tests that it never reached.
        return sorted(
            broken & self.after.tests.keys() if "timeout" in self.after.categories else broken
        )

    @property
    def _mends_tests(self) -> bool:
        """A suite may keep failures that have nothing to do with devices, but gain none."""
        if self.after is None or not self.after.tests:
            return False
        failed, still = self.before.tests_that("failed"), self.after.tests_that("failed")
        unrelated = {name for name in failed if self.before.tests[name].fault is None}
        # A module that could not be collected has given way to its tests.
        collected = {name for name in failed if "::" not in name} - self.after.tests.keys()
        mended = failed & self.after.tests_that("passed") | collected
        return (
            self.after.categories <= {"failed-tests"}
            and still <= unrelated
            and failed - unrelated <= mended
            and bool(mended or not failed)
        )

    @property
    def devices_changed(self) -> bool:
        return self.after is not None and _devices(self.before) != _devices(self.after)

    @property
    def output_changed(self) -> bool:
        """Whether two passing runs printed different things, for whatever reason."""
        return bool(self.changes) or (
            self.verdict == "already fine"
            and self.after is not None
            and self.after.stdout != self.before.stdout
        )


def _devices(seen: Observation) -> set[tuple[int, int | None, int]]:
    return {(p.node, p.local_rank, gpu) for p in seen.processes for gpu in p.gpus}


def verify(
    runner: Runner,
    program: Program,
    scenario: Scenario,
    fixer: Fixer,
    project: Path,
    also_protected: Collection[Path] = (),
    mender: Mender | None = None,
) -> Verification:
    protection = protect(project, Path.cwd(), also_protected)
    run = partial(
        runner.run,
        program,
        scenario,
        project=project,
        protection=protection,
        proposes_fixes=mender is not None,
    )
    result = Verification(run(), None, {}, protection)
    loaded: set[Path] = set()
    texts: dict[Path, bytes] = {}
    mended: dict[Path, Rewrite] = {}
    rounds = 0
    # A run that gets further may import modules, and meet faults, that the last never reached.
    while (latest := result.after or result.before).outcome in ("passed", "failed"):
        loaded.update(latest.modules)
        available = {**fixer(sorted(loaded)), **mended}
        result = replace(result, rewrites={p: available[p] for p in loaded & available.keys()})
        wanted = {path: rewrite.fixed for path, rewrite in available.items()}
        if any(texts.get(path) != wanted.get(path) for path in loaded):
            texts = wanted
            result = replace(result, after=run(rewritten=texts))
            continue
        rounds += 1
        if mender is None or not latest.faults or rounds > _MOST_ROUNDS_OF_MENDING:
            break
        # Only virtual GPUs know where a tensor came from. The proof is still the real ones'.
        seen = latest if latest.backend == "virtual" else run(rewritten=texts, is_virtual=True)
        proposed = {p: each for p, each in mender(seen.faults, texts).items() if p in loaded}
        if not proposed:
            break
        for path, rewrite in proposed.items():
            mended[path] = Rewrite(available.get(path, rewrite).original, rewrite.fixed)
    if result.verdict in ("fixed", "broken by the fix"):
        # Chance, or something that a run left outside the protection, could give the same result.
        again = run()
        return result if _ends_alike(result, again) else _contradicted(result, again)
    if result.verdict == "already fine" and not result.devices_changed:
        return _compare_output(result, run, partial(run, rewritten=texts))
    return result


def _ends_alike(result: Verification, again: Observation) -> bool:
    """In a suite, the tests that the verdict rests on must do as they did."""
    before = result.before
    if result.broken_tests:
        return set(result.broken_tests) <= again.tests_that("passed")
    if before.tests and result.after is not None:
        mended = before.tests_that("failed") - result.after.tests_that("failed")
        if mended and not mended & again.tests_that("failed"):
            return False
    return again.outcome == before.outcome


def _contradicted(result: Verification, again: Observation) -> Verification:
    return replace(result, contradiction=again)


def _compare_output(
    result: Verification,
    run_original: Callable[[], Observation],
    run_fixed: Callable[[], Observation],
) -> Verification:
    """Run the two by turns for as long as a difference holds, so that a clock passes both."""
    if result.after is None:
        return result
    moved = {pair for rewrite in result.rewrites.values() for pair in rewrite.moved_lines()}
    originals, fixed = [result.before], [result.after]
    while (changes := output_changes(originals, fixed, moved)) and len(fixed) < _MOST_RUNS_OF_EACH:
        runs, run = (fixed, run_fixed) if len(fixed) < len(originals) else (originals, run_original)
        runs.append(run())
        if runs[-1].outcome != "passed":
            return _contradicted(result, runs[-1])
    return replace(result, changes=tuple(changes))
