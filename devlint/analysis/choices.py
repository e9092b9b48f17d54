"""The device choices that a program offers its user, as seen from one place in it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import IntEnum

from devlint.analysis.callers import Use, ancestry, entries, near_ancestry, uses_nearby
from devlint.analysis.classes import method_runs, owner_of, self_attribute
from devlint.analysis.conditions import (
    Proof,
    Topic,
    beyond,
    compatible,
    facts,
    guard_topics,
    is_for_every_rank,
    is_incidental,
    topics,
)
from devlint.analysis.definitions import Class, Module
from devlint.analysis.devices import (
    CHOSEN,
    MAY_BE_GPU,
    ON_HOST,
    PER_RANK,
    Device,
    Where,
    devices,
    gpus,
)
from devlint.analysis.effects import is_script_only
from devlint.analysis.flow import local_dependants, users
from devlint.analysis.names import api, definition_of, last_name
from devlint.analysis.options import (
    Option,
    fields,
    flags,
    option_at,
    option_reads,
    table_options,
)
from devlint.analysis.passed import is_foreign, passed_devices
from devlint.analysis.placements import PLACES_DATA, Placement, Role, placements
from devlint.analysis.resolve import constant, leaves, only
from devlint.analysis.tables import cuda, tensors
from devlint.analysis.tables.frameworks import CAPTURE_LIBRARIES, PINNING_BASES
from devlint.analysis.tables.words import NETWORK_WORDS, Meaning, words
from devlint.analysis.tensors import values
from devlint.analysis.terms import (
    Call,
    Const,
    Either,
    Guard,
    Name,
    Operation,
    Param,
    Run,
    Store,
    Term,
    remembered,
    written_parts,
)
from devlint.analysis.value import Kind

# Each place is checked against every choice, and more of the same say nothing new.
_ALIKE_KEPT = 24
NO_GPU = "on a host without a GPU"
_CHOOSES = r"cuda|device|gpu|\.to\("
_SIDE_DEVICES = frozenset(
    {"offload", "storage", "store", "cache", "output", "map", "meta", "cpu", "data"}
)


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
    return f"with {option.label} cpu" if option.is_flag else f"when {option.label} asks for the CPU"


def _test_scenario(test: Term) -> str:
    for fact in facts((Guard(test, True), Guard(test, False))):
        options = (option_at(leaf) for leaf in leaves(fact.subject))
        if option := next(filter(None, options), None):
            return cpu_scenario(option)
    return NO_GPU if topics(test) & Topic.HARDWARE else f"when `{test.text}` finds no GPU"


def _placement_choice(placement: Placement) -> Choice | None:
    found = placement.devices
    call = placement.call
    if placement.role not in PLACES_DATA | {Role.NAME, Role.PARALLEL, Role.PIN, Role.BLOCK}:
        return None
    if placement.role is Role.NAME and _is_never_read(call):
        return None
    gpu = next((d for d in found if d.where in CHOSEN and not _is_beside_the_point(d)), None)
    gpu = gpu or next((d for d in found if d.where is Where.SAME_AS or d.index), None)
    if (
        gpu
        and gpu.option
        and gpu.option.meaning in (Meaning.USE_GPU, Meaning.USE_CPU, Meaning.COUNT)
    ):
        gpu = None
    cpu = ""
    offered = next(
        (d.option for d in found if d.option and d.option.offers_cpu and not d.is_gpu), None
    )
    host = next((d for d in found if d.where in ON_HOST), None)
    if host and any(d.where in MAY_BE_GPU for d in found):
        deciding = Topic.DEVICE & ~Topic.GPU_FEATURE
        tests = [g.test for g in beyond(host.guards, call.guards) if topics(g.test) & deciding]
        is_parked = any("offload" in words(last_name(p)) for t in tests for p in written_parts(t))
        cpu = _test_scenario(tests[-1]) if tests and not is_parked else ""
    elif _follows_the_trainer(placement):
        cpu = "when the trainer runs on the CPU"
    elif gpu and offered and placement.role in PLACES_DATA | {Role.NAME}:
        cpu = cpu_scenario(offered)
    elif placement.role in (Role.MOVE, Role.PIN) and any(
        d.is_gpu for d in (*found, *_pinned(placement))
    ):
        # A move that is made only if there is a GPU leaves the other case on the CPU.
        branches = tuple(
            g
            for g in call.guards
            if not g.by_exit and Guard(g.test, not g.holds) not in call.run.raising
        )
        counts = {f.test for f in facts(branches) if f.proof is Proof.SOME_COUNT}
        wanted = [f for f in facts(branches) if f.proof is Proof.GPU and f.test not in counts]
        asked = [f for f in wanted if f.subject is not None]
        # A pin that is skipped where there is no GPU is a habit, and moves nothing to the CPU.
        asked = asked or wanted * (placement.role is Role.MOVE)
        cpu = _test_scenario(asked[0].test) if asked else ""
        if not moves_the_work(placement):
            return (
                Choice(call, gpu=gpu, cpu=cpu, placement=placement, is_local=not gpu)
                if gpu or cpu
                else None
            )
    return Choice(call, gpu=gpu, cpu=cpu, placement=placement) if gpu or cpu else None


def _is_never_read(named: Call) -> bool:
    """Whether a device is put in a variable that nothing in its file uses."""
    run = named.run
    kept = [user.target for user in users(named) if isinstance(user, Store)]
    if len(kept) != 1 or not isinstance(variable := kept[0], Name):
        return False
    return not any(
        isinstance(term, Name) and term.id == variable.id and term not in body.targets
        for body in (run.function.runs() if run.function else run.module.runs(variable.id))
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
    return is_foreign(device) or bool(words(last_name(device.source)) & _SIDE_DEVICES)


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
        if option and option.picks_a_gpu and not _is_a_switch(option.name, run.module):
            cpu = cpu_scenario(option) if option.offers_cpu else ""
            found.append(Choice(param, gpu=devices(param)[0], cpu=cpu))
    for term in run.terms if run.function else ():
        # A body that only picks the device, and leaves the placing to its caller.
        is_pick = isinstance(term, Either) and term.test and topics(term.test) & Topic.HARDWARE
        if is_pick and {constant(part) for part in term.parts[:2]} == {"cuda", "cpu"}:
            found.append(Choice(term, cpu=NO_GPU, is_local=True))
    return found


def _is_a_switch(name: str, module: Module) -> bool:
    """Whether the file compares a setting with "gpu", which is no name of a device to torch."""
    return any(
        isinstance(term, Operation)
        and term.operator == "=="
        and last_name(term.operands[0]) == name
        and constant(term.operands[1]) == "gpu"
        for run in module.runs(r"""== *["']gpu""")
        for term in run.terms
    )


