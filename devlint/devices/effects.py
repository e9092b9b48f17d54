"""Function summaries: whether a body pins, masks, starts CUDA or uses the current GPU."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from enum import Enum
from typing import NamedTuple

from devlint.devices.devices import MAY_BE_GPU, Where
from devlint.devices.options import environment_key
from devlint.devices.placements import PLACES_DATA, placements_at
from devlint.ir.definitions import Module
from devlint.ir.terms import (
    Call,
    Collection,
    Format,
    Guard,
    Guards,
    Item,
    Operation,
    Run,
    Term,
    remembered,
    written_parts,
)
from devlint.project.names import (
    api,
    definition_of,
    imported_paths,
    last_name,
    qualified,
)
from devlint.project.resolve import callee, constant, leaves, merge_guards, only
from devlint.torch_api import cuda, frameworks

CALL_DEPTH = 3
_KEPT_OF_A_KIND = 4


class Does(Enum):
    PIN = "makes a GPU current"
    MASK = "sets CUDA_VISIBLE_DEVICES"
    START = "starts CUDA, or fixes the set of visible GPUs"
    WORK = "may put data on a GPU"
    USE_CURRENT = "works on the current GPU, whichever that is"
    JOIN = "joins a process group"
    LAUNCH = "starts another process"
    SAVE = "writes a checkpoint"


class Effect(NamedTuple):
    does: Does
    site: Term
    """Where it happens, perhaps in a callee."""
    via: Term
    """The term of the summarised body that leads there."""
    guards: Guards
    value: Term | None = None
    """The device of a pin, or the text of a mask."""


_SETS_UP = frozenset({Does.PIN, Does.MASK, Does.JOIN})


def own_effects(run: Run, *kinds: Does) -> list[Effect]:
    """What the body itself does, in order."""
    return [effect for effect in _own(run, _SETS_UP.issuperset(kinds)) if effect.does in kinds]


@remembered
def _own(run: Run, only_set_up: bool) -> list[Effect]:
    found = [
        Effect(does, call, call, _when(does, call), value)
        for call in run.calls
        for does, value in (*_set_up_effects(call), *(() if only_set_up else _work_effects(call)))
    ]
    found += [
        Effect(Does.MASK, store, store, store.guards, store.value)
        for store in run.stores
        if isinstance(store.target, Item) and last_name(store.target) == cuda.VISIBLE_DEVICES
        if environment_key(store.target)
    ]
    return sorted(found, key=lambda effect: effect.via.order)


def _when(does: Does, call: Call) -> Guards:
    """A device argument may name the current GPU on one path only."""
    given = placements_at(call) if does is Does.USE_CURRENT else ()
    current = [d for placement in given for d in placement.devices if d.where is Where.CURRENT]
    return current[0].guards if len(current) == 1 else call.guards


def effects(run: Run, *kinds: Does, before: Term | None = None) -> list[Effect]:
    """What the body and its callees do, in order, up to the term `before`."""
    only_set_up = _SETS_UP.issuperset(kinds)
    end = before.order if before else len(run.terms)
    return [
        effect for effect in _summary(run, CALL_DEPTH, only_set_up, end) if effect.does in kinds
    ]


@remembered
def _summary(run: Run, depth: int, only_set_up: bool, end: int) -> list[Effect]:
    found = [effect for effect in _own(run, only_set_up) if effect.via.order < end]
    for call in run.calls if depth else ():
        if call.order >= end:
            continue
        target = callee(call)
        if target is None:
            found += [Effect(Does.PIN, call, call, call.guards)] * _may_pin_unseen(call)
            continue
        body = target.function.run
        kept: Counter[Does] = Counter()
        for inner in _summary(body, depth - 1, only_set_up, len(body.terms)):
            kept[inner.does] += 1
            if kept[inner.does] <= _KEPT_OF_A_KIND:
                found.append(
                    inner._replace(via=call, guards=merge_guards(call.guards, inner.guards))
                )
    return sorted(found, key=lambda effect: effect.via.order)


def _called_name(call: Call) -> str:
    """The callee's name, or for `getattr(tools, f"init_{kind}")(...)` its fixed beginning."""
    lookup = call.function
    spelled = lookup.argument(1) if isinstance(lookup, Call) and api(lookup) == "getattr" else None
    if spelled is None:
        return last_name(lookup)
    texts = [getattr(part, "value", None) for part in written_parts(spelled)]
    texts += spelled.pieces if isinstance(spelled, Format) else ()
    return next((re.split(r"\W", text)[0] for text in texts if isinstance(text, str)), "")


def _may_pin_unseen(call: Call) -> bool:
    name = _called_name(call)
    if (api(call).startswith("torch.") and name != "set_device") or definition_of(call.function):
        return False
    return bool(frameworks.PINNING_NAME.fullmatch(name)) and api(call) not in cuda.PINS


def _is_configured_pin(call: Call) -> bool:
    configured = call.run.module.project.settings.pin_functions
    if not configured:
        return False
    name = api(call) or last_name(call.function)
    return any(
        f".{name}".endswith(f".{dotted}") or dotted.endswith(f".{name}") for dotted in configured
    )


