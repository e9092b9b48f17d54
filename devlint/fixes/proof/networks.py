"""What a network certainly does with its input, and whether it stays where it was put."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterator
from enum import Enum
from typing import NamedTuple

from devlint.devices.layers import builds_weights, feeds_first_input_to_weights
from devlint.devices.placements import is_dtype_only
from devlint.fixes.proof.aliases import origins, sources
from devlint.ir.definitions import Class, Module
from devlint.ir.memo import remembered
from devlint.ir.terms import (
    Attribute,
    Call,
    Changed,
    Collection,
    Element,
    Item,
    Name,
    Param,
    Run,
    Term,
)
from devlint.project.classes import (
    attribute_values,
    is_module_class,
    is_self,
    lineage,
    method_runs,
    owner_of,
    self_attribute,
)
from devlint.project.names import api, definition_of
from devlint.project.resolve import callee, inlined, leaves
from devlint.torch_api import cuda, tensors
from devlint.torch_api.frameworks import NETWORK_BUILDERS, ONLY_LOOKS


class Input(Enum):
    """What a network does with its first input."""

    MEETS_WEIGHTS = "it must be where the weights are"
    PASSES_THROUGH = "the output is where the input is"
    MEETS_THE_OTHERS = "a loss: its inputs must be together"
    IS_MOVED_IN = "DDP: it goes to the weights, and the output stays there"
    IS_NOT_SEEN = "the network's code is out of sight"
    MAY_BE_MOVED = "anything may happen"


def called_network(call: Call) -> Term:
    """`net` for `net(x)`, and for a usual method of a network whose code is out of sight."""
    is_a_step = call.method in tensors.NETWORK_HALVES | {"generate"} and not callee(call)
    return call.receiver if call.receiver and is_a_step else call.function


def builders(network: Term) -> list[Term]:
    """The calls that build it, or the terms behind which that is out of sight."""
    found: list[Term] = []
    pending = [network]
    for term in pending:
        ends = list(origins(term))
        for origin in ends:
            inner = _same_network(origin)
            pending += [each for each in inner if each not in pending]
            if not inner and not (isinstance(origin, Param) and len(ends) > 1):
                found.append(origin)
    return found


def _same_network(term: Term) -> list[Term]:
    owner, name = owner_of(term.run), self_attribute(term)
    if owner and name:
        return attribute_values(owner, name)
    if not isinstance(term, Call):
        return []
    if term.receiver and term.method in tensors.MOVES | tensors.RETURNS_THE_MODULE:
        return [term.receiver]
    return term.positional[:1] if api(term) == "torch.compile" else []


@remembered
def treatment_of_input(network: Term) -> Input:
    if network.run.module.code_has("register_forward_pre_hook"):
        return Input.MAY_BE_MOVED
    found = set(map(_treatment, builders(network)))
    return found.pop() if len(found) == 1 else Input.MAY_BE_MOVED


def _treatment(built: Term) -> Input:
    if not isinstance(built, Call):
        return Input.IS_NOT_SEEN
    name, defined = api(built), definition_of(built.function)
    if name in cuda.REPLICATORS:
        return Input.MAY_BE_MOVED if name in cuda.DATA_PARALLEL else Input.IS_MOVED_IN
    if name in tensors.LOSS_LAYERS:
        return Input.MEETS_THE_OTHERS
    if any(_may_move(each) for each in built_classes(built)):
        return Input.MAY_BE_MOVED
    if isinstance(defined, Class):
        if not is_module_class(defined):
            return Input.MAY_BE_MOVED
        is_fed = feeds_first_input_to_weights(defined)
        return Input.MEETS_WEIGHTS if is_fed else Input.PASSES_THROUGH
    if name.startswith("torch.nn.") or NETWORK_BUILDERS.fullmatch(name):
        return Input.MEETS_WEIGHTS if builds_weights(built) else Input.PASSES_THROUGH
    return Input.IS_NOT_SEEN


@remembered
def built_classes(built: Call) -> list[Class]:
    """The project's classes that a call builds, with those that their constructors build."""
    found: list[Class] = []
    pending: list[Term] = [built]
    for term in pending:
        defined = definition_of(term.function) if isinstance(term, Call) else None
        inner = [leaf for part in (term, *term.parts) for leaf in leaves(part)]
        if isinstance(defined, Class) and defined not in found:
            found += [each for each in lineage(defined) if each not in found]
            inner += [call for run in method_runs(defined, "__init__") for call in run.calls]
        pending += [
            each for each in inner if isinstance(each, Call | Collection) and each not in pending
        ]
    return found


