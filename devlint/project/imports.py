"""Which file of the project an import names."""

from __future__ import annotations

import os
import sys
from pathlib import Path

from devlint.ir.memo import remembered
from devlint.ir.reads import Read
from devlint.project.files import ProjectFiles

_NEVER_IN_PROJECT = sys.stdlib_module_names | {"torch", "numpy"}


@remembered
def find_module(files: ProjectFiles, name: str, level: int, home: Path) -> Path | None:
    """The file, or folder of a namespace package, that an import in the folder `home` names."""
    parts = tuple(name.split(".")) if name else ()
    if level:
        folder = str(home)
        for _ in range(level - 1):
            if folder == os.path.dirname(folder):
                return None
            folder = os.path.dirname(folder)
        return find_below(files, folder, parts)
    if parts[0] in _NEVER_IN_PROJECT:
        return None
    return next(filter(None, (find_below(files, top, parts) for top in _roots(files, home))), None)


@remembered
def find_below(files: ProjectFiles, folder: str, parts: tuple[str, ...]) -> Path | None:
    for position, part in enumerate(parts, 1):
        below, is_there = os.path.join(folder, part), _has(files, folder, part)
        if not (is_there and _is_package(files, below)) and _has(files, folder, f"{part}.py"):
            return Path(f"{below}.py") if position == len(parts) else None
        if not is_there:
            return None
        folder = below
    return Path(folder, "__init__.py") if _is_package(files, folder) else Path(folder)


@remembered
def _roots(files: ProjectFiles, home: Path) -> list[str]:
    top = home
    while _is_package(files, str(top)) and top != top.parent:
        top = top.parent
    # A script in any folder above may be the one that runs, and the nearest is the likeliest.
    depth = len(top.parts) - len(files.root.parts)
    between = list(top.parents)[: depth - 1] if depth > 1 else []
    above = (folder for folder in between if not _is_package(files, str(folder)))
    return list(dict.fromkeys(map(str, (top, *above, files.root, files.root / "src", home))))


def _is_package(files: ProjectFiles, folder: str) -> bool:
    return _has(files, folder, "__init__.py")


def _has(files: ProjectFiles, folder: str, name: str) -> bool:
    return bool(files.ask(Read(folder, "folder has", name)))
