"""GPU106: a checkpoint is loaded onto whichever GPU saved it."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from devlint.rulekit import (
    CHECKPOINT_WORDS,
    PER_RANK,
    Attribute,
    Call,
    Choice,
    Const,
    Either,
    Element,
    Item,
    Module,
    Name,
    Operation,
    Param,
    Reach,
    Repair,
    Report,
    Role,
    Rule,
    Store,
    Term,
    Topic,
    Where,
    accelerator_of,
    add_argument,
    all_placements,
    api,
    callee,
    choices,
    class_of,
    constant,
    cuda,
    from_choice,
    gpu_group,
    is_bound,
    is_downloaded,
    is_for_every_rank,
    is_foreign_file,
    is_from_a_model_zoo,
    is_guarded,
    is_host_code,
    is_just_saved,
    is_module_class,
    is_never_read,
    is_never_varied,
    is_quantized,
    is_released_with_the_code,
    is_script_only,
    is_the_ranks_own,
    last_name,
    leaves,
    local_dependants,
    may_hold_tensors,
    numpy_inputs,
    offers_the_cpu,
    placement_at,
    safe,
    saves_from_host,
    sees_one_gpu,
    serves_any_device,
    serves_the_cpu,
    users,
    words,
    written_parts,
)

_WEIGHT_KEYS = frozenset({"model", "weights", "model_state", "model_state_dict", "net"})
_COUNTERS = frozenset({"epoch", "epochs", "step", "steps", "iteration", "iter"})
_WITHOUT_TENSORS = frozenset(
    {"scheduler", "schedule", "sched", "scaler", "sampler", "loader", "dataloader"}
)
_MODULE_USES = frozenset({"load_state_dict", "eval", "to", "cuda", "cpu", "state_dict"})


def check(module: Module) -> Iterator[Report]:
    for run in module.runs(r"\bload\("):
        for call in run.calls:
            if (
                api(call) not in ("torch.load", "torch.jit.load")
                or call.has_stars
                or call.argument(1, "map_location")
            ):
                continue
            if ignored := _ignored_parameter(call):
                message = (
                    f"`{ignored.name}` is never used, so each tensor goes to the GPU that saved it"
                )
                yield Report(
                    call,
                    "error",
                    message,
                    ((ignored, "the caller chooses here"),),
                    partial(_obey, call, ignored),
                )
                continue
            if (
                not _may_hold_gpu_tensors(call)
                or is_downloaded(call)
                or is_from_a_model_zoo(call)
                or is_quantized(call)
                or is_the_ranks_own(call)
                or call.point.in_try
                or is_guarded(call, Topic.DEVICE, budget=0)
            ):
                continue
            report = _judge(call)
            if not report or (is_just_saved(call) and not gpu_group(call)):
                continue
            if not (
                saves_from_host(module) or is_released_with_the_code(call) or is_foreign_file(call)
            ):
                yield report


def _ignored_parameter(load: Call) -> Param | None:
    """One that says where to load, in a function that does little but load."""
    run = load.run
    given = run.params.get("map_location") or run.params.get("device")
    if not isinstance(given, Param) or users(given) or run.nested or not run.function:
        return None
    if not is_bound(load.point.lookup(given.name)):
        return None  # Deleting it says that the file holds no tensors.
    if run.function.owner and words(run.function.owner.name) & _WITHOUT_TENSORS:
        return None
    is_a_loader = given.name == "map_location" or "load" in words(run.function.name)
    takes_all = any(api(call) in ("locals", "vars") for call in run.calls)
    return given if is_a_loader and not takes_all and not is_host_code(run) else None


def _obey(load: Call, given: Param) -> Repair:
    edit = add_argument(load, f"map_location={given.name}")
    return Repair(f"load onto `{given.name}`", edit)


def _judge(call: Call) -> Report | None:
    start = "this restores each tensor to the GPU that saved it"
    # Far from the load, a choice bears on it only if the file is seen to hold weights.
    holds_weights = any(
        last_name(term) in _WEIGHT_KEYS | _MODULE_USES
        or (isinstance(term, Call) and term.method == "load_state_dict")
        for term in local_dependants(call)
    )
    chosen = [
        choice
        for choice in choices(call, Reach.CALLER if holds_weights else Reach.MODULE)
        if not choice.follows_a_value and choice.placement
        # A device that the file itself names cannot be where to load it.
        if not choice.gpu or choice.gpu.source not in local_dependants(call)
    ]
    has_one_gpu = bool(chosen) and sees_one_gpu(call)
    for choice in chosen:
        if choice.gpu and choice.gpu.where in PER_RANK:
            if has_one_gpu or not is_for_every_rank(call):
                continue
            message = f"{start}, so every rank takes memory on that GPU"
        elif offers_the_cpu(choice, call):
            message = f"{start}, so {choice.cpu} it still needs that GPU"
        elif choice.gpu and choice.gpu.where is Where.OPTION:
            if has_one_gpu or is_never_varied(choice.gpu):
                continue
            message = f"{start}, and not to {choice.gpu.describe()}"
        else:
            continue
        return Report(
            call,
            "error",
            message,
            ((choice.term, "the device is chosen here"),),
            partial(_repair, call, chosen),
        )
    group = is_for_every_rank(call) and (gpu_group(call) or accelerator_of(call))
    if group and not sees_one_gpu(call):
        message = f"{start}, so every rank takes memory on that GPU"
        return Report(
            call, "error", message, ((group, "the ranks start here"),), partial(_repair, call, [])
        )
    if not _is_cpu_tool(call.run.module):
        if not (serves_the_cpu(call.run.module) or serves_any_device(call.run.module)):
            return None
        message = f"{start}, which a user of this library may not have"
        return Report(call, "warning", message, (), partial(_repair, call, []))
    if any(
        term.method == "numpy" and _is_part_of(term, call)
        for term in local_dependants(call)
        if isinstance(term, Call)
    ) and not any(getattr(t, "method", "") == "cpu" for t in local_dependants(call)):
        return Report(
            call, "error", f"{start}, where `.numpy()` raises", (), partial(_repair, call, [])
        )
    return Report(
        call,
        "warning",
        f"{start}, so this tool needs a GPU that it never uses",
        (),
        partial(_repair, call, []),
    )


def _is_part_of(term: Term | None, loaded: Call, budget: int = 12) -> bool:
    """Whether it is taken out of what was loaded, and not computed by something it went into."""
    for leaf in leaves(term, 0) if budget else ():
        whole = leaf.receiver if isinstance(leaf, Call) else None
        if isinstance(leaf, Attribute | Item | Element):
            whole = leaf.parts[0]
        if leaf is loaded or (whole and _is_part_of(whole, loaded, budget - 1)):
            return True
    return False


def _may_hold_gpu_tensors(call: Call) -> bool:
    """Whether the file is a checkpoint, as opposed to a cache of data prepared on the CPU."""
    if api(call) == "torch.jit.load":
        return True
    if is_host_code(call.run) and not _is_cpu_tool(call.run.module):
        return False
    later = local_dependants(call)
    if is_never_read(call) or _is_counted_on(call):
        return False
    if any(isinstance(term, Call) and api(term) == "torch.load" for term in later[1:]):
        return False  # It lists other files.
    restored = [t.receiver for t in later if isinstance(t, Call) and _restores_from(t, call)]
    if restored:
        return any(map(_has_tensors, restored))
    path = call.argument(0, "f")
    # The folder that a file is in, or the section of the settings, says little of the file.
    named = [
        last_name(part)
        or str(getattr(part, "value", "")).rpartition("/")[2] * isinstance(part, Const)
        for part in (written_parts(path) if path else ())
        if not any(isinstance(user, Attribute) for user in users(part))
    ]
    named += [last_name(term.target if isinstance(term, Store) else term) for term in later[:6]]
    said = {word for name in named for word in words(name)}
    if said & {"cache", "cached", "vocab", "rng", "data", "dataset", "features"}:
        return False
    keys = [last_name(user) for user in users(call) if isinstance(user, Item)]
    if keys and not any(words(key) & (CHECKPOINT_WORDS | _WEIGHT_KEYS) for key in keys):
        return bool(said & CHECKPOINT_WORDS)
    is_called = any(isinstance(term, Call) and call in leaves(term.function) for term in later)
    return (
        bool(said & CHECKPOINT_WORDS)
        or is_called
        or any(isinstance(term, Call) and term.method in _MODULE_USES for term in later[:4])
    )


def _restores_from(use: Call, load: Call) -> bool:
    """A network that was only built from the file's data may be restored from something else."""
    if use.method != "load_state_dict":
        return False
    return use.receiver not in local_dependants(load) or _is_part_of(use.argument(0), load)


