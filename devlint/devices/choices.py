"""The places where code takes, chooses or follows a device, and which of them bear on a line."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum

from devlint.devices.conditions import (
    Proof,
    Topic,
    beyond,
    compatible,
    facts,
    is_for_every_rank,
    is_incidental,
    topics,
)
from devlint.devices.devices import CHOSEN, ON_HOST, PER_RANK, Device, Where, devices, gpus
from devlint.devices.effects import is_script_only
from devlint.devices.flow import values
from devlint.devices.options import Option, flags, is_configuration, option_at, option_reads
from devlint.devices.placements import PLACES_DATA, Placement, Role, placements
from devlint.devices.value import Kind
from devlint.ir.definitions import Class, Module
from devlint.ir.memo import remembered
from devlint.ir.terms import (
    Attribute,
    Call,
    Const,
    Either,
    Guard,
    Guards,
    Item,
    Name,
    Operation,
    Param,
    Run,
    Store,
    Term,
    path_of,
    written_parts,
)
from devlint.ir.uses import users
from devlint.project.callers import ancestry
from devlint.project.classes import (
    is_constructor,
    is_self,
    method_runs,
    outside_bases,
    owner_of,
    self_attribute,
)
from devlint.project.names import api, last_name
from devlint.project.resolve import leaves
from devlint.torch_api import cuda
from devlint.torch_api.frameworks import CAPTURE_LIBRARIES, PINNING_BASES
from devlint.torch_api.words import NETWORK_WORDS, PARKING_WORDS, Meaning, meaning_of, words

NO_GPU = "on a host without a GPU"
_SWITCHES = (Meaning.USE_GPU, Meaning.USE_CPU, Meaning.COUNT)
_CHOOSES = r"cuda|device|gpu|\.to\("
_ALIKE_KEPT = 24


class Reach(IntEnum):
    """How far from the line the evidence is."""

    BODY = 0
    CLASS = 1
    MODULE = 2
    CALLER = 3


@dataclass(frozen=True, eq=False)
class Choice:
    term: Term
    """The evidence."""
    reach: Reach = Reach.BODY
    gpu: Device | None = None
    """A device that need not be the current GPU."""
    cpu: str = ""
    """When the work is on the CPU, if it ever is."""
    placement: Placement | None = None
    holder: Store | None = None
    """The assignment that keeps the device in a variable or an attribute."""
    is_local: bool = False
    """It says something of its own body and class only."""
    switch: Term | None = None
    """The test that decides between a GPU and the CPU."""

    @property
    def follows_a_value(self) -> bool:
        return self.gpu is not None and self.gpu.where is Where.SAME_AS


def choices(term: Term, furthest: Reach = Reach.CALLER) -> Iterator[Choice]:
    """The choices that bear on `term`, nearest first."""
    run = term.run
    own = (
        c
        for c in body_choices(run)
        if c.term is not term and compatible(c.term.guards, term.guards)
    )
    around = (choice for choice in _around(run) if choice.reach <= furthest)
    for choice in (*own, *around):
        if not choice.gpu or compatible(choice.gpu.guards, term.guards):
            yield choice
        elif choice.cpu:
            yield replace(choice, gpu=None)  # That GPU is not on offer here, but the CPU may be.


@remembered
def _around(run: Run) -> list[Choice]:
    found, function, top = list(_flag_choices(run)), run.function, run.module.run
    if function is None:
        return found
    if function.outer:
        found += body_choices(function.home)
    if owner := owner_of(run):
        found += [choice for choice in _class_choices(owner) if choice.term.run is not run]
    callers = list(ancestry(run))
    is_in_the_script = any(use.call.run is top for use in callers)
    found += [
        replace(choice, reach=Reach.MODULE)
        for choice in body_choices(top)
        if is_in_the_script or not is_script_only(choice.term)
        if choice.cpu or all(map(is_incidental, choice.term.guards))
        if choice.term not in top.defaults and not choice.is_local
        if not choice.holder or _is_read(choice.holder)
    ]
    on_every_rank = set(ancestry(run, is_for_every_rank))
    for use in {use.call.run: use for use in reversed(callers)}.values():
        found += [
            replace(choice, reach=Reach.CALLER)
            for choice in body_choices(use.call.run)
            if choice.placement and not (choice.follows_a_value or choice.is_local)
            if compatible(
                (*choice.term.guards, *(choice.gpu.guards if choice.gpu else ())), use.call.guards
            )
            if use in on_every_rank or not (choice.gpu and choice.gpu.where in PER_RANK)
        ]
    return found


@remembered
def _class_choices(defined: Class) -> list[Choice]:
    found = [
        replace(choice, reach=Reach.CLASS)
        for run in method_runs(defined, _CHOOSES)
        for choice in body_choices(run)
        if _concerns_the_object(choice, run)
    ]
    if any(base.rpartition(".")[2] in PINNING_BASES for base in outside_bases(defined)):
        found.append(Choice(defined.bases[0], Reach.CLASS, cpu="when the trainer runs on the CPU"))
    return found


@remembered
def _is_read(holder: Store) -> bool:
    """Whether the file places something by that global, and does not just offer it to others."""
    name = last_name(holder.target)
    placed = (p for run in holder.run.module.bodies for p in placements(run))
    deciding = (term for p in placed for term in (p.spec, *(g.test for g in p.call.guards)) if term)
    return any(last_name(part) == name for term in deciding for part in written_parts(term))


def _concerns_the_object(choice: Choice, run: Run) -> bool:
    """What some other method is given says nothing of where the object works."""
    function = run.function
    if function is None or function.name in ("to", "cuda", "cpu", "_apply"):
        return False
    if function.is_decorated("staticmethod", "classmethod"):
        return False
    if choice.holder and not self_attribute(choice.holder.target):
        return False
    source = choice.gpu.source if choice.gpu else None
    if isinstance(source, Param) and not choice.follows_a_value:
        return is_constructor(source.run) and bool(choice.placement or choice.holder)
    return True


@remembered
def body_choices(run: Run) -> list[Choice]:
    alike: dict[object, list[Choice]] = {}
    for choice in filter(None, map(_placement_choice, placements(run))):
        alike.setdefault((choice.gpu and choice.gpu.source, choice.cpu), []).append(choice)
    # More of the same say nothing new.
    found = sorted(
        (c for same in alike.values() for c in same[:_ALIKE_KEPT]), key=lambda c: c.term.order
    )
    for param in run.params.values():
        option = option_at(param)
        if option and option.picks_a_gpu and not is_a_word_of_its_own(run.module, option.name):
            cpu = cpu_scenario(option) if option.offers_cpu else ""
            found.append(Choice(param, gpu=devices(param)[0], cpu=cpu))
    last = {path_of(store.target): store for store in run.stores if _holds_a_device(store)}
    found += filter(None, map(_held_choice, last.values()))
    return found


def _holds_a_device(store: Store) -> bool:
    if not isinstance(store.target, Name) and self_attribute(store.target) is None:
        return False
    picked = (
        (store.value.yes, store.value.no) if isinstance(store.value, Either) else (store.value,)
    )
    is_a_pick = any(isinstance(side, Const) and side.value == "cpu" for side in picked)
    return is_a_pick or meaning_of(last_name(store.target)) in (Meaning.DEVICE, Meaning.USE_GPU)


def _held_choice(store: Store) -> Choice | None:
    """A variable named `device` shows the choice, also where nothing is placed with it."""
    held = store.run.final.get(path_of(store.target) or "") or store.value
    if meaning_of(last_name(store.target)) is Meaning.USE_GPU:
        is_asked = isinstance(held, Call) and api(held) in cuda.AVAILABLE
        return Choice(store, cpu=NO_GPU) if is_asked else None
    found = devices(held)
    gpu, (cpu, switch) = _other_gpu(found), _cpu_path(found, ())
    if gpu and gpu.option and is_a_word_of_its_own(store.run.module, gpu.option.name):
        return None
    return Choice(store, gpu=gpu, cpu=cpu, holder=store, switch=switch) if gpu or cpu else None


def _placement_choice(placement: Placement) -> Choice | None:
    call, role, found = placement.call, placement.role, placement.devices
    if role in (Role.QUERY, Role.HAND_ON):
        return None
    # A wrapper keeps its network, and gathers its results, on the first GPU of its list.
    gpu = _other_gpu(found[:1] if role is Role.PARALLEL else found)
    names_data = role in PLACES_DATA | {Role.NAME}
    cpu, switch = _cpu_path(found, call.guards) if names_data else ("", None)
    is_local = False
    if not cpu and role in (Role.MOVE, Role.PIN) and _is_to_a_gpu(placement):
        cpu, switch = _when_skipped(placement)
        is_local = not gpu and not moves_the_network(placement)
    return (
        Choice(call, Reach.BODY, gpu, cpu, placement, None, is_local, switch)
        if gpu or cpu
        else None
    )


def _other_gpu(found: Sequence[Device]) -> Device | None:
    chosen = (d for d in found if d.where in CHOSEN and not _is_beside_the_point(d))
    gpu = next(chosen, None) or next(
        (d for d in found if d.where is Where.SAME_AS or d.index), None
    )
    return None if gpu and gpu.option and gpu.option.meaning in _SWITCHES else gpu


def _is_beside_the_point(device: Device) -> bool:
    """Whether a device is some other object's, or only says where values wait."""
    source = device.source
    read = source.base if isinstance(source, Item) and not last_name(source) else source
    is_anothers = (
        device.where is Where.OPTION
        and isinstance(read, Attribute)
        and not (device.option and device.option.term is not read)
        and not (is_self(read.base) or is_configuration(read.base))
    )
    return is_anothers or bool(words(last_name(source)) & PARKING_WORDS)


