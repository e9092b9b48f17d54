"""What fixtures and probes share: a run in an empty directory, and the verdict on it."""

from __future__ import annotations

import tempfile
from dataclasses import dataclass
from pathlib import Path

from devlint.runtime.observation import Observation
from devlint.runtime.runner import Runner
from devlint.runtime.scenario import Scenario


@dataclass(frozen=True)
class Verdict:
    contradiction: str | None
    """What went against the declaration or the probe, if anything."""
    used_gpu: bool


def observe(
    runner: Runner, path: Path, scenario: Scenario, text: bytes | None = None
) -> Observation:
    """Run the program at `path`, or `text` in its place."""
    with tempfile.TemporaryDirectory(prefix="devlint-trial-") as scratch:
        rewritten = None if text is None else {path: text}
        seen = runner.run(path, scenario, cwd=Path(scratch), rewritten=rewritten)
    if seen.outcome == "interrupted":
        raise KeyboardInterrupt
    return seen
