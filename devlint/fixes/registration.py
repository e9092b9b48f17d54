"""Fixes that let a module know of its tensors and layers."""

from __future__ import annotations

from devlint.findings import Fix
from devlint.fixes.edits import (
    after,
    append,
    before,
    edit,
    is_plain_assignment,
    outer_span,
    replace,
    source,
    span,
    spell,
)
from devlint.fixes.forms import make_fix
from devlint.ir.definitions import Class
from devlint.ir.terms import Call, Changed, Collection, Element, Item, Store, path_of, written_parts
from devlint.project.classes import attribute_stores, class_member, lineage
from devlint.project.names import api
from devlint.project.resolve import constant, leaves
from devlint.torch_api import tensors

_CONTAINERS = {"list": "ModuleList", "dict": "ModuleDict", "tuple": "ModuleList"}


def register_buffer(store: Store, owner: Class, name: str) -> Fix | None:
    others = [other for other in attribute_stores(owner, name) if other is not store]
    inherited = [base for base in lineage(owner)[1:] if attribute_stores(base, name)]
    if (
        not is_plain_assignment(store)
        or inherited
        or class_member(owner, name)
        or any(other.run is store.run for other in others)
    ):
        return None
    if not any(call.method == "__init__" and call.order < store.order for call in store.run.calls):
        return None
    if any(
        isinstance(part, Call)
        and (part.argument(None, "requires_grad") or part.method == "requires_grad_")
        for part in written_parts(store.value)
    ):
        return None  # It is meant to train, and a moved buffer is no leaf.
    start = span(store)[0]
    edits = (
        edit(
            store.run.module, start, outer_span(store.value)[0], f'self.register_buffer("{name}", '
        ),
        after(store.value, ", persistent=False)"),
    )
    return make_fix("register it as a buffer that is not saved", edits)


def register_layers(store: Store, layers: list[Call]) -> Fix | None:
    value = store.value
    kind = value.kind if isinstance(value, Collection) else None
    is_parameter = [api(layer) in tensors.PARAMETERS for layer in layers]
    if (
        kind not in _CONTAINERS
        or any(is_parameter) != all(is_parameter)
        or not isinstance(value, Collection)
    ):
        return None
    final = store.run.final.get(path_of(store.target) or "")
    keys = [
        *value.keys,
        *(
            leaf.change.target.key
            for leaf in leaves(final)
            if isinstance(leaf, Changed)
            and isinstance(leaf.change, Store)
            and isinstance(leaf.change.target, Item)
        ),
    ]
    if kind == "dict" and any(
        isinstance(constant(key), int)
        or any(
            isinstance(k, Element) and api(s) == "range"
            for k in leaves(key)
            if isinstance(s := getattr(k, "source", None), Call)
        )
        for key in keys
    ):
        return None  # A ModuleDict takes only text as keys.
    container = (
        _CONTAINERS[kind].replace("Module", "Parameter") if all(is_parameter) else _CONTAINERS[kind]
    )
    spelled = spell(store, f"torch.nn.{container}")
    if spelled is None or (
        kind == "tuple" and outer_span(value) == span(value) and source(value)[0] != "("
    ):
        return None
    edits = (
        (before(value, f"{spelled[0]}("), after(value, ")"))
        if value.items
        else (replace(value, f"{spelled[0]}()"),)
    )
    return make_fix(f"use `{container}`", (*edits, *spelled[1]))


def move_before_wrapping(call: Call, parameter: Call) -> Fix | None:
    data = parameter.argument(0, "data")
    if data is None or call.receiver is not parameter:
        return None
    start, end = outer_span(parameter)[1], span(call)[1]
    move = call.run.module.syntax.text[start:end].strip()
    return (
        make_fix(
            "move the data, then wrap it",
            (*append(data, move), edit(call.run.module, start, end, "")),
        )
        if "\n" not in move and move[0] == "."
        else None
    )
