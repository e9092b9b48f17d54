"""The places that keep a file from running on its targets, which have no CUDA."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum

from devlint.devices.conditions import Proof, Topic, facts, guard_topics
from devlint.devices.cuda_literals import (
    chooses_cuda,
    chooses_nccl,
    literals,
    names_cuda,
    whole_choice,
    written_around,
)
from devlint.devices.devices import PER_RANK, Where, devices
from devlint.devices.guards import is_a_gpu_test
from devlint.devices.loaders import runs_in_a_loader
from devlint.devices.placements import Role, holds_no_tensor, placement_at, placements_at
from devlint.devices.without_cuda import (
    cuda_proofs,
    is_a_probe,
    is_a_refusal,
    is_kept_to_cuda,
    refusals,
    targets_mps,
)
from devlint.ir.definitions import Module
from devlint.ir.memo import remembered
from devlint.ir.terms import (
    Attribute,
    Call,
    Collection,
    Const,
    Either,
    Element,
    Guard,
    Imported,
    Item,
    Name,
    Operation,
    Param,
    Run,
    Term,
    written_parts,
)
from devlint.ir.uses import users
from devlint.project.callers import arguments_for
from devlint.project.classes import is_self
from devlint.project.names import api, definition_of, last_name, qualified, source_path
from devlint.project.resolve import bound, callee, constant, is_none, leaves, only
from devlint.torch_api import cuda, portability
from devlint.torch_api.words import RANK_NAMES, Meaning, meaning_of, snake, words

_WORDS = "|".join(
    (
        r"(?i:cuda|nccl|gpu|rank)|pin_memory|load|autocast|GradScaler|SyncBatchNorm|device|\.to\(",
        "capturable|data_parallel",
        *portability.CUDA_LIBRARIES,
    )
)


class Tie(Enum):
    """What ties a line to CUDA, with what comes of it on a target."""

    MOVE = "raises {host}"
    IDLE_MOVE = "names CUDA, and would raise {host} if the layer had weights"
    LITERAL = "names a device that is missing {host}"
    INDEX = "is the number of a GPU, which is missing {host}"
    TENSOR_TYPE = "is a type of tensor that cannot be made {host}"
    CALL = "needs CUDA, and raises {host}"
    DEVICE_BLOCK = "raises {host}, as it makes a GPU current"
    PINNED_MEMORY = "pins memory for CUDA, which is missing {host}"
    CAPTURABLE = "keeps an optimizer ready for CUDA graphs, so that its step raises {host}"
    GPU_COUNT = "is 0 {host}, and is used as a number of processes, a factor or a divisor"
    BACKEND = "is a back end for CUDA only; {host} a group needs gloo"
    DEVICE_IDS = "names a GPU for this process, which is refused {host}"
    SYNC_BATCH_NORM = "makes layers that train only on a GPU, and are refused {host}"
    LOAD = "has no `map_location`, and raises {host} if the file was saved from a GPU"
    MIXED_PRECISION = "is for CUDA only, and {host} warns and switches itself off"
    TRAINER = "makes the trainer ask for a GPU {host}"
    REFUSAL = "ends the program {host}"
    FALLBACK = "leaves the work on the CPU {host}, while other lines send theirs to MPS"
    KERNEL = "cannot be ported, and will not work {host}"


_PLACES = (Tie.MOVE, Tie.LITERAL, Tie.INDEX, Tie.TENSOR_TYPE)


@dataclass(frozen=True)
class CudaNeed:
    tie: Tie
    term: Term
    reason: str = ""
    """Why it cannot be ported."""


@remembered
def cuda_needs(module: Module) -> list[CudaNeed]:
    """Empty unless the settings name a target."""
    if not module.project.settings.targets:
        return []
    found = []
    for run in module.runs(_WORDS):
        if is_a_gpu_test(run) or _is_asked_for_by_name(run):
            continue
        for need in _needs(run):
            if is_a_probe(need.term):
                continue
            if not is_kept_to_cuda(need.term):
                found.append(need)
            elif need.tie in _PLACES and targets_mps(module):
                found += _fallbacks(need.term)
    return found


def _is_asked_for_by_name(run: Run) -> bool:
    """A class's own `cuda()` or `pin_memory()` runs only if its caller asks for that."""
    function = run.function
    while function and not (function.owner and function.name in ("cuda", "pin_memory")):
        function = function.outer
    return function is not None


