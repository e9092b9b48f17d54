"""A copy of the protected folders to run in, for hosts that refuse an overlay.

Every path has its twin below `root`. Code and small files are copied there; large files, data
sets and all that is not protected are links to the originals.
"""

from __future__ import annotations

import contextlib
import os
import re
import shutil
import tempfile
from collections import deque
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from devlint.runtime.protection import Protection, is_tool_folder
from devlint.runtime.scenario import Scenario

LARGEST_COPY = 8 << 20
DATA_SET_ENTRIES = 10_000
_COPIED_BYTES = 256 << 20
# These find the interpreter, which takes its own path for that of its environment.
_LEFT_ALONE = ("PATH", "PYTHONHOME")
_PATH_START = re.compile(r"(?:^|(?<=[=,:]))(?=/)")


class StandIn:
    def __init__(self, scratch: Path, protection: Protection, needed: Iterable[Path]) -> None:
        """Build it in `scratch`. The `needed` folders are never taken for data sets."""
        self.root = str(scratch / "files")
        self.linked_data: Path | None = None
        """The first protected file or folder that was too large to copy."""
        self._scratch = scratch
        self._protection = protection
        self._needed = {above for folder in needed for above in (folder, *folder.parents)}
        self._above = {above for folder in protection.folders for above in folder.parents}
        self._bytes_left = _COPIED_BYTES
        for folder in sorted(self._above):
            self._link_neighbours(folder)
        for folder in protection.folders:
            self._copy_folder(folder)

    def twin(self, path: Path) -> Path:
        return Path(f"{self.root}{path}")

    def redirected(self, scenario: Scenario, inherited: Mapping[str, str]) -> Scenario:
        """With twins for the absolute paths into protected folders, in arguments and variables."""
        variables = {
            name: redirected
            for name, value in {**inherited, **dict(scenario.environment)}.items()
            if name not in _LEFT_ALONE and (redirected := self.redirect(value)) != value
        }
        variables["PYTHONDONTWRITEBYTECODE"] = "1"
        # Landlock also closes the folders above the protected ones to new files.
        temporary = self._scratch.parent
        if temporary in self._above or self._protection.covers(temporary):
            variables["TMPDIR"] = tempfile.mkdtemp(dir=self._scratch, prefix="")
        return replace(
            scenario,
            arguments=tuple(map(self.redirect, scenario.arguments)),
            environment=(*scenario.environment, *variables.items()),
        )

    def redirect(self, text: str) -> str:
        def prefix(start: re.Match[str]) -> str:
            rest = text[start.end() :]
            readings = (rest, re.split("[,:]", rest)[0])
            is_protected = any(self._protection.covers(os.path.realpath(r)) for r in readings)
            return self.root if is_protected else ""

        return _PATH_START.sub(prefix, text)

    def _link_neighbours(self, folder: Path) -> None:
        self.twin(folder).mkdir()
        for entry in _entries(folder):
            if Path(entry) not in self._above and Path(entry) not in self._protection.folders:
                self._link(Path(entry))

    def _copy_folder(self, top: Path) -> None:
        pending = deque([(top, False)])
        while pending:
            folder, is_small = pending.popleft()
            is_small = is_small or not _is_large(folder)
            entries = _entries(folder)
            has_code = folder in self._needed or any(map(_is_code, entries))
            if not is_small and not has_code:
                self._link_data(folder)
                continue
            self.twin(folder).mkdir()
            for entry in entries:
                path = Path(entry)
                if entry.name == "__pycache__" or path == self._scratch:
                    continue
                if entry.is_file(follow_symlinks=False):
                    self._copy_file(entry)
                elif entry.is_dir(follow_symlinks=False) and not is_tool_folder(path):
                    pending.append((path, is_small))
                else:
                    self._link(path)

    def _copy_file(self, entry: os.DirEntry[str]) -> None:
        path = Path(entry)
        # One that is unreadable or has just gone will show the script the same through a link.
        with contextlib.suppress(PermissionError, FileNotFoundError):
            size = entry.stat().st_size
            if _is_code(entry) or size <= min(LARGEST_COPY, self._bytes_left):
                shutil.copy2(path, self.twin(path))
                self._bytes_left -= size
                return
        self._link_data(path)

    def _link_data(self, path: Path) -> None:
        self.linked_data = self.linked_data or path
        self._link(path)

    def _link(self, path: Path) -> None:
        """The user's own links lead to twins, as relative ones do by themselves."""
        target = path
        if os.path.islink(path):
            target = path.readlink()
            target = self.twin(target) if target.is_absolute() else target
        self.twin(path).symlink_to(target)


def _entries(folder: Path) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return list(entries)
    except (PermissionError, FileNotFoundError):
        return []


def _is_code(entry: os.DirEntry[str]) -> bool:
    return entry.name.endswith(".py")


def _is_large(folder: Path) -> bool:
    count = 0
    for top, folders, files in os.walk(folder):
        count += len(folders) + len(files)
        if count > DATA_SET_ENTRIES:
            return True
        folders[:] = [name for name in folders if not is_tool_folder(os.path.join(top, name))]
    return False
