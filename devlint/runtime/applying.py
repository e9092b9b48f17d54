"""Writes the edits that `verify` has proven: to all of their files, or to none."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

from devlint.driver.writing import NotWritten, replace_content
from devlint.output.entries import shown_path
from devlint.runtime.verification import Rewrite


def apply(rewrites: Mapping[Path, Rewrite]) -> None:
    """Raises NotWritten."""
    written: list[Path] = []
    try:
        for path, rewrite in sorted(rewrites.items()):
            try:
                replace_content(path, rewrite.original, rewrite.fixed)
            except NotWritten as problem:
                raise NotWritten(f"{shown_path(path)}: {problem}") from problem
            written.append(path)
    except BaseException:  # The run proved the edits together.
        for path in written:
            replace_content(path, rewrites[path].fixed, rewrites[path].original)
        raise