def _set_up_effects(call: Call) -> Iterator[tuple[Does, Term | None]]:
    name = api(call)
    if name in cuda.PINS:
        yield Does.PIN, call.argument(0, "device")
    elif _enters_a_block(call) or name in frameworks.PINNING_CALLS or _is_configured_pin(call):
        yield Does.PIN, None
    if mask := _mask_value(call, name):
        yield Does.MASK, mask
    if name == cuda.JOIN_GROUP:
        yield Does.JOIN, None


def _enters_a_block(call: Call) -> bool:
    """Whether a device context is entered without a `with`."""
    entered = {"enter_context": call.argument(0), "__enter__": call.receiver}.get(call.method or "")
    return any(isinstance(leaf, Call) and api(leaf) in cuda.PIN_BLOCKS for leaf in leaves(entered))


def _work_effects(call: Call) -> Iterator[tuple[Does, Term | None]]:
    name = api(call)
    if name in ("torch.save", "torch.jit.save"):
        yield Does.SAVE, None
    if frameworks.LAUNCHES.fullmatch(name):
        yield Does.LAUNCH, None
    placed = [
        device.where
        for placement in placements_at(call)
        if placement.role in PLACES_DATA and not placement.follows_a_tensor
        for device in placement.devices
        if device.where in MAY_BE_GPU
    ]
    if name in cuda.STARTS_CUDA or Where.CURRENT in placed or Where.INDEX in placed:
        yield Does.START, None
    if placed or name in cuda.PINS:
        yield Does.WORK, None
    if (Where.CURRENT in placed or uses_current_gpu(call)) and not in_device_block(call):
        yield Does.USE_CURRENT, None


def _mask_value(call: Call, name: str) -> Term | None:
    if name in ("os.putenv", "os.environ.setdefault"):
        return call.argument(1) if constant(call.argument(0)) == cuda.VISIBLE_DEVICES else None
    if name != "os.environ.update":
        return None
    given = only(call.argument(0))
    if isinstance(given, Collection) and given.kind == "dict":
        pairs = zip(given.keys, given.items, strict=True)
        return next((item for key, item in pairs if constant(key) == cuda.VISIBLE_DEVICES), None)
    return call.argument(None, cuda.VISIBLE_DEVICES)


def uses_current_gpu(call: Call) -> bool:
    """Whether a call that places nothing opens a context on the current GPU."""
    name = api(call)
    if name in cuda.OBJECT_COLLECTIVES | {cuda.BARRIER} and any(map(_rules_out_nccl, call.guards)):
        return False
    if name in cuda.OBJECT_COLLECTIVES:
        return (
            not call.argument(None, "device")
            and not call.argument(None, "group")
            and not call.has_stars
        )
    if name in cuda.SHARDED_CHECKPOINT_CALLS:
        keywords = {given.keyword for given in call.arguments}
        is_plain = keywords.isdisjoint(("process_group", "no_dist", "use_collectives"))
        return is_plain and len(call.positional) < 3 and not call.has_stars
    if name == cuda.BARRIER:
        return not call.arguments
    if name in cuda.OPENS_CONTEXT:
        return not call.arguments
    return is_triton_launch(call)


def _rules_out_nccl(guard: Guard) -> bool:
    test = guard.test
    if not isinstance(test, Operation) or test.operator not in ("==", "!="):
        return False
    said = {str(constant(side) or last_name(side)).lower() for side in test.operands}
    is_equal = guard.holds == (test.operator == "==")
    return not said.isdisjoint(cuda.CPU_BACKENDS) if is_equal else "nccl" in said


def is_triton_launch(call: Call) -> bool:
    kernel = call.function.base if isinstance(call.function, Item) else None
    decorators = getattr(definition_of(kernel), "decorators", ())
    return any(
        qualified(d.function if isinstance(d, Call) else d) == "triton.jit" for d in decorators
    )


def in_device_block(term: Term) -> bool:
    """Whether a `with` around the term makes some GPU current."""
    return any(
        isinstance(leaf, Call)
        and (
            api(leaf) in cuda.PIN_BLOCKS | {"torch.cuda.stream"}
            or (not api(leaf).startswith("torch.") and "device" in last_name(leaf.function))
        )
        for context in term.point.contexts
        for leaf in leaves(context)
    )


@remembered
def import_starts(module: Module, depth: int = CALL_DEPTH) -> list[Effect]:
    """Where the module body starts CUDA, itself or through its imports from the project."""
    found = effects(module.run, Does.START)
    for imported, path in imported_paths(module) if depth else ():
        source = module.project.module(path, module)
        inner = (e for e in import_starts(source, depth - 1) if not is_script_only(e.via))
        firsts = {effect.does: effect for effect in reversed(list(inner))}
        found += [effect._replace(via=imported) for effect in firsts.values()]
    return sorted(found, key=lambda effect: effect.via.order)


def is_script_only(term: Term) -> bool:
    """Whether the term is under `if __name__ == "__main__"`."""
    return any(
        guard.holds and any(last_name(part) == "__name__" for part in guard.test.parts)
        for guard in term.guards
    )
