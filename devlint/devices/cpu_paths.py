"""Where a call that needs a GPU lies on a path that the program offers for the CPU."""

from __future__ import annotations

from collections.abc import Iterator

from devlint.devices.choices import Choice, Reach
from devlint.devices.conditions import Proof, Topic, beyond, guard_topics, proves
from devlint.devices.contradictions import Contradiction, is_cuda_method
from devlint.devices.demands import refuses_the_cpu, rules_out_the_cpu
from devlint.devices.devices import Where
from devlint.devices.extensions import imports_cuda_kernels
from devlint.devices.flow import encounters
from devlint.devices.libraries import serves_any_device, serves_the_cpu
from devlint.devices.meetings import Encounter
from devlint.devices.placements import moves_to_host
from devlint.devices.purpose import is_gpu_by_name
from devlint.devices.reach import choices, is_entered_guarded, is_guarded
from devlint.devices.targets import Target, asks_for_current_gpu, is_staged_for_collective
from devlint.ir.definitions import Module
from devlint.ir.terms import (
    Call,
    Const,
    Guard,
    Guards,
    Param,
    Term,
    path_of,
    remembered,
    written_parts,
)
from devlint.project.names import api, last_name
from devlint.project.resolve import constant
from devlint.torch_api import cuda
from devlint.torch_api.words import words


def excusing(guards: Guards, term: Term) -> Guards:
    """The guards, less any that only spares a value a move to where it already is."""
    moved = path_of(term.receiver) if isinstance(term, Call) and term.receiver else None
    return tuple(
        guard
        for guard in guards
        if proves((guard,), Proof.GPU)
        or not any(
            path_of(part) in (f"{moved}.device", f"{moved}.is_cuda")
            for part in written_parts(guard.test)
        )
    )


def cpu_choices(term: Term) -> Iterator[Choice]:
    """The CPU paths of the program that reach `term` with no test of the device in between."""
    if guard_topics(excusing(term.guards, term)) & Topic.DEVICE or is_gpu_by_name(term.run):
        return
    # Who reads a property, and under which tests, is not known.
    is_property = term.run.function is not None and term.run.function.is_decorated("property")
    found = [c for c in choices(term, Reach.BODY if is_property else Reach.CALLER) if c.cpu]
    if not found or guard_topics(term.guards) & Topic.DISTRIBUTED:
        return
    if is_entered_guarded(term.run, Topic.DEVICE | Topic.DISTRIBUTED):
        return
    yield from (choice for choice in found if offers_the_cpu(choice, term))


def offers_the_cpu(choice: Choice, term: Term) -> bool:
    """Whether a run that gets to `term` can have the work on the CPU."""
    return bool(choice.cpu) and not (
        _only_picks_the_gpu_to_measure(choice)
        or _only_moves_the_results(choice, term)
        or rules_out_the_cpu(choice, term)
    )


def _only_moves_the_results(choice: Choice, term: Term) -> bool:
    """With the switch off, the body fetches results to the CPU, so it still works on a GPU."""
    switch = choice.switch
    if switch is None or not choice.is_local or switch.run is not term.run:
        return False
    off = [Guard(g.test, not g.holds) for g in choice.term.guards if g.test is switch]
    return any(
        moves_to_host(call) and not beyond(tuple(off), call.guards)
        for call in (term.run.calls if off else ())
    )


def _only_picks_the_gpu_to_measure(choice: Choice) -> bool:
    """A flag that defaults to a GPU, in a benchmark of GPU memory that never speaks of the CPU."""
    option = choice.gpu.option if choice.gpu else None
    if option is None or not str(constant(option.default)).startswith("cuda"):
        return False
    module = option.term.run.module
    measures_memory = any(
        api(call) in cuda.PEAK_RESETS and not guard_topics(call.guards) & Topic.DEVICE
        for call in module.calls("reset_")
    )
    return measures_memory and not _allows_for_the_cpu(module)


@remembered
def _allows_for_the_cpu(module: Module) -> bool:
    return any(
        (isinstance(term, Const) and "cpu" in words(str(term.value)))
        or (term in run.tests and any(map(_asks_for_cuda, written_parts(term))))
        for run in module.runs()
        for term in run.terms
    )


def _asks_for_cuda(part: Term) -> bool:
    return constant(part) == "cuda" or last_name(part) in ("is_cuda", "is_available")


def _is_fallback_for(site: Term, choice: Choice) -> bool:
    """A handler runs when the choice that was attempted could not be made."""
    return site.point.in_handler and choice.term.run is site.run and choice.term.point.in_try


def is_only_named_for_a_gpu(site: Term) -> bool:
    """Whether the method that names it is only called under a test of the device."""
    function = site.run.function
    is_a_step = function is not None and function.owner and function.name != "__init__"
    return bool(is_a_step) and is_entered_guarded(site.run, Topic.DEVICE, 1)


def with_cpu_path(target: Target) -> Contradiction | None:
    """A scenario in which the work is on the CPU, and `target` still asks for a GPU."""
    if target.is_default or is_cuda_method(target.site):
        return None
    for placement, device in target.data_uses:
        call = placement.call
        if guard_topics(excusing(device.guards, call)) & Topic.DEVICE or is_staged_for_collective(
            call
        ):
            continue
        if target.site.run is not call.run and is_only_named_for_a_gpu(target.site):
            continue
        if chosen := [c for c in cpu_choices(call) if not _is_fallback_for(target.site, c)]:
            met = [
                found
                for found in encounters(call, device)
                if any(v.device.where is not Where.CURRENT for v in found.others)
            ]
            return Contradiction(chosen[0].cpu, chosen[0].term, None, met, chosen)
    return None


def cpu_path_remark(target: Target) -> str:
    """What to add to a message about another GPU, for the many users who only have one."""
    clash = with_cpu_path(target)
    return f"; and {clash.scenario} it still needs a GPU" if clash else ""


def beside_a_librarys_input(target: Target) -> Contradiction | None:
    """A move that meets an input, in a library whose users may keep their inputs on the CPU."""
    module = target.site.run.module
    if target.is_default or is_cuda_method(target.site) or asks_for_current_gpu(target):
        return None
    for placement, device in target.data_uses:
        call = placement.call
        if guard_topics(device.guards) & ~Topic.HARDWARE or is_gpu_by_name(call.run):
            continue
        met = [found for found in encounters(call, device) if _is_an_unmoved_input(found)]
        if not met or not serves_the_cpu(module) or not serves_any_device(module):
            continue
        if (
            is_guarded(call, Topic.ANY & ~Topic.HARDWARE)
            or imports_cuda_kernels(module)
            or refuses_the_cpu(call.run)
        ):
            continue
        given = last_name(met[0].others[0].device.source)
        return Contradiction(f"when `{given}` is on the CPU", met[0].meeting.term, None, met, [])
    return None


def _is_an_unmoved_input(found: Encounter) -> bool:
    return bool(found.others) and all(
        value.is_tensor
        and value.has_dimensions is not False
        and value.device.where is Where.SAME_AS
        and isinstance(value.device.source, Param)
        and value.device.source.name != "self"
        for value in found.others
    )
