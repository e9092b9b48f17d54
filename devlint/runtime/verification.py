"""Runs a script before and after its fixes, and says what the fixes did."""

from __future__ import annotations

import difflib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from devlint.runtime.observation import Observation
from devlint.runtime.runner import Runner
from devlint.runtime.scenario import Scenario

Verdict = Literal[
    "fixed", "already fine", "not fixed", "broken by the fix", "not supported", "interrupted"
]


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


Fixer = Callable[[Iterable[Path]], Mapping[Path, Rewrite]]
"""Takes source files to the rewrites of those that it would change."""


@dataclass(frozen=True)
class Verification:
    before: Observation
    after: Observation | None
    """None if there was nothing to fix, or the first run settled nothing."""
    rewrites: Mapping[Path, Rewrite]

    @property
    def verdict(self) -> Verdict:
        before, after = self.before.outcome, (self.after or self.before).outcome
        if "interrupted" in (before, after):
            return "interrupted"
        if "not-supported" in (before, after):
            return "not supported"
        if before == "passed":
            return "already fine" if after == "passed" else "broken by the fix"
        return "fixed" if after == "passed" else "not fixed"

    @property
    def output_changed(self) -> bool:
        """Not part of the verdict: timings and unseeded numbers differ between any two runs."""
        return (
            self.verdict == "already fine"
            and self.after is not None
            and self.after.stdout != self.before.stdout
        )


def verify(
    runner: Runner, script: Path, scenario: Scenario, fixer: Fixer, project: Path
) -> Verification:
    before = runner.run(script, scenario, project=project)
    after: Observation | None = None
    rewrites: dict[Path, Rewrite] = {}
    seen: set[Path] = set()
    # A run that gets further may import modules that the one before it never reached.
    while (latest := after or before).outcome in ("passed", "failed"):
        fresh = sorted(set(latest.modules) - seen)
        seen.update(fresh)
        found = fixer(fresh) if fresh else {}
        if not found:
            break
        rewrites.update(found)
        texts = {path: rewrite.fixed for path, rewrite in rewrites.items()}
        after = runner.run(script, scenario, project=project, rewritten=texts)
    return Verification(before, after, rewrites)