def _needs(run: Run) -> Iterator[CudaNeed]:
    yield from (CudaNeed(Tie.REFUSAL, guard.test) for guard in refusals(run))
    for call in run.calls:
        yield from _call_needs(call)
        yield from _argument_needs(call)
    for term, parameter in literals(run):
        if isinstance(term, Imported):
            yield from _library_needs(term)
        elif chooses_cuda(term, parameter):
            yield CudaNeed(Tie.LITERAL, term)
        elif chooses_nccl(term, parameter):
            yield CudaNeed(Tie.BACKEND, term)
        elif _uses_a_cuda_type(term):
            yield CudaNeed(Tie.TENSOR_TYPE, term)


def _call_needs(call: Call) -> Iterator[CudaNeed]:
    name = api(call)
    if call.method == "cuda" and not name.startswith("torch."):
        if holds_no_tensor(call.receiver):
            yield CudaNeed(Tie.IDLE_MOVE, call)
        elif placement_at(call) or call.has_stars:
            yield CudaNeed(Tie.MOVE, call)
    elif call.method == "pin_memory" and not call.arguments:
        yield CudaNeed(Tie.PINNED_MEMORY, call)
    elif name in portability.RAISES_WITHOUT_CUDA:
        if not _is_once_for_each_gpu(call) and not _is_part_of_a_literal(call):
            yield CudaNeed(Tie.CALL, call)
    elif name == portability.STREAM_BLOCK and targets_mps(call.run.module):
        yield CudaNeed(Tie.CALL, call)
    elif name == "torch.cuda.device":
        given = call.argument(0, "device")
        if given and not _is_once_for_each_gpu(call) and not _is_chosen_by_a_test(given):
            yield CudaNeed(Tie.DEVICE_BLOCK, call)
    elif name == "torch.cuda.device_count":
        yield from (CudaNeed(Tie.GPU_COUNT, term) for term in _counts_to_raise(call))
    elif name == portability.MEMORY_TABLE and isinstance(written_around(call), Item):
        yield CudaNeed(Tie.CALL, call)
    elif name == portability.DATA_PARALLEL_CALL and not guard_topics(call.guards) & Topic.DEVICE:
        yield CudaNeed(Tie.CALL, call, "call the module itself there")
    elif name in portability.TO_SYNC_BATCH_NORM:
        yield CudaNeed(Tie.SYNC_BATCH_NORM, call)
    elif name in portability.SYNC_BATCH_NORM:
        yield CudaNeed(Tie.SYNC_BATCH_NORM, call, "use the `BatchNorm` of its dimension there")
    elif name in portability.ENABLED_AT and _is_enabled_for_cuda(call):
        yield CudaNeed(Tie.MIXED_PRECISION, call)
    elif name in cuda.LOADERS and not call.has_stars:
        if not call.argument(cuda.LOADERS[name], "map_location") and not runs_in_a_loader(call.run):
            yield CudaNeed(Tie.LOAD, call)
    elif name == portability.CUDA_EXTENSION or _builds_cuda_sources(call):
        yield CudaNeed(Tie.KERNEL, call, "it compiles a custom CUDA kernel")


def _argument_needs(call: Call) -> Iterator[CudaNeed]:
    name = api(call)
    pinned, kind = call.argument(None, "pin_memory"), call.argument(None, "accelerator")
    is_a_factory = name.startswith("torch.") and name.count(".") == 1
    if is_a_factory and isinstance(pinned, Const) and pinned.value:
        yield CudaNeed(Tie.PINNED_MEMORY, pinned)
    if "lightning" in name and isinstance(kind, Const) and kind.value in ("gpu", "cuda"):
        yield CudaNeed(Tie.TRAINER, kind)
    if "lightning" in name and name.endswith(".Trainer"):
        yield from (CudaNeed(Tie.DEVICE_IDS, given) for given in _gpus_of_a_trainer(call))
    captured = call.argument(None, "capturable") if name.startswith("torch.optim.") else None
    if isinstance(captured, Const) and captured.value:
        yield CudaNeed(Tie.CAPTURABLE, captured)
    listed = call.argument(0) if call.method == "to" and not placement_at(call) else None
    is_worked_out = isinstance(listed, Item) or isinstance(only(listed), Operation)
    if listed and is_worked_out and _is_a_gpus_number(listed):
        yield CudaNeed(Tie.INDEX, listed)
    for placement in placements_at(call):
        spec = call.argument(0) if placement.role is Role.NAME else placement.spec
        if spec is None or placement.gpu_only or _is_chosen_by_a_test(spec):
            continue
        if placement.role is Role.PARALLEL and name not in cuda.DATA_PARALLEL:
            yield CudaNeed(Tie.DEVICE_IDS, spec)
        elif placement.role in (Role.MOVE, Role.CREATE, Role.NAME) and _is_a_gpus_number(spec):
            yield CudaNeed(Tie.INDEX, spec)


