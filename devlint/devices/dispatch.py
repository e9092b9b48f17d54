"""The models that a `device_map` has spread over devices, and the moves that undo that."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from devlint.devices.conditions import beyond, compatible
from devlint.devices.identity import keys_of, origins
from devlint.devices.placements import Placement, Role, placement_at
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
from devlint.project.resolve import bound, constant, inlined, is_reachable, leaves, merge_guards
from devlint.torch_api import training
from devlint.torch_api.words import words

_KEYWORD = "device_map"
_MENTIONS = re.compile(r"device_map|dispatch_model")
_MAX_STEPS = 12


class DispatchedMove(NamedTuple):
    site: Call
    """The move, or the call of a helper that makes it."""
    move: Placement
    placed_by: Call
    is_certain: bool
    """The map is seen to allow several devices, and is not merely left to the user."""


def dispatched_moves(module: Module) -> Iterator[DispatchedMove]:
    imported = (module.project.text(path, module) for _, path in imported_paths(module))
    is_in_its_text = _MENTIONS.search(module.syntax.text)
    if not is_in_its_text and not any(map(_MENTIONS.search, imported)):
        return
    placing = module.runs(_MENTIONS.pattern) if is_in_its_text else []
    for call in (call for run in dict.fromkeys((*module.bodies, *placing)) for call in run.calls):
        moves = (each for each in _moves(call) if not each.call.point.in_try)
        found = [each for move in moves for each in _dispatches(call, move)]
        yield from sorted(found, key=lambda each: not each.is_certain)[:1]


def _moves(call: Call) -> Iterator[Placement]:
    """The call, or the moves in a helper that it gives a placed model."""
    placement = placement_at(call)
    if placement and placement.role is Role.MOVE:
        yield placement
        return
    if api(call) or not _MENTIONS.search(call.run.module.syntax.text):
        return
    given = (origin.term for each in call.arguments for origin in origins(each.value))
    placing = {made for made in given if isinstance(made, Call) and any(_maps(made))}
    run = inlined(call) if placing else None
    for inner in filter(is_reachable, run.calls) if run else ():
        yield from (move for move in _moves(inner) if placing & keys_of(move.subject))


def _dispatches(site: Call, move: Placement) -> Iterator[DispatchedMove]:
    call, model = move.call, move.subject
    if model is None:
        return
    moved_under = merge_guards(site.guards, call.guards)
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
                if spreads is not False and not _is_excluded(moved_under, held, given):
                    yield DispatchedMove(site, move, made, bool(spreads))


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
