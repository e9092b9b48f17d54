"""The YAML files of a project, alone or composed by Hydra's defaults lists."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from devlint.findings import Related, UnreadableSource
from devlint.ir.definitions import Module
from devlint.ir.terms import remembered
from devlint.project.project import Project
from devlint.source.yaml_keys import Entry, entries
from devlint.torch_api.config_files import HYDRA_OWN_GROUP

_MAX_COMPOSED = 64


class YamlFile(NamedTuple):
    path: Path
    entries: tuple[Entry, ...] = ()
    problem: Related | None = None
    """Why it could not be read."""


def read_yaml(path: Path, asker: Module) -> YamlFile | None:
    """None if it is missing or empty. The cache watches it in any case."""
    return _parsed(asker.project, Path(os.path.normpath(path)))


@remembered
def _parsed(project: Project, path: Path) -> YamlFile | None:
    data = project.data(path)
    try:
        return YamlFile(path, tuple(entries(data))) if data else None
    except UnreadableSource as problem:
        reason = f"this file was not read: {' '.join(str(problem).split())}"
        return YamlFile(path, problem=Related(path, problem.line, problem.column, reason))


def find_yaml(path: Path, asker: Module) -> YamlFile | None:
    """The program may be started in its own folder, or in any above it within the project."""
    root = asker.project.files.root
    folders = [asker.path.parent, *(f for f in asker.path.parents[1:] if f.is_relative_to(root))]
    return next(filter(None, (read_yaml(folder / path, asker) for folder in folders)), None)


def composed(folder: Path, name: str, asker: Module) -> list[YamlFile | None]:
    """Hydra's primary file, then those of the defaults lists. None is one that is out of sight."""
    found: list[YamlFile | None] = []
    pending = [folder / name]
    for path in pending:
        if len(found) == _MAX_COMPOSED:
            return [*found, None]
        file = read_yaml(Path(f"{str(path).removesuffix('.yaml')}.yaml"), asker)
        found.append(file)
        for default in _defaults(file) if file else ():
            listed = folder / default[1:] if default.startswith("/") else path.parent / default
            pending += [listed] * (listed not in pending)
    return found


def _defaults(file: YamlFile) -> Iterator[str]:
    for path, kind, text, *_ in file.entries:
        if path[0] != "defaults" or len(path) < 2 or kind in ("map", "seq", "null"):
            continue
        # An item is `file`, or `group: file` after `optional` or `override`; `@` adds a package.
        spelled = str(path[2]).rpartition(" ")[2] if len(path) > 2 else text
        name = spelled.partition("@")[0] + f"/{text}" * (len(path) > 2)
        if name != "_self_" and name.lstrip("/").partition("/")[0] != HYDRA_OWN_GROUP:
            yield name.replace("\0", "")