def _gpus_of_a_trainer(call: Call) -> Iterator[Term]:
    """On the CPU, Lightning takes only a positive number as `devices`, and no `gpus`."""
    gpus, listed = call.argument(None, "gpus"), call.argument(None, "devices")
    if gpus and (isinstance(gpus, Collection) or constant(gpus)):
        yield gpus
    if listed and (isinstance(listed, Collection) or constant(listed) == -1):
        yield listed


def _is_chosen_by_a_test(value: Term) -> bool:
    """Whether each thing that it may be is None, the CPU's -1, or picked only where CUDA is."""
    return all(
        is_none(leaf) or constant(leaf) == -1 or cuda_proofs(guards)
        for leaf, guards, _ in bound(value)
    )


def _is_a_gpus_number(spec: Term) -> bool:
    def is_one(leaf: Term) -> bool:
        if isinstance(leaf, Const):
            return type(leaf.value) is int and leaf.value >= 0
        if isinstance(leaf, Call | Operation) and names_cuda(leaf):
            return False
        if isinstance(leaf, Call) and (api(leaf) == "int" or is_a_tensors_gpu(leaf)):
            return True
        if isinstance(leaf, Operation) and leaf.operator in ("+", "-", "*"):
            return all(map(is_one, leaf.operands))
        if isinstance(leaf, Operation):
            return leaf.operator == "%" and not isinstance(constant(leaf.operands[0]), str)
        if isinstance(leaf, Call) and api(leaf) not in cuda.GLOBAL_RANK_CALLS:
            return api(leaf) in cuda.LOCAL_RANK_CALLS
        name = last_name(leaf)
        if isinstance(leaf, Item) and not name and snake(last_name(leaf.base)).endswith("ids"):
            return meaning_of(last_name(leaf.base)) is Meaning.LIST
        is_named = name in RANK_NAMES or name == "gpu" or meaning_of(name) is Meaning.INDEX
        return is_named or any(
            device.where in PER_RANK or (device.option and device.option.type == "int")
            for device in devices(leaf)
            if device.where is not Where.SAME_AS
        )

    found = [each for each in bound(spec) if not cuda_proofs(each.guards)]
    return not isinstance(spec, Either) and bool(found) and all(is_one(e.term) for e in found)


def is_a_tensors_gpu(call: Call) -> bool:
    """`x.get_device()`, which is -1 on the CPU."""
    if call.method != "get_device" or call.arguments or call.receiver is None:
        return False
    return not (is_self(call.receiver) or callee(call) or api(call))


def _is_once_for_each_gpu(call: Call) -> bool:
    """A loop over the GPUs is empty where there is none."""
    heads = (leaf for head in call.point.loop_heads for leaf in leaves(head))
    return any(
        isinstance(count, Call) and api(count) in cuda.DEVICE_COUNT
        for head in heads
        for part in written_parts(head)
        if last_name(getattr(written_around(part), "function", None)) != "max"
        for count in leaves(part)
    )


def _is_part_of_a_literal(call: Call) -> bool:
    return api(call) in cuda.CURRENT_INDEX and names_cuda(written_around(call))


def _counts_to_raise(count: Call) -> list[Term]:
    """Where a count of 0 has to become 1: at its source, unless a test there looks for the 0."""
    held = _holders(count)
    needed = [
        term
        for term in held
        if any(_needs_one(user, term) and not cuda_proofs(user.guards) for user in users(term))
    ]
    if needed and any(_tells_if_there_is_a_gpu(term) for term in held):
        return needed
    return [count] * bool(needed)


def _holders(value: Term) -> list[Term]:
    """The value and each read of it, also in the functions of its file that it is passed to."""
    held = [value]
    for term in held:
        for user in users(term):
            later: list[Term] = []
            if isinstance(user, Name | Attribute | Item) and user.value is term:
                later = [user]
            elif isinstance(user, Call) and not cuda_proofs(user.guards):
                target = callee(user)
                is_local = target and target.function.module is value.run.module
                params = target.function.run.params.values() if target and is_local else ()
                later = [p for p in params if isinstance(p, Param) and term in arguments_for(p)]
            held += [each for each in later if each not in held]
    return held


def _needs_one(user: Term, count: Term) -> bool:
    if isinstance(user, Operation) and user.operator in ("*", "/", "//", "%"):
        is_repeated = any(
            isinstance(part, Collection) or isinstance(constant(part), str)
            for part in user.operands
        )
        return not is_repeated and (user.operator == "*" or user.operands[1] is count)
    if not isinstance(user, Call):
        return False
    if api(user) == "range" and user.positional == [count]:
        loop = (call for call in user.run.calls if user in call.point.loop_heads)
        return any(last_name(call.function) == "Process" for call in loop)
    is_spawned = user.method == "spawn" and user.argument(2) is count
    return is_spawned or count in (user.argument(None, "nprocs"), user.argument(None, "world_size"))


