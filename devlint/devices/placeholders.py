"""Values that look left on the CPU, but that code which the pass does not follow replaces.

The pass goes through a loop once, so a read at its top sees only the value from before the loop.
"""

from __future__ import annotations

from devlint.devices.conditions import beyond, compatible
from devlint.devices.devices import Where
from devlint.devices.flow import values
from devlint.devices.meetings import Encounter
from devlint.devices.operations import operands_of
from devlint.devices.value import Kind
from devlint.ir.memo import remembered
from devlint.ir.terms import (
    Attribute,
    Call,
    Collection,
    Name,
    Run,
    Store,
    Term,
    path_of,
    written_parts,
)
from devlint.ir.uses import dependants, stored_in, users
from devlint.project.classes import is_self
from devlint.project.names import api
from devlint.project.resolve import constant, is_none, leaves
from devlint.torch_api import tensors


def is_placeholder(found: Encounter) -> bool:
    """Whether the value only fills a variable until the real one is there."""
    made, operation = found.value.device.source, found.meeting.term
    has_rivals = any(not value.is_on_host for value in found.side.values if value.has_device)
    if _is_empty(made) and (has_rivals or not _joins(operation)):
        return True
    # It is left over only if no branch of an `if` chain applies, and the chain may be complete.
    tests = beyond(found.value.device.guards, made.guards)
    if has_rivals and sum(not (guard.holds or guard.by_exit) for guard in tests) > 1:
        return True
    read = found.side.term
    tested = {
        path_of(part)
        for guard in beyond(operation.guards, made.guards)
        if not any(map(is_none, guard.test.parts))
        for part in written_parts(guard.test)
    }
    is_tested = isinstance(read, Name | Attribute) and path_of(read) in tested
    return is_tested or _is_replaced_in_a_loop(made, found.outermost)


def _is_empty(made: Term) -> bool:
    if not isinstance(made, Call) or len(made.positional) > 1:
        return False
    first = made.argument(0, "data")
    if api(made) in tensors.SHAPED_FACTORIES:
        return constant(first) == 0
    is_empty_list = isinstance(first, Collection) and first.exact and not first.items
    return api(made) in ("torch.tensor", "torch.Tensor") and (first is None or is_empty_list)


def _joins(operation: Term) -> bool:
    """An empty tensor is the usual start of a `cat`, which refuses it all the same."""
    operands = operands_of(operation) if isinstance(operation, Call) else None
    return operands is not None and operands.joins


def _is_replaced_in_a_loop(made: Term, use: Term) -> bool:
    """On another branch than the use, which then comes only in later rounds."""
    if use.run is not made.run or use.point.loops <= made.point.loops:
        return False
    held = (path_of(target) for each in dependants(made, 6) for target in stored_in(each))
    return any(
        store.point.loops > made.point.loops and not compatible(store.guards, use.guards)
        for store in _stores(made.run).get(next(filter(None, held), None), ())
    )


@remembered
def _stores(run: Run) -> dict[str | None, list[Store]]:
    found: dict[str | None, list[Store]] = {}
    for store in run.stores:
        if path := path_of(store.target):
            found.setdefault(path, []).append(store)
    return found


def may_be_moved_unseen(found: Encounter) -> bool:
    """Unlike a tensor, a module goes along when any code that has it moves it."""
    built = found.value.device.source
    if found.value.device.where is not Where.DEFAULT or not isinstance(built, Call):
        return False
    if not all(value.kind is Kind.MODULE for value in values(built)):
        return False
    if built.run is not found.outermost.run:
        return True
    for store in built.run.stores:
        holder: Term = store.target
        while isinstance(holder, Attribute) and not is_self(holder.base):
            holder = holder.base
            if built in leaves(holder, 0):
                return True  # Weights that are assigned afterwards bring their own device.
    reads = [term for term in dependants(built) if term is built or built in leaves(term, 0)]
    return any(_may_move(user, read, found) for read in reads for user in users(read))


def _may_move(user: Term, read: Term, found: Encounter) -> bool:
    if isinstance(user, Store):
        return not isinstance(user.target, Name)
    if isinstance(user, Attribute):
        return user.name in tensors.MOVES and not any(
            getattr(c, "discarded", 0) for c in users(user)
        )
    is_handed = isinstance(user, Call) and user.function is not read and api(user) != "print"
    return (is_handed and user not in found.calls) or isinstance(user, Collection)
