"""The YAML files of a project."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from devlint.findings import Related, UnreadableSource
from devlint.ir.definitions import Module
from devlint.ir.memo import remembered
from devlint.source.yaml_keys import Entry, entries

if TYPE_CHECKING:
    from devlint.project.project import Project

_PACKAGE_HEADER = re.compile(rb"(?:\s*#\s*@(?!package)[^\n]*\n)*\s*#\s*@package +(\S+)")
_MAX_HEADER = 512


class YamlFile(NamedTuple):
    path: Path
    entries: tuple[Entry, ...] = ()
    problem: Related | None = None
    """Why it could not be read."""
    header: str | None = None
    """The package that its `# @package` line asks Hydra for."""
    asks_for_1_1: bool = False
    """It has the directive `%YAML 1.1`."""
    package: tuple[str, ...] = ()
    """The keys under which Hydra has put its own."""


def read_yaml(path: Path, asker: Module) -> YamlFile | None:
    """None if it is missing or empty. The cache watches it in any case."""
    return _parsed(asker.project, Path(os.path.normpath(path)))


@remembered
def _parsed(project: Project, path: Path) -> YamlFile | None:
    data = project.data(path)
    if not data:
        return None
    header = _PACKAGE_HEADER.match(data[:_MAX_HEADER])
    package = header[1].decode(errors="replace") if header else None
    try:
        return YamlFile(path, tuple(entries(data)), None, package, b"%YAML 1.1" in data)
    except UnreadableSource as problem:
        reason = f"this file was not read: {' '.join(str(problem).split())}"
        return YamlFile(path, problem=Related(path, problem.line, problem.column, reason))


def find_yaml(path: Path, asker: Module) -> YamlFile | None:
    """The program may be started in its own folder, or in any above it within the project."""
    root = asker.project.files.root
    folders = [asker.path.parent, *(f for f in asker.path.parents[1:] if f.is_relative_to(root))]
    return next(filter(None, (read_yaml(folder / path, asker) for folder in folders)), None)
