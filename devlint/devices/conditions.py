"""What a test is about, and what its outcome proves."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from enum import Enum, Flag, auto
from functools import reduce
from operator import or_
from typing import NamedTuple

from devlint.devices.options import environment_key, named_meaning, option_at
from devlint.ir.memo import remembered
from devlint.ir.terms import (
    Attribute,
    Call,
    Collection,
    Const,
    Guard,
    Guards,
    Item,
    Name,
    Operation,
    Term,
    path_of,
)
from devlint.project.logic import logical_truth
from devlint.project.names import api, last_name, qualified
from devlint.project.resolve import (
    HOPS,
    alternatives,
    bound,
    callee,
    constant,
    is_none,
    only,
)
from devlint.torch_api import cuda, word_set
from devlint.torch_api.words import (
    CONFIG_WORDS,
    DISTRIBUTED_SWITCH,
    DISTRIBUTED_WORDS,
    GPU_FEATURE_WORDS,
    GPU_WORDS,
    RANK_WORDS,
    Meaning,
    words,
)

_LOOKS_INSIDE = word_set("len bool int str isinstance any all getattr hasattr min max list")
_TEXT_METHODS = word_set(
    "startswith endswith lower upper strip find split count __eq__ __contains__"
)
_NEGATED = {"==": "!=", "!=": "==", "is": "is not", "is not": "is", "in": "not in", "not in": "in",
            "<": ">=", ">=": "<", ">": "<=", "<=": ">"}  # fmt: skip
_MIRRORED = {"<": ">", ">": "<", "<=": ">=", ">=": "<="}


class Topic(Flag):
    NONE = 0
    HARDWARE = auto()
    """Whether there is a GPU, or how many."""
    OPTION = auto()
    """The user's choice of device."""
    PLACEMENT = auto()
    """Which kind of device a value is, or is on."""
    GPU_FEATURE = auto()
    """Something that is, by its name, only switched on with an accelerator."""
    RANK = auto()
    DISTRIBUTED = auto()
    DEVICE = HARDWARE | OPTION | PLACEMENT | GPU_FEATURE
    ANY = DEVICE | RANK | DISTRIBUTED


@remembered
def topics(test: Term, hops: int = HOPS) -> Topic:
    """Everything that a test mentions, also through variables and helpers."""
    found = Topic.NONE
    options = alternatives(test, hops)
    for leaf, guards, left in options:
        found |= _leaf_topics(leaf, left)
        if isinstance(leaf, Const) and len(options) > 1 and hops > 0:
            for guard in guards:
                if guard not in test.guards:
                    found |= topics(guard.test, hops - 1)
    # A flag that is set by editing the file is still the user's choice.
    return found or (Topic.NONE if isinstance(test, Call) else _name_topics(last_name(test), test))


def _leaf_topics(leaf: Term, hops: int) -> Topic:
    if isinstance(leaf, Const):
        text = leaf.value if isinstance(leaf.value, str) else ""
        if text.partition(":")[0] in cuda.DEVICE_TYPES | {"gpu"}:
            return Topic.PLACEMENT
        return _name_topics(text, leaf) if len(text) < 40 else Topic.NONE
    found = Topic.NONE
    inner: list[Term] = []
    if isinstance(leaf, Operation | Collection):
        inner = list(leaf.parts)
    elif option_at(leaf):
        return Topic.OPTION
    elif isinstance(leaf, Call):
        name = api(leaf)
        if name in cuda.AVAILABLE | cuda.DEVICE_COUNT:
            return Topic.HARDWARE
        if name == "torch.device" or leaf.method == "get_device":
            return Topic.PLACEMENT
        if target := callee(leaf):
            # The project's own function is judged by its code, and never by its name.
            run = target.function.run
            asked = (*run.returns, *run.tests) if hops > 0 else ()
            return reduce(or_, (topics(term, hops - 1) for term in asked), Topic.NONE)
        found = _name_topics(last_name(leaf) or name or last_name(leaf.function), leaf)
        if name in _LOOKS_INSIDE or leaf.method in _TEXT_METHODS:
            inner = [*leaf.positional, *filter(None, [leaf.receiver])]
    elif qualified(leaf) in cuda.AVAILABLE:
        return Topic.HARDWARE
    elif isinstance(leaf, Attribute) and leaf.name in ("is_cuda", "is_cpu", "device"):
        return Topic.PLACEMENT
    else:
        found = _name_topics(qualified(leaf) or last_name(leaf), leaf)
        is_entry = (
            isinstance(leaf, Item) and not leaf.unpacked and isinstance(constant(leaf.key), int)
        )
        if isinstance(leaf, Attribute | Item) and (
            is_entry or last_name(leaf) in ("type", "index")
        ):
            inner = [leaf.base]
    for part in inner:
        found |= topics(part, hops)
    return found


