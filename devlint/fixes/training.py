"""Fixes for the set-up of training: the rank of a process, and the order of move and optimizer."""

from __future__ import annotations

from devlint.devices.conditions import beyond
from devlint.devices.devices import Where, devices, is_spawn_index
from devlint.devices.identity import keys_of, origins
from devlint.devices.nodes import LocalAsGlobal
from devlint.devices.optimizers import LeftBehind
from devlint.devices.options import environment_key
from devlint.findings import Edit, Fix
from devlint.fixes.edits import (
    edit,
    is_plain_assignment,
    is_simple_statement,
    quoted_for,
    replace,
    spell,
    statement_lines,
)
from devlint.fixes.forms import make_fix
from devlint.fixes.proof.aliases import read_beside
from devlint.fixes.scope import is_bound, means_the_same
from devlint.ir.terms import Call, Param, Store, Term, path_of
from devlint.ir.uses import users
from devlint.project.names import api
from devlint.project.resolve import leaves
from devlint.torch_api import cuda, training


def use_global_rank(found: LocalAsGlobal) -> Fix | None:
    written = _global_rank(found) if isinstance(found.site, Call) else None
    if written is None:
        return None
    text = quoted_for(found.rank, written[0])
    return make_fix(f"use `{text}`", (replace(found.rank, text), *written[1]))


def _global_rank(found: LocalAsGlobal) -> tuple[str, tuple[Edit, ...]] | None:
    site, source = found.site, found.local.source
    for name, held in site.point.variables():
        is_a_rank = is_bound(held) and "rank" in name.lower() and "environ" not in name
        if is_a_rank and {device.where for device in devices(held)} == {Where.GLOBAL_RANK}:
            return name, ()
    given = (leaf for part in site.parts[1:] for leaf in leaves(part))
    for call in (source, *given):
        if isinstance(call, Call) and (rank := training.RANK_BESIDE.get(api(call))):
            library = call.receiver
            is_at_hand = library and means_the_same(library, site)
            return (f"{library.text}.{rank}()", ()) if library and is_at_hand else None
    if found.is_a_sampler:
        spelled = spell(site, "torch.distributed.get_rank")
        return spelled and (f"{spelled[0]}()", spelled[1])
    # No launcher tells a process that the program spawned which node it is on.
    spelled = (
        None if is_spawn_index(source) or isinstance(source, Param) else spell(site, "os.environ")
    )
    if spelled is None:
        return None
    variable = {local: name for name, local in cuda.LOCAL_RANK_OF.items()}.get(
        environment_key(source) or ""
    )
    is_required = variable and not isinstance(source, Call)
    read = f'["{variable}"]' if is_required else f'.get("{variable or "RANK"}", {found.rank.text})'
    return f"int({spelled[0]}{read})", spelled[1]


def move_first(found: LeftBehind) -> Fix | None:
    """The statement goes before the optimizer is built, or else before it gets its state."""
    move, made = found.move.call, found.made.outermost
    lines = statement_lines(move) if is_simple_statement(move) and _only_moves(move) else None
    if lines is None or move is not found.move.outermost:
        return None
    built = [origin.term for origin in origins(found.optimizer) if origin.term.run is move.run]
    for first in (
        *(each for each in built[:1] if len(built) == 1 and isinstance(each, Call)),
        made,
    ):
        place = statement_lines(first)
        if place and place[2] == lines[2] and _can_go_before(move, first):
            module = move.run.module
            text = module.syntax.text[lines[0] : lines[1]].removesuffix("\n") + "\n"
            edits = edit(module, place[0], place[0], text), edit(module, lines[0], lines[1], "")
            return make_fix("move the model first", edits)
    return None


def _only_moves(move: Call) -> bool:
    stores = [user for user in users(move) if isinstance(user, Store)]
    is_rebound = len(stores) == 1 and is_plain_assignment(stores[0])
    kept = path_of(stores[0].target) if is_rebound else None
    moved = path_of(move.receiver) if move.receiver else None
    return moved is not None and (move.discarded or kept == moved)


def _can_go_before(move: Call, first: Term) -> bool:
    assert move.receiver is not None
    tests = [guard for guard in beyond(move.guards, first.guards) if not guard.by_exit]
    if (
        tests
        or beyond(first.guards, move.guards)
        or move.point.loop_heads != first.point.loop_heads
    ):
        return False
    if move.point.contexts != first.point.contexts or move.point.in_try != first.point.in_try:
        return False
    is_there = keys_of(read_beside(first, move.receiver.text)) == keys_of(move.receiver)
    return is_there and all(means_the_same(given.value, first) for given in move.arguments)