def _tells_if_there_is_a_gpu(count: Term) -> bool:
    for test in count.run.tests:
        is_a_check = any(is_a_refusal(Guard(test, holds)) for holds in (True, False))
        if not is_a_check and count in written_parts(test):
            shown = facts((Guard(test, True),)) + facts((Guard(test, False),))
            if any(f.proof in (Proof.CPU, Proof.ONE_GPU) and f.subject is None for f in shown):
                return True
    return False


def _is_enabled_for_cuda(call: Call) -> bool:
    name = api(call)
    if not name.startswith("torch.cuda."):
        kind = call.argument(0, "device_type") or call.argument(None, "device")
        if not (names_cuda(kind) or (kind is None and "Scaler" in name)):
            return False
    enabled = call.argument(portability.ENABLED_AT[name], "enabled")
    if enabled is None:
        return not call.has_stars
    return constant(enabled) is not False and not cuda_proofs((Guard(enabled, True),))


def _builds_cuda_sources(call: Call) -> bool:
    if api(call) not in portability.EXTENSION_BUILDERS:
        return False
    given = (leaf for argument in call.arguments for leaf in leaves(argument.value))
    texts = (str(constant(part)) for leaf in given for part in written_parts(leaf))
    return bool(call.argument(None, "cuda_sources")) or any(t.endswith(".cu") for t in texts)


def _library_needs(imported: Imported) -> Iterator[CudaNeed]:
    is_optional = imported.point.in_try or not all(guard.by_exit for guard in imported.guards)
    if is_optional or imported.level or imported.module.partition(".")[0] == "torch":
        return
    dotted = f"{imported.module}.{imported.member}."
    known = portability.CUDA_LIBRARIES.items()
    reason = next((why for library, why in known if dotted.startswith(f"{library}.")), "")
    if not reason and "cuda" in words(imported.module.rpartition(".")[2]):
        reason = "it is a compiled CUDA extension"
    if reason and source_path(imported) is None:
        yield CudaNeed(Tie.KERNEL, imported, reason)


def cuda_type(term: Term) -> str:
    """`FloatTensor` for `torch.cuda.FloatTensor`, also as a text; else ""."""
    is_spelt_out = isinstance(term, Attribute) or (
        isinstance(term, Name) and term.id.endswith("Tensor") and term.id in cuda.LEGACY_TYPES
    )
    name = term.value if isinstance(term, Const) else qualified(term) if is_spelt_out else ""
    return str(name).rpartition(".")[2] if name in cuda.CUDA_TYPES else ""


def _uses_a_cuda_type(term: Term) -> bool:
    if not cuda_type(term) or term in term.run.targets:
        return False
    if isinstance(term, Attribute) and term.value is not None:
        return False  # A variable that holds one.
    around = written_around(whole_choice(term))
    if around is None:
        return term in term.run.returns or any(
            isinstance(param, Param) and param.default is term
            for run in term.run.module.runs("cuda")
            for param in run.params.values()
        )
    is_a_check = isinstance(around, Call) and api(around) in ("isinstance", "issubclass")
    return not (is_a_check or isinstance(around, Operation | Collection | Element | Item))


def is_a_storage(moved: Term | None) -> bool:
    """The first argument of a function that is given as `map_location`."""
    function = moved.run.function if moved else None
    return (
        function is not None
        and any(isinstance(leaf, Param) for leaf in leaves(moved))
        and any(
            definition_of(call.argument(cuda.LOADERS[api(call)], "map_location")) is function
            for call in function.home.calls
            if api(call) in cuda.LOADERS
        )
    )


def _fallbacks(placed: Term) -> Iterator[CudaNeed]:
    """The tests that offer a placement CUDA or else the CPU, and never MPS."""
    proofs = cuda_proofs(placed.guards)
    is_for_several = any(fact.proof is Proof.SOME_COUNT for fact in facts(placed.guards))
    if is_for_several or (isinstance(placed, Call) and is_a_storage(placed.receiver)):
        return
    for test in (fact.test for fact in proofs if fact.test.run.module is placed.run.module):
        is_asked = isinstance(test, Call) and api(test) in cuda.AVAILABLE | cuda.DEVICE_COUNT
        if (is_asked or last_name(test) == "is_cuda") and not _knows_of_mps(test.run):
            yield CudaNeed(Tie.FALLBACK, test)


@remembered
def _knows_of_mps(run: Run) -> bool:
    return any(
        last_name(term) in ("mps", "is_mps", "current_accelerator")
        or (isinstance(term, Const) and term.value == "mps" and term.guards)
        for term in run.terms
    )