def _cpu_path(found: Sequence[Device], known: Guards) -> tuple[str, Term | None]:
    """When a device argument is the CPU, and the test that decides it."""
    host = next((device for device in found if device.where in ON_HOST), None)
    if host and any(device.may_be_gpu for device in found):
        deciding = Topic.DEVICE & ~Topic.GPU_FEATURE
        tests = [g.test for g in beyond(host.guards, known) if topics(g.test) & deciding]
        said = {
            word
            for test in tests
            for part in written_parts(test)
            for word in words(last_name(part))
        }
        is_for_the_work = bool(tests) and said.isdisjoint(PARKING_WORDS)
        tests.sort(key=lambda test: bool(topics(test) & (Topic.HARDWARE | Topic.OPTION)))
        return (_test_scenario(tests[-1]), tests[-1]) if is_for_the_work else ("", None)
    options = (d.option for d in found if not d.is_gpu and not _is_beside_the_point(d))
    offered = next((option for option in options if option and option.offers_cpu), None)
    return cpu_scenario(offered) if offered else "", None


def _is_to_a_gpu(placement: Placement) -> bool:
    is_pin = placement.role is Role.PIN and placement.spec is not None
    found = gpus(placement.spec) if is_pin and placement.spec else placement.devices
    return any(device.is_gpu for device in found)


