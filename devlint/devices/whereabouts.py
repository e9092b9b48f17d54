"""Where the tensor or module at a position in a file is, and which code put it there."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import libcst as cst

from devlint.devices.conditions import compatible
from devlint.devices.devices import Device, Where
from devlint.devices.factories import is_factory
from devlint.devices.flow import values
from devlint.devices.placements import PLACES_DATA, placement_at
from devlint.devices.value import Kind, Value, contents
from devlint.ir.definitions import Module
from devlint.ir.terms import (
    Attribute,
    Call,
    Changed,
    Const,
    Either,
    Imported,
    Item,
    Name,
    Param,
    Run,
    Term,
)
from devlint.project.classes import attribute_values
from devlint.project.resolve import callee, class_of, is_none, outer_sources
from devlint.torch_api.tensors import MOVES


@dataclass(frozen=True)
class Possibility:
    device: Device
    placed_by: Call | None
    """The call that made it there or moved it there. It may be computed from that call's result."""


@dataclass(frozen=True)
class Whereabouts:
    term: Term
    span: tuple[int, int]
    """The offsets of the word that stands for the term."""
    kind: Kind
    possibilities: tuple[Possibility, ...]


def whereabouts(module: Module, offset: int) -> Whereabouts | None:
    """None unless the word at `offset` certainly stands for a tensor, or for a module."""
    for run in _runs_near(module, offset):
        for term, span in _terms_at(run, offset):
            found = [
                value
                for value in values(term)
                if not is_none(value.device.source) and compatible(term.guards, value.device.guards)
            ]
            if kind := _common_kind(found):
                places = {_place(value.device): value.device for value in found}.values()
                possibilities = (Possibility(each, _placed_by(term, each)) for each in places)
                return Whereabouts(term, span, kind, tuple(possibilities))
    return None


def _runs_near(module: Module, offset: int) -> Iterator[Run]:
    """The bodies that may hold the offset. No other function is parsed."""
    yield module.run
    begun = [each for each in module.functions if module.run.fragment.span(each.node)[0] <= offset]
    named = [each for each in begun if isinstance(each.node, cst.FunctionDef)]
    for function in (*named[-1:], *(each for each in begun if isinstance(each.node, cst.Lambda))):
        yield from function.runs()


def _terms_at(run: Run, offset: int) -> Iterator[tuple[Term, tuple[int, int]]]:
    """What the word may stand for: a target for its new value, a callee also for its result."""
    assigned = {store.target.node: store.value for store in run.stores}
    for term in run.terms:
        word = _word(term)
        if word is not None and (span := run.fragment.span(word))[0] <= offset < span[1]:
            yield assigned.get(term.node, term), span
            yield from ((call, span) for call in run.calls if call.function is term)


def _word(term: Term) -> cst.CSTNode | None:
    if isinstance(term, Name | Param):
        return term.node
    if isinstance(term, Attribute) and isinstance(term.node, cst.Attribute):
        return term.node.attr
    if isinstance(term, Item) and isinstance(term.key, Const) and not term.unpacked:
        return term.key.node
    return None


def _common_kind(found: list[Value]) -> Kind | None:
    kinds = {value.kind for value in found}
    if kinds == {Kind.TENSOR, Kind.PARAMETER}:
        return Kind.TENSOR
    return kinds.pop() if kinds in ({Kind.TENSOR}, {Kind.PARAMETER}, {Kind.MODULE}) else None


def _place(device: Device) -> object:
    return None if device.where is Where.UNKNOWN else device.key


def _placed_by(term: Term, device: Device) -> Call | None:
    """A device names the literal or the option behind it, so the move has to be looked for."""
    if device.where is Where.UNKNOWN:
        return None
    seen, pending = set(), [term]
    while pending:
        current = pending.pop()
        if current in seen:
            continue
        seen.add(current)
        if any(value.device.key == device.key for value in contents(values(current))):
            if isinstance(current, Call) and _places(current):
                return current
            pending += reversed(_sources(current))
    return None


def _places(call: Call) -> bool:
    placement = placement_at(call)
    if placement and placement.role in PLACES_DATA:
        return True
    # Such as `x.cpu()` and `x.type_as(y)`, but not `x.to(dtype)`.
    if call.receiver and call.method in MOVES:
        before = {value.device.key for value in values(call.receiver)}
        return any(value.device.key not in before for value in values(call))
    return is_factory(call)


def _sources(term: Term) -> list[Term]:
    """One step back, the latest influence first."""
    if isinstance(term, Changed):
        return [term.change, term.before]
    if isinstance(term, Either):
        return [term.yes, term.no]
    if isinstance(term, Call):
        target = callee(term)
        results = target.function.run.returns if target else []
        return [*results, *filter(None, [term.receiver]), *term.parts]
    found = list(term.parts)
    if isinstance(term, Attribute | Item) and term.value:
        found.insert(0, term.value)
    if isinstance(term, Name | Attribute | Item | Imported):
        found += outer_sources(term)
    if isinstance(term, Attribute) and (defined := class_of(term.base)):
        found += attribute_values(defined, term.name)
    return found
