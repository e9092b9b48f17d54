"""Every place that may mean a function or a class. `callers` has those that certainly do."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

from devlint.devices.applications import is_in_application, is_script, program_files
from devlint.ir.definitions import Class, Function, Module
from devlint.ir.terms import (
    Attribute,
    Call,
    Const,
    Either,
    Imported,
    Name,
    Param,
    Term,
    remembered,
    written_parts,
)
from devlint.project.classes import attribute_stores, is_self, lineage, method_of, owner_of
from devlint.project.names import (
    api,
    definition_of,
    last_name,
    outer_value,
    qualified,
    referent,
    source_path,
)
from devlint.project.resolve import class_of
from devlint.torch_api.frameworks import LOADS_BY_NAME

Definition = Function | Class

_MAX_FILES_READ = 40
_DOTTED_NAME = re.compile(r"[\w.:= ]{1,78}")


def mentions(target: Definition) -> Iterator[Term | None]:
    """The mentions, nearest first. None stands for some that are out of sight."""
    module, search = target.module, target.module.project.search
    others = search.containing_word(target.name)
    paths = dict.fromkeys((module.path, *sorted(others, key=lambda p: _distance(p, module.path))))
    for number, path in enumerate(paths):
        if number == _MAX_FILES_READ:
            yield None
            return
        user = module.project.module(path, module)
        for term in _mentions_in(target, user):
            if not (term and _is_vague(term, target) and _is_in_another_program(target, user)):
                yield term
    if search.is_used_by_tests_or_notebooks(target.name):
        yield None


def mentions_nearby(target: Definition) -> list[Term | None]:
    """Those in its own file, which take no search of the project."""
    return _mentions_in(target, target.module)


def _is_vague(mention: Term, target: Definition) -> bool:
    """Whether only its spelling ties it to the target, and no import."""
    if isinstance(mention, Const):
        return mention.value == target.name
    home, is_method = target.module, bool(getattr(target, "owner", None))
    if isinstance(mention, Attribute) and not is_method and not qualified(mention):
        return not home.project.search.importers(home.path) or _is_run_by_a_script(home)
    # A file that no script is seen to import may get into any of them in some other way.
    return is_method and _is_run_by_a_script(home)


def _is_run_by_a_script(module: Module) -> bool:
    return any(map(is_script, program_files(module)))


@remembered
def _is_in_another_program(target: Definition, user: Module) -> bool:
    """Whether no script of an application imports both, so that a namesake must be meant."""
    home, search = target.module, target.module.project.search
    if user is home or not is_in_application(home):
        return False
    if any(map(search.containing, LOADS_BY_NAME)):
        return False
    ours, theirs = ({each.path, *search.dependants(each.path)} for each in (home, user))
    return ours.isdisjoint(theirs)


def _distance(path: Path, home: Path) -> int:
    return len(set(path.parents) ^ set(home.parents))


@remembered
def _mentions_in(target: Definition, module: Module) -> list[Term | None]:
    name = target.name
    found: list[Term | None] = [None] * module.syntax.has_in_cut_table(name)
    for term in _terms_near(name, module):
        if isinstance(term, Imported):
            is_renamed = term.member == name and f"{name} as " in term.text
            found += _under_another_name(target, term) if is_renamed else []
        elif term not in term.run.targets and _may_mean(term, target):
            found.append(term)
    return found


def _under_another_name(target: Definition, imported: Imported) -> list[Term | None]:
    """The uses of `new` after `from a import old as new`."""
    module, defined = imported.run.module, definition_of(imported)
    if defined is not target:
        return [] if defined else [None]
    search = module.project.search
    aliases = re.findall(rf"\b{re.escape(target.name)} as (\w+)", imported.text)
    is_handed_on = module.path.name == "__init__.py" or any(
        search.has(importer, *aliases, "import *") for importer in search.importers(module.path)
    )
    found: list[Term | None] = [None] * is_handed_on
    for alias in aliases:
        found += [None] * module.syntax.has_in_cut_table(alias)
        for term in _terms_near(alias, module):
            if isinstance(term, Const) and term.value == alias:
                found.append(None)
            elif isinstance(term, Name) and term.id == alias and term not in term.run.targets:
                found.append(term if definition_of(term) is target else None)
    return found


def _terms_near(name: str, module: Module) -> Iterator[Term]:
    """All that is written in the bodies which have that word, their defaults included."""
    for run in module.runs(rf"{re.escape(name)}\b"):
        yield from run.terms
        for param in run.params.values():
            if isinstance(param, Param) and param.default:
                yield from written_parts(param.default)


def _may_mean(term: Term, target: Definition) -> bool:
    if isinstance(term, Const):
        text = term.value if isinstance(term.value, str) else ""
        is_name = _DOTTED_NAME.fullmatch(text) and re.split("[.:]", text)[-1] == target.name
        return bool(is_name) and not _is_only_listed(term)
    spelled = term.id if isinstance(term, Name) else isinstance(term, Attribute) and term.name
    if spelled != target.name:
        return False
    if defined := definition_of(term):
        return defined is target
    if isinstance(target, Function) and target.owner:
        return isinstance(term, Attribute) and _may_be_method(term, target, target.owner)
    if isinstance(term, Attribute) and (is_self(term.base) or class_of(term.base)):
        return False
    if _is_from_a_lost_neighbour(term):
        return False
    found = referent(term)
    if isinstance(found, str):
        # An import that leads nowhere may still find the project, through `sys.path`.
        packages = qualified(term).split(".")[:-1]
        return set(packages) <= set(target.module.path.with_suffix("").parts)
    return found is None or isinstance(found, Attribute | Either)


def _is_from_a_lost_neighbour(name: Term) -> bool:
    """A relative import that finds no file cannot mean some other one."""
    value = (name.value or outer_value(name)) if isinstance(name, Name) else None
    return isinstance(value, Imported) and bool(value.level) and not source_path(value)


def _is_only_listed(text: Const) -> bool:
    return any(
        last_name(store.target) == "__all__" and text in store.value.parts
        for store in text.run.stores
    )


def _may_be_method(term: Attribute, method: Function, owner: Class) -> bool:
    base = term.base
    is_super = isinstance(base, Call) and api(base) == "super"
    holder = owner_of(term.run) if is_super or is_self(base) else class_of(base)
    if holder is None:
        is_imported = qualified(base) and owner.name not in qualified(base).split(".")
        return not is_imported and not isinstance(definition_of(base), Module)
    found = method_of(holder, term.name, skip_own=is_super)
    if found is None and attribute_stores(holder, term.name):
        return False  # It is data of that class, under the same name.
    if found is None:
        # It may be a mixin's, which only some subclass brings along.
        return is_super or is_self(base) or holder in lineage(owner)
    return found is method or (not is_super and holder in lineage(owner))
