"""Definitions that a program may fetch by a name that it works out, or reads from its settings."""

from __future__ import annotations

from typing import TYPE_CHECKING

from devlint.analysis.applications import is_in_application
from devlint.analysis.definitions import Class, Module
from devlint.analysis.mentions import Definition
from devlint.analysis.names import api, definition_of, member_of
from devlint.analysis.resolve import constant
from devlint.analysis.tables.frameworks import IMPORTS_BY_NAME, READS_OWN_NAMES
from devlint.analysis.terms import Attribute, Call, Term, remembered

if TYPE_CHECKING:
    from devlint.analysis.project import Project

_MAX_FILES_READ = 24
_IMPORTING = tuple(f"{name.rpartition('.')[2]}(" for name in sorted(IMPORTS_BY_NAME))
_LOOKING_UP = r"getattr\(|__dict__|vars\(|globals\(|locals\(|eval\((?!\))|Fire\("


def may_be_looked_up(target: Definition) -> bool:
    module, project = target.module, target.module.project
    importers = list(project.search.dependants(module.path))[:_MAX_FILES_READ]
    # A file that is imported in the usual way is rarely also searched for a function.
    is_plug_in = isinstance(target, Class) or not importers
    if is_plug_in and is_in_application(module) and _imports_by_name(project):
        return True
    users = (module, *(project.module(path, module) for path in importers))
    return any(
        isinstance(found := member_of(searched, target.name, module), Term)
        and definition_of(found) is target
        for user in users
        for searched in _searched_modules(user)
    )


@remembered
def _imports_by_name(project: Project) -> bool:
    paths = sorted({path for word in _IMPORTING for path in project.search.containing(word)})
    return any(
        api(call) in IMPORTS_BY_NAME and constant(call.argument(0)) is None
        for path in paths[:_MAX_FILES_READ]
        for call in project.module(path, None).calls("|".join(word[:-1] for word in _IMPORTING))
    )


@remembered
def _searched_modules(module: Module) -> list[Module]:
    """The modules whose names this one picks from."""
    found: list[object] = []
    for term in (term for run in module.runs(_LOOKING_UP) for term in run.terms):
        name = api(term) if isinstance(term, Call) else ""
        if isinstance(term, Attribute) and term.name == "__dict__":
            found.append(definition_of(term.base))
        elif isinstance(term, Call) and name in ("getattr", "vars"):
            held = term.argument(0)
            is_own = held is not None and "__name__" in held.text
            if constant(term.argument(1)) is None:
                found.append(module if is_own else definition_of(held))
        elif name in READS_OWN_NAMES:
            found.append(module)
    return [each for each in dict.fromkeys(found) if isinstance(each, Module)]
