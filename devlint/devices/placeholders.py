"""Values that only fill a variable until the real one is there."""

from __future__ import annotations

from devlint.devices.conditions import beyond, compatible
from devlint.devices.devices import ON_HOST
from devlint.devices.flow import leaves_before_change, local_dependants, stored_in, users
from devlint.devices.meetings import Encounter
from devlint.devices.operations import operands_of
from devlint.ir.terms import (
    Attribute,
    Call,
    Collection,
    Item,
    Name,
    Operation,
    Term,
    path_of,
    written_parts,
)
from devlint.project.names import api
from devlint.project.resolve import constant, is_none, leaves, only
from devlint.torch_api import tensors


def is_placeholder(found: Encounter) -> bool:
    """Whether tests on the way may keep this value from the meeting, as a first dummy is kept."""
    made, meeting, operand = found.value.device.source, found.meeting.term, found.side.term
    guards = beyond(meeting.guards, made.guards)
    # It is left over only if no branch of an `if` chain applies, and the chain may be complete.
    skipped = [
        g
        for g in beyond(found.value.device.guards, (*made.guards, *meeting.guards))
        if not g.holds and not g.by_exit
    ]
    if len(skipped) > 1 and any(value.device.where not in ON_HOST for value in found.side.values):
        return True
    if (
        _starts_a_sum(found)
        or _is_first_dummy(made)
        or _only_declares(made)
        or _is_replaced_in_every_branch(made)
        or _sizes_a_list(made)
        or (_is_empty(made) and len(found.side.values) > 1)
        or ((_has_no_data(made) or _is_empty(made)) and not _joins(meeting))
    ):
        return True
    if not guards or not isinstance(operand, Name | Attribute):
        return False
    path = path_of(operand)
    if any(
        path_of(part) == path
        for guard in guards
        for part in written_parts(guard.test)
        if not _is_none_test(guard.test)
    ):
        return True
    return meeting.point.loops > made.point.loops and any(
        path_of(store.target) == path
        and store.point.loops
        and not compatible(store.guards, meeting.guards)
        for store in meeting.run.stores
    )


def _starts_a_sum(found: Encounter) -> bool:
    """Whether a scalar gets past a loop that replaces it only if the loop has no rounds."""
    made, meeting = found.value.device.source, found.meeting.term
    return found.value.has_dimensions is False and any(
        store.point.loops > max(made.point.loops, meeting.point.loops)
        and made.order < store.order < meeting.order
        and path_of(store.target) == path_of(found.side.term)
        for store in (meeting.run.stores if meeting.run is made.run else ())
    )


def _is_empty(made: Term) -> bool:
    size = made.argument(0) if isinstance(made, Call) and len(made.positional) == 1 else None
    return isinstance(made, Call) and api(made) in tensors.SHAPED_FACTORIES and constant(size) == 0


def _has_no_data(made: Term) -> bool:
    if not isinstance(made, Call) or api(made) not in ("torch.tensor", "torch.Tensor"):
        return False
    data = made.argument(0, "data")
    return data is None or (isinstance(data, Collection) and data.exact and not data.items)


def _joins(meeting: Term) -> bool:
    """An empty tensor is the usual start of a `cat`, which refuses it all the same."""
    operands = operands_of(meeting) if isinstance(meeting, Call) else None
    return operands is not None and operands.joins


def _sizes_a_list(made: Term) -> bool:
    """As in `states = [torch.empty(0)] * steps`, whose slots are filled afterwards."""
    lists = [user for user in users(made) if isinstance(user, Collection)]
    repeated = [u for each in lists for u in users(each) if getattr(u, "operator", "") == "*"]
    return bool(repeated) and any(
        isinstance(store.target, Item)
        and not set(repeated).isdisjoint(leaves_before_change(store.target.base))
        for store in made.run.stores
    )


def _is_first_dummy(made: Term) -> bool:
    """Whether a loop replaces the value on one branch, and reads it only on the other."""
    reads = [
        term
        for term in local_dependants(made)
        if isinstance(term, Name) and term not in made.run.targets
        if term.point.loops > made.point.loops and made in leaves(term, 0)
    ]
    return bool(reads) and any(
        path_of(store.target) == reads[0].id
        and store.point.loops > made.point.loops
        and not any(compatible(store.guards, read.guards) for read in reads)
        for store in made.run.stores
    )


def _only_declares(made: Term) -> bool:
    """Whether a loop replaces the value before anything reads it, unless it has no rounds."""
    reads = [t for t in local_dependants(made) if isinstance(t, Name) and t not in made.run.targets]
    return any(
        store.point.loops > made.point.loops
        and store.order > made.order
        and path_of(store.target) == variable.id
        and all(
            read.order > store.order and read.point.loops <= made.point.loops
            for read in reads
            if made in leaves(read, 0)
        )
        for variable in stored_in(made)
        if isinstance(variable, Name)
        for store in made.run.stores
    )


def _is_replaced_in_every_branch(made: Term) -> bool:
    """Whether both ends of an `if` and `elif` on one subject assign anew, before any read."""
    run = made.run
    variables = [store for store in run.stores if only(store.value, 0) is made]
    reads = [t for t in local_dependants(made) if isinstance(t, Name) and t not in run.targets]
    for first in variables[:1]:
        name = path_of(first.target)
        used = min((read.order for read in reads if _may_be(read, made)), default=len(run.terms))
        tested = {
            guard.test.operands[0].text + guard.test.operands[1].text: guard.test.operands[0].text
            for store in run.stores
            if path_of(store.target) == name and first.order < store.order < used
            for guard in beyond(store.guards, made.guards)[:2]
            if guard.holds and isinstance(guard.test, Operation) and guard.test.operator == "=="
        }
        return len(tested) > len(set(tested.values()))
    return False


def _may_be(read: Term, made: Term) -> bool:
    return made in leaves(read, 0)


def _is_none_test(test: Term) -> bool:
    return any(map(is_none, test.parts))
