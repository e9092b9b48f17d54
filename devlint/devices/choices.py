"""The device choices that one body offers its user."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum

from devlint.devices.conditions import (
    Proof,
    Topic,
    beyond,
    facts,
    topics,
)
from devlint.devices.devices import (
    CHOSEN,
    MAY_BE_GPU,
    ON_HOST,
    PER_RANK,
    Device,
    Where,
    devices,
    gpus,
)
from devlint.devices.flow import stored_in, users
from devlint.devices.options import (
    Option,
    flags,
    option_at,
    option_reads,
)
from devlint.devices.passed import is_foreign
from devlint.devices.placements import PLACES_DATA, Placement, Role, named_kind, placements
from devlint.devices.tensors import values
from devlint.devices.value import Kind
from devlint.ir.definitions import Module
from devlint.ir.terms import (
    Attribute,
    Call,
    Either,
    Guard,
    Name,
    Operation,
    Param,
    Run,
    Term,
    branches,
    remembered,
    written_parts,
)
from devlint.project.classes import owner_of, self_attribute
from devlint.project.names import api, last_name
from devlint.project.resolve import constant, leaves
from devlint.torch_api import cuda
from devlint.torch_api.frameworks import BENCHMARK_HARNESSES, CAPTURE_LIBRARIES, PINNING_BASES
from devlint.torch_api.words import NETWORK_WORDS, Meaning, meaning_of, words

# Each place is checked against every choice, and more of the same say nothing new.
_ALIKE_KEPT = 24
NO_GPU = "on a host without a GPU"
_SIDE_DEVICES = frozenset(
    {"offload", "storage", "store", "cache", "output", "map", "meta", "cpu", "data"}
)
_PARKING = frozenset({"offload", "gather", "store", "storage", "cache"})
"""A switch with such a word says where values wait, and not where the work is."""


class Reach(IntEnum):
    """How far from the place the evidence is."""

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
    """The scenario in which the work is on the CPU, if there is one."""
    placement: Placement | None = None
    is_local: bool = False
    """It says something of its own body and class only."""
    switch: Term | None = None
    """The test that decides between a GPU and the CPU."""

    @property
    def other_gpu(self) -> str:
        """The scenario in which the work is on a GPU other than 0."""
        return other_gpu_scenario(self.gpu) if self.gpu else ""

    @property
    def follows_a_value(self) -> bool:
        return self.gpu is not None and self.gpu.where is Where.SAME_AS


def other_gpu_scenario(device: Device) -> str:
    option = device.option
    if option:
        value = "cuda:1" if option.meaning is Meaning.DEVICE else "1"
        return (
            f"with {option.label} {value}" if option.is_flag else f"when {option.label} is {value}"
        )
    if device.where in PER_RANK:
        return "on every rank but the first"
    if device.where is Where.INDEX:
        return f"as the work is on cuda:{device.index}"
    if device.where is Where.SAME_AS:
        name = last_name(device.source) or device.source.text
        return f"when {'the module' if name == 'self' else f'`{name}`'} is on cuda:1"
    return f"when `{device.source.text}` names GPU 1"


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
        options = (option_at(leaf) for leaf in leaves(fact.subject))
        if option := next((o for o in options if o and not o.is_always_on), None):
            return cpu_scenario(option)
    return NO_GPU if topics(test) & Topic.HARDWARE else f"when `{test.text}` picks the CPU"


def _placement_choice(placement: Placement) -> Choice | None:
    found = placement.devices
    call = placement.call
    if placement.role not in PLACES_DATA | {Role.NAME, Role.PARALLEL, Role.PIN, Role.BLOCK}:
        return None
    if placement.role is Role.NAME and _is_unused_device(call):
        return None
    gpu = next((d for d in found if d.where in CHOSEN and not _is_beside_the_point(d)), None)
    # A wrapper keeps its network, and gathers its results, on the first GPU of its list.
    main = found[:1] if placement.role is Role.PARALLEL else found
    gpu = gpu or next((d for d in main if d.where is Where.SAME_AS or d.index), None)
    if (
        gpu
        and gpu.option
        and gpu.option.meaning in (Meaning.USE_GPU, Meaning.USE_CPU, Meaning.COUNT)
    ):
        gpu = None
    switch: Term | None = None
    cpu, is_local = "", False
    offered = next(
        (d.option for d in found if d.option and d.option.offers_cpu and not d.is_gpu), None
    )
    host = next((d for d in found if d.where in ON_HOST), None)
    if host and any(d.where in MAY_BE_GPU for d in found):
        deciding = Topic.DEVICE & ~Topic.GPU_FEATURE
        tests = [g.test for g in beyond(host.guards, call.guards) if topics(g.test) & deciding]
        is_parked = any(words(last_name(p)) & _PARKING for t in tests for p in written_parts(t))
        switch = tests[-1] if tests and not is_parked else None
        if switch and _is_for_one_kind_of_data(placement, switch):
            switch = None
        cpu = _test_scenario(switch) if switch else ""
    elif _follows_the_trainer(placement):
        cpu = "when the trainer runs on the CPU"
    elif gpu and offered and placement.role in PLACES_DATA | {Role.NAME}:
        cpu = cpu_scenario(offered)
    elif placement.role in (Role.MOVE, Role.PIN) and any(
        d.is_gpu for d in (*found, *_pinned(placement))
    ):
        # A move that is made only if there is a GPU leaves the other case on the CPU.
        taken = tuple(
            g
            for g in call.guards
            if not g.by_exit and Guard(g.test, not g.holds) not in call.run.raising
        )
        counts = {f.test for f in facts(taken) if f.proof is Proof.SOME_COUNT}
        wanted = [f for f in facts(taken) if f.proof is Proof.GPU and f.test not in counts]
        asked = [f for f in wanted if f.subject is not None]
        # A pin that is skipped where there is no GPU is a habit, and moves nothing to the CPU.
        asked = asked or wanted * (placement.role is Role.MOVE)
        cpu = _test_scenario(asked[0].test) if asked else ""
        switch = next((g.test for g in taken if asked and asked[0] in facts((g,))), None)
        is_local = not gpu and not moves_the_work(placement)
    return Choice(call, Reach.BODY, gpu, cpu, placement, is_local, switch) if gpu or cpu else None


def _is_for_one_kind_of_data(placement: Placement, switch: Term) -> bool:
    """Such as `token_device`, if neither the hardware nor a device option decides it."""
    name = last_name(placement.spec)
    is_qualified = "device" in words(name) and len(words(name)) > 1 and not meaning_of(name)
    return is_qualified and not topics(switch) & (Topic.HARDWARE | Topic.OPTION)


def _is_unused_device(named: Term) -> bool:
    """Whether a device is put in a variable that nothing in its file uses."""
    kept = stored_in(named)
    return len(kept) == 1 and isinstance(kept[0], Name) and not _is_read(named.run, kept[0].id)


@remembered
def _is_read(run: Run, variable: str) -> bool:
    return any(
        isinstance(term, Name)
        and term.id == variable
        and term not in body.targets
        # Elsewhere, a name that has a value is that body's own variable.
        and (body is run or term.value is None)
        for body in (run.function.runs() if run.function else run.module.runs(variable))
        for term in body.terms
    )


def _follows_the_trainer(placement: Placement) -> bool:
    """Whether the device is the one that a framework keeps up to date for its subclasses."""
    owner = owner_of(placement.call.run) if self_attribute(placement.spec) == "device" else None
    return owner is not None and any(last_name(base) in PINNING_BASES for base in owner.bases)


def _pinned(placement: Placement) -> Iterator[Device]:
    return gpus(placement.spec) if placement.role is Role.PIN and placement.spec else iter(())


def moves_the_work(placement: Placement) -> bool:
    """Whether a move is of the network, and so says where the whole program works."""
    subject = placement.subject
    if subject is None:
        return any(
            fact.subject is not None
            for fact in facts(placement.call.guards)
            if fact.proof is Proof.GPU
        )
    named = words(last_name(subject))
    return (
        placement.call.discarded
        or bool(named & NETWORK_WORDS)
        or any(v.kind is Kind.MODULE for v in values(subject))
    )


def _is_beside_the_point(device: Device) -> bool:
    """Whether a device is not the user's, or is the place for something other than the work."""
    is_named_so = bool(words(last_name(device.source)) & _SIDE_DEVICES)
    return is_foreign(device) or is_named_so or _only_takes_copies(device.source)


