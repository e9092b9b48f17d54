"""Code that nothing in its project can reach, and in which no scenario can therefore fail."""

from __future__ import annotations

import re
from collections import Counter

from devlint.analysis.classes import outside_bases
from devlint.analysis.definitions import Function, Module
from devlint.analysis.effects import is_script_only
from devlint.analysis.names import definition_of
from devlint.analysis.tables.tensors import MODULE, MODULE_HOOKS, NETWORK_STEPS, PLAIN_BASES
from devlint.analysis.tables.words import LEFTOVER_WORDS, words
from devlint.analysis.terms import Name, Run, remembered

_DEFINITION = re.compile(r"^(?:def|class) \w+", re.MULTILINE)
_INERT_DECORATORS = ("staticmethod", "classmethod", "property")


def is_left_over(run: Run) -> bool:
    function = run.function
    if function is None:
        return False
    while function.outer:
        function = function.outer
    run.module.project.note_search()
    return _is_abandoned(run.module) or _is_unused(function)


@remembered
def _is_abandoned(module: Module) -> bool:
    """Whether nothing imports or runs a file, and it is a draft or a copy of one that is used.

    Without the second sign it may be new, or loaded by a name in some configuration.
    """
    project, path = module.project, module.path
    root = project.files.root
    if path.name == "__init__.py" or not path.is_relative_to(root):
        return False
    if project.search.importers(path) or runs_its_definitions(module):
        return False
    place = path.relative_to(root).with_suffix("").parts
    is_set_aside = any(words(part) & LEFTOVER_WORDS for part in place)
    return (is_set_aside or _is_a_copy(module)) and not project.search.is_imported_by_tests(path)


def runs_its_definitions(module: Module) -> bool:
    return any(
        isinstance(term, Name)
        and term not in module.run.targets
        and (is_script_only(term) or _is_called_or_handed_on(term))
        and getattr(definition_of(term), "module", None) is module
        for term in module.run.terms
    )


def _is_called_or_handed_on(name: Name) -> bool:
    return any(name in call.parts for call in name.run.calls)


def _is_a_copy(module: Module) -> bool:
    """Whether an imported file defines most of the same names."""
    search = module.project.search
    heads = set(_DEFINITION.findall(module.syntax.code))
    shared = Counter(path for head in heads for path in search.containing(f"\n{head}("))
    return any(
        path != module.path and count > max(len(heads) / 2, 1) and search.importers(path)
        for path, count in shared.items()
    )


@remembered
def _is_unused(function: Function) -> bool:
    """Whether the project uses the file, but neither names the function nor offers it to others."""
    module, name = function.module, function.name
    search = module.project.search
    if not search.importers(module.path) or module.path.name == "__init__.py":
        return False
    if _may_be_called_unnamed(function) or search.mentions(name, module.path):
        return False
    return not _is_exported(function.owner.name if function.owner else name, module)


def _may_be_called_unnamed(function: Function) -> bool:
    """By Python, by a registry, or by a base class that is out of sight."""
    name, owner = function.name, function.owner
    if name.startswith(("__", "<")) or name in MODULE_HOOKS | NETWORK_STEPS:
        return True
    if len(function.decorators) > function.is_decorated(*_INERT_DECORATORS):
        return True
    return owner is not None and not set(outside_bases(owner)) <= PLAIN_BASES | MODULE


def _is_exported(name: str, module: Module) -> bool:
    search = module.project.search
    listed = re.search(rf"""__all__[^\])]*["']{re.escape(name)}["']""", module.syntax.text)
    return bool(listed) or any(
        importer.name == "__init__.py" and search.has(importer, name, "import *")
        for importer in search.importers(module.path)
    )
