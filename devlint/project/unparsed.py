"""Triage: what a function that has not been parsed may use, by the names in its text."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from devlint.ir.definitions import Class, Function, Module
from devlint.ir.memo import remembered
from devlint.ir.terms import Defined, Term
from devlint.project.classes import class_member
from devlint.project.names import member_of, referent, starred, torch_aliases

_WORD = re.compile(r"\w+")
_CALLED = re.compile(r"(?<![\w.])(?<!def )([\w.]+)\(")


def words_in(functions: Iterable[Function], module: Module) -> set[str]:
    """Their words, and those that the module's aliases among them stand for."""
    words = set(_WORD.findall(" ".join(each.unparsed_code() for each in functions)))
    meant = (spelled for name, spelled in torch_aliases(module).items() if name in words)
    return words.union(_WORD.findall(" ".join(meant)))


def imported_callees(function: Function) -> Iterator[Function]:
    """The functions of other files that it seems to call by name, or to inherit and call."""
    module = function.module
    for path in dict.fromkeys(_CALLED.findall(function.unparsed_code())):
        first, *rest = path.split(".")
        found = function.owner if first == "self" else _global(module, first)
        for name in rest:
            found = _member(found, name, module)
        if isinstance(found, Function) and found.module is not module:
            yield found


@remembered
def _global(module: Module, name: str) -> Function | Class | Module | None:
    return _definition(module.run.final.get(name) or starred(module, name))


def _member(holder: object, name: str, asker: Module) -> Function | Class | Module | None:
    if isinstance(holder, Class):
        return _definition(class_member(holder, name))
    return _definition(member_of(holder, name, asker)) if isinstance(holder, Module) else None


def _definition(value: Term | Module | None) -> Function | Class | Module | None:
    found = referent(value) if isinstance(value, Term) else value
    if isinstance(found, Defined):
        return found.definition
    return found if isinstance(found, Module) else None
