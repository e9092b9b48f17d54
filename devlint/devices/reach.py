"""Which of the choices that a program offers bear on one place in it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from devlint.devices.choices import Choice, Reach, body_choices, flag_choices
from devlint.devices.conditions import (
    Topic,
    compatible,
    guard_topics,
    is_for_every_rank,
    is_incidental,
)
from devlint.devices.devices import ON_HOST, PER_RANK, Device, Where
from devlint.devices.effects import is_script_only
from devlint.devices.flow import local_dependants, users
from devlint.devices.options import Option, fields, option_reads, table_options
from devlint.devices.passed import is_rank_never_given, passed_devices
from devlint.devices.placements import placements
from devlint.devices.switches import is_fixed_on
from devlint.ir.definitions import Class, Module
from devlint.ir.terms import Call, Const, Guard, Name, Param, Run, Term, remembered
from devlint.project.callers import Use, ancestry, entries, near_ancestry, uses_nearby
from devlint.project.classes import method_runs, owner_of
from devlint.project.names import api, definition_of, last_name
from devlint.project.resolve import only
from devlint.torch_api import cuda, tensors

_MAX_USES = 24
_CHOOSES = r"cuda|device|gpu|\.to\("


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


def choices(term: Term, furthest: Reach = Reach.CALLER) -> Iterator[Choice]:
    """The choices that bear on `term`, nearest first."""
    for choice in filter(None, map(_as_offered, _in_reach(term, furthest))):
        if choice.gpu and (
            not compatible(choice.gpu.guards, term.guards) or is_rank_never_given(choice.gpu)
        ):
            # That GPU is not on offer here, but the CPU still may be.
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


def _as_offered(choice: Choice) -> Choice | None:
    """Less its CPU path, if that hangs on a switch which nothing can turn off."""
    switch = choice.switch
    if not switch or not is_fixed_on(switch) or _leads_to_the_cpu(choice, Guard(switch, True)):
        return choice
    return replace(choice, cpu="") if choice.gpu else None


def _leads_to_the_cpu(choice: Choice, outcome: Guard) -> bool:
    placed = choice.placement.devices if choice.placement else ()
    on_host = any(d.where in ON_HOST and outcome in d.guards for d in placed)
    return on_host or not compatible(choice.term.guards, (outcome,))


def _is_other_text(device: Device) -> bool:
    return device.where is Where.UNKNOWN and isinstance(device.source, Const)


@remembered
def _only_keeps_results(term: Term, param: Term) -> bool:
    """Whether a parameter only says where to put what a network computes from `term`."""
    if not isinstance(param, Param) or param.run is not term.run or len(users(param)) > _MAX_USES:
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
        yield from ((None, option) for option in fields(owner))
        if run.function and run.function.is_decorated("staticmethod", "classmethod"):
            return  # There is no object yet, to have been given an option.
        for method in method_runs(owner, r"(?i:cuda|gpu|cpu|device)"):
            is_init = method.function is not None and method.function.name == "__init__"
            for _, option in option_reads(method) if method is not run else ():
                if is_init or not isinstance(option.term, Param) or option.term.run is not method:
                    yield None, option
