"""Which files git ignores.

Git is asked, since only it knows the tracked files and the user's own ignore file. Where there is
no git or no repository, or git refuses it, the ignore files are read here.
"""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path

from devlint.source.patterns import Patterns, is_valid

# A hook is started with these set for its own repository, some as relative paths.
_OF_ANOTHER_REPOSITORY = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")
_LIST_IGNORED = (
    # The file system monitor is a program that the repository names, and a linter runs none.
    *("git", "-c", "core.fsmonitor=", "ls-files", "-z"),
    *("--others", "--ignored", "--exclude-standard", "--directory"),
)
_PATIENCE_SECONDS = 60

_IgnoreFiles = tuple[tuple[Path, Patterns], ...]


@dataclass(frozen=True)
class _Rules:
    """What holds in one folder."""

    listed: frozenset[Path] | None = None
    """Git's answer, if it gave one."""
    files: _IgnoreFiles = ()
    """Otherwise the ignore files, outermost first."""


class GitIgnore:
    """Answers for a walk down from `top`, which is entered even if it is ignored."""

    def __init__(self, top: Path) -> None:
        self._top = top
        self._by_folder: dict[Path, _Rules] = {}

    def ignores(self, path: Path, *, is_folder: bool) -> bool:
        """Whether `path` is ignored, given that the folders between it and `top` are not."""
        rules = self._rules(path.parent)
        if rules.listed is not None:
            return path in rules.listed
        for folder, patterns in reversed(rules.files):
            verdict = patterns.verdict(_relative(path, folder), is_folder=is_folder)
            if verdict is not None:
                return verdict
        return False

    def _rules(self, folder: Path) -> _Rules:
        if folder not in self._by_folder:
            if folder == self._top or _is_repository(folder):
                rules = _rules_on_entering(folder)
            elif (rules := self._rules(folder.parent)).listed is None:
                rules = _Rules(files=rules.files + _ignore_file(folder, ".gitignore"))
            self._by_folder[folder] = rules
        return self._by_folder[folder]


def _is_repository(folder: Path) -> bool:
    return os.path.exists(os.path.join(folder, ".git"))


def _rules_on_entering(top: Path) -> _Rules:
    repository = next(filter(_is_repository, (top, *top.parents)), None)
    if repository is None:
        return _Rules(files=_ignore_file(top, ".gitignore"))
    if (listed := _ask_git(repository, top)) is not None:
        return _Rules(listed)
    files = _ignore_file(repository, ".git/info/exclude")
    for folder in reversed((top, *top.parents)):
        if folder.is_relative_to(repository):
            files += _ignore_file(folder, ".gitignore")
    return _Rules(files=_unless_they_ignore(top, files))


def _unless_they_ignore(top: Path, files: _IgnoreFiles) -> _IgnoreFiles:
    """A file that hides `top` gives way to the wish to enter it, unless a later one undoes that."""
    for entered in reversed((top, *top.parents)):
        for each in reversed(files):
            folder, patterns = each
            if folder not in entered.parents:
                continue
            verdict = patterns.verdict(_relative(entered, folder), is_folder=True)
            if verdict is False:
                break
            if verdict:
                files = tuple(other for other in files if other is not each)
    return files


def _ask_git(repository: Path, top: Path) -> frozenset[Path] | None:
    """The ignored files and folders in `top`. None if git fails, or ignores `top` whole."""
    import subprocess

    environment = {k: v for k, v in os.environ.items() if k not in _OF_ANOTHER_REPOSITORY}
    environment["GIT_CEILING_DIRECTORIES"] = str(repository.parent)
    try:
        answer = subprocess.check_output(
            _LIST_IGNORED,
            cwd=top,
            env=environment,
            stdin=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            timeout=_PATIENCE_SECONDS,
        )
    except (OSError, subprocess.SubprocessError):
        return None
    listed = frozenset(top / os.fsdecode(name) for name in answer.split(b"\0") if name)
    return None if top in listed else listed


def _ignore_file(folder: Path, name: str) -> _IgnoreFiles:
    """Like git, pass over what cannot be read or understood."""
    try:
        lines = (folder / name).read_text("utf-8-sig", "surrogateescape").split("\n")
    except OSError:
        return ()
    return ((folder, Patterns(filter(is_valid, lines))),)


def _relative(path: Path, folder: Path) -> str:
    return "/".join(path.parts[len(folder.parts) :])
