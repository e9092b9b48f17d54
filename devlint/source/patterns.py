"""Path patterns, in the syntax of `.gitignore`."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from devlint.settings import UsageError

Exclusions = tuple[tuple[tuple[str, ...], Path | None], ...]
"""Groups of patterns, each with the folder that it is relative to; None is the working one."""

# No path holds this character.
_END = "\0"
_TRAILING_SPACES = re.compile(r"(?<!\\) +$")


class Patterns:
    """Judges one file or folder by itself, as git does at each step of its walk.

    pathspec lets a pattern match all that lies below a folder too, so that `!*/` would bring back
    every file. A mark at the end of both the pattern and the path prevents that.
    """

    def __init__(self, lines: Iterable[str]) -> None:
        # Imported here because it is slow to import, and most runs do not need it.
        from pathspec import GitIgnoreSpec

        trimmed = (_TRAILING_SPACES.sub("", line) for line in lines)
        patterns = [each for each in trimmed if each.removeprefix("!").strip("/")]
        self._for_folders = GitIgnoreSpec.from_lines(map(_with_end_mark, patterns))
        self._for_files = GitIgnoreSpec.from_lines(
            _with_end_mark(each) for each in patterns if not each.endswith("/")
        )

    def verdict(self, relative: str, *, is_folder: bool) -> bool | None:
        """Whether the last pattern that fits names the path or takes it back; None if none fits."""
        spec = self._for_folders if is_folder else self._for_files
        return spec.check_file(relative + _END).include

    def cover(self, relative: str, *, is_folder: bool) -> bool:
        """Whether the patterns name the path or a folder above it."""
        above = (relative[: slash.start()] for slash in re.finditer("/", relative))
        return bool(self.verdict(relative, is_folder=is_folder)) or any(
            self.verdict(folder, is_folder=True) for folder in above
        )


def _with_end_mark(pattern: str) -> str:
    pattern = pattern.removesuffix("/")
    return pattern + "/*" * pattern.endswith("/**") + _END


def matches(
    patterns: tuple[str, ...], root: Path | None, path: Path, *, is_folder: bool = False
) -> bool:
    """Whether `patterns`, relative to `root`, name `path` or a folder above it."""
    if not patterns:
        return False
    root = root or Path.cwd()
    if path == root:
        return False
    compiled = compile_patterns(patterns, root)
    if path.is_relative_to(root):
        return compiled.cover(path.relative_to(root).as_posix(), is_folder=is_folder)
    # Outside the root only a pattern for a bare name can apply.
    return bool(compiled.verdict(f"_/{path.name}", is_folder=is_folder))


def is_excluded(exclusions: Exclusions, top: Path, path: Path, *, is_folder: bool) -> bool:
    """Whether a walk of `top` passes over `path`. A pattern that covers `top` itself gives way."""
    for patterns, root in exclusions:
        if matches(patterns, root, top, is_folder=True):
            patterns = tuple(p for p in patterns if not matches((p,), root, top, is_folder=True))
        if matches(patterns, root, path, is_folder=is_folder):
            return True
    return False


@lru_cache(maxsize=256)
def compile_patterns(patterns: tuple[str, ...], root: Path) -> Patterns:
    """Compile the user's patterns, which may also start with `./` or with the root's own path."""
    anchor = re.compile(rf"^(!?)(?:\.|{re.escape(root.as_posix())})/")
    for pattern in patterns:
        if not is_valid(pattern):
            raise UsageError(f"{pattern!r} is not a valid path pattern")
    return Patterns(anchor.sub(r"\1/", pattern) for pattern in patterns)


def is_valid(pattern: str) -> bool:
    from pathspec import GitIgnoreSpec

    try:
        GitIgnoreSpec.from_lines([pattern])
    except (ValueError, re.error):
        return False
    return True
