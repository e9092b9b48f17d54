"""Decides which folders a run must see as its own, so that it cannot change the user's."""

from __future__ import annotations

import contextlib
import os
import stat
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from devlint.runtime.scenario import CannotRun

_ENTRIES_SEARCHED = 100_000
_KERNEL_FOLDERS = ("/proc/", "/sys/", "/dev/")
_SHARED_MEMORY = "/dev/shm/"


@dataclass(frozen=True)
class Protection:
    folders: tuple[Path, ...]
    """Real paths, none inside another, the project's first."""
    shared_folder: Path | None = None
    """One within them that the user may write to, but that has another owner or group."""

    def covers(self, path: str | Path) -> bool:
        """Whether the real path `path` is protected."""
        return any(Path(path).is_relative_to(folder) for folder in self.folders)


def protect(project: Path, cwd: Path, others: Iterable[Path] = ()) -> Protection:
    """The project, its repository, the working directory, `others`, and where their links lead."""
    project, cwd = project.resolve(), cwd.resolve()
    searched = [project, *(folder.resolve() for folder in others)]
    for folder in searched:
        if not folder.is_dir():
            raise CannotRun(f"cannot protect {folder}: no such folder")
        if not _can_be_protected(folder):
            raise CannotRun(f"cannot protect {folder}: give the project a folder of its own")
    repository = [folder for folder in project.parents if os.path.exists(folder / ".git")][:1]
    entries = [entry for folder in searched for entry in _links_and_folders(folder)]
    for folder in (*repository, cwd):
        entries += _links_and_folders(folder, limit=1)
    targets = _linked_folders(entry.path for entry in entries if entry.is_symlink())
    wanted = dict.fromkeys(filter(_can_be_protected, (*searched, *repository, cwd, *targets)))
    outermost = {
        next(above for above in (*reversed(folder.parents), folder) if above in wanted): None
        for folder in wanted
    }
    folders = (*wanted, *(Path(entry) for entry in entries if not entry.is_symlink()))
    return Protection(tuple(outermost), next(filter(_is_shared, folders), None))


def is_tool_folder(folder: str | Path) -> bool:
    """Git's store or a Python environment, which are large and no place for results."""
    markers = (os.path.join(folder, name) for name in ("pyvenv.cfg", "conda-meta"))
    return os.path.basename(folder) == ".git" or any(map(os.path.exists, markers))


def _can_be_protected(folder: Path) -> bool:
    name = os.path.join(folder, "")
    is_kernels = name.startswith(_KERNEL_FOLDERS) and not name.startswith(_SHARED_MEMORY)
    return folder != folder.parent and not is_kernels


def _links_and_folders(top: Path, limit: int = _ENTRIES_SEARCHED) -> Iterator[os.DirEntry[str]]:
    """Level by level, to the end of the one in which `limit` entries have been seen."""
    level, seen = [str(top)], 0
    while level and seen < limit:
        folders, level = level, []
        for folder in folders:
            with contextlib.suppress(OSError), os.scandir(folder) as entries:
                for entry in entries:
                    seen += 1
                    if entry.is_symlink():
                        yield entry
                    elif entry.is_dir() and not is_tool_folder(entry.path):
                        level.append(entry.path)
                        yield entry


def _linked_folders(links: Iterable[str]) -> list[Path]:
    """The folder that each link leads to; for a file or a missing one, the folder around it."""
    found: dict[str, None] = {}
    for link in links:
        target = os.path.realpath(link)
        found[target if os.path.isdir(target) else os.path.dirname(target)] = None
    return [Path(folder) for folder in found if _may_change(folder)]


def _may_change(folder: str) -> bool:
    return os.access(folder, os.X_OK) and not os.statvfs(folder).f_flag & os.ST_RDONLY


def _is_shared(folder: Path) -> bool:
    try:
        status = folder.stat()
    except OSError:
        return False
    is_own = (status.st_uid, status.st_gid) == (os.geteuid(), os.getegid())
    return not is_own and not status.st_mode & stat.S_ISVTX and os.access(folder, os.W_OK)