def _name_topics(name: str, term: Term) -> Topic:
    said = words(name)
    found = Topic.NONE
    if name and named_meaning(name, term.run.module):
        found |= Topic.OPTION
    elif said & GPU_FEATURE_WORDS or said & {"cpu", "device", "devices"}:
        found |= Topic.GPU_FEATURE
    if said & RANK_WORDS or {"main", "process"} <= said:
        found |= Topic.RANK
    if said & DISTRIBUTED_WORDS or "nccl" in said:
        found |= Topic.DISTRIBUTED
    return found


def guard_topics(guards: Guards) -> Topic:
    found = Topic.NONE
    for guard in guards:
        if not (guard.by_exit and _says_nothing(guard.test, guard.holds)):
            found |= topics(guard.test)
    return found


def _says_nothing(test: Term, holds: bool) -> bool:
    """Whether getting past a check leaves the device open, as `if a and b: raise` does."""
    if isinstance(test, Operation) and test.operator == "not":
        return _says_nothing(test.operands[0], not holds)
    if not isinstance(test, Operation) or _facts(test, holds, HOPS):
        return False
    if test.operator in ("and", "or"):
        return (test.operator == "and") != holds or all(
            _says_nothing(part, holds) or not topics(part) for part in test.operands
        )
    is_bound = test.operator in _MIRRORED and topics(test) == Topic.OPTION
    # A negative index stands for the CPU, so leaving on one is a test of the device.
    return is_bound and not proves((Guard(test, not holds),), Proof.UNSET)


class Proof(Enum):
    GPU = "a GPU is there, or the subject is on one or asks for one"
    CPU = "there is no GPU, or the subject is on the CPU or asks for it"
    SOME_COUNT = "the GPUs are of a certain number, so the other outcome may have some too"
    ONE_GPU = "the host has just one GPU"
    UNSET = "the subject leaves the choice open"
    EXACT = "the subject is one given device"
    LEADER = "this is rank 0"
    SOME_RANKS = "only some ranks get here"


class Fact(NamedTuple):
    proof: Proof
    subject: Term | None
    """None for the hardware."""
    test: Term


def facts(guards: Guards) -> list[Fact]:
    return [fact for guard in guards for fact in _facts(guard.test, guard.holds, HOPS)]


def proves(guards: Guards, *proofs: Proof) -> bool:
    return any(fact.proof in proofs for fact in facts(guards))


@remembered
def _facts(test: Term, holds: bool, hops: int) -> tuple[Fact, ...]:
    if isinstance(test, Operation) and test.operator == "not":
        return _facts(test.operands[0], not holds, hops)
    if isinstance(test, Operation) and test.operator in ("and", "or"):
        sides = [_facts(operand, holds, hops) for operand in test.operands]
        return sides[0] + sides[1] if (test.operator == "and") == holds else _common(sides)
    if isinstance(test, Name) and isinstance(test.value, Operation):
        return _facts(test.value, holds, hops)
    options = bound(test, hops)
    if [option.term for option in options] == [test] or hops <= 0:
        return tuple(Fact(proof, subject, test) for proof, subject in _leaf_facts(test, holds))
    possible = []
    for leaf, guards, _ in options:
        if not isinstance(leaf, Const) or bool(leaf.value) == holds:
            implied = [
                f for g in guards if g not in test.guards for f in _facts(g.test, g.holds, hops - 1)
            ]
            possible.append((*_facts(leaf, holds, hops - 1), *implied))
    return _common(possible)


def _common(sides: list[tuple[Fact, ...]]) -> tuple[Fact, ...]:
    shared = [{fact.proof for fact in side} for side in sides]
    return tuple(f for side in sides for f in side if all(f.proof in proofs for proofs in shared))


def _either(holds: bool) -> Proof:
    return Proof.GPU if holds else Proof.CPU


