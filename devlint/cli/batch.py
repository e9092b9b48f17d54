"""Checks many files: from the cache where it can, and otherwise on every core."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace

from devlint.cli.progress import Progress
from devlint.driver.cache import Cache
from devlint.driver.checker import Checked, Checker
from devlint.driver.discovery import Target

DEFAULT_TIMEOUT = 300
_FILES_WORTH_A_WORKER = 12


def check_all(
    checker: Checker,
    cache: Cache | None,
    targets: Sequence[Target],
    jobs: int | None,
    *,
    keep_footprints: bool,
    timeout: int | None = None,
) -> list[Checked]:
    """The verdicts, in the order of `targets`."""
    results = {}
    with Progress("Checking", len(targets)) as progress:
        for checked in _verdicts(checker, cache, targets, jobs, timeout):
            kept = checked if keep_footprints else replace(checked, footprint=None)
            results[checked.target.path] = kept
            progress.advance()
    return [results[target.path] for target in targets]


def _verdicts(
    checker: Checker,
    cache: Cache | None,
    targets: Sequence[Target],
    jobs: int | None,
    timeout: int | None,
) -> Iterator[Checked]:
    missed = []
    for target in targets:
        if checked := checker.check_without_analysing(target):
            yield checked
        else:
            missed.append(target)
    jobs = min(jobs or min(_cores(), len(missed) // _FILES_WORTH_A_WORKER), len(missed))
    # Only another process can be stopped, so a limit that was asked for always gets one.
    if jobs > 1 or (timeout and missed):
        from devlint.cli.workers import check_in_workers

        yield from check_in_workers(
            checker, cache, missed, max(jobs, 1), timeout or DEFAULT_TIMEOUT
        )
    else:
        yield from map(checker.check, missed)


def _cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    # Windows cannot wait on more processes than this.
    return min(os.cpu_count() or 1, 60)