@remembered
def _only_takes_copies(param: Term) -> bool:
    """Whether a parameter only says where detached copies are kept."""
    if not isinstance(param, Param):
        return False
    tests = {test for run in {read.run for read in users(param)} for test in run.tests}
    reads = [user for read in users(param) if read not in tests for user in users(read)]
    moves = [user for user in reads if not isinstance(user, Operation)]
    return bool(moves) and all(
        isinstance(move, Call) and move.method == "to" and _is_a_copy(move) for move in moves
    )


def _is_a_copy(move: Call) -> bool:
    steps = {getattr(move.receiver, "method", None), *map(last_name, users(move))}
    return {"detach", "clone"} <= steps


@remembered
def body_choices(run: Run) -> list[Choice]:
    found = []
    alike: Counter[object] = Counter()
    for choice in filter(None, map(_placement_choice, placements(run))):
        key = choice.gpu and choice.gpu.source, choice.cpu
        alike[key] += 1
        found += [choice] * (alike[key] <= _ALIKE_KEPT)
    for param in run.params.values():
        option = option_at(param)
        if (
            option
            and option.picks_a_gpu
            and not _is_a_switch(run.module, option.name)
            and not _only_takes_copies(param)
            and not _is_swept_by_a_harness(run)
        ):
            cpu = cpu_scenario(option) if option.offers_cpu else ""
            found.append(Choice(param, gpu=devices(param)[0], cpu=cpu))
    for term in run.terms:
        # A body that only picks the device, and leaves the placing to its caller.
        is_pick = isinstance(term, Either) and term.test and topics(term.test) & Topic.HARDWARE
        is_either = is_pick and _picks_cuda_or_the_cpu(term)
        if is_either and not _is_an_unread_attribute(term) and _counts_as_a_pick(term):
            found.append(Choice(term, cpu=NO_GPU, is_local=True))
    return found