def _leaf_facts(test: Term, holds: bool) -> Iterator[tuple[Proof, Term | None]]:
    if isinstance(test, Operation) and test.operator in _NEGATED:
        left, right = test.operands
        operator = test.operator if holds else _NEGATED[test.operator]
        if isinstance(left, Const):
            left, right, operator = right, left, _MIRRORED.get(operator, operator)
        yield from _comparison_facts(left, operator, right)
    elif isinstance(test, Call) and api(test) in cuda.AVAILABLE | cuda.DEVICE_COUNT:
        yield _either(holds), None
    elif isinstance(test, Call) and test.method == "startswith" and test.receiver:
        if str(constant(test.argument(0))).startswith("cuda"):
            yield _either(holds), test.receiver
    elif isinstance(test, Attribute) and test.name in ("is_cuda", "is_cpu"):
        yield _either(holds == (test.name == "is_cuda")), test.base
    elif option := option_at(test):
        if option.meaning in (Meaning.USE_GPU, Meaning.COUNT, Meaning.LIST, Meaning.USE_CPU):
            yield _either(holds != (option.meaning is Meaning.USE_CPU)), test
        elif not holds:
            yield Proof.UNSET, test
    elif not holds and (environment_key(test) or _is_whole_configuration(test)):
        yield Proof.UNSET, test
    elif not (isinstance(test, Call) and callee(test)):
        said = words(last_name(test.function if isinstance(test, Call) else test))
        if said & {"master", "leader", "primary"} or {"main", "process"} <= said:
            yield from [(Proof.LEADER, test)] * holds
            yield Proof.SOME_RANKS, test
        elif said & GPU_WORDS and said & {"is", "has", "available"}:
            yield _either(holds), None


def _is_whole_configuration(term: Term) -> bool:
    """Where `args` itself is missing, so is every option in it."""
    return last_name(term).lower() in CONFIG_WORDS


def _comparison_facts(
    left: Term, operator: str, right: Term
) -> Iterator[tuple[Proof, Term | None]]:
    wanted = only(right)
    if isinstance(wanted, Call) and api(wanted) == "torch.device":
        wanted = only(wanted.argument(0))
    if isinstance(wanted, Collection) and wanted.items:
        wanted = min(wanted.items, key=lambda item: constant(item) not in ("cuda", "auto"))
    equal = operator in ("==", "is", "in")
    if is_none(wanted):
        if equal and (topics(left) & (Topic.OPTION | Topic.RANK) or _is_whole_configuration(left)):
            yield Proof.UNSET, left
        return
    value = wanted.value if isinstance(wanted, Const) else None
    is_type = isinstance(left, Attribute) and left.name == "type"
    subject = left.base if isinstance(left, Attribute) and is_type else left
    if isinstance(value, str):
        if value in ("auto", "all", "", "default") and equal:
            yield Proof.UNSET, subject
        elif value == "nccl" and equal:
            yield Proof.GPU, None
        elif value == "cpu":
            yield _either(not equal), subject
        elif value.startswith("cuda") or value == "gpu":
            if equal or is_type or operator == "not in":
                yield _either(equal), subject
            if operator == "==" and not is_type:
                yield Proof.EXACT, subject
    elif isinstance(value, int):
        yield from _number_facts(left, operator, value)


def _number_facts(left: Term, operator: str, value: int) -> Iterator[tuple[Proof, Term | None]]:
    about = topics(left)
    negative = (operator, value) in (("<", 0), ("==", -1), ("<=", -1))
    if about & Topic.RANK and not about & Topic.OPTION:
        if negative:
            yield Proof.UNSET, left
        elif value >= 0 and (operator, value) != (">=", 0):
            yield Proof.SOME_RANKS, left
            yield from [(Proof.LEADER, left)] * (operator in ("==", "<=", "in") and value == 0)
        return
    leaf = only(left)
    option = option_at(leaf) if leaf else None
    counts = about == Topic.HARDWARE or (option is not None and option.meaning is Meaning.COUNT)
    subject = None if about == Topic.HARDWARE else left
    if counts and (operator, value) in (("==", 0), ("<", 1), ("<=", 0)):
        yield Proof.CPU, subject
    elif counts and (
        (operator in (">", ">=", "==") and value + (operator == ">") > 0)
        or (operator, value) == ("!=", 0)
    ):
        yield Proof.GPU, subject
        if operator != "!=" and (operator == "==" or value + (operator == ">") > 1):
            yield Proof.SOME_COUNT, subject
        if subject is None and (operator, value) == ("==", 1):
            yield Proof.ONE_GPU, None
    elif about & Topic.OPTION and negative:
        yield Proof.UNSET, left
    elif about & Topic.OPTION and operator == "==":
        yield Proof.EXACT, left