@remembered
def _may_move(defined: Class) -> bool:
    """Whether it takes some value off its device, other than to put a new one beside it."""
    return any(
        (call.method == "numpy" or is_a_device_move(call)) and not _is_new(call.receiver)
        for run in method_runs(defined, r"\.(to|cuda|cpu|numpy|type|type_as)\(", inherited=False)
        for call in run.calls
    )


def _is_new(term: Term | None) -> bool:
    found = leaves(term, 0)
    return all(isinstance(leaf, Call) and api(leaf) in tensors.FACTORIES for leaf in found)


def is_a_device_move(call: Call) -> bool:
    is_a_cast = call.method in ("to", "type") and is_dtype_only(call, 0)
    return call.method in tensors.MOVES and not is_a_cast


class Disturbance(NamedTuple):
    call: Call
    move: Call | None
    """The move that the call is, or leads to. None where it hands the network to unseen code."""


def disturbances(network: Term) -> list[Disturbance]:
    """The calls of its file that move a network or a part of it, or hand it to code that may."""
    found = _disturbances(network.run.module)
    return list(dict.fromkeys(each for key in _objects(network) for each in found.get(key, ())))


@remembered
def _disturbances(module: Module) -> dict[Hashable, list[Disturbance]]:
    found = defaultdict(list)
    for run in module.runs():
        for call in run.calls:
            for key, move in _disturbed_by(call, module):
                found[key].append(Disturbance(call, move))
    return found


def _disturbed_by(call: Call, home: Module) -> Iterator[tuple[Hashable, Call | None]]:
    held = call.receiver
    if held and is_a_device_move(call):
        # Moving a layer's tensor makes a copy, and moving a layer changes its network.
        while isinstance(held, Attribute | Item) and not is_self(held.base):
            if getattr(held, "name", "") in tensors.TENSOR_VIEWS | {"weight", "bias"}:
                return
            yield from ((key, call) for key in _objects(held))
            held = held.base
        yield from ((key, call) for key in _objects(held))
        return
    name, target = api(call), callee(call)
    if ONLY_LOOKS.fullmatch(name):
        return
    body = inlined(call) if target else None
    if target is None or body is None:
        yield from ((key, None) for given in call.arguments for key in _objects(given.value))
    elif target.function.module is not home or target.instance:
        yield from _disturbed_in(body, home)


@remembered
def _disturbed_in(body: Run, home: Module) -> set[tuple[Hashable, Call | None]]:
    return {found for call in body.calls for found in _disturbed_by(call, home)}


@remembered
def _objects(term: Term) -> frozenset[Hashable]:
    """Keys that two terms share if they may be, or may hold, the same network."""
    found: set[Hashable] = set()
    pending, seen = [term], {term}
    for current in pending:
        if isinstance(current, Attribute):
            found.add(current.name)
        inner = _may_hold(current)
        if not inner:
            found.add(current.node)
        fresh = [each for each in inner if each not in seen]
        seen.update(fresh)
        pending += fresh
    return frozenset(found)


def _may_hold(term: Term) -> list[Term]:
    if isinstance(term, Param):
        return [origin for origin in origins(term) if origin is not term]
    if isinstance(term, Changed):
        return [term.before]
    if isinstance(term, Element | Collection):
        return list(term.parts)
    if isinstance(term, Name):
        return list(sources(term) or (leaf for leaf in leaves(term) if leaf is not term))
    if isinstance(term, Item):
        return list(sources(term)) or [term.base]
    if isinstance(term, Call) and api(term) in cuda.REPLICATORS | {"zip", "enumerate"}:
        return term.positional
    return [*sources(term), *_same_network(term)]