@remembered
def _class_choices(defined: Class) -> list[Choice]:
    return [
        replace(choice, reach=Reach.CLASS)
        for run in method_runs(defined, _CHOOSES)
        for choice in body_choices(run)
        if _concerns_the_object(choice, run)
    ]


@remembered
def _switch_choices(module: Module) -> list[Choice]:
    """The moves that obey a global such as `USE_CUDA`, which speaks for the whole file."""
    switches = [
        store
        for store in module.run.stores
        if isinstance(store.target, Name)
        and isinstance(store.value, Call)
        and api(store.value) in cuda.AVAILABLE
    ]
    return [
        Choice(choice.term, Reach.MODULE, cpu=choice.cpu)
        for switch in switches
        for run in module.runs(rf"\b{last_name(switch.target)}\b", r"\.cuda\(")
        for choice in body_choices(run)
        if choice.cpu and any(only(guard.test) is switch.value for guard in choice.term.guards)
    ][:1]


def _concerns_the_object(choice: Choice, run: Run) -> bool:
    """A parameter of some other method says nothing of where the object works."""
    name = run.function.name if run.function else ""
    if name in ("to", "cuda", "cpu", "_apply") or (
        run.function and run.function.is_decorated("staticmethod", "classmethod")
    ):
        return False
    source = choice.gpu.source if choice.gpu else None
    if isinstance(source, Param) and not choice.follows_a_value:
        return (
            source.run.function is not None
            and source.run.function.name == "__init__"
            and choice.placement is not None
        )
    return True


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


def _names_no_gpu(flag: Option, run: Run) -> bool:
    """A number that is only ever tested for truth is a switch, and a camera is a device too."""
    reads = [
        term
        for body in run.module.runs(flag.name)
        for term, option in option_reads(body)
        if option is flag
    ]
    return bool(reads) and all(
        term in term.run.tests
        or any(isinstance(u, Call) and api(u).startswith(CAPTURE_LIBRARIES) for u in users(term))
        or any(
            isinstance(u, Operation) and u.operator in ("==", ">")
            for u in term.run.tests
            if term in u.parts
        )
        for term in reads
    )


def choices(term: Term, furthest: Reach = Reach.CALLER) -> Iterator[Choice]:
    """The choices that bear on `term`, nearest first."""
    for choice in _in_reach(term, furthest):
        if choice.gpu and not compatible(choice.gpu.guards, term.guards):
            # On this path the variable holds another device.
            yield from [replace(choice, gpu=None)] * bool(choice.cpu)
            continue
        passed = passed_devices(choice.gpu) if choice.gpu else []
        if (choice.gpu and _only_keeps_results(term, choice.gpu.source)) or (
            passed and all(map(_is_other_text, passed))
        ):
            continue
        if not passed or not all(
            device.where in ON_HOST | {Where.CURRENT, Where.OTHER} for device in passed
        ):
            yield choice
        elif any(device.where in ON_HOST for device in passed):
            yield replace(
                choice,
                gpu=None,
                cpu=choice.cpu or f"when `{choice.gpu and choice.gpu.source.text}` is the CPU",
            )


