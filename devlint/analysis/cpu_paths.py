"""Where a call that needs a GPU lies on a path that the program offers for the CPU."""

from __future__ import annotations

from collections.abc import Iterator

from devlint.analysis.choices import Choice, Reach
from devlint.analysis.conditions import Proof, Topic, beyond, guard_topics, proves
from devlint.analysis.contradictions import Contradiction, is_cuda_method
from devlint.analysis.definitions import Module
from devlint.analysis.demands import rules_out_the_cpu
from devlint.analysis.devices import Where
from devlint.analysis.flow import encounters
from devlint.analysis.names import api, last_name
from devlint.analysis.placements import moves_to_host
from devlint.analysis.purpose import is_gpu_by_name
from devlint.analysis.reach import choices, is_entered_guarded
from devlint.analysis.resolve import constant
from devlint.analysis.tables import cuda
from devlint.analysis.tables.words import words
from devlint.analysis.targets import Target, is_staged_for_collective
from devlint.analysis.terms import (
    Call,
    Const,
    Guard,
    Guards,
    Term,
    path_of,
    remembered,
    written_parts,
)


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
