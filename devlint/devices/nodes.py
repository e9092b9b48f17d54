"""The places that need a rank in the whole job, and whether the job may have several nodes."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from devlint.devices.command_line import declared_flags
from devlint.devices.devices import Device, Where, devices, is_spawn_index
from devlint.devices.options import declared_default, environment_key
from devlint.devices.workers import spawns_its_ranks
from devlint.ir.definitions import Module
from devlint.ir.terms import Call, Const, Name, Operation, Param, Run, Term, written_parts
from devlint.project.callers import arguments_for
from devlint.project.names import api, last_name
from devlint.project.resolve import leaves
from devlint.torch_api import cuda, training
from devlint.torch_api.frameworks import RANK_SPAWNERS
from devlint.torch_api.words import words

_MENTIONS = r"init_process_group|init_rpc|init_distributed|DistributedSampler|RANK"
_MAX_STEPS = 4


class LocalAsGlobal(NamedTuple):
    site: Term
    """The call, or the write to the environment."""
    rank: Term
    local: Device
    world: Term | None
    """What shows that the job may have several nodes; None if that is only left open."""

    @property
    def is_a_sampler(self) -> bool:
        return isinstance(self.site, Call) and api(self.site) in training.SAMPLERS


def local_ranks_as_global(module: Module) -> Iterator[LocalAsGlobal]:
    for run in module.runs(_MENTIONS) if "rank" in module.syntax.text.lower() else ():
        for site, rank, size in _global_rank_uses(run):
            found = _ranks(rank, _MAX_STEPS)
            if not found or any(device.where is not Where.LOCAL_RANK for device in found):
                continue
            if _is_on_this_host(site) or any(map(_counts_nodes, (g.test for g in site.guards))):
                continue
            is_spawned = spawns_its_ranks(run) or any(is_spawn_index(d.source) for d in found)
            sizes = _sizes(size) if size else _sizes_set_by(module)
            world = next((each for each in sizes if _spans_nodes(each, is_spawned)), None)
            if world is None and not sizes and not is_spawned:
                world = site  # It is the launcher's.
            is_local = any(_is_of_one_node(each) or _is_what_it_spawns(each) for each in sizes)
            if world is None and sizes and not is_local:
                world = _count_of_nodes(module)
            if world or not (is_spawned or is_local):
                yield LocalAsGlobal(site, rank, found[0], world)


def _count_of_nodes(module: Module) -> Term | None:
    """A flag by which the program is told of other nodes."""
    flags = declared_flags(module)
    return next((flag.term for flag in flags if training.NODE_FLAGS.fullmatch(flag.name)), None)


def _is_what_it_spawns(size: Term) -> bool:
    starts = (c for c in size.run.module.calls("spawn|start_processes") if api(c) in RANK_SPAWNERS)
    counts = filter(None, (start.argument(2, "nprocs") for start in starts))
    return any(each.text == size.text for count in counts for each in _sizes(count))


def _global_rank_uses(run: Run) -> Iterator[tuple[Term, Term, Term | None]]:
    for call in run.calls:
        known = training.TAKE_A_GLOBAL_RANK.get(api(call))
        if known and (rank := call.argument(known.rank, "rank")):
            size = call.argument(known.size, known.size_keyword)
            is_the_groups = all(map(_is_the_groups_size, leaves(size)))
            yield call, rank, None if is_the_groups else size
    for store in run.stores:
        # Under a test it is a fallback, for a run without a launcher.
        is_tested = any("RANK" in guard.test.text for guard in store.guards)
        if environment_key(store.target) == "RANK" and not is_tested:
            yield store.target, store.value, None


def _is_the_groups_size(size: Term) -> bool:
    return isinstance(size, Call) and api(size) in training.WORLD_SIZE_CALLS and not size.arguments


def _ranks(term: Term, steps: int) -> list[Device]:
    """What the file passes or assigns counts for more than the name of a variable."""
    found: list[Device] = []
    for device in devices(term):
        given = _given(device.source) if steps else []
        passed = [inner for each in given for inner in _ranks(each, steps - 1)]
        if not isinstance(device.source, Const):
            found += passed or [device]
    return found


def _given(leaf: Term) -> list[Term]:
    """The arguments for a parameter, or what the file assigns to an attribute of that name."""
    if isinstance(leaf, Param):
        return arguments_for(leaf)
    name = "" if isinstance(leaf, Name | Call) or environment_key(leaf) else last_name(leaf)
    stores = (store for run in leaf.run.module.runs(name) for store in run.stores) if name else ()
    return [
        store.value
        for store in stores
        if last_name(store.target) == name and not isinstance(store.target, Name)
        if store.run is not leaf.run
    ]


def _sizes(size: Term, steps: int = _MAX_STEPS) -> list[Term]:
    found: list[Term] = []
    for leaf in leaves(size):
        is_converted = isinstance(leaf, Call) and api(leaf) in ("int", "str")
        given = leaf.positional[:1] if isinstance(leaf, Call) and is_converted else _given(leaf)
        found += [s for each in given if steps for s in _sizes(each, steps - 1)] or [leaf]
    return found


def _sizes_set_by(module: Module) -> list[Term]:
    """The sizes that the file itself gives its group."""
    given: list[Term | None] = []
    for run in module.runs("init_process_group|WORLD_SIZE"):
        given += (c.argument(3, "world_size") for c in run.calls if api(c) == cuda.JOIN_GROUP)
        given += (s.value for s in run.stores if environment_key(s.target) == "WORLD_SIZE")
    return [size for each in given if each for size in _sizes(each)]


def _spans_nodes(size: Term, is_spawned: bool) -> bool:
    if isinstance(size, Operation) and size.operator == "*":
        return not any(isinstance(leaf, Const) for side in size.operands for leaf in leaves(side))
    if environment_key(size) in training.WORLD_SIZE_VARIABLES:
        return not (is_spawned and (_is_what_it_spawns(size) or _is_set_here(size)))
    return not is_spawned and _is_the_groups_size(size)


def _is_set_here(variable: Term) -> bool:
    name = environment_key(variable) or ""
    stores = (store for run in variable.run.module.runs(name) for store in run.stores)
    return any(environment_key(store.target) == name for store in stores)


def _is_of_one_node(size: Term) -> bool:
    parts = [
        part for leaf in (size, declared_default(size)) if leaf for part in written_parts(leaf)
    ]
    said = {word for part in parts for word in words(last_name(part))}
    is_counted = any(isinstance(part, Call) and api(part) in cuda.DEVICE_COUNT for part in parts)
    is_local = not said.isdisjoint(("local", "gpu", "gpus", "ngpus", "nproc", "nprocs", "devices"))
    return isinstance(size, Const) or is_counted or is_local


def _counts_nodes(test: Term) -> bool:
    said = {word for part in written_parts(test) for word in words(last_name(part))}
    return bool(said & training.NODE_WORDS) or "LOCAL_WORLD_SIZE" in test.text


def _is_on_this_host(site: Term) -> bool:
    """Whether the file fixes the address of the group to one that no other node can reach."""
    addresses: list[Term | None] = []
    for run in site.run.module.runs("init_process_group|MASTER_ADDR"):
        addresses += (c.argument(1, "init_method") for c in run.calls if api(c) == cuda.JOIN_GROUP)
        addresses += (
            store.value
            for store in run.stores
            if environment_key(store.target) == "MASTER_ADDR"
            if not any("environ" in guard.test.text for guard in store.guards)
        )
    written = [
        leaf for address in addresses for leaf in leaves(address) if "env://" not in leaf.text
    ]
    return bool(written) and all(
        not environment_key(leaf) and any(host in leaf.text for host in training.THIS_HOST)
        for leaf in written
    )
