"""Programs that need a GPU anyway, and whose fallbacks for the CPU are only a habit."""

from __future__ import annotations

from collections.abc import Iterator

from devlint.devices.applications import is_in_application, is_script, program_files
from devlint.devices.choices import NO_GPU, Choice
from devlint.devices.conditions import (
    Proof,
    Topic,
    beyond,
    guard_topics,
    is_incidental,
    proves,
    topics,
)
from devlint.devices.devices import CHOSEN, Where
from devlint.devices.effects import Does, effects
from devlint.devices.extensions import imports_cuda_kernels
from devlint.devices.placements import Role, placements
from devlint.devices.targets import all_placements
from devlint.devices.workers import backends, only_nccl
from devlint.ir.definitions import Module
from devlint.ir.terms import Call, Guard, Run, Term, remembered
from devlint.project.callers import MAX_LEVELS, entries
from devlint.project.classes import method_of, owner_of
from devlint.project.names import always_imported, api
from devlint.project.resolve import callee
from devlint.torch_api import cuda


def rules_out_the_cpu(choice: Choice, term: Term) -> bool:
    """Whether the run that `choice` puts on the CPU cannot get as far as `term`."""
    is_about_the_host = choice.cpu == NO_GPU
    if _is_behind_a_demand(term, is_about_the_host) or _every_script_demands(
        term.run.module, is_about_the_host
    ):
        return True
    if (
        choice.switch
        and topics(choice.switch) == Topic.PLACEMENT
        and _only_uses_gpus(term.run.module)
    ):
        return True
    # A flag that takes any device does not promise that the CPU will do.
    is_any_device = choice.gpu is not None and choice.switch is None
    modules = [term.run.module, choice.term.run.module]
    if is_about_the_host and is_in_application(term.run.module):
        modules += program_files(term.run.module)
    if (is_about_the_host or is_any_device) and any(map(imports_cuda_kernels, modules)):
        return True
    return (
        is_about_the_host and choice.term.run is not term.run and _demands_a_gpu(choice.term, True)
    )


def _every_script_demands(module: Module, counts_nccl: bool) -> bool:
    files = program_files(module) if is_in_application(module) else []
    bodies = [each.run for each in files if is_script(each) and not _is_imported(each)]
    return bool(bodies) and all(
        refuses_the_cpu(body)
        or (counts_nccl and (_starts_nccl(body) or _is_written_for_a_gpu(body, module)))
        for body in bodies
    )


def _is_written_for_a_gpu(body: Run, imported: Module) -> bool:
    """Whether a script names a GPU before all else, and has no fallback like that of its import."""
    script = body.module
    if script is imported or "is_available" in script.syntax.code:
        return False
    named = [device for placement in all_placements(script) for device in placement.devices]
    return all(device.where is not Where.OPTION for device in named) and any(
        all(map(is_incidental, placement.call.guards)) and not placement.call.point.in_try
        for placement in placements(body)
        if placement.devices and all(device.is_gpu for device in placement.devices)
    )


def _only_uses_gpus(module: Module) -> bool:
    """Whether an application puts its work on a GPU, and never asks its user or the host."""
    files = program_files(module) if is_in_application(module) else []
    placed = [(each, all_placements(each)) for each in files]
    if any(device.where in CHOSEN for _, found in placed for p in found for device in p.devices):
        return False
    moves = [
        placement.call
        for each, found in placed
        for placement in found
        if each is not module and placement.role is Role.MOVE
        if placement.devices and all(device.is_gpu for device in placement.devices)
    ]
    has_fallback = any("is_available" in each.syntax.code for each in files)
    is_optional = any(guard_topics(call.guards) & Topic.DEVICE for call in moves)
    return bool(moves) and not has_fallback and not is_optional


def _is_imported(module: Module) -> bool:
    return bool(module.project.search.importers(module.path))


def _is_behind_a_demand(term: Term, counts_nccl: bool, budget: int = MAX_LEVELS) -> bool:
    """Whether every known way to the term has one, whatever fallbacks lie along it."""
    if _demands_a_gpu(term, counts_nccl):
        return True
    ways = dict.fromkeys(use.call for use in entries(term.run)) if budget else {}
    return bool(ways) and all(_is_behind_a_demand(call, counts_nccl, budget - 1) for call in ways)


def _demands_a_gpu(term: Term, counts_nccl: bool) -> bool:
    bodies = [term.run, *_set_up(term.run)]
    if any(map(refuses_the_cpu, bodies)) or _imports_a_refusal(term.run.module):
        return True
    return counts_nccl and (any(map(_starts_nccl, bodies)) or _works_in_an_nccl_group(term))


def _set_up(run: Run) -> Iterator[Run]:
    """The bodies that have run before this one."""
    if run.function:
        yield run.module.run
    if (owner := owner_of(run)) and (constructor := method_of(owner, "__init__")):
        yield constructor.run


@remembered
def refuses_the_cpu(run: Run, depth: int = 1) -> bool:
    """Whether a body, or a helper that it always calls, raises unless it has a GPU."""
    if any(
        proves((Guard(test, not holds),), Proof.GPU) and all(map(is_incidental, test.guards))
        for test, holds, _ in run.raising
        if not test.point.in_try
    ):
        return True
    always = (c for c in run.calls if all(map(is_incidental, c.guards)) and not c.point.in_try)
    helpers = (target.function for call in always if depth and (target := callee(call, 0)))
    return any(
        refuses_the_cpu(helper.run, depth - 1)
        for helper in helpers
        if helper.may_mention("raise|assert")
    )


@remembered
def _imports_a_refusal(module: Module) -> bool:
    project = module.project
    return any(
        refuses_the_cpu(project.module(path, module).run, 0)
        for path in always_imported(module)
        if "is_available" in project.text(path, module)
    )


def _starts_nccl(run: Run) -> bool:
    joins = (e.site for e in effects(run, Does.JOIN) if not guard_topics(e.guards) & Topic.ANY)
    return any(isinstance(join, Call) and backends(join) == {"nccl"} for join in joins)


def _works_in_an_nccl_group(term: Term) -> bool:
    needs_a_group = any(
        api(call) in cuda.TENSOR_COLLECTIVES | cuda.GLOBAL_RANK_CALLS - cuda.MPI_RANK_CALLS
        and not call.point.in_try
        and not beyond(call.guards, term.guards)
        for call in term.run.calls
    )
    return needs_a_group and only_nccl(term)