def _is_counted_on(load: Call) -> bool:
    """As a saved number of epochs is."""
    return any(
        isinstance(user, Operation)
        and user.operator in ("+", "-")
        and any(type(constant(side)) is int for side in user.operands)
        for user in users(load)
    )


def _has_tensors(restored: Term | None) -> bool:
    if restored is None or words(last_name(restored)) & _WITHOUT_TENSORS:
        return False
    defined = class_of(restored)
    return defined is None or may_hold_tensors(defined)


def _is_cpu_tool(module: Module) -> bool:
    """A script that never asks for a GPU, nor imports project code that could."""
    is_script = any(is_script_only(call) or api(call) == "torch.load" for call in module.run.calls)
    return is_script and not any(p.role is not Role.LOAD for p in all_placements(module))


def _repair(call: Call, chosen: list[Choice]) -> Repair | None:
    is_copied = safe.loaded_onto_cpu(call) or _seems_only_copied(call)
    if not is_copied and chosen and any(_needs_the_cpu(t, call) for t in local_dependants(call)):
        return None  # Some entries belong on the CPU and others may not.
    if not is_copied:
        usable = (from_choice(choice, call) for choice in chosen)
        device = next(
            (text for text in usable if text and text.certain and not text.is_index), None
        )
        if device:
            return Repair(
                f"load onto `{device.text}`", add_argument(call, f"map_location={device.text}")
            )
    return Repair(
        "load onto the CPU", add_argument(call, 'map_location="cpu"'), safe.loaded_onto_cpu(call)
    )


