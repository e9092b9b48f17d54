"""What a body does to its process: makes a GPU current, masks, starts CUDA or joins a group."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from enum import Enum
from itertools import islice
from typing import NamedTuple

from devlint.devices.devices import MAY_BE_GPU, Where
from devlint.devices.options import environment_key
from devlint.devices.placements import PLACES_DATA, placements_at
from devlint.ir.definitions import Class, Module
from devlint.ir.memo import remembered, remembered_in_cycles
from devlint.ir.terms import (
    Call,
    Collection,
    Guard,
    Guards,
    Item,
    Operation,
    Run,
    Term,
    is_certain,
    written_parts,
)
from devlint.project.classes import outside_bases
from devlint.project.names import (
    api,
    definition_of,
    imported_paths,
    last_name,
    qualified,
)
from devlint.project.recursion import is_recursive
from devlint.project.resolve import callee, constant, leaves, merge_guards, only
from devlint.torch_api import cuda, frameworks

_KEPT_OF_A_KIND = 4


class Does(Enum):
    MAKE_CURRENT = "makes a GPU current"
    MASK = "sets CUDA_VISIBLE_DEVICES"
    START = "starts CUDA, or fixes the set of visible GPUs"
    WORK = "may put data on a GPU"
    USE_CURRENT = "works on the current GPU, whichever that is"
    JOIN = "joins a process group"
    LAUNCH = "starts another process"


class Effect(NamedTuple):
    does: Does
    site: Term
    """Where it happens, perhaps in a callee."""
    via: Term
    """The term of the summarised body that leads there."""
    guards: Guards
    value: Term | None = None
    """The device of a pin, or the text of a mask."""


_SETS_UP = frozenset({Does.MAKE_CURRENT, Does.MASK, Does.JOIN})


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
    found = _of_kinds(run, kinds)
    return found[: bisect_left(found, before.order, key=_order)] if before else found[:]


@remembered
def _of_kinds(run: Run, kinds: tuple[Does, ...]) -> list[Effect]:
    return [effect for effect in _summary(run, _SETS_UP.issuperset(kinds)) if effect.does in kinds]


def _order(effect: Effect) -> int:
    return effect.via.order


# For a cycle through three files, which `is_recursive` misses.
@remembered_in_cycles
def _summary(run: Run, only_set_up: bool) -> list[Effect]:
    inner = (effect for call in run.calls for effect in _of_callee(call, only_set_up))
    return sorted((*_own(run, only_set_up), *inner), key=_order)


def _of_callee(call: Call, only_set_up: bool) -> Iterator[Effect]:
    target = callee(call)
    if target is None or is_recursive(call, target.function):
        return
    kept: Counter[Does] = Counter()
    for inner in _summary(target.function.run, only_set_up):
        kept[inner.does] += 1
        # More of a kind say nothing new, and would double with each level of calls.
        if kept[inner.does] <= _KEPT_OF_A_KIND:
            yield inner._replace(via=call, guards=merge_guards(call.guards, inner.guards))


def _is_a_frameworks_pin(call: Call) -> bool:
    name, defined = api(call), definition_of(call.function)
    if isinstance(defined, Class):
        return not frameworks.PINNING_CLASSES.isdisjoint(outside_bases(defined))
    if name in frameworks.DATACLASS_PARSERS:
        given = [part for each in call.arguments for part in written_parts(each.value)]
        classes = filter(None, map(definition_of, given))
        bases = (
            base for each in classes if isinstance(each, Class) for base in outside_bases(each)
        )
        return not frameworks.PINNING_CLASSES.isdisjoint((*map(qualified, given), *bases))
    if name in frameworks.PINS_UNLESS_STARTED:
        return not any(map(_initialises_cuda, (c for c in call.run.calls if c.order < call.order)))
    # Other back ends and wrappers have a `set_device` of their own.
    is_like_torchs = last_name(call.function) in ("set_device", "set_device_index") and not callee(
        call
    )
    return name in frameworks.PINNING_CALLS or is_like_torchs


def _initialises_cuda(call: Call) -> bool:
    """Unlike `is_available()`, which only asks the driver."""
    placed = (d for p in placements_at(call) if p.role in PLACES_DATA for d in p.devices)
    return api(call) in cuda.NEEDS_GPU or any(device.is_gpu for device in placed)


def _starts_cuda(call: Call) -> bool:
    is_spared = api(call) in cuda.SPARED_BY_NVML_CHECK and call.run.module.has(cuda.NVML_CHECK)
    return api(call) in cuda.STARTS_CUDA and not is_spared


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
        yield Does.MAKE_CURRENT, call.argument(0, "device")
    elif _enters_a_block(call) or _is_a_frameworks_pin(call) or _is_configured_pin(call):
        yield Does.MAKE_CURRENT, None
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
    if frameworks.LAUNCHES.fullmatch(name):
        yield Does.LAUNCH, None
    placed = [
        device.where
        for placement in placements_at(call)
        if placement.role in PLACES_DATA and not placement.follows_a_tensor
        for device in placement.devices
        if device.where in MAY_BE_GPU
    ]
    if _starts_cuda(call) or Where.CURRENT in placed or Where.INDEX in placed:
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
def import_starts(module: Module) -> list[Effect]:
    """Where the module body starts CUDA, itself or through its imports from the project."""
    found = effects(module.run, Does.START)
    for imported, path in imported_paths(module):
        start = _first_start(module.project.module(path, module), module)
        found += [start._replace(via=imported)] if start else []
    return sorted(found, key=_order)


def _first_start(imported: Module, importer: Module) -> Effect | None:
    """Among the top levels of a file and of all that it imports in its turn."""
    modules = [importer, imported]
    for module in islice(modules, 1, None):
        if start := _start_on_import(module):
            return start
        paths = dict.fromkeys(path for term, path in imported_paths(module) if is_certain(term))
        found = (module.project.module(path, module) for path in paths)
        modules += [each for each in found if each not in modules]
    return None


@remembered
def _start_on_import(module: Module) -> Effect | None:
    return next((e for e in effects(module.run, Does.START) if not is_script_only(e.via)), None)


def is_script_only(term: Term) -> bool:
    """Whether the term is under `if __name__ == "__main__"`."""
    return any(
        guard.holds and any(last_name(part) == "__name__" for part in guard.test.parts)
        for guard in term.guards
    )
