"""GPU305: the local rank is used as the rank in a group that may span nodes."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from devlint.rulekit import Draft, Module, Note, Rule, finding, fixes, local_ranks_as_global


def check(module: Module) -> Iterator[Draft]:
    for found in local_ranks_as_global(module):
        effect = (
            "processes read the same shards, and the other shards are never read"
            if found.is_a_sampler
            else "several processes claim each rank, and the group never forms"
        )
        message = f"the local rank starts at 0 on each node, so on two nodes {effect}"
        notes: list[Note] = [(found.local.source, "this is the rank within the node")]
        if found.world and found.world is not found.site:
            notes.append((found.world, "this shows that there may be several nodes"))
        fix = partial(fixes.use_global_rank, found)
        yield finding(
            "error" if found.world else "warning",
            found.site,
            message,
            *notes,
            fix=fix,
            exclusive=False,
        )


RULE = Rule(
    code="GPU305",
    name="local-rank-as-global",
    summary="The local rank is used as the rank in a group that may span nodes",
    explanation="""\
The local rank numbers the processes of one node, and picks a GPU. `init_process_group`,
`DistributedSampler` and `$RANK` need the rank in the whole job. On one node the two are equal. On
several, the group never forms, or each node trains on the same part of the data.

It is an error where the size of the group is the launcher's, or a product such as nodes times GPUs,
or where a flag counts the nodes. It is a warning where the size is left to a caller or an option.
It is silent where the job has one node by construction: its size is the number of GPUs or of
spawned processes, or its address is fixed to this host.
""",
    fix="""\
Uses a global rank that is in scope, else the launcher's, or `get_rank()` for a sampler. This is
unsafe, as a launcher may not set it. There is no fix for the index that `spawn` gives a worker.
""",
    bad="""\
import os

import torch
import torch.distributed as dist

local_rank = int(os.environ["LOCAL_RANK"])
torch.cuda.set_device(local_rank)
dist.init_process_group("nccl", rank=local_rank)
""",
    good="""\
import os

import torch
import torch.distributed as dist

local_rank = int(os.environ["LOCAL_RANK"])
torch.cuda.set_device(local_rank)
dist.init_process_group("nccl", rank=int(os.environ["RANK"]))
""",
    check=check,
)
