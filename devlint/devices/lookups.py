"""Definitions that a program may fetch by a name that it works out, or reads from its settings."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from devlint.devices.applications import is_in_application, is_script
from devlint.devices.flow import stored_in, users
from devlint.devices.mentions import Definition
from devlint.ir.definitions import Class, Module
from devlint.ir.terms import (
    Attribute,
    Call,
    Const,
    Format,
    Item,
    Operation,
    Term,
    remembered,
    written_parts,
)
from devlint.project.names import api, definition_of, last_name, member_of
from devlint.project.resolve import constant, only
from devlint.torch_api.frameworks import IMPORTS_BY_NAME, LOADS_BY_NAME, READS_OWN_NAMES

if TYPE_CHECKING:
    from devlint.project.project import Project

_MAX_FILES_READ = 24
_LOOKING_UP = r"getattr\(|__dict__|vars\(|globals\(|locals\(|eval\((?!\))|Fire\("


def may_be_looked_up(target: Definition) -> bool:
    module, project = target.module, target.module.project
    importers = list(project.search.dependants(module.path))[:_MAX_FILES_READ]
    wanted = _computed_imports(project) if is_in_application(module) else []
    # A file that is imported in the usual way is no plug-in, but settings may name its classes.
    if importers and isinstance(target, Class):
        wanted = [name for name in wanted if not _is_partly_spelt_out(name)]
    if wanted and (isinstance(target, Class) or _is_a_plug_in_of_functions(module)):
        return True
    if not importers and isinstance(target, Class) and _is_in_a_searched_package(module):
        return True
    readers = (module, *(project.module(path, module) for path in importers))
    return any(
        isinstance(found := member_of(searched, target.name, module), Term)
        and definition_of(found) is target
        for reader in readers
        for searched in _searched_modules(reader, isinstance(target, Class))
    )


def _is_a_plug_in_of_functions(module: Module) -> bool:
    """Where a file has classes, those are what a loader is after."""
    is_loose = not (module.project.search.importers(module.path) or is_script(module))
    return is_loose and not re.search(r"(?m)^class ", module.syntax.code)


def _is_in_a_searched_package(module: Module) -> bool:
    """Whether `import *` may bring the file in, to a module that picks from its own names."""
    project, listing = module.project, module.path.with_name("__init__.py")
    importers = project.search.importers(listing) if project.search.has(listing, "__all__") else []
    readers = (project.module(path, module) for path in importers[:_MAX_FILES_READ])
    return any(reader in _searched_modules(reader, True) for reader in readers)


@remembered
def _computed_imports(project: Project) -> list[Term | None]:
    paths = sorted({path for word in LOADS_BY_NAME for path in project.search.containing(word)})
    return [
        call.argument(0)
        for path in paths[:_MAX_FILES_READ]
        for call in project.module(path, None).calls("|".join(word[:-1] for word in LOADS_BY_NAME))
        if api(call) in IMPORTS_BY_NAME and constant(call.argument(0)) is None
    ]


def _is_partly_spelt_out(name: Term | None) -> bool:
    """As `f"models.{kind}"` is, which picks one of the files of a folder."""
    built = only(name, 0)
    if isinstance(built, Call) and built.method in ("join", "format"):
        return any(isinstance(part, Const) for part in written_parts(built))
    return isinstance(built, Format | Operation)


@remembered
def _searched_modules(module: Module, for_classes: bool) -> list[Module]:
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
        elif name in READS_OWN_NAMES and (for_classes or not _only_parses_a_value(term)):
            found.append(module)
    return [each for each in dict.fromkeys(found) if isinstance(each, Module)]


def _only_parses_a_value(term: Term) -> bool:
    """As `eval(args.sizes)` does, if the file never calls the result."""
    if not isinstance(term, Call) or api(term) != "eval":
        return False
    parts: list[Term] = [user for user in users(term) if isinstance(user, Item) and user.unpacked]
    names = [last_name(target) for part in parts or [term] for target in stored_in(part)]
    is_called = any(
        re.search(rf"\b{re.escape(name)}\(", term.run.module.syntax.code) for name in names if name
    )
    return bool(names) and not is_called and not _is_partly_spelt_out(term.argument(0))
