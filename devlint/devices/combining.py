"""Where the result of an operation is, given where its operands are."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from devlint.devices.devices import Where
from devlint.devices.operations import Operands
from devlint.devices.value import Evaluate, Key, Kind, Value, Values, part, sequence, unplaced
from devlint.ir.terms import Term
from devlint.project.names import last_name
from devlint.project.resolve import elements


def operand_values(operands: Operands, hops: int, values: Evaluate) -> list[tuple[Term, Values]]:
    """Each operand with its values. The items of a joined list are operands, and tensors."""
    if not operands.joins:
        return [(term, values(term, hops)) for term in operands.terms]
    listed, *others = operands.terms
    if items := elements(listed, 0):
        found = [
            (term, tuple(value.under(term.guards) for value in values(term, hops)))
            for term, _, _ in items
        ]
    else:
        found = [(listed, (item,)) for item in part(values(listed, hops), Key.ANY, listed)]
    found += [(term, values(term, hops)) for term in others]
    return [(term, tuple(value.as_tensor() for value in held)) for term, held in found]


def combined(term: Term, operands: Operands, hops: int, values: Evaluate) -> list[Value]:
    sides = [side for _, side in operand_values(operands, hops, values)]
    found = list(_result(term, operands, sides))
    if not operands.gives_several:
        return found
    # Unlike `unbind` and `max`, these keep the dimension that they work along.
    keeps = last_name(getattr(term, "function", None)) in ("topk", "sort", "split", "chunk")
    return [
        sequence(term, (replace(value, has_dimensions=True) for value in found) if keeps else found)
    ]


def _result(term: Term, operands: Operands, sides: list[Values]) -> Iterator[Value]:
    every = [value for side in sides for value in side if value.has_device]
    if not every:
        kinds = {value.kind for side in sides for value in side}
        plain = next((k for k in (Kind.CONTAINER, Kind.ARRAY) if k in kinds), Kind.NUMBER)
        kind = Kind.TENSOR if operands.only_tensors else plain
        yield unplaced(term, Kind.MAYBE if kind is Kind.CONTAINER else kind)
        return
    is_tensor = operands.only_tensors or any(value.is_tensor for value in every)
    dimensions = operands.result_dimensions([value.has_dimensions for value in every])
    for value in _deciding(sides, every, joins=operands.joins) or [unplaced(term)]:
        kind = Kind.TENSOR if is_tensor and value.kind is not Kind.MODULE else Kind.MAYBE
        made_by = value.made_by if value.is_tensor else None
        yield Value(
            kind, value.device, dimensions, made_by, is_guess=value.is_guess and not is_tensor
        )
    if len(sides) == 1 and not operands.only_tensors:
        yield from (value for value in sides[0] if value.kind is Kind.ARRAY)


def _deciding(sides: list[Values], every: list[Value], *, joins: bool) -> list[Value]:
    """The operands whose device the result has, in the runs that get past the operation."""
    on_host = [value for value in every if value.is_on_host]
    if len(sides) == 1 or (joins and len(on_host) == len(every)):
        return every
    if placed := next((side for side in sides if any(map(_is_placed, side))), None):
        return [value for value in placed if value.has_device and not value.is_on_host]
    is_certain = any(all(v.has_dimensions and v.is_on_host for v in side) for side in sides if side)
    if on_host and (len(on_host) == len(every) or is_certain):
        # Had the other operand been on a GPU, this operation would have raised.
        return [value for value in on_host if value.has_dimensions is not False] or on_host
    if any(value.is_tensor for value in every):
        return []  # The operands that can be placed may be plain numbers.
    inputs = [value for value in every if value.device.where is Where.SAME_AS]
    return sorted(inputs, key=lambda value: value.is_guess)[:1]


def _is_placed(value: Value) -> bool:
    if value.device.where is Where.SAME_AS:
        return value.is_tensor
    is_known = not value.is_on_host and value.device.where is not Where.UNKNOWN
    return value.has_device and is_known and not value.is_guess