def _is_other_text(device: Device) -> bool:
    return device.where is Where.UNKNOWN and isinstance(device.source, Const)


@remembered
def _only_keeps_results(term: Term, param: Term) -> bool:
    """Whether a parameter only says where to put what a network computes from `term`."""
    if not isinstance(param, Param) or param.run is not term.run or len(users(param)) > _ALIKE_KEPT:
        return False
    computed = {
        later
        for user in local_dependants(term)
        if isinstance(user, Call) and not api(user) and user.method is None
        for later in local_dependants(user)
    }
    moves = [p for p in placements(term.run) if any(d.source is param for d in p.devices)]
    return len(moves) == len(users(param)) > 0 and all(p.subject in computed for p in moves)


def _in_reach(term: Term, furthest: Reach) -> Iterator[Choice]:
    run = term.run
    for choice in (*body_choices(run), *flag_choices(run)):
        if choice.term is not term and compatible(choice.term.guards, term.guards):
            yield choice
    if run.function and run.function.outer:
        yield from body_choices(run.function.home)
    if (owner := owner_of(run)) and furthest >= Reach.CLASS:
        yield from (choice for choice in _class_choices(owner) if choice.term.run is not run)
    if run.function and furthest >= Reach.MODULE:
        for choice in body_choices(run.module.run):
            is_general = choice.cpu or all(map(is_incidental, choice.term.guards))
            if is_script_only(choice.term) and not _may_run_as_script(run):
                continue
            if choice.term not in run.module.run.defaults and is_general and not choice.is_local:
                yield replace(choice, reach=Reach.MODULE)
        yield from _switch_choices(run.module)
    if furthest < Reach.CALLER:
        return
    on_every_rank = set(ancestry(run, is_for_every_rank))
    near = list(near_ancestry(run))
    for use in near:
        is_demonstration = use.call.run is run.module.run and is_script_only(use.call)
        if _has_gpu_only_users(run, use, near) or (
            is_demonstration and not _may_run_as_script(run)
        ):
            continue
        for choice in body_choices(use.call.run):
            is_per_rank = choice.gpu is not None and choice.gpu.where in PER_RANK
            if (
                choice.placement
                and (use in on_every_rank or not is_per_rank)
                and (not choice.gpu or compatible(choice.gpu.guards, use.call.guards))
                and not (choice.follows_a_value or choice.is_local)
                and compatible(choice.term.guards, use.call.guards)
            ):
                yield replace(choice, reach=Reach.CALLER)


def _may_run_as_script(run: Run) -> bool:
    """False for library code that the demonstration at the end of its file does not call."""
    module, function = run.module, run.function
    if function is None or not module.project.search.importers(module.path):
        return True
    is_implicit = function.name in ("__init__", *tensors.NETWORK_STEPS)
    is_called = is_implicit or bool(function.outer or uses_nearby(function))
    return is_called and any(use.call.run is module.run for use in ancestry(run))


def _has_gpu_only_users(run: Run, use: Use, near: list[Use]) -> bool:
    """Whether another file only builds the class, and this method may be for a different user."""
    if use.call.run.module is run.module or not run.function or run.function.name == "__init__":
        return False
    built = definition_of(use.call.function)
    return isinstance(built, Class) and any(
        definition_of(other.call.function) is built
        and any(p.spec is None and not p.call.guards for p in placements(other.call.run))
        and not any(choice.cpu for choice in body_choices(other.call.run))
        for other in near
    )


def is_guarded(term: Term, about: Topic = Topic.DEVICE, budget: int = 3) -> bool:
    """Whether a test on the device decides if `term` runs, here or in some caller."""
    return bool(guard_topics(term.guards) & about) or is_entered_guarded(term.run, about, budget)


def is_entered_guarded(run: Run, about: Topic, budget: int = 3) -> bool:
    if run.function and guard_topics(run.function.defined_under) & about:
        return True
    return bool(budget) and any(is_guarded(use.call, about, budget - 1) for use in entries(run))


def visible_options(run: Run) -> Iterator[tuple[Term | None, Option]]:
    """The device options within reach of a body, each with a place where the body can read it."""
    yield from option_reads(run)
    yield from ((None, option) for option in table_options(run))
    for param in run.params.values():
        defined = definition_of(param.annotation) if isinstance(param, Param) else None
        if isinstance(defined, Class):
            yield from ((None, option) for option in fields(defined))
    if owner := owner_of(run):
        for method in method_runs(owner, r"(?i:cuda|gpu|cpu|device)"):
            is_init = method.function is not None and method.function.name == "__init__"
            for _, option in option_reads(method) if method is not run else ():
                if is_init or not isinstance(option.term, Param) or option.term.run is not method:
                    yield None, option
