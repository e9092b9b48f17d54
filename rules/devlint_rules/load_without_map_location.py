"""GPU106: a checkpoint is loaded onto whichever GPU saved it."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from devlint.rulekit import (
    NO_GPU,
    PER_RANK,
    RANK_NAMES,
    Call,
    Choice,
    Draft,
    Item,
    Module,
    Name,
    Param,
    Rule,
    Run,
    Term,
    Topic,
    Where,
    accelerator_of,
    api,
    choices,
    dependants,
    error,
    fixes,
    gpu_group,
    guard_topics,
    is_a_move,
    is_bound,
    is_for_every_rank,
    is_masked,
    is_never_read,
    is_part_of,
    last_name,
    leaves,
    meeting_at,
    runs_in_a_loader,
    snake,
    users,
    warning,
    words,
    written_parts,
)

_WEIGHT_KEYS = frozenset({"model", "weights", "state", "net", "optimizer"})
_WITHOUT_TENSORS = frozenset(
    {"scheduler", "schedule", "sched", "scaler", "sampler", "loader", "dataloader"}
)
_MODULE_USES = frozenset({"eval", "train", "parameters", "state_dict"})


def check(module: Module) -> Iterator[Draft]:
    for call in (call for run in module.bodies for call in run.calls):
        is_a_load = api(call) in ("torch.load", "torch.jit.load")
        if not is_a_load or call.has_stars or call.argument(1, "map_location"):
            continue
        if ignored := _ignored_parameter(call):
            message = (
                f"`{ignored.name}` is never used, so each tensor goes to the GPU that saved it"
            )
            yield error(
                call,
                message,
                (ignored, "the caller chooses here"),
                fix=partial(fixes.load_onto_parameter, call, ignored),
            )
        elif not (
            call.point.in_try
            or guard_topics(call.guards) & (Topic.HARDWARE | Topic.OPTION | Topic.PLACEMENT)
            or runs_in_a_loader(call.run)
            or is_never_read(call)
            or _is_its_own_file(call)
        ):
            yield _judge(call)


def _ignored_parameter(load: Call) -> Param | None:
    """One that says where to load, and that nothing reads."""
    run = load.run
    given = run.params.get("map_location") or run.params.get("device")
    if not isinstance(given, Param) or users(given) or run.nested or not run.function:
        return None
    if not is_bound(load.point.lookup(given.name)):
        return None  # Deleting it says that the file holds no tensors.
    takes_all = any(api(call) in ("locals", "vars") for call in run.calls)
    return (
        given
        if not takes_all
        and (given.name == "map_location" or load in run.returns or _goes_to_work(load))
        else None
    )


def _judge(call: Call) -> Draft:
    start = "this restores each tensor to the GPU that saved it"
    later = set(dependants(call))
    chosen = [
        choice
        for choice in choices(call)
        if not choice.follows_a_value and (choice.placement or choice.holder)
        # A device that the file itself names cannot be where to load it.
        if not choice.gpu or choice.gpu.source not in later
    ]
    fix = partial(fixes.add_map_location, call, chosen)
    # What the file itself saves under that name is usually on the right device already.
    is_a_risk = _goes_to_work(call) and (
        not _saves(call, call.run.module.bodies) or gpu_group(call)
    )
    for effect, evidence in _effects(call, chosen) if is_a_risk else ():
        return error(call, f"{start}, {effect}", (evidence, "the device is chosen here"), fix=fix)
    return warning(call, f"{start}, and raises on a host without that GPU", fix=fix)


def _effects(call: Call, chosen: list[Choice]) -> Iterator[tuple[str, Term]]:
    has_ranks = is_for_every_rank(call) and not is_masked(call)
    for choice in chosen:
        if choice.gpu and choice.gpu.where in PER_RANK:
            yield from [("so every rank takes memory on that GPU", choice.term)] * has_ranks
        elif choice.cpu:
            raises = choice.cpu == NO_GPU
            yield (
                f"so it {'raises' if raises else 'asks for that GPU even'} {choice.cpu}",
                choice.term,
            )
        elif choice.gpu and choice.gpu.where is Where.OPTION and not is_masked(call):
            yield f"and not to {choice.gpu.describe()}", choice.term
    if has_ranks and (group := gpu_group(call) or accelerator_of(call)):
        yield "so every rank takes memory on that GPU", group


def _is_its_own_file(load: Call) -> bool:
    """Whether the body has just saved it, or its name has the rank in it."""
    path = load.argument(0, "f")
    named = (part for leaf in leaves(path, 0) for part in written_parts(leaf))
    if path is None or any(snake(last_name(part)) in RANK_NAMES for part in named):
        return path is not None
    saves = _saves(load, [load.run])
    return any(save.order < load.order or load.point.loops for save in saves) and not gpu_group(
        load
    )


def _saves(load: Call, bodies: list[Run]) -> list[Call]:
    """The calls there that write a file which is spelt as the loaded one is."""
    path = load.argument(0, "f")
    calls = (call for run in bodies for call in run.calls if api(call) == "torch.save")
    is_local = isinstance(path, Name) and path.value is not None
    return [
        call
        for call in calls
        if path and path.text == getattr(call.argument(1, "f"), "text", "")
        if call.run is load.run or not is_local
    ]


def _goes_to_work(load: Call) -> bool:
    """Whether it is a checkpoint, or is moved or computed with. Other data may hold no tensor."""
    later = [term for term in dependants(load) if isinstance(term, Call)]
    restored = (use.receiver for use in later if _restores_from(use, load))
    if api(load) == "torch.jit.load" or any(
        words(last_name(each)).isdisjoint(_WITHOUT_TENSORS) for each in restored
    ):
        return True
    parts = {term for term in dependants(load, 40) if is_part_of(term, load)}
    moved = (use.receiver for use in later if is_a_move(use))
    meetings = filter(None, map(meeting_at, dependants(load, 40)))
    met = (
        side.term
        for each in meetings
        for side in each.sides
        if any(v.device.may_be_gpu for other in each.sides for v in other.values)
    )
    if not parts.isdisjoint((*moved, *met)):
        return True
    keys = {
        last_name(term)
        for term in dependants(load, 12)
        if isinstance(term, Item) and is_part_of(term, load)
    }
    return any(words(key) & _WEIGHT_KEYS for key in keys) or any(
        load in leaves(use.function)
        or (use.method in _MODULE_USES and load in leaves(use.receiver))
        for use in later
    )


def _restores_from(use: Call, load: Call) -> bool:
    """A network that was only built from the file's data may be restored from something else."""
    if use.method != "load_state_dict":
        return False
    return use.receiver not in dependants(load) or is_part_of(use.argument(0), load)


