"""Where a call that needs a GPU lies on a path that the program offers for the CPU."""

from __future__ import annotations

from collections.abc import Iterator

from devlint.analysis.callers import MAX_LEVELS, entries
from devlint.analysis.choices import NO_GPU, Choice, Reach
from devlint.analysis.conditions import Proof, Topic, beyond, guard_topics, proves
from devlint.analysis.contradictions import Contradiction, is_cuda_method
from devlint.analysis.definitions import Module
from devlint.analysis.devices import Where
from devlint.analysis.effects import Does, effects
from devlint.analysis.extensions import imports_cuda_kernels
from devlint.analysis.flow import encounters
from devlint.analysis.names import api, last_name
from devlint.analysis.purpose import is_gpu_by_name
from devlint.analysis.reach import choices, is_entered_guarded
from devlint.analysis.resolve import constant
from devlint.analysis.tables import cuda
from devlint.analysis.tables.words import words
from devlint.analysis.targets import Target, is_staged_for_collective
from devlint.analysis.terms import Call, Const, Guards, Term, path_of, remembered, written_parts
from devlint.analysis.workers import backends, only_nccl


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
    needs_nccl = any(choice.cpu == NO_GPU for choice in found) and _is_behind_nccl(term)
    yield from (choice for choice in found if _is_on_offer(choice, term, needs_nccl))


def _is_on_offer(choice: Choice, term: Term, needs_nccl: bool) -> bool:
    """False for a fallback that is only a habit, in a program that needs a GPU anyway."""
    if choice.cpu != NO_GPU:
        return not _only_picks_the_gpu_to_measure(choice)
    modules = (term.run.module, choice.term.run.module)
    return not (needs_nccl or any(map(imports_cuda_kernels, modules)))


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


def _is_behind_nccl(term: Term, budget: int = MAX_LEVELS) -> bool:
    """Whether every known way to the term needs NCCL, whatever fallbacks lie along it."""
    if _needs_nccl(term):
        return True
    ways = dict.fromkeys(use.call for use in entries(term.run)) if budget else {}
    return bool(ways) and all(_is_behind_nccl(call, budget - 1) for call in ways)


def _needs_nccl(term: Term) -> bool:
    """A body that always starts NCCL, or works in its group, cannot do without a GPU."""
    joins = [e.site for e in effects(term.run, Does.JOIN) if not guard_topics(e.guards) & Topic.ANY]
    if any(isinstance(join, Call) and backends(join) == {"nccl"} for join in joins):
        return True
    needs_a_group = any(
        api(call) in cuda.TENSOR_COLLECTIVES | cuda.GLOBAL_RANK_CALLS - cuda.MPI_RANK_CALLS
        and not call.point.in_try
        and not beyond(call.guards, term.guards)
        for call in term.run.calls
    )
    return needs_a_group and only_nccl(term)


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
