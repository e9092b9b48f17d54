"""The files that Hydra composes from a primary one, by the defaults lists."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from devlint.ir.definitions import Module
from devlint.project.yaml_files import YamlFile, read_yaml
from devlint.torch_api.config_files import HYDRA_OWN_GROUP

_MAX_COMPOSED = 64

Package = tuple[str, ...]


class _Default(NamedTuple):
    """An item of a defaults list: `group/name`, or `group: name` after any keywords."""

    group: str
    """From the top folder. The defaults lists of its files are relative to it."""
    names: tuple[str, ...]
    package: Package
    has_own_package: bool
    """It was given one with `@`, which counts for more than a file's header."""
    keywords: tuple[str, ...] = ()

    @property
    def is_hydras(self) -> bool:
        return self.group.partition("/")[0] == HYDRA_OWN_GROUP


def composed(folder: Path, name: str, asker: Module) -> list[YamlFile | None]:
    """The primary file, then those of the defaults lists. None is one that is out of sight."""
    found: list[YamlFile | None] = []
    overrides: dict[tuple[str, Package], _Default] = {}
    overridden = set()
    tried: list[Path] = []

    def enter(default: _Default, parents: tuple[Path, ...]) -> None:
        key = default.group, default.package
        overridden.add(key)
        for option in reversed(overrides.get(key, default).names):
            if len(tried) >= _MAX_COMPOSED:
                return
            suffix = "" if option.endswith((".yaml", ".yml")) else ".yaml"
            path = folder / f"{default.group}/{option}{suffix}".lstrip("/").replace("\0", "")
            tried.append(path)
            file = read_yaml(path, asker)
            if file is None:
                is_open = "${" in option or option == "???"
                may_be_absent = default.is_hydras or (
                    "optional" in default.keywords and not is_open
                )
                found.extend([] if may_be_absent else [None])
            elif file.path not in parents:
                package = default.package
                if file.header and not default.has_own_package:
                    package = _package(file.header, (), default.group)
                found.append(file._replace(package=package))
                listed = list(_defaults(file, default.group, package))
                # An outer file's override wins, and then a later sibling's.
                for each in listed:
                    if "override" in each.keywords:
                        overrides.setdefault((each.group, each.package), each)
                for each in reversed(listed):
                    if "override" not in each.keywords:
                        enter(each, (*parents, file.path))

    enter(_default(name, None, "", ()), ())
    # Such an override is for a group in code, or on another search path.
    is_astray = any(key not in overridden and not each.is_hydras for key, each in overrides.items())
    is_cut = len(tried) >= _MAX_COMPOSED
    return [*found[:1], *found[:0:-1], *[None] * (is_astray or is_cut or not found)]


def _defaults(file: YamlFile, group: str, package: Package) -> Iterator[_Default]:
    items: dict[tuple[object, str], list[str] | None] = {}
    for path, kind, text, *_ in file.entries:
        if path[0] != "defaults" or len(path) < 2:
            continue
        if len(path) > 2:
            names = items.setdefault((path[1], str(path[2])), [])
            if names is not None and kind not in ("map", "seq", "null"):
                names.append(text)
        elif kind == "str" and text != "_self_":
            items[path[1], text] = None
    return (_default(spelled, names, group, package) for (_, spelled), names in items.items())


def _default(spelled: str, names: list[str] | None, base: str, outer: Package) -> _Default:
    *keywords, written = spelled.split(" ") if names is not None else [spelled]
    group, at, package = written.partition("@")
    if names is None:
        group, name = posixpath.split(group)
        names = [name]
    whole = posixpath.join(base, group).strip("/")
    place = _package(package if at else group.replace("/", "."), outer, whole)
    return _Default(whole, tuple(names), place, bool(at), tuple(keywords))


def _package(spelled: str, outer: Package, group: str) -> Package:
    keys = list(outer)
    for key in spelled.replace("_group_", group.replace("/", ".")).split("."):
        if key == "_global_":
            keys.clear()
        elif key not in ("", "_here_"):
            keys.append(key)
    return tuple(keys)