RULE = Rule(
    code="GPU106",
    name="load-without-map-location",
    summary="A checkpoint is loaded onto whichever GPU saved it",
    explanation="""\
Without `map_location`, `torch.load` puts each tensor back on the GPU that it was saved from.
Every rank then opens a context on that GPU, a run on another GPU or on the CPU still needs it,
and loaded tensors clash with those on the chosen device.

It is an error for a checkpoint in per-rank code or in code that chooses a device, and in a loader
that ignores its own `map_location` or `device`. Otherwise it is a warning, since nothing shows
where the file was saved; so it is for a checkpoint that the same source file saves.

A load is not reported in a dataset, in a `try`, behind a test of the device, or for a file that the
same function has just written or that is named after the rank.
""",
    fix="""\
Adds `map_location="cpu"`, which is safe where all that is loaded goes into torch's own
`load_state_dict` or is read as a plain number. Where tensors may be kept, the unsafe fix passes on
the ignored parameter, or loads onto the chosen device unless some entry is needed on the CPU.
""",
    bad="""\
import torch


def restore(net, path, device):
    net.load_state_dict(torch.load(path))
    return net.to(device)
""",
    good="""\
import torch


def restore(net, path, device):
    net.load_state_dict(torch.load(path, map_location="cpu"))
    return net.to(device)
""",
    check=check,
    faults=("load-missing-gpu",),
    precedence=30,
)