def _when_skipped(placement: Placement) -> tuple[str, Term | None]:
    """A move that is made only if there is a GPU leaves the other case on the CPU."""
    call = placement.call
    taken = tuple(
        guard
        for guard in call.guards
        if not guard.by_exit and Guard(guard.test, not guard.holds) not in call.run.raising
    )
    counts = {fact.test for fact in facts(taken) if fact.proof is Proof.SOME_COUNT}
    wanted = [f for f in facts(taken) if f.proof is Proof.GPU and f.test not in counts]
    # A `set_device` that is skipped where there is no GPU is a habit, and moves nothing.
    asked = [f for f in wanted if f.subject is not None] or wanted * (placement.role is Role.MOVE)
    if not asked:
        return "", None
    return _test_scenario(asked[0].test), next(g.test for g in taken if asked[0] in facts((g,)))


def cpu_scenario(option: Option) -> str:
    if option.meaning is Meaning.USE_CPU:
        return f"with {option.label}" if option.is_flag else f"when {option.label} is set"
    if option.meaning is Meaning.USE_GPU:
        return f"when {option.label} is off"
    if option.meaning in (Meaning.COUNT, Meaning.LIST):
        return f"when {option.label} is {'0' if option.meaning is Meaning.COUNT else 'empty'}"
    if option.is_flag and option.type != "int" and option.meaning is not Meaning.INDEX:
        return f"with {option.label} cpu"
    return f"when {option.label} asks for the CPU"


def _test_scenario(test: Term) -> str:
    for fact in facts((Guard(test, True), Guard(test, False))):
        options = [option for leaf in leaves(fact.subject) if (option := option_at(leaf))]
        if option := next((each for each in options if not each.is_always_on), None):
            return cpu_scenario(option)
        if options and not topics(test) & Topic.HARDWARE:
            return ""  # No flag can turn it off.
    return NO_GPU if topics(test) & Topic.HARDWARE else f"when `{test.text}` picks the CPU"


def moves_the_network(placement: Placement) -> bool:
    """Whether a move is of a module, and so says where the whole program works."""
    subject, call = placement.subject, placement.call
    if subject is None:
        return any(f.proof is Proof.GPU and f.subject is not None for f in facts(call.guards))
    return (
        call.discarded
        or bool(words(last_name(subject)) & NETWORK_WORDS)
        or any(value.kind is Kind.MODULE for value in values(subject))
    )


@remembered
def is_a_word_of_its_own(module: Module, option: str) -> bool:
    """Whether the file compares it with "gpu", which is no name of a device to torch."""
    return any(
        isinstance(term, Operation)
        and last_name(term.operands[0]) == option
        and getattr(term.operands[-1], "value", None) == "gpu"
        for run in module.runs(r"""== *["']gpu""")
        for term in run.terms
    )


def _flag_choices(run: Run) -> Iterator[Choice]:
    """The flags that this body declares or reads, and that no placement may ever use."""
    read = {option for _, option in option_reads(run)}
    for flag in flags(run.module):
        if flag.picks_a_gpu and (flag in read or flag.term.run is run) and _names_a_gpu(flag, run):
            device = Device(Where.OPTION, flag.term, option=flag)
            yield Choice(flag.term, gpu=device, cpu=cpu_scenario(flag) if flag.offers_cpu else "")


def _names_a_gpu(flag: Option, run: Run) -> bool:
    """A number that is only ever tested is a switch, and a camera is a device too."""
    bodies = run.module.runs(flag.name)
    reads = [term for body in bodies for term, option in option_reads(body) if option is flag]
    return not reads or not all(
        term in term.run.tests
        or any(isinstance(u, Call) and api(u).startswith(CAPTURE_LIBRARIES) for u in users(term))
        or any(isinstance(u, Operation) and u in term.run.tests for u in users(term))
        for term in reads
    )
