"""Turns the paths that a user names into the files to check."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from devlint.driver.configuration import Configuration
from devlint.settings import Settings, UsageError
from devlint.source.gitignore import GitIgnore
from devlint.source.patterns import Exclusions, is_excluded, matches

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


@dataclass(frozen=True)
class Target:
    """A file to check, by its absolute path."""

    path: Path
    settings: Settings
    exclude: tuple[str, ...] = ()
    """Patterns from the command line, besides those of the settings."""

    @property
    def exclusions(self) -> Exclusions:
        return (self.exclude, None), (self.settings.exclude, self.settings.root)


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
        return [self.target(path) for path in files]

    def target(self, path: Path) -> Target:
        return Target(path, self._configuration.for_file(path), self._exclude)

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
        git = GitIgnore(top)
        pending = [(top, os.path.realpath(top))]
        while pending:
            folder, real_folder = pending.pop()
            try:
                entries = list(os.scandir(folder))
            except OSError:
                # Reading it fails again later, where that is reported with its cause.
                yield folder, real_folder
                continue
            for entry in sorted(entries, key=lambda entry: entry.name):
                is_folder = entry.is_dir(follow_symlinks=False)
                if not is_folder and not _may_be_python(entry.name):
                    continue
                path = folder / entry.name
                if git.ignores(path, is_folder=is_folder) or is_excluded(
                    self.target(path).exclusions, top, path, is_folder=is_folder
                ):
                    continue
                real = os.path.join(real_folder, entry.name)
                if is_folder and not _is_skipped(path):
                    pending.append((path, real))
                elif not is_folder and _is_python(entry):
                    yield path, os.path.realpath(real) if entry.is_symlink() else real


def _is_skipped(folder: Path) -> bool:
    return folder.name in _SKIPPED_FOLDERS or any(
        os.path.exists(os.path.join(folder, marker)) for marker in ("pyvenv.cfg", "conda-meta")
    )


def _may_be_python(name: str) -> bool:
    # Emacs lock files and macOS resource forks borrow the name of the real file.
    is_borrowed = name.startswith((".#", "._"))
    return not is_borrowed and ("." not in name or name.lower().endswith(_SUFFIXES))


def _is_python(entry: os.DirEntry[str]) -> bool:
    if "." in entry.name:
        return not (entry.is_symlink() and os.path.isdir(entry))
    if not os.path.isfile(entry):
        return False
    try:
        with open(entry, "rb") as file:
            return bool(_SHEBANG.match(file.read(200)))
    except OSError:
        return False
