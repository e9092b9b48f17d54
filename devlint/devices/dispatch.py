"""The models that a `device_map` has spread over devices, and the moves that undo that."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from devlint.devices.conditions import beyond, compatible
from devlint.devices.identity import keys_of, origins
from devlint.devices.placements import Placement, Role, placements
from devlint.ir.definitions import Module
from devlint.ir.terms import (
    Call,
    Changed,
    Collection,
    Const,
    Guards,
    Item,
    Store,
    Term,
    written_parts,
)
from devlint.project.names import api, imported_paths, last_name
from devlint.project.resolve import bound, constant, leaves, merge_guards
from devlint.torch_api import training
from devlint.torch_api.words import words

_KEYWORD = "device_map"
_MAX_STEPS = 12


class DispatchedMove(NamedTuple):
    move: Placement
    placed_by: Call
    is_certain: bool
    """The map is seen to allow several devices, and is not merely left to the user."""


def dispatched_moves(module: Module) -> Iterator[DispatchedMove]:
    imported = (module.project.text(path, module) for _, path in imported_paths(module))
    if not any(_KEYWORD in text or "dispatch" in text for text in (module.syntax.text, *imported)):
        return
    for move in (each for run in module.bodies for each in placements(run)):
        if move.role is Role.MOVE and move.subject and not move.call.point.in_try:
            found = sorted(_dispatches(move, move.subject), key=lambda each: not each.is_certain)
            yield from found[:1]


def _dispatches(move: Placement, model: Term) -> Iterator[DispatchedMove]:
    call = move.call
    earlier = [each for each in call.run.calls if each.order < call.order]
    if any(last_name(each.function) in training.UNDO_A_DISPATCH for each in earlier):
        return
    placing = [(origin.term, origin.guards) for origin in origins(model)]
    placing += (
        (each, each.guards)
        for each in earlier
        if api(each) in training.DISPATCHERS and keys_of(each.argument(0, "model")) & keys_of(model)
    )
    for made, reached in placing:
        if not isinstance(made, Call):
            continue
        for given, under in _maps(made):
            for leaf, guards, _ in bound(given):
                held = merge_guards(reached, merge_guards(under, guards))
                spreads = _spreads(leaf)
                if spreads is not False and not _is_excluded(call.guards, held, given):
                    yield DispatchedMove(move, made, bool(spreads))


def _maps(made: Call) -> Iterator[tuple[Term, Guards]]:
    position = training.DISPATCHERS.get(api(made))
    if position is None and made.method not in ("from_pretrained", "from_quantized"):
        return
    if given := made.argument(position, _KEYWORD):
        yield given, ()
    for argument in made.arguments:
        yield from _entries(argument.value, _MAX_STEPS) if argument.star == "**" else ()


def _entries(table: Term, steps: int) -> Iterator[tuple[Term, Guards]]:
    """What a dict of keywords may hold as its map."""
    for leaf, guards, _ in bound(table) if steps else ():
        change = leaf.change if isinstance(leaf, Changed) else leaf
        own: Term | None = None
        others = [leaf.before] if isinstance(leaf, Changed) else []
        if isinstance(change, Collection):
            pairs = list(zip(change.keys, change.items, strict=False))
            own = next((item for key, item in pairs if constant(key) == _KEYWORD), None)
            others += (item for key, item in pairs if key is None)
        elif isinstance(change, Store) and isinstance(change.target, Item):
            own = change.value if last_name(change.target) == _KEYWORD else None
        elif isinstance(change, Call) and (api(change) == "dict" or change.method == "update"):
            own = change.argument(None, _KEYWORD)
            others += (given.value for given in change.arguments if not given.keyword)
        if own:
            yield own, guards
        for other in () if own else others:
            yield from ((t, merge_guards(guards, g)) for t, g in _entries(other, steps - 1))


def _spreads(device_map: Term) -> bool | None:
    """With one device there are no hooks, and the model moves like any other."""
    if isinstance(device_map, Const):
        return device_map.value in training.SPREADING_MAPS
    if isinstance(device_map, Collection):
        return len({item.text for item in device_map.items}) > 1
    if isinstance(device_map, Call) and last_name(device_map.function) in training.MAP_MAKERS:
        return True
    return None if "map" in words(last_name(device_map)) else False


def _is_excluded(moved_under: Guards, held: Guards, given: Term) -> bool:
    """Whether the move depends on the map, or on something that the map depends on."""
    if not compatible(moved_under, held):
        return True
    asked = _names([guard.test for guard in beyond(moved_under, held)])
    deciding = _names([given, *(guard.test for guard in beyond(held, moved_under))])
    return any(_KEYWORD in name or "hook" in name for name in asked) or bool(asked & deciding)


def _names(terms: list[Term]) -> set[str]:
    parts = [p for term in terms for leaf in (term, *leaves(term)) for p in written_parts(leaf)]
    holders = {getattr(part, "base", None) for part in parts}
    spelled = (last_name(part) or constant(part) for part in parts if part not in holders)
    return {name for name in spelled if name and isinstance(name, str)}
