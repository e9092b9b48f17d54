"""`devlint check --write-baseline`."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from devlint.catalogue import rule_with_duty
from devlint.cli.batch import check_all
from devlint.cli.terminal import emit
from devlint.driver.baseline import Baseline, identities
from devlint.driver.cache import Cache
from devlint.driver.checker import Checker
from devlint.driver.configuration import Configuration
from devlint.driver.discovery import Target
from devlint.driver.selection import enabled_codes
from devlint.driver.writing import NotWritten, replace_content
from devlint.output.entries import shown_path
from devlint.output.style import printable
from devlint.output.summary import counted
from devlint.settings import UsageError


def write_baselines(
    targets: Sequence[Target],
    configuration: Configuration,
    cache: Cache | None,
    jobs: int | None,
    timeout: int | None,
) -> int:
    """Record the present findings. Entries of files and rules that did not run are kept."""
    destinations = {
        target.path: target.settings.baseline for target in targets if target.settings.baseline
    }
    paths = set(destinations.values())
    if not targets and (here := configuration.for_folder(Path.cwd()).baseline):
        paths.add(here)
    if not paths:
        raise UsageError("--write-baseline needs --baseline FILE or the `baseline` setting")
    # Reading first also refuses to overwrite a file that is not a baseline.
    baselines = {path: Baseline.read(path) if path.exists() else Baseline(path) for path in paths}
    originals = {path: path.read_bytes() if path.exists() else None for path in paths}

    unfiltered = [
        replace(target, settings=replace(target.settings, baseline=None, min_severity="warning"))
        for target in targets
        if target.path in destinations
    ]
    results = check_all(
        Checker(cache), cache, unfiltered, jobs, keep_footprints=False, timeout=timeout
    )
    for checked in results:
        path = checked.target.path
        codes = enabled_codes(checked.target.settings, path)
        if not checked.is_readable:
            codes &= {rule_with_duty("unreadable-source").code}
        found = identities(checked.document, checked.findings)
        # What was accepted in a cell that is unfinished today is still wanted tomorrow.
        keep = checked.is_readable and not checked.is_complete
        baselines[destinations[path]].record(path, codes, found, keep=keep)

    for path, baseline in sorted(baselines.items()):
        baseline.forget_deleted_files()
        try:
            if (content := baseline.to_bytes()) != originals[path]:
                replace_content(path, originals[path], content)
        except NotWritten as problem:
            raise UsageError(f"{shown_path(path)} was not written: {problem}") from problem
        emit(
            sys.stdout,
            f"{printable(shown_path(path))} holds {counted(len(baseline), 'finding')}.\n",
        )
    return 0