def _needs_the_cpu(use: Term, load: Call) -> bool:
    given = use.positional[:1] if isinstance(use, Call) and _sets_a_random_state(use) else []
    return any(
        _is_part_of(part, load) and getattr(part, "method", None) != "cpu"
        for part in given + numpy_inputs(use)
    )


def _sets_a_random_state(call: Call) -> bool:
    return api(call) in cuda.RANDOM_STATE_SETTERS


def _seems_only_copied(term: Term) -> bool:
    """Whether all that is loaded is copied into a module or moved, so its first device is moot."""
    found = [
        user
        for user in users(term)
        if not (isinstance(user, Store) and isinstance(user.target, Name))
    ]
    return bool(found) and term not in term.run.returns and all(_copies(user) for user in found)


def _copies(user: Term) -> bool:
    if isinstance(user, Call) and _sets_a_random_state(user):
        return True
    if isinstance(user, Call):
        # A class of the project's own may keep what it is given.
        defined = class_of(user.receiver) if user.receiver else None
        is_torchs = defined is None or (is_module_class(defined) and not callee(user))
        return user.method == "load_state_dict" and not user.argument(2, "assign") and is_torchs
    if isinstance(user, Attribute):
        return any(
            isinstance(call, Call) and placement_at(call) is not None for call in users(user)
        ) and user.name in ("to", "cuda")
    if isinstance(user, Item) and last_name(user).rpartition("_")[2] in _COUNTERS:
        return True
    if isinstance(user, Either) and not users(user):
        return True
    return isinstance(user, Name | Item | Either) and _seems_only_copied(user)


RULE = Rule(
    code="GPU106",
    name="load-without-map-location",
    summary="A checkpoint is loaded onto whichever GPU saved it",
    explanation="""\
Without `map_location`, `torch.load` puts each tensor back on the GPU that it was saved from.
Every rank then opens a context on that GPU, a run on another GPU or on the CPU still needs it,
and loaded tensors clash with those on the chosen device.

It is an error in per-rank code, in code that chooses a device, and in a loader that ignores its own
`map_location` or `device`. In a script that never uses a GPU it is a warning, or an error if what
is loaded goes to NumPy. It is also a warning for weights in a library that can run without a GPU.

Nothing shows where others saved a file, so downloads, published weights and files whose name or
keys an application never writes are not reported. Nor are caches of prepared data, files that the
same run has just written, a rank's own file, or any in a project that saves its weights from the
CPU.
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
    needs=("load",),
    precedence=30,
)
