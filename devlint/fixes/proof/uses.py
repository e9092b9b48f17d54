"""What certainly becomes of a value: which others it meets, and whether it goes anywhere else."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from devlint.devices.conditions import compatible
from devlint.devices.effects import is_script_only
from devlint.devices.flow import values
from devlint.devices.meetings import meeting_at
from devlint.devices.operations import operands_of
from devlint.devices.value import Kind
from devlint.fixes.proof.aliases import from_last_round, items_of, plain_callee, sources
from devlint.fixes.proof.control import always_follows, runs_when_imported
from devlint.fixes.proof.kinds import may_have_no_dimensions
from devlint.fixes.proof.networks import (
    Input,
    builders,
    called_network,
    is_a_device_move,
    treatment_of_input,
)
from devlint.fixes.proof.places import Places, beside, network_places, places
from devlint.ir.terms import (
    Attribute,
    Call,
    Changed,
    Collection,
    Const,
    Either,
    Guard,
    Item,
    Name,
    Run,
    Store,
    Term,
    path_of,
)
from devlint.ir.uses import call_of, dependants, users
from devlint.project.names import api
from devlint.project.resolve import class_of
from devlint.torch_api import tensors


class Operands(NamedTuple):
    """The terms that an operation needs on one device."""

    terms: tuple[Term, ...] = ()
    strict: bool = False
    """Even a tensor without dimensions may not stay on the CPU."""
    network: Term | None = None
    table: Term | None = None
    """What is indexed, which on a GPU takes an index from the CPU."""

    def meet_on(self, mine: Term, there: Places) -> list[Term]:
        """The other operands that are certainly at `there`."""
        return [
            other
            for other in self.terms
            if other is not mine and (other is self.network or not class_of(other))
            if there & (network_places(other) if other is self.network else places(other))
        ]


def operands_at(term: Term) -> Operands:
    if found := operands_of(term):
        return Operands(items_of(found.terms[0]) if found.joins else found.terms, found.strict)
    if isinstance(term, Call):
        return Operands() if api(term) or not term.positional else _inputs(term)
    if not isinstance(term, Item | Store) or not (meeting := meeting_at(term)):
        return Operands()
    sides = tuple(side.term for side in meeting.sides)
    return Operands(sides, table=sides[0] if meeting.first_decides else None)


def _inputs(call: Call) -> Operands:
    network = called_network(call)
    treatment = treatment_of_input(network)
    if treatment is Input.MEETS_THE_OTHERS:
        return Operands((network, *call.positional[:2]))
    if treatment is Input.IS_NOT_SEEN and "DataParallel" in call.run.module.syntax.code:
        return Operands()
    if treatment not in (Input.MEETS_WEIGHTS, Input.IS_NOT_SEEN):
        return Operands()
    is_torchs = all(
        isinstance(built, Call) and api(built) in tensors.WEIGHTED_LAYERS
        for built in builders(network)
    )
    given = [a.value for a in call.arguments if not a.star] if is_torchs else call.positional[:1]
    inputs = (part for term in given for part in items_of(term) or (term,))
    return Operands((network, *inputs), strict=True, network=network)


def on_its_way(start: Term) -> Iterator[tuple[Term, set[Term]]]:
    """Each term made from `start`, in order, with those so far that are certainly on its device."""
    return _in_order(start, [start], start.run, {start})


def _in_order(
    start: Term, seeds: Sequence[Term], run: Run, same: set[Term]
) -> Iterator[tuple[Term, set[Term]]]:
    later = {term for seed in seeds for term in dependants(seed) if term.run is run}
    # What is written into meets the new value in the assignment, which is not made from it.
    later.update(store for store in run.stores if store.target in later)
    for term in sorted(later, key=lambda each: each.order):
        yield term, same
        given = (
            [a.value for a in term.arguments if a.value in same] if isinstance(term, Call) else []
        )
        if given and isinstance(term, Call) and (body := plain_callee(term)):
            reads = [read for read in body.terms if isinstance(read, Name) and read.value in given]
            yield from _in_order(start, reads, body, same)
        if _is_on_the_same_device(term, start, same):
            same.add(term)


def _is_on_the_same_device(term: Term, start: Term, same: set[Term]) -> bool:
    if isinstance(term, Changed):
        change = term.change
        is_kept = isinstance(change, Store) and isinstance(change.target, Item)
        return change in same or (is_kept and term.before in same)
    found = sources(term)
    if isinstance(term, Call) and api(term) == "torch.device":
        found = tuple(term.positional[-1:])
    if isinstance(term, Either) and term.test:
        sides = (term.yes, Guard(term.test, True)), (term.no, Guard(term.test, False))
        found = tuple(side for side, taken in sides if compatible((taken,), start.guards))
    return same.issuperset(found) if found else not same.isdisjoint(beside(term))


def always_meets(start: Term, there: Places, *, from_cpu: bool, in_sight: bool = False) -> bool:
    """Whether every run that passes `start` raises, unless its value is at `there`.

    With `in_sight`, a network whose code cannot be seen does not count.
    """
    for term, same in on_its_way(start):
        found = operands_at(term)
        if in_sight and found.network and treatment_of_input(found.network) is Input.IS_NOT_SEEN:
            continue
        for mine in same.intersection(found.terms):
            others = [other for other in found.meet_on(mine, there) if other not in same]
            if _refuses(term, found, mine, others, from_cpu) and always_follows(start, term):
                return True
    return False


def _refuses(term: Term, found: Operands, mine: Term, others: list[Term], from_cpu: bool) -> bool:
    sized = [other for other in others if not may_have_no_dimensions(other)]
    if found.table:
        return from_cpu and mine is found.table and bool(sized)
    if found.strict or not from_cpu:
        return bool(others if found.strict else sized)
    operands = operands_of(term)
    is_written_to = operands is not None and operands.in_place and mine is found.terms[0]
    is_sized = all(v.has_dimensions for v in values(mine)) and not may_have_no_dimensions(mine)
    return bool(others) and (is_written_to or is_sized)


def only_goes_to(start: Term, there: Places) -> bool:
    """Whether the value meets some at `there`, and nothing else can tell which device it is on."""
    carried, computed, has_met = [start], set[Term](), False
    for term in carried:
        run = term.run
        if term in run.returns or term in run.yields:
            return False
        for user in users(term):
            user = (call_of(user) if isinstance(user, Attribute) else None) or user
            found = operands_at(user)
            mine = next((each for each in found.terms if each in carried), None)
            met = found.meet_on(mine, there) if mine else []
            is_met = any(found.strict or not may_have_no_dimensions(other) for other in met)
            if is_met or _is_fed_to_a_wrapper(user, there):
                has_met = True
            elif isinstance(user, Store):
                readers = [] if _is_a_copy_into_a_tensor(user.target) else other_readers(user)
                if readers is None:
                    return False
                carried += [read for read in readers if read not in carried]
                computed.update(readers if term in computed else ())
            elif _holds(user, term) or _only_computes(user, term, found, carried):
                if user not in carried and user not in run.targets:
                    carried.append(user)
                if term in computed or not _holds(user, term):
                    computed.add(user)
            elif not _ignores_the_device(user, term, is_computed=term in computed):
                return False
    return has_met


def _is_fed_to_a_wrapper(user: Term, there: Places) -> bool:
    return (
        isinstance(user, Call)
        and not api(user)
        and treatment_of_input(user.function) is Input.IS_MOVED_IN
        and bool(there & network_places(user.function))
    )


def _holds(user: Term, term: Term) -> bool:
    """Whether it is the same object, or a list or a tuple that is spelt out with it."""
    if isinstance(user, Collection):
        return user.exact and user.kind in ("list", "tuple")
    if isinstance(user, Item) and user.unpacked and sources(user):
        return False
    if isinstance(user, Call) and api(user) in tensors.LOSS_LAYERS:
        return True  # Its weights meet its inputs.
    return isinstance(user, Changed) or term in sources(user)


def _only_computes(user: Term, term: Term, found: Operands, carried: list[Term]) -> bool:
    """Whether it makes another tensor from this one and plain numbers, and draws nothing."""
    if isinstance(user, Item) and user.unpacked and sources(user):
        return sources(user)[0] in carried
    name = (user.method or api(user).rpartition(".")[2]) if isinstance(user, Call) else ""
    others = [other for other in found.terms if other not in carried]
    return (
        term in beside(user)
        and name not in tensors.RANDOM_DRAWS
        and (not isinstance(user, Call) or operands_of(user) is not None)
        and all(value.kind is Kind.NUMBER for other in others for value in values(other))
    )


def _ignores_the_device(user: Term, term: Term, *, is_computed: bool) -> bool:
    """Copies are exact, while what two devices compute may differ in the last bit."""
    if isinstance(user, Item) and user.unpacked and sources(user):
        return True  # The other half of `a, b = x, y`.
    if isinstance(user, Attribute):
        return user.name in tensors.DESCRIBE_A_TENSOR
    if not isinstance(user, Call):
        return False
    if api(user) == "len" or (user.receiver is term and user.method in tensors.DESCRIBE_A_TENSOR):
        return True
    is_a_copy = is_a_device_move(user) or user.method in ("item", "tolist")
    return is_a_copy and user.receiver is term and not is_computed


def other_readers(store: Store) -> list[Term] | None:
    """Where other bodies read what is assigned. None if not all its readers can be seen."""
    target, run = store.target, store.run
    if not isinstance(target, Name) or target.id in run.globals:
        return None
    if any(
        store.value in from_last_round(read)
        for read in (run.terms[: store.order] if store.point.loop_heads else ())
        if path_of(read) == target.id and read not in run.targets
    ):
        return None
    inner = run.function.runs()[1:] if run.function else run.module.runs(rf"\b{target.id}\b")[1:]
    found: list[Term] = [
        read
        for body in inner
        for read in body.terms
        if isinstance(read, Name) and read.id == target.id and read.value is None
        if read not in body.targets
    ]
    is_exported = run.function is None and not (
        is_script_only(store) or runs_when_imported(run.module)
    )
    return None if is_exported else found


def _is_a_copy_into_a_tensor(target: Term) -> bool:
    if not isinstance(target, Item):
        return False
    is_plain = isinstance(target.key, Const) or getattr(target.key, "kind", "") == "slice"
    return is_plain and all(value.is_tensor for value in values(target.base))
