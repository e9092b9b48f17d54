"""Which other terms a term certainly stands for."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterator
from typing import NamedTuple

from devlint.fixes.proof.control import callers_in_file, is_undecorated, runs_when_imported
from devlint.ir.definitions import Function, Module
from devlint.ir.memo import remembered
from devlint.ir.terms import (
    Attribute,
    Call,
    Changed,
    Collection,
    Const,
    Either,
    Imported,
    Item,
    Name,
    Param,
    Run,
    Store,
    Term,
    Unbound,
    branches,
    path_of,
)
from devlint.project.callers import uses
from devlint.project.classes import (
    attribute_stores,
    class_member,
    is_constructor,
    is_module_class,
    is_self,
    owner_of,
    self_attribute,
)
from devlint.project.names import api, definition_of, outer_value
from devlint.project.resolve import callee, inlined, leaves


def read_beside(at: Term, text: str) -> Term:
    """What the expression `text` would be, if it were written beside `at`."""
    from devlint.ir.interpreter import evaluate_beside  # A cached run needs no libcst.

    return evaluate_beside(at, text)


@remembered
def sources(term: Term) -> tuple[Term, ...]:
    """One step back: all the terms whose very object this may be. Empty if that is not known."""
    if isinstance(term, Either):
        return tuple(side for side in (term.yes, term.no) if not isinstance(side, Unbound))
    if isinstance(term, Name):
        return (term.value,) if term.value else _outer_values(term)
    if isinstance(term, Attribute | Item) and term.value:
        is_always_stored = not any(isinstance(side, Unbound) for side in branches(term.value))
        return (term.value,) if is_always_stored else ()
    if isinstance(term, Attribute):
        return _own_attribute(term)
    if isinstance(term, Item):
        return _unpacked(term)
    if isinstance(term, Imported) and term.member:
        return tuple(leaf for leaf in leaves(term, 1) if leaf is not term)
    body = plain_callee(term) if isinstance(term, Call) else None
    return tuple(body.returns) if body else ()


def plain_callee(call: Call) -> Run | None:
    """The body that a call runs, if no subclass, decorator or generator can come between."""
    target = callee(call) if not api(call) and not call.has_stars else None
    if target is None or target.function.owner or not is_undecorated(target.function):
        return None
    body = inlined(call)
    return body if body and not body.yields else None


def _outer_values(read: Name) -> tuple[Term, ...]:
    """What a global holds whenever the file gets here, or a closure's variable that is set once."""
    final, module = outer_value(read), read.run.module
    if final is None or read.id in _rebound_from_inside(module):
        return ()
    if final.run is not module.run:
        times_set = len(stores_by_path(final.run)[read.id]) + (read.id in final.run.params)
        return (final,) if times_set <= 1 else ()
    if len(stores_by_path(module.run)[read.id]) <= 1 and not any(
        isinstance(side, Changed) for side in branches(final)
    ):
        return (final,)
    entries = [use.call for use in callers_in_file(read.run) if use.call.run is module.run]
    if not entries:
        # Whatever the top level calls in this file may lead here.
        entries = [call for call in module.run.calls if callee(call)]
    earlier = filter(None, (call.point.lookup(read.id) for call in entries))
    return tuple(dict.fromkeys((final, *earlier)))


@remembered
def _rebound_from_inside(module: Module) -> set[str]:
    runs = module.runs(r"\b(global|nonlocal)\b")
    found = {name for run in runs for name in run.globals}
    if module.has("nonlocal"):
        found |= {name for run in runs if run.function and run.function.outer for name in run.final}
    return found


def _own_attribute(read: Attribute) -> tuple[Term, ...]:
    """What the constructor left there, if neither this file nor another can replace it."""
    owner, name = owner_of(read.run), self_attribute(read)
    if owner is None or name is None or is_module_class(owner) or class_member(owner, name):
        return ()
    if not (name.startswith("_") or runs_when_imported(owner.module)):
        return ()
    stores = attribute_stores(owner, name)
    if not stores or any(not is_constructor(s.run) or s.run is not stores[0].run for s in stores):
        return ()
    if any(store.run is not stores[0].run for store in attribute_writes(owner.module, name)):
        return ()
    return tuple(filter(None, [stores[0].run.final.get(path_of(stores[0].target) or "")]))


