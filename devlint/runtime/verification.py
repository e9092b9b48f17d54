"""Runs a script before and after its fixes, and says what the fixes did."""

from __future__ import annotations

import difflib
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Literal

from devlint.runtime.observation import Observation
from devlint.runtime.output_changes import Change, output_changes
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
        if before == "passed":
            return "already fine" if after == "passed" else "broken by the fix"
        return "fixed" if after == "passed" else "not fixed"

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
    script: Path,
    scenario: Scenario,
    fixer: Fixer,
    project: Path,
    also_protected: Collection[Path] = (),
) -> Verification:
    protection = protect(project, Path.cwd(), also_protected)
    run = partial(runner.run, script, scenario, project=project, protection=protection)
    result = Verification(run(), None, {}, protection)
    loaded: set[Path] = set()
    texts: dict[Path, bytes] = {}
    # A run that gets further may import modules that the one before it never reached.
    while (latest := result.after or result.before).outcome in ("passed", "failed"):
        loaded.update(latest.modules)
        available = fixer(sorted(loaded))
        result = replace(result, rewrites={p: available[p] for p in loaded & available.keys()})
        wanted = {path: rewrite.fixed for path, rewrite in available.items()}
        if all(texts.get(path) == wanted.get(path) for path in loaded):
            break
        texts = wanted
        result = replace(result, after=run(rewritten=texts))
    if result.verdict in ("fixed", "broken by the fix"):
        # Chance, or something that a run left outside the protection, could give the same result.
        again = run()
        return result if again.outcome == result.before.outcome else _contradicted(result, again)
    if result.verdict == "already fine" and not result.devices_changed:
        return _compare_output(result, run, partial(run, rewritten=texts))
    return result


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
