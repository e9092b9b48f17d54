"""Where a function or a class is used in its own file. Other files never count."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

from devlint.ir.definitions import Class, Function
from devlint.ir.memo import remembered
from devlint.ir.terms import Attribute, Call, Collection, Name, Param, Run, Term
from devlint.project.classes import inherited_method, is_self, method_of
from devlint.project.names import api, definition_of, last_name
from devlint.project.resolve import callee, class_of, only
from devlint.torch_api.frameworks import POOL_METHODS, RANK_SPAWNERS, THREAD_POOLS, THREADS

_CALLED_BY_OTHERS = frozenset({"forward", "backward", "__call__", "__getitem__", "__iter__"})


class Use(NamedTuple):
    call: Call
    how: Literal["call", "thread", "spawn", "callback"]


@remembered
def uses(target: Function | Class) -> list[Use]:
    """The calls that run a function or build a class, or that hand it to something that will."""
    owner = target.owner if isinstance(target, Function) else None
    if owner and target.name in _CALLED_BY_OTHERS:
        return []
    if owner and target.name == "__init__":
        return uses(owner)
    if isinstance(target, Function) and (target.outer or target.name == "<lambda>"):
        runs = target.outer.runs() if target.outer else [target.home]
    else:
        name = re.escape(target.name)
        runs = target.module.runs(rf"{'[.]' * bool(owner)}{name}\b(?<!def {name})")
    return [use for run in runs for call in run.calls if (use := _use(call, target))]


def _use(call: Call, target: Function | Class) -> Use | None:
    if call.method in (None, target.name) and _names(call.function, target):
        return Use(call, "call")
    if not any(_names(given.value, target) for given in call.arguments):
        return None
    if api(call) in ("isinstance", "issubclass", "super"):
        return None
    pool = only(call.receiver) if call.method in POOL_METHODS else None
    if api(call) in THREADS or (isinstance(pool, Call) and api(pool) in THREAD_POOLS):
        return Use(call, "thread")
    return Use(call, "spawn" if api(call) in RANK_SPAWNERS else "callback")


def _names(term: Term, target: Function | Class) -> bool:
    if last_name(term) != target.name:
        return getattr(term, "definition", None) is target
    if isinstance(target, Class) or not target.owner:
        return definition_of(term) is target
    if not isinstance(term, Attribute):
        return False
    if isinstance(term.base, Call) and api(term.base) == "super":
        return inherited_method(term.base, target.name) is target
    defined = class_of(term.base)
    return defined is not None and method_of(defined, target.name) is target


def entries(run: Run) -> list[Use]:
    """How control gets into a body. A method that nobody calls by name is entered via its class."""
    function = run.function
    if function is None:
        return []
    found = uses(function)
    return uses(function.owner) if not found and function.owner else found


def ancestry(run: Run, follows: Callable[[Call], bool] = bool) -> Iterator[Use]:
    """The uses of a body, then of the bodies that those are in, nearest first."""
    seen, pending = {run}, [run]
    for current in pending:
        for use in entries(current):
            if follows(use.call):
                yield use
                pending += [use.call.run] * (use.call.run not in seen)
                seen.add(use.call.run)


def arguments_for(param: Param) -> list[Term]:
    """What the file's own calls pass for a parameter."""
    function = param.run.function
    if function is None or param.name not in param.run.params:
        return []
    position = list(param.run.params).index(param.name)
    given: list[Term | None] = []
    for call, how in uses(function):
        if how == "call":
            target = callee(call)
            given.append(call.argument(position - bool(target and target.instance), param.name))
        elif isinstance(packed := call.argument(None, "args"), Collection) and packed.exact:
            index = position - (how == "spawn") - bool(function.owner)
            given += packed.items[index : index + 1] if index >= 0 else ()
    return [term for term in given if term and not is_self(term)]


def is_imposed(function: Function) -> bool:
    """Whether a base class, a sibling or a callback's user may dictate the signature."""
    owner = function.owner
    if owner and function.name != "__init__":
        twice = rf"def {function.name}\((?s:.*?)def {function.name}\("
        return bool(owner.bases) or function.module.has(twice)
    return len(mentions(function)) > sum(use.how == "call" for use in uses(function))


def is_set_from_outside(owner: Class, attribute: str) -> bool:
    """Whether the class's file assigns this attribute of some other object."""
    return any(
        isinstance(store.target, Attribute)
        and store.target.name == attribute
        and not is_self(store.target.base)
        for run in owner.module.runs(rf"\.{attribute}\s*=")
        for store in run.stores
    )


@remembered
def mentions(function: Function) -> list[Term]:
    """The names and attributes in the function's own file that may mean it."""
    return [
        term
        for run in function.module.runs(re.escape(function.name))
        for term in run.terms
        if isinstance(term, Attribute | Name) and last_name(term) == function.name
        if term not in run.targets and not _is_another_member(term, function)
    ]


def _is_another_member(read: Term, function: Function) -> bool:
    holder = class_of(read.base) if isinstance(read, Attribute) else None
    return holder is not None and method_of(holder, function.name) is not function