def _is_swept_by_a_harness(run: Run) -> bool:
    """Its arguments then come from a table of cases, and no user gives it a device."""
    decorators = run.function.decorators if run.function else ()
    return any(isinstance(term, Call) and api(term) in BENCHMARK_HARNESSES for term in decorators)


def _picks_cuda_or_the_cpu(picked: Term) -> bool:
    """Also in a ladder that tries other kinds of device in between."""
    kinds = set(map(named_kind, branches(picked)))
    return {"cuda", "cpu"} <= kinds <= cuda.DEVICE_TYPES


def _counts_as_a_pick(picked: Term) -> bool:
    """At the top of a file, only if it is kept in a variable that the file uses."""
    if picked.run.function is not None:
        return True
    if kept := stored_in(picked):
        return any(isinstance(target, Name) for target in kept) and not _is_unused_device(picked)
    # The branches of an `if` statement each assign it.
    names = [name for name, value in picked.run.final.items() if value is picked]
    return any(_is_read(picked.run, name) for name in names)


def _is_an_unread_attribute(picked: Term) -> bool:
    names = [self_attribute(target) for target in stored_in(picked)]
    return bool(names) and all(
        name
        and not any(
            isinstance(term, Attribute) and term.name == name and term not in run.targets
            for run in picked.run.module.runs(name)
            for term in run.terms
        )
        for name in names
    )


@remembered
def _is_a_switch(module: Module, name: str) -> bool:
    """Whether the file compares a setting with "gpu", which is no name of a device to torch."""
    return any(
        isinstance(term, Operation)
        and term.operator == "=="
        and last_name(term.operands[0]) == name
        and constant(term.operands[1]) == "gpu"
        for run in module.runs(r"""== *["']gpu""")
        for term in run.terms
    )


def flag_choices(run: Run) -> Iterator[Choice]:
    """The flags that this body declares or reads, and that no placement may ever use."""
    read = {option for _, option in option_reads(run)}
    for flag in flags(run.module):
        if (
            flag.picks_a_gpu
            and (flag in read or flag.term.run is run)
            and not _names_no_gpu(flag, run)
        ):
            device = Device(Where.OPTION, flag.term, option=flag)
            yield Choice(flag.term, gpu=device, cpu=cpu_scenario(flag) if flag.offers_cpu else "")


def _is_only_a_slot(flag: Option) -> bool:
    """A flag with no default, type or help promises nothing: it makes room for a later value."""
    return isinstance(flag.term, Call) and not any(given.keyword for given in flag.term.arguments)


def _names_no_gpu(flag: Option, run: Run) -> bool:
    """A number that is only ever tested for truth is a switch, and a camera is a device too."""
    reads = [
        term
        for body in run.module.runs(flag.name)
        for term, option in option_reads(body)
        if option is flag
    ]
    if not reads:
        return _is_only_a_slot(flag)
    return all(
        term in term.run.tests
        or any(isinstance(u, Call) and api(u).startswith(CAPTURE_LIBRARIES) for u in users(term))
        or any(
            isinstance(u, Operation) and u.operator in ("==", ">")
            for u in term.run.tests
            if term in u.parts
        )
        for term in reads
    )
