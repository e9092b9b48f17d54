"""What ties a file, or a file that it imports, to a GPU."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from devlint.devices.devices import Where, index_inside
from devlint.devices.effects import Does, own_effects
from devlint.devices.flow import is_tensor
from devlint.devices.placements import Role, placements_at
from devlint.fixes.proof.checkpoints import is_only_copied
from devlint.fixes.proof.networks import is_a_device_move
from devlint.ir.definitions import Module
from devlint.ir.memo import remembered
from devlint.ir.terms import Attribute, Call, Collection, Const, Guards, Name, Operation, Run, Term
from devlint.ir.uses import users
from devlint.project.names import api, imported_paths_of, last_name, qualified
from devlint.torch_api import cuda
from devlint.torch_api.frameworks import THREAD_POOLS, THREADS
from devlint.torch_api.words import DTYPE_WORDS, words

# Behind more files than this lies a whole library, and then nothing is claimed.
_MAX_FILES = 60
_MAY_CONCERN_A_GPU = (
    r"(?i:cuda|gpu|device|rank)|\.to\(|Parallel|load|accelerat|Thread|init_process_group"
    r"|new_group|Trainer|Fabric|deepspeed|ray\."
)
_A_GPU = re.compile(r"cuda(:\d+)?|torch\.cuda\.\w+Tensor")


class Tie(NamedTuple):
    term: Term
    where: Where
    """CURRENT, INDEX, or UNKNOWN for a move whose device cannot be told."""
    conditions: Guards = ()

    @property
    def guards(self) -> Guards:
        return (*self.term.guards, *self.conditions)


@dataclass
class Sight:
    modules: list[Module]
    runs: list[Run]
    """The bodies that may concern a GPU."""
    ties: list[Tie]
    memo: dict[Any, Any] = field(default_factory=dict)

    @property
    def calls(self) -> Iterator[Call]:
        return (call for run in self.runs for call in run.calls)

    @property
    @remembered
    def starts_threads(self) -> bool:
        """Each has its own current GPU: at first GPU 0, and in `DataParallel` its replica's."""
        names = (
            qualified(term)
            for run in self.runs
            for term in run.terms
            if isinstance(term, Attribute | Name)
        )
        return not (THREADS | THREAD_POOLS | cuda.DATA_PARALLEL).isdisjoint(names)

    @property
    @remembered
    def overrides_cuda(self) -> bool:
        """Whether some class has a `cuda` method of its own."""
        runs = (run for module in self.modules for run in module.runs(named="cuda"))
        return any(run.function and run.function.owner for run in runs)

    @property
    @remembered
    def sets_the_current_gpu(self) -> bool:
        return any(own_effects(run, Does.MAKE_CURRENT) for run in self.runs) or any(
            api(call) in cuda.PIN_BLOCKS for call in self.calls
        )


@remembered
def in_sight(module: Module) -> Sight | None:
    """The file and all that it imports from its project. None if that is too much to read."""
    modules = [module]
    for current in modules:
        paths = (p for run in current.runs(r"\bimport\b") for _, p in imported_paths_of(run))
        found = (module.project.module(path, current) for path in dict.fromkeys(paths))
        modules += [each for each in found if each not in modules]
        if len(modules) > _MAX_FILES:
            return None
    runs = [run for each in modules for run in each.runs(_MAY_CONCERN_A_GPU)]
    ties = {tie.term.node: tie for run in runs for term in run.terms for tie in _ties(term)}
    return Sight(modules, runs, list(ties.values()))


def _ties(term: Term) -> Iterator[Tie]:
    if isinstance(term, Const) and _A_GPU.fullmatch(str(term.value)) and _may_place(term):
        yield Tie(term, Where.INDEX if ":" in str(term.value) else Where.CURRENT)
    elif isinstance(term, Attribute) and qualified(term) in cuda.CUDA_TYPES:
        yield Tie(term, Where.CURRENT)
    if not isinstance(term, Call):
        return
    name = api(term)
    if name in cuda.DATA_PARALLEL and not term.argument(1, "device_ids"):
        yield Tie(term, Where.INDEX)
    if name in cuda.LOADERS and not term.argument(cuda.LOADERS[name], "map_location"):
        # Its tensors come back on the GPU that saved them.
        yield from [Tie(term, Where.INDEX)] * (not is_only_copied(term))
    if name in cuda.CURRENT_INDEX or term.argument(None, "device_map"):
        yield Tie(term, Where.CURRENT if name in cuda.CURRENT_INDEX else Where.INDEX)
    is_unclear = term.method == "to" and is_a_device_move(term) and not placements_at(term)
    if is_unclear and not any(_is_a_tensor_or_dtype(given) for given in term.positional):
        yield Tie(term, Where.UNKNOWN)
    for placement in placements_at(term):
        if placement.role is Role.QUERY:
            continue
        if placement.spec is None:
            yield Tie(term, Where.CURRENT, placement.conditions)
        for device in placement.devices:
            if device.where is Where.INDEX and isinstance(device.source, Const):
                yield Tie(device.source, Where.INDEX)


def _is_a_tensor_or_dtype(given: Term) -> bool:
    return is_tensor(given) or bool(words(last_name(given)) & DTYPE_WORDS)


def _may_place(text: Const) -> bool:
    """False for a name that is only compared with, offered, or given an index."""
    for user in users(text):
        outer = next(iter(users(user)), None) if isinstance(user, Collection) else user
        if isinstance(outer, Operation) and outer.operator in ("==", "!=", "in", "not in"):
            return False
        if isinstance(outer, Call) and (
            outer.method == "startswith"
            or outer.argument(None, "choices") is user
            or index_inside(outer) is not None
            or api(outer) in cuda.MIXED_PRECISION
        ):
            return False
    return True
