"""Path patterns, in the syntax of `.gitignore`."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from devlint.settings import UsageError

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec


def matches(
    patterns: tuple[str, ...], root: Path | None, path: Path, *, is_folder: bool = False
) -> bool:
    """Whether `patterns`, relative to `root`, name `path` or a folder above it."""
    if not patterns:
        return False
    root = root or Path.cwd()
    if path == root:
        return False
    # Outside the root only a pattern for a bare name can apply.
    relative = path.relative_to(root).as_posix() if path.is_relative_to(root) else f"_/{path.name}"
    return compile_patterns(patterns, root).match_file(relative + "/" * is_folder)


@lru_cache(maxsize=256)
def compile_patterns(patterns: tuple[str, ...], root: Path) -> GitIgnoreSpec:
    """Compile the user's patterns, which may also start with `./` or with the root's own path."""
    anchor = re.compile(rf"^(!?)(?:\.|{re.escape(root.as_posix())})/")
    for pattern in patterns:
        if not _is_valid(pattern):
            raise UsageError(f"{pattern!r} is not a valid path pattern")
    return _compile(anchor.sub(r"\1/", pattern) for pattern in patterns)


def read_ignore_file(path: Path) -> GitIgnoreSpec | None:
    """The patterns of a `.gitignore`. Like git, pass over what cannot be read or understood."""
    try:
        lines = path.read_text("utf-8-sig", "surrogateescape").split("\n")
    except OSError:
        return None
    return _compile(filter(_is_valid, lines))


def _is_valid(pattern: str) -> bool:
    try:
        _compile([pattern])
    except (ValueError, re.error):
        return False
    return True


def _compile(patterns: Iterable[str]) -> GitIgnoreSpec:
    # Imported here because it is slow to import, and a run on named files rarely needs it.
    from pathspec import GitIgnoreSpec

    return GitIgnoreSpec.from_lines(patterns)
