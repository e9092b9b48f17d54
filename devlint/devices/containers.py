"""What Python's own functions and methods make of lists, dicts and loaders."""

from __future__ import annotations

from collections.abc import Sequence

from devlint.devices.value import (
    Entry,
    Evaluate,
    Key,
    Kind,
    Value,
    container,
    part,
    sequence,
    unplaced,
)
from devlint.ir.terms import Call, Collection, Name, Term
from devlint.project.names import api, referent
from devlint.project.resolve import SAME_ITEMS, constant

_DICTS = ("dict", "collections.OrderedDict")


def container_call(call: Call, hops: int, values: Evaluate) -> Sequence[Value] | None:
    """None if it is no such call."""
    name, given = api(call), call.positional

    def items(listed: Term) -> tuple[Value, ...]:
        held = values(listed, hops)
        keys = [unplaced(call, Kind.NUMBER) for value in held if value.is_mapping]
        return (*keys, *part([value for value in held if not value.is_mapping], Key.ANY, call))

    if name in SAME_ITEMS and not call.has_stars:
        return [sequence(call, items(given[0])) if given else container(call, [])]
    if name in ("next", "sum") and given:
        return items(given[0])
    if name in ("zip", "enumerate") and given and not call.has_stars:
        columns = [items(each) for each in (given if name == "zip" else given[:1])]
        columns[:0] = [(unplaced(call, Kind.NUMBER),)] * (name == "enumerate")
        return [sequence(call, [container(call, [Entry(*pair) for pair in enumerate(columns)])])]
    if name == "range":
        return [sequence(call, [unplaced(call, Kind.NUMBER)])]
    if name in _DICTS and not given and not call.has_stars:
        entries = [Entry(each.keyword, values(each.value, hops)) for each in call.arguments]
        return [container(call, entries, is_mapping=True)]
    if not call.has_stars and not name and (fields := _tuple_fields(call.function)):
        entries = [
            Entry(key, values(term, hops))
            for at, field in enumerate(fields)
            if (term := call.argument(at, field))
            for key in (at, field)
        ]
        return [container(call, entries)]
    return None if name else _dict_method(call, hops, values)


def _tuple_fields(maker: Term) -> list[str]:
    """The names of the fields, if it is a class that `namedtuple` made."""
    made = referent(maker) if isinstance(maker, Name) else None
    if not isinstance(made, Call) or api(made) != "collections.namedtuple":
        return []
    listed = made.argument(1, "field_names")
    is_a_list = isinstance(listed, Collection) and listed.exact
    texts = [constant(part) for part in (listed.parts if listed and is_a_list else [listed])]
    is_literal = all(isinstance(text, str) for text in texts)
    return " ".join(map(str, texts)).replace(",", " ").split() if is_literal else []


def _dict_method(call: Call, hops: int, values: Evaluate) -> Sequence[Value] | None:
    is_listing = call.method in ("values", "items") and not call.arguments
    if call.receiver is None or not (is_listing or call.method in ("get", "pop")):
        return None
    whole = [value for value in values(call.receiver, hops) if not value.is_tensor]
    if not is_listing:
        key = constant(call.argument(0))
        return part(whole, key, call) if isinstance(key, str) else None
    held = part(whole, Key.ANY, call)
    if call.method == "items":
        held = (container(call, [Entry(0, (unplaced(call, Kind.NUMBER),)), Entry(1, held)]),)
    return [sequence(call, held)] if whole else None
