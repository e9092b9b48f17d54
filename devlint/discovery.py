"""Turns the paths that a user names into the files to check."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from devlint.configuration import Configuration
from devlint.patterns import matches, read_ignore_file
from devlint.settings import Settings, UsageError

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

_SUFFIXES = (".py", ".pyw", ".ipynb")
_SHEBANG = re.compile(rb"#![^\r\n]*\b(?:python[\d.]*|uv run)\s")
# Not `build` or `dist`: in PyTorch projects these often hold builders and distributed code.
_SKIPPED_FOLDERS = frozenset(
    {
        *(".bzr", ".git", ".hg", ".svn", ".direnv", ".eggs", ".nox", ".pixi", ".tox", ".venv"),
        *(".devlint_cache", ".ipynb_checkpoints", ".mypy_cache", ".pytest_cache", ".ruff_cache"),
        *("__MACOSX", "__pycache__", "__pypackages__", "node_modules", "site-packages"),
    }
)

_IgnoreFiles = tuple[tuple[Path, "GitIgnoreSpec"], ...]


@dataclass(frozen=True)
class Target:
    """A file to check, by its absolute path."""

    path: Path
    settings: Settings


def absolute(path: str | os.PathLike[str]) -> Path:
    """An absolute path with no "..", which keeps symbolic links unless a ".." steps out of one."""
    given = Path(path)
    if ".." in given.parts:
        last = max(index for index, part in enumerate(given.parts) if part == "..") + 1
        return Path(os.path.realpath(Path(*given.parts[:last])), *given.parts[last:])
    return given.absolute()


class Discovery:
    def __init__(
        self,
        configuration: Configuration,
        *,
        exclude: tuple[str, ...] = (),
        force_exclude: bool = False,
    ) -> None:
        """`exclude` adds patterns, relative to the working directory, to those of the settings."""
        self._configuration = configuration
        self._exclude = exclude
        self._force_exclude = force_exclude

    def targets(self, paths: Iterable[str | os.PathLike[str]]) -> list[Target]:
        """Each file once, under its own name rather than a link's, sorted by path."""
        found: dict[str, Path] = {}
        for given in paths:
            path = absolute(given)
            if not os.fspath(given) or not os.path.lexists(path):
                raise UsageError(f"{os.fspath(given) or repr('')}: no such file or folder")
            is_folder = os.path.isdir(path)
            if self.refuses(path, is_folder=is_folder):
                continue
            for file, real in self._walk(path) if is_folder else [(path, os.path.realpath(path))]:
                if real not in found or os.path.islink(found[real]):
                    found[real] = file
        files = sorted(found.values(), key=str)
        return [Target(path, self._configuration.for_file(path)) for path in files]

    def refuses(self, path: Path, *, is_folder: bool = False) -> bool:
        """Whether a path that the user named is to be passed over."""
        if not self._force_exclude:
            return False
        settings = self._configuration.for_file(path)
        root = settings.root or Path.cwd()
        folders = [path, *path.parents] if is_folder else path.parents
        return (
            matches(self._exclude, None, path, is_folder=is_folder)
            or matches(settings.exclude, settings.root, path, is_folder=is_folder)
            or any(root in folder.parents and _is_skipped(folder) for folder in folders)
        )

    def _walk(self, top: Path) -> Iterator[tuple[Path, str]]:
        """The files below `top`, each with its real path. Links to folders are not followed."""
        pending = [(top, os.path.realpath(top), _ignore_files_above(top))]
        while pending:
            folder, real_folder, ignore_files = pending.pop()
            try:
                entries = list(os.scandir(folder))
            except OSError:
                # Reading it fails again later, where that is reported with its cause.
                yield folder, real_folder
                continue
            if any(entry.name == ".git" for entry in entries):
                ignore_files = _ignore_file(folder, ".git/info/exclude")
            if any(entry.name == ".gitignore" for entry in entries):
                ignore_files += _ignore_file(folder, ".gitignore")
            for entry in sorted(entries, key=lambda entry: entry.name):
                is_folder = entry.is_dir(follow_symlinks=False)
                if not is_folder and not _is_python(entry):
                    continue
                path = folder / entry.name
                if _is_ignored(ignore_files, path, is_folder) or self._excludes(
                    top, path, is_folder
                ):
                    continue
                real = os.path.join(real_folder, entry.name)
                if not is_folder:
                    yield path, os.path.realpath(real) if entry.is_symlink() else real
                elif not _is_skipped(path):
                    pending.append((path, real, ignore_files))

    def _excludes(self, top: Path, path: Path, is_folder: bool) -> bool:
        settings = self._configuration.for_file(path)
        # A pattern that covers the folder which the user named gives way to that wish.
        return any(
            matches(patterns, root, path, is_folder=is_folder)
            and matches(
                tuple(p for p in patterns if not matches((p,), root, top, is_folder=True)),
                root,
                path,
                is_folder=is_folder,
            )
            for patterns, root in ((self._exclude, None), (settings.exclude, settings.root))
        )


def _is_skipped(folder: Path) -> bool:
    return folder.name in _SKIPPED_FOLDERS or any(
        os.path.exists(os.path.join(folder, marker)) for marker in ("pyvenv.cfg", "conda-meta")
    )


def _is_python(entry: os.DirEntry[str]) -> bool:
    # Emacs lock files and macOS resource forks borrow the name of the real file.
    if entry.name.startswith((".#", "._")):
        return False
    if entry.name.lower().endswith(_SUFFIXES):
        return not (entry.is_symlink() and os.path.isdir(entry))
    if "." in entry.name or not os.path.isfile(entry):
        return False
    try:
        with open(entry, "rb") as file:
            return bool(_SHEBANG.match(file.read(200)))
    except OSError:
        return False


def _ignore_file(folder: Path, name: str) -> _IgnoreFiles:
    spec = read_ignore_file(folder / name)
    return () if spec is None else ((folder, spec),)


def _ignore_files_above(top: Path) -> _IgnoreFiles:
    """Those of the enclosing repository, outermost first, but for any that ignores `top` whole."""
    found: _IgnoreFiles = ()
    for folder in top.parents:
        found = _ignore_file(folder, ".gitignore") + found
        if os.path.exists(folder / ".git"):
            found = _ignore_file(folder, ".git/info/exclude") + found
            return tuple(each for each in found if not _is_ignored((each,), top, True))
    return ()


def _is_ignored(ignore_files: _IgnoreFiles, path: Path, is_folder: bool) -> bool:
    for folder, spec in reversed(ignore_files):
        relative = "/".join(path.parts[len(folder.parts) :]) + "/" * is_folder
        verdict = spec.check_file(relative).include
        if verdict is not None:
            return verdict
    return False
