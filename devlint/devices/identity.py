"""Which object a term is, through the moves and wrappers that keep a module's weights."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from devlint.ir.memo import remembered
from devlint.ir.terms import Attribute, Call, Changed, Guards, Term, path_of
from devlint.project.names import api
from devlint.project.resolve import bound, callee, inlined, is_none, merge_guards
from devlint.torch_api import precision, tensors, training

_MAX_STEPS = 12
_KEEP_THE_OBJECT = tensors.MOVES | tensors.RETURNS_THE_MODULE | precision.FLOAT_CASTS


class Origin(NamedTuple):
    term: Term
    """The call that made the object, or the parameter or attribute that it is first seen in."""
    guards: Guards

    @property
    def key(self) -> object:
        """Each read of an attribute is a term of its own."""
        return (isinstance(self.term, Attribute) and path_of(self.term)) or self.term


@remembered
def origins(term: Term, steps: int = _MAX_STEPS) -> tuple[Origin, ...]:
    found = {
        origin.term: Origin(origin.term, merge_guards(guards, origin.guards))
        for leaf, guards, _ in bound(term, 0)
        if not is_none(leaf)
        for origin in _origins(leaf, term, steps)
    }
    return tuple(found.values())


def _origins(leaf: Term, asked: Term, steps: int) -> Iterator[Origin]:
    earlier = _earlier(leaf, asked, steps) if steps else []
    yield from (origin for each in earlier for origin in origins(each, steps - 1))
    if not earlier:
        yield Origin(leaf, leaf.guards)


def _earlier(leaf: Term, asked: Term, steps: int) -> list[Term]:
    if isinstance(leaf, Changed):
        return [leaf.before]
    if isinstance(leaf, Call) and (api(leaf) in training.SAME_WEIGHTS):
        return leaf.positional[:1]
    if isinstance(leaf, Call) and leaf.receiver and leaf.method in _KEEP_THE_OBJECT:
        return [leaf.receiver]
    if isinstance(leaf, Attribute):
        if leaf.name == "module":
            return [leaf.base]
        built = (origin.term for origin in origins(leaf.base, steps - 1))
        given = [_set_by(call, leaf.name) for call in built if isinstance(call, Call)]
        if any(given):
            return list(filter(None, given))
        return [way.term for way in bound(leaf, 1) if way.term is not leaf]
    # A variable of an outer scope is followed by one step at a time.
    return [leaf] if leaf is not asked and [way.term for way in bound(leaf, 0)] != [leaf] else []


def _set_by(built: Call, name: str) -> Term | None:
    """What the constructor, run on this call's arguments, leaves in an attribute."""
    target = callee(built)
    run = inlined(built) if target and target.constructs else None
    return run.final.get(f"{next(iter(run.params), '')}.{name}") if run else None


def keys_of(term: Term | None) -> set[object]:
    return {origin.key for origin in origins(term)} if term else set()
