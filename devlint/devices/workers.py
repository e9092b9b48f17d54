"""Per-rank code: process groups, and which bodies run once for each rank."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from devlint.devices.conditions import Proof, compatible, is_for_every_rank, proves
from devlint.devices.devices import PER_RANK, Device, Where, devices
from devlint.devices.effects import Does, Effect, effects, own_effects
from devlint.devices.options import declared_default
from devlint.ir.memo import remembered
from devlint.ir.terms import Call, Const, Guards, Param, Run, Term, written_parts
from devlint.project.callers import ancestry, arguments_for
from devlint.project.classes import method_runs, owner_of
from devlint.project.names import api, last_name
from devlint.project.resolve import callee, constant, leaves, only
from devlint.torch_api import cuda
from devlint.torch_api.frameworks import ACCELERATOR, DATA_LOADERS, RANK_SPAWNERS

_MAX_BODIES = 120


def backends(join: Call) -> set[str | None]:
    """The back ends that an `init_process_group` may use; None stands for an unknown one."""
    given = join.argument(0, "backend")
    if given is None:
        return {None if join.has_stars else "nccl"}
    found: set[str | None] = set()
    for leaf in (known for term in leaves(given) for known in _given_or_default(term)):
        spelled = str(leaf.value) if isinstance(leaf, Const) else last_name(leaf).lower()
        is_known = "nccl" in spelled or spelled in cuda.CPU_BACKENDS | {"ucc"}
        found.update(["gloo"] * ("nccl" in spelled and "gloo" in spelled))
        found.add(("nccl" if "nccl" in spelled else spelled) if is_known else None)
    return found


def _given_or_default(term: Term) -> list[Term]:
    if not isinstance(term, Param) or not isinstance(term.default, Const):
        return [term]
    return [term.default, *(leaf for given in arguments_for(term) for leaf in leaves(given))]


def may_span_gpus(join: Call) -> bool:
    """Whether the group may have several ranks that talk through their GPUs."""
    if _is_alone(join) or proves(join.guards, Proof.CPU):
        return False
    return not backends(join) <= cuda.CPU_BACKENDS


def _is_alone(join: Call) -> bool:
    rank = join.argument(4, "rank")
    is_first = isinstance(rank, Const) and rank.value == 0
    return is_first or constant(join.argument(3, "world_size")) == 1


def groups_joined(term: Term, follows: Callable[[Call], bool] = bool) -> Iterator[Call]:
    """The `init_process_group` calls of the body around a term, of its class and its callers."""
    places = [term.run]
    if owner := owner_of(term.run):
        places += method_runs(owner, "init_process_group")
    places += [term.run.module.run, *(use.call.run for use in ancestry(term.run, follows))]
    for run in dict.fromkeys(places):
        for effect in effects(run, Does.JOIN):
            if isinstance(effect.site, Call) and compatible(effect.guards, term.guards):
                yield effect.site


def gpu_group(term: Term) -> Call | None:
    """An NCCL group of several ranks that the term certainly runs in, on some path."""
    return next(
        (
            j
            for j in groups_joined(term, is_for_every_rank)
            if may_span_gpus(j) and "nccl" in backends(j)
        ),
        None,
    )


def accelerator_of(term: Term) -> Call | None:
    """The `Accelerator` of the body or its class, which runs it once for each GPU."""
    owner = owner_of(term.run)
    bodies = [term.run, *(method_runs(owner, r"Accelerator\(") if owner else ())]
    calls = (call for run in bodies for call in run.calls)
    return next((call for call in calls if api(call) == ACCELERATOR), None)


def rank_devices(term: Term, budget: int = 3) -> list[Device]:
    """The devices of a term, with each parameter replaced by what all callers pass, if a rank."""
    found: list[Device] = []
    for device in devices(term):
        source = device.source
        given = (
            arguments_for(source)
            if budget and device.where is Where.OPTION and isinstance(source, Param)
            else []
        )
        passed = [inner for argument in given for inner in rank_devices(argument, budget - 1)]
        found += passed if passed and all(d.where in PER_RANK for d in passed) else [device]
    return found


def spawns_its_ranks(run: Run) -> bool:
    """Whether the program starts its own processes, and so may well stay on one node."""
    starts = [use.call for use in ancestry(run) if use.how in ("spawn", "callback")]
    starts += run.module.calls("spawn|start_processes|Process")
    return any(
        api(call) in RANK_SPAWNERS or last_name(call.function) == "Process" for call in starts
    )


def only_nccl(term: Term) -> bool:
    """Whether the groups that the term may run in use NCCL, at least by default."""
    joins = list(groups_joined(term)) or [
        call for call in term.run.module.calls("init_process_group") if api(call) == cuda.JOIN_GROUP
    ]
    return bool(joins) and all(
        (backends(join) == {"nccl"} and join.argument(0, "backend")) or _defaults_to_nccl(join)
        for join in joins
    )


def _defaults_to_nccl(join: Call) -> bool:
    given = only(join.argument(0, "backend"))
    return given is not None and constant(declared_default(given)) == "nccl"


def worker_bodies(join: Call) -> list[Run]:
    """The bodies of the worker that joins a group: its callers, its class, and what they call."""
    found = [join.run, *(use.call.run for use in ancestry(join.run))]
    for depth in range(3):
        for run in list(dict.fromkeys(found))[:_MAX_BODIES]:
            if (owner := owner_of(run)) and (depth or run is join.run):
                found += method_runs(owner, "", inherited=False)
            calls = (call for call in run.calls if goes_with(join, call))
            found += [target.function.run for call in calls if (target := callee(call))]
    return list(dict.fromkeys(found))[:_MAX_BODIES]


def goes_with(join: Call, term: Term) -> bool:
    """False for a term on another branch than each that leads to the group, in the same body."""
    ways = [call for call in _ways_to(join) if call.run is term.run]
    return not ways or any(compatible(call.guards, term.guards) for call in ways)


@remembered
def _ways_to(join: Call) -> list[Call]:
    return [join, *(use.call for use in ancestry(join.run))]


def current_gpu_users(run: Run, under: Guards) -> Iterator[Call]:
    """The calls of a body that work on the current GPU, whichever that is."""
    for effect in own_effects(run, Does.USE_CURRENT):
        is_possible = compatible(effect.guards, under) and not proves(effect.guards, Proof.UNSET)
        if isinstance(effect.site, Call) and is_possible and not _shares_gpus(effect):
            yield effect.site
    for call in run.calls:
        if api(call) in DATA_LOADERS and constant(call.argument(None, "pin_memory")) is True:
            yield call


def _shares_gpus(effect: Effect) -> bool:
    """Whether the current GPU is only a fallback for hosts with fewer GPUs than ranks."""
    return any(
        {"device_count", "world_size"} <= {last_name(part) for part in written_parts(guard.test)}
        for guard in effect.guards
    )


def is_accelerates_collective(call: Call) -> bool:
    """Accelerate takes NCCL on GPUs, and sends a tensor from where it is."""
    return (
        call.method in ("gather", "gather_for_metrics", "reduce")
        and last_name(call.receiver) == "accelerator"
    )
