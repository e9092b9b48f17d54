"""GPU303: the cluster-wide rank is used as the number of a GPU."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from devlint.rulekit import (
    Call,
    Collection,
    Const,
    Device,
    Draft,
    Module,
    Operation,
    Proof,
    Role,
    Rule,
    Run,
    Term,
    Topic,
    Where,
    api,
    constant,
    counts_across_nodes,
    cuda,
    devices,
    error,
    fixes,
    groups_joined,
    index_inside,
    is_incidental,
    last_name,
    leaves,
    only_under,
    placements,
    rank_devices,
    spawns_its_ranks,
    topics,
    written_indices,
    written_parts,
)

_NODE_COUNTS = ("nnodes", "num_nodes")
_NODE_WORDS = (*_NODE_COUNTS, "node_rank", "machine_rank")
_ONE_NODE = ("local", "localhost", "standalone", "single_node")


def check(module: Module) -> Iterator[Draft]:
    for run in module.bodies:
        for spec in _device_arguments(run):
            for index in written_indices(spec):
                found = rank_devices(index)
                ranks = [device for device in found if device.where is Where.GLOBAL_RANK]
                if (
                    not ranks
                    or any(_may_be_local(device, ranks) for device in found)
                    or _is_one_node(index)
                ):
                    continue
                message = (
                    f"`{index.text}` counts processes across all nodes, so on the second node it "
                    "names a GPU that does not exist"
                )
                notes = (
                    ((ranks[0].source, "the rank comes from here"),)
                    if ranks[0].source is not index
                    else ()
                )
                yield error(
                    index, message, *notes, fix=partial(fixes.use_local_rank, index, ranks[0])
                )


def _device_arguments(run: Run) -> Iterator[Term]:
    """Those of torch's calls, and the names of GPUs that the body puts together for its callers."""
    for placement in placements(run):
        if placement.spec and placement.role is not Role.HAND_ON and not placement.is_ignored:
            yield placement.spec
    yield from (result for result in run.returns if index_inside(result))


def _may_be_local(rank: Device, counted: list[Device]) -> bool:
    """A rank within a group may be the node's own. The global one may be a local one's fallback."""
    source = rank.source
    if isinstance(source, Call) and api(source) in cuda.GLOBAL_RANK_CALLS:
        return rank.where is Where.UNKNOWN
    # Where a launcher's own variable leads to the global rank, that is no fallback.
    tests = [guard.test for each in counted for guard in each.guards if guard.holds]
    asked = {constant(part) for test in tests for part in written_parts(test)}
    return rank.where is Where.LOCAL_RANK and asked.isdisjoint(cuda.LOCAL_RANK_OF)


def _is_one_node(index: Term) -> bool:
    """Whether the program starts its own ranks, or checks that they fit on one node."""
    counted = any(
        isinstance(part, Call) and api(part) in cuda.DEVICE_COUNT
        for guard in index.guards
        if topics(guard.test) & (Topic.RANK | Topic.DISTRIBUTED)
        for piece in written_parts(guard.test)
        for part in leaves(piece)
    )
    is_local_mode = any(
        guard.holds and getattr(guard.test, "operator", "") == "==" and constant(part) in _ONE_NODE
        for guard in index.guards
        for part in guard.test.parts
    )
    if counted or is_local_mode or only_under(index, Proof.LEADER):
        return True
    if any(counts_across_nodes(device.source) for device in rank_devices(index)):
        return False
    module = index.run.module
    if _refuses_more_nodes(module) or _ranks_are_local(index):
        return True
    if any(_demands_equal_ranks(device.source.run) for device in rank_devices(index)):
        return True
    if spawns_its_ranks(index.run) or _runs_the_launcher(module):
        return not any(word in module.syntax.text for word in _NODE_WORDS)
    return False


def _runs_the_launcher(module: Module) -> bool:
    """Whether the file puts together its own `torchrun` command."""
    return any(
        isinstance(term, Const) and term.value in ("--nproc_per_node", "--nproc-per-node")
        for run in module.runs("nproc.per.node")
        for listed in run.terms
        if isinstance(listed, Collection)
        for term in listed.items
    )


def _refuses_more_nodes(module: Module) -> bool:
    """Whether the file raises on a number of nodes, or on a world that its GPUs cannot hold."""
    for guard in (guard for run in module.runs("raise|assert") for guard in run.raising):
        said = {last_name(part) for part in written_parts(guard.test)}
        limits_nodes = said.intersection(_NODE_COUNTS) and any(
            constant(part) == 1 for part in guard.test.parts
        )
        if limits_nodes or {"world_size", "device_count"} <= said:
            return True
    return False


def _demands_equal_ranks(run: Run) -> bool:
    """Whether the body raises unless the global rank is the local one."""
    return any(
        isinstance(test, Operation)
        and test.operator == ("!=" if holds else "==")
        and all(map(is_incidental, test.guards))
        and {device.where for side in test.operands for device in rank_devices(side)}
        == {Where.GLOBAL_RANK, Where.LOCAL_RANK}
        for test, holds, _ in run.raising
    )


def _ranks_are_local(index: Term) -> bool:
    """Whether the group is joined under the local rank, which only works on one node."""
    ranks = [join.argument(4, "rank") for join in groups_joined(index)]
    return bool(ranks) and all(
        rank and any(device.where is Where.LOCAL_RANK for device in devices(rank)) for rank in ranks
    )


RULE = Rule(
    code="GPU303",
    name="global-rank-as-device",
    summary="The cluster-wide rank is used as the number of a GPU",
    explanation="""\
`dist.get_rank()` and `RANK` count processes across the cluster, while GPUs are numbered on each
node. The two agree on one node. On the second, the rank is past the last GPU, and torch raises
"invalid device ordinal".

A rank folded with `%`, a rank within a group, and a program that keeps to one node, by spawning its
own ranks, refusing more nodes, fixing the world at one rank or demanding that the two ranks agree,
are not reported. Nor is the `output_device` of `DistributedDataParallel`, which has no effect.
""",
    fix="""\
Uses a local rank that certainly comes from the launcher, or else the launcher's variable for it,
with the global rank as the fallback. That is safe unless the rank may also name a GPU in an
imported file. Where a variable such as `local_rank` is given the global rank, the unsafe fix mends
that assignment.
""",
    bad="""\
import torch
import torch.distributed as dist

dist.init_process_group("nccl")
torch.cuda.set_device(dist.get_rank())
""",
    good="""\
import os

import torch
import torch.distributed as dist

dist.init_process_group("nccl")
torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
""",
    check=check,
    precedence=80,
)
