"""Globals and attributes that hold one literal in every run, since no code gives them another."""

from __future__ import annotations

from devlint.devices.applications import is_in_application
from devlint.ir.definitions import Class, Module
from devlint.ir.terms import Attribute, Call, Const, Name, Run, Term, remembered
from devlint.project.classes import is_constructor, outside_bases
from devlint.project.names import api, last_name, outer_value
from devlint.project.resolve import class_of
from devlint.torch_api.tensors import MODULE, MODULE_STATE, PLAIN_BASES
from devlint.torch_api.words import meaning_of

_MAX_FILES_READ = 8
_SETS_BY_NAME = r"setattr\(|__dict__|vars\("


def is_constant(read: Term, value: Const) -> bool:
    """Whether it always has this value. One that picks the device is there to be edited."""
    if meaning_of(last_name(read)) or not isinstance(value.value, bool | str | None):
        return False
    if isinstance(read, Name):
        return _is_fixed_global(read, value)
    holder = class_of(read.base) if isinstance(read, Attribute) else None
    return holder is not None and _is_fixed_attribute(holder, last_name(read), value)


def replaces_its_globals(module: Module) -> bool:
    return any(api(call) in ("exec", "globals") for call in module.run.calls)


def _is_fixed_global(read: Name, value: Const) -> bool:
    is_from_outside = read.value is None and outer_value(read) is value
    if is_from_outside and read.id.isupper() and isinstance(value.value, bool):
        return True
    module = value.run.module
    return (
        value.run.function is None
        and (is_from_outside or read.value is value)
        and is_in_application(module)
        and not replaces_its_globals(module)
        and _is_only_given(value, read.id, is_global=True)
    )


def _is_fixed_attribute(holder: Class, name: str, value: Const) -> bool:
    holder.module.project.note_search()
    return (
        is_constructor(value.run)
        and name not in MODULE_STATE
        and set(outside_bases(holder)) <= PLAIN_BASES | MODULE
        and not any(map(_sets_by_name, value.run.module.runs(_SETS_BY_NAME)))
        and _is_only_given(value, name, is_global=False)
    )


def _sets_by_name(run: Run) -> bool:
    return any(last_name(term) in ("setattr", "vars", "__dict__") for term in run.terms)


@remembered
def _is_only_given(value: Const, name: str, *, is_global: bool) -> bool:
    """Whether nothing in the project may give anything of that name another value."""
    home = value.run.module
    project = home.project
    search = project.search
    users = search.users_of_name(home.path, name) if is_global else search.containing_word(name)
    paths = dict.fromkeys((home.path, *users))
    is_tested = not is_global or search.is_imported_by_tests(home.path)
    if len(paths) > _MAX_FILES_READ or (is_tested and search.is_used_by_tests_or_notebooks(name)):
        return False
    runs = (run for path in paths for run in project.module(path, home).runs(name))
    return not any(_may_replace(run, name, value) for run in runs)


def _may_replace(run: Run, name: str, value: Const) -> bool:
    harmless = {
        store.target
        for store in run.stores
        if isinstance(store.value, Const) and store.value.value == value.value
    }
    return any(last_name(target) == name for target in run.targets - harmless) or any(
        (isinstance(term, Const) and term.value == name)
        or (isinstance(term, Call) and _sets_as_keyword(term, name))
        for term in run.terms
    )


def _sets_as_keyword(call: Call, name: str) -> bool:
    """`configure(resume=True)` may, but `train(resume=resume)` only passes it on."""
    given = call.argument(None, name)
    return given is not None and last_name(given) != name