@remembered
def _identity(test: Term, holds: bool) -> frozenset[tuple[object, bool]]:
    """The simple tests that have a known outcome, in a form that two spellings of one share."""
    if isinstance(test, Operation) and test.operator == "not":
        return _identity(test.operands[0], not holds)
    if isinstance(test, Operation) and test.operator == ("and" if holds else "or"):
        return _identity(test.operands[0], holds) | _identity(test.operands[1], holds)
    if isinstance(test, Operation) and test.operator in _NEGATED:
        operator = min(test.operator, _NEGATED[test.operator])
        return frozenset(
            {((operator, *map(_key, test.operands)), holds == (operator == test.operator))}
        )
    return frozenset({(_key(test), holds)})


def _key(term: Term) -> object:
    if isinstance(term, Const):
        return repr(term.value)
    if isinstance(term, Name) and term.value:
        return _key(term.value) if isinstance(term.value, Name) else term.value
    if isinstance(term, Call) and not term.arguments:
        return path_of(term.function) or term
    return path_of(term) or term


def compatible(first: Guards, second: Guards) -> bool:
    """False if the two sets of guards certainly cannot hold together."""
    if not first or not second:
        return True
    known = {pair for guard in first for pair in _identity(guard.test, guard.holds)}
    if _equal_to_other_texts(known, second):
        return False
    tests = {(guard.test, guard.holds) for guard in first}
    return not any(
        (guard.test, not guard.holds) in tests
        or any((key, not holds) in known for key, holds in _identity(guard.test, guard.holds))
        for guard in second
    )


def _equal_to_other_texts(known: Iterable[tuple[object, bool]], guards: Guards) -> bool:
    """Whether one side says `kind == "a"` and the other `kind == "b"`."""
    said = list(_equalities(known))
    pairs = (pair for guard in guards for pair in _identity(guard.test, guard.holds))
    return bool(said) and any(
        subject == key and text != other
        for subject, text in _equalities(pairs)
        for key, other in said
    )


def _equalities(outcomes: Iterable[tuple[object, bool]]) -> Iterator[tuple[object, str]]:
    for test, holds in outcomes:
        if isinstance(test, tuple) and test[0] == "!=" and not holds:
            _, subject, text = test
            if isinstance(text, str) and text.startswith("'"):
                yield subject, text


def beyond(guards: Guards, shared: Guards) -> Guards:
    """The guards that `shared` does not already imply."""
    known = {pair for guard in shared for pair in _identity(guard.test, guard.holds)}
    return tuple(g for g in guards if not _identity(g.test, g.holds) <= known)


def is_incidental(guard: Guard) -> bool:
    """Whether a guard holds in every run that gets anywhere: a check, or the main guard."""
    return guard.by_exit or any(last_name(part) == "__name__" for part in guard.test.parts)


def is_for_every_rank(term: Term) -> bool:
    """False where only rank 0 or a lone process gets, whose GPU is current from the start."""
    return not proves(term.guards, Proof.LEADER) and not any(map(_is_undistributed, term.guards))


def _is_undistributed(guard: Guard) -> bool:
    test, holds = guard.test, guard.holds
    while isinstance(test, Operation) and test.operator == "not":
        test, holds = test.operands[0], not holds
    return not holds and bool(DISTRIBUTED_SWITCH.fullmatch(last_name(test)))


def is_switched_off(term: Term) -> bool:
    """Whether a test on the way is spelt so that it never leads here, as `if False:` is."""
    return any(map(is_never_taken, term.guards))


def is_never_taken(guard: Guard) -> bool:
    return logical_truth(guard.test, _spelt_truth) is (not guard.holds)


def _spelt_truth(test: Term) -> bool | None:
    """Unlike `truth`, this leaves open a variable that users edit, such as a global."""
    if isinstance(test, Operation) and test.operator == "in":
        is_empty = isinstance(test.operands[1], Collection) and not test.operands[1].items
        return False if is_empty else None
    if isinstance(test, Name) and test.run.function and isinstance(test.value, Const):
        return False if test.value.value is False else None
    return bool(test.value) if isinstance(test, Const) else None
