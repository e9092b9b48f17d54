"""Forward flow: what is made from a value, and where it meets other tensors."""

from __future__ import annotations

import re
from collections.abc import Iterator

from devlint.devices.devices import Device
from devlint.devices.meetings import Encounter, encounters_at, loss_weights
from devlint.devices.purpose import is_named_for_host
from devlint.devices.tensors import values
from devlint.ir.definitions import Function
from devlint.ir.terms import (
    Attribute,
    Call,
    Changed,
    Collection,
    Either,
    Item,
    Name,
    Operation,
    Run,
    Store,
    Term,
    path_of,
    remembered,
)
from devlint.project.callers import uses, uses_nearby
from devlint.project.classes import attribute_reads, owner_of, self_attribute
from devlint.project.names import api
from devlint.project.resolve import class_of, inlined, leaves

_MAX_JUMPS = 3
_MAX_DEPENDANTS = 600


@remembered
def _users(run: Run) -> dict[Term, list[Term]]:
    users: dict[Term, list[Term]] = {}
    for term in run.terms:
        for part in term.parts:
            users.setdefault(part, []).append(term)
    return users


def users(term: Term) -> list[Term]:
    """The terms of the same body that are made directly from this one."""
    return _users(term.run).get(term, [])


def stored_in(term: Term) -> list[Term]:
    """The variables, attributes and items that it is assigned to directly."""
    return [user.target for user in users(term) if isinstance(user, Store)]


def local_dependants(term: Term) -> list[Term]:
    """The term, and all that its body makes from it, nearest first."""
    return _spread([term], term.run)


def is_never_read(term: Term) -> bool:
    """Whether a function only keeps it, or a sum made from it, in a variable that it never uses."""
    run, later = term.run, local_dependants(term)[1:]
    if not (run.function and later) or run.nested or run.globals:
        return False
    return all(
        isinstance(user, Either | Operation)
        or (isinstance(user, Store) and isinstance(user.target, Name))
        for user in later
    ) and set(later).isdisjoint((*run.returns, *run.yields, *run.tests))


def _spread(seeds: list[Term], run: Run) -> list[Term]:
    table = _users(run)
    found = dict.fromkeys(seeds)
    queue = list(seeds)
    for term in queue:
        for user in table.get(term, ()):
            if user not in found and len(found) < _MAX_DEPENDANTS:
                found[user] = None
                queue.append(user)
    return queue


def dependants(term: Term, *, into_callees: bool = True) -> Iterator[Term]:
    """The terms that may be made from this one: here, in callees, callers and other methods."""
    seen: set[Term] = set()
    queue: list[tuple[list[Term], Run, int]] = [([term], term.run, 0)]
    for seeds, run, jumps in queue:
        found = [t for t in _spread([s for s in seeds if s not in seen], run) if t not in seen]
        seen.update(found if run.caller is None else (t for t in found if t.run is run))
        yield from found
        if jumps < _MAX_JUMPS:
            onward = _escapes(found, run, term, into_callees)
            queue += [(terms, there, jumps + 1) for terms, there in onward]


def _escapes(
    found: list[Term], run: Run, source: Term, into_callees: bool
) -> Iterator[tuple[list[Term], Run]]:
    members = set(found)
    for term in found:
        if (
            isinstance(term, Store)
            and run.caller is None
            and not isinstance(term.target, Item)
            and _carries(term.value, source)
        ):
            yield from (([read], read.run) for read in _reads_elsewhere(term))
        elif isinstance(term, Call) and into_callees and not api(term):
            given = [
                a.value for a in term.arguments if a.value in members and _carries(a.value, source)
            ]
            if given and (inner := inlined(term)):
                yield [user for value in given for user in _users(inner).get(value, ())], inner
    returned = [value for value in run.returns if value in members]
    if (
        run.function
        and run.caller is None
        and not is_named_for_host(run)
        and any(_carries(value, source) for value in returned)
    ):
        for use in uses_nearby(run.function) or (() if run.function.owner else uses(run.function)):
            if use.how == "call":
                yield [use.call], use.call.run
        yield from (([read], read.run) for read in _property_reads(run.function))


def _property_reads(function: Function) -> Iterator[Term]:
    is_property = function.owner and function.is_decorated("property", "cached_property")
    for run in function.module.runs(rf"\.{function.name}\b") if is_property else ():
        for term in run.terms:
            is_read = isinstance(term, Attribute) and term.name == function.name
            if is_read and class_of(term.parts[0]) is function.owner:
                yield term


def _carries(term: Term, source: Term) -> bool:
    """Whether following `term` out of its body can still tell anything about `source`."""
    if not isinstance(source, Call) or not any(v.is_tensor for v in values(source)):
        return True
    parts = term.items if isinstance(term, Collection) else (term,)
    origins = {value.device.source.node for value in values(source)}
    held = [value for part in parts for value in values(part)]
    held += [value for loss in held for weight in loss_weights(loss) for value in values(weight)]
    return any(value.device.source.node in origins for value in held)


def _reads_elsewhere(store: Store) -> Iterator[Term]:
    run = store.run
    owner, attribute = owner_of(run), self_attribute(store.target)
    if owner and attribute:
        yield from (read for read in attribute_reads(owner, attribute) if read.value is None)
    path = path_of(store.target)
    if path and not attribute:
        root = path.partition(".")[0]
        pattern = rf"\b{re.escape(root)}\b"
        is_global = run.function is None or root in run.globals
        inner = run.module.runs(pattern) if is_global else [r for f in run.nested for r in f.runs()]
        for other in inner:
            if other is not run:
                yield from (
                    t
                    for t in other.terms
                    if getattr(t, "value", run) is None and path_of(t) == path and not _is_local(t)
                )


def _is_local(term: Term) -> bool:
    while not isinstance(term, Name):
        term = term.parts[0]
    return term.value is not None


def encounters(start: Term, device: Device | None = None) -> Iterator[Encounter]:
    """Where what `start` made or moved meets something, while still where `device` put it."""
    origin = (device.source if device else start).node
    for term in dependants(start):
        # What is written into meets the new value in the assignment, which is not made from it.
        operation = _item_stores(term.run).get(term, term)
        yield from (
            found for found in encounters_at(operation) if found.value.device.source.node is origin
        )


@remembered
def _item_stores(run: Run) -> dict[Term, Store]:
    return {store.target: store for store in run.stores if isinstance(store.target, Item)}


def call_of(mention: Term) -> Call | None:
    """The call that has this term as its function."""
    return next((u for u in users(mention) if isinstance(u, Call) and u.function is mention), None)


def leaves_before_change(term: Term | None) -> list[Term]:
    """What a value may be, and what it was before it was last changed in place."""
    found = leaves(term, 0)
    changed = [leaf.before for leaf in found if isinstance(leaf, Changed)]
    return found + [leaf for before in changed for leaf in leaves(before, 0)]