@remembered
def attribute_writes(module: Module, name: str) -> list[Store]:
    """The file's assignments to an attribute of that name, on any object."""
    return [
        store
        for run in module.runs(rf"\.{name}\b")
        for store in run.stores
        if isinstance(store.target, Attribute) and store.target.name == name
    ]


def _unpacked(item: Item) -> tuple[Term, ...]:
    held = items_of(item.base)
    index = item.key.value if isinstance(item.key, Const) else None
    return (held[index],) if isinstance(index, int) and 0 <= index < len(held) else ()


def items_of(term: Term) -> tuple[Term, ...]:
    """The items of a list or a tuple that is spelt out, and not changed since."""
    while isinstance(term, Name | Call) and len(found := sources(term)) == 1:
        term = found[0]
    is_spelt = isinstance(term, Collection) and term.exact and term.kind in ("list", "tuple")
    return term.parts if is_spelt else ()


@remembered
def stores_by_path(run: Run) -> defaultdict[str | None, list[Store]]:
    found = defaultdict(list)
    for store in run.stores:
        found[path_of(store.target)].append(store)
    return found


def from_last_round(read: Term) -> list[Term]:
    """What a variable may also hold in a loop, because the rest of the round assigns it."""
    heads, path = read.point.loop_heads, path_of(read)
    if not heads or path is None:
        return []
    value = getattr(read, "value", None)
    if (
        isinstance(value, Term)
        and value.run is read.run
        and not isinstance(value, Either | Changed)
    ):
        heads = tuple(head for head in heads if head not in value.point.loop_heads)
    return [
        store.value
        for store in stores_by_path(read.run)[path]
        if store.order > read.order and not set(heads).isdisjoint(store.point.loop_heads)
    ]


class Field(NamedTuple):
    """The identity of an attribute or a key."""

    holder: Hashable
    name: Hashable
    stored: Term | None = None
    read_in: Run | None = None


def identity(term: Term) -> Hashable:
    """The same for two terms only if they are one object."""
    seen = set()
    while term not in seen:
        seen.add(term)
        found = (term.before,) if isinstance(term, Changed) else sources(term)
        if from_last_round(term):
            return path_of(term), found, term.point.loop_heads
        if len(found) != 1:
            break
        term = found[0]
    path = path_of(term)
    if path is None or isinstance(term, Name) or not isinstance(term, Attribute | Item):
        return term
    name = path.rpartition(".")[2]
    # Between two bodies, an attribute that the file assigns may have changed.
    scope = term.run if attribute_writes(term.run.module, name) or is_self(term.base) else None
    return Field(identity(term.base), name, term.value, scope)


def arguments(param: Param) -> list[tuple[Call, Term | None]] | None:
    """Each call in the file with what it passes, None for the default. None if any is unclear."""
    function = param.run.function
    if function is None or param.run.caller or param.name not in param.run.params:
        return None
    found = []
    for call, how in uses(function):
        target = callee(call)
        if how != "call" or call.has_stars or target is None:
            return None
        position = list(param.run.params).index(param.name) - bool(target.instance)
        found.append((call, call.argument(position, param.name)))
    return found


def _inputs_of_forward(param: Term) -> list[Term]:
    """Some of what it is given: a container calls it too, out of sight."""
    function = param.run.function
    if not isinstance(param, Param) or not function or function.name != "forward":
        return []
    position = (
        list(param.run.params).index(param.name) - 1 if param.name in param.run.params else -1
    )
    calls = _calls_of_forward(function.module)[function] if position >= 0 else []
    return [given for call in calls if (given := call.argument(position, param.name))]


@remembered
def _calls_of_forward(module: Module) -> defaultdict[Function, list[Call]]:
    """Those at the top level and in plain functions, where a program tries its networks."""
    found = defaultdict(list)
    for run in (module.run, *(each.run for each in module.functions if not each.owner)):
        for call in run.calls:
            if (target := callee(call)) and target.function.name == "forward":
                found[target.function].append(call)
    return found


def origins(term: Term) -> Iterator[Term]:
    """The terms at which every way back ends. A parameter comes with what the file gives it."""
    pending, seen = [term], {term}
    for current in pending:
        found = [current.before] if isinstance(current, Changed) else list(sources(current))
        if not found or (isinstance(current, Name) and definition_of(current)):
            yield current
            calls = arguments(current) if isinstance(current, Param) else None
            found = [given for _, given in calls or () if given] + _inputs_of_forward(current)
        fresh = [each for each in (*found, *from_last_round(current)) if each not in seen]
        seen.update(fresh)
        pending += fresh
