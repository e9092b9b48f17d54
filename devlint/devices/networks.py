"""What comes of building a network, or of calling one."""

from __future__ import annotations

from collections.abc import Sequence

from devlint.devices.conditions import compatible
from devlint.devices.devices import MAY_BE_GPU, ON_HOST, Device, Where
from devlint.devices.factories import has_default_device
from devlint.devices.inputs import is_network_step
from devlint.devices.layers import builds_weights, leaves_device, mentions_devices
from devlint.devices.placements import moves_to_host, placement_at
from devlint.devices.value import Kind, Value, Values, beside
from devlint.ir.definitions import Class
from devlint.ir.terms import Attribute, Call, Name, Run, Term, path_of, remembered
from devlint.project.classes import is_module_class, method_of, method_runs, self_attribute
from devlint.project.names import api, definition_of
from devlint.project.resolve import callee, class_of, inlined
from devlint.torch_api import cuda, tensors


def network_call(call: Call, hops: int, values: Values) -> list[Value]:
    """Empty if it is no such call, or if nothing is known of the result."""
    defined = definition_of(call.function)
    if isinstance(defined, Class):
        return [_built(defined, call)] if is_module_class(defined) else []
    if call.method in tensors.NETWORK_HALVES and call.receiver and call.positional:
        fed = values(call.positional[0], hops)
        is_placed = all(v.device.where in MAY_BE_GPU for v in (*values(call.receiver, hops), *fed))
        if is_placed and not callee(call, 0):
            return [Value(Kind.MAYBE, value.device) for value in fed]
    called = values(call.function, hops)
    if not call.positional or (callee(call, 0) and not inlined(call, 0)):
        placed = [v.device for v in called if v.device.where in MAY_BE_GPU]
        return [Value(Kind.TENSOR, device, True) for device in placed if _have_weights(called)]
    first = call.positional[0]
    if all(value.kind is Kind.MODULE for value in called):
        return _output(called, values(first, hops), class_of(call.function, hops))
    if (held := class_of(call.function, hops)) and _answers_on_the_cpu(held, values):
        return []
    if any(value.device.where is not Where.UNKNOWN for value in called):
        # Whatever is moved and then called, or handed in and called on a GPU tensor, is a network.
        fed = [v for v in values(first, hops) if v.device.where not in ON_HOST]
        moved = [
            v for v in called if v.device.where not in ON_HOST | {Where.SAME_AS, Where.UNKNOWN}
        ]
        return [Value(Kind.MAYBE, value.device) for value in (moved or fed)]
    if is_network_step(call.run) and self_attribute(call.function) and not callee(call, 0):
        return beside(first, values(first, hops), Kind.MAYBE)
    return []


def _built(defined: Class, call: Call) -> Value:
    places_itself = mentions_devices(defined) or has_default_device(call) or call.has_stars
    where = Where.UNKNOWN if places_itself else Where.DEFAULT
    return Value(Kind.MODULE, Device(where, call, call.guards), made_by=call)


def _have_weights(modules: Sequence[Value]) -> bool:
    return all(module.made_by and builds_weights(module.made_by, 0) for module in modules)


def _output(modules: Sequence[Value], given: Sequence[Value], defined: Class | None) -> list[Value]:
    builders = [module.made_by and api(module.made_by) for module in modules]
    is_torchs = all(name and name not in cuda.REPLICATORS for name in builders)
    if not is_torchs and all(value.device.where is Where.CPU for value in given):
        return []  # It is fed from the CPU on purpose, so where it works is its own affair.
    if defined and _only_moves_to_the_host(defined):
        return []
    is_placed = all(module.device.where not in ON_HOST | {Where.UNKNOWN} for module in modules)
    follows_input = is_torchs and not _have_weights(modules) and any(v.is_tensor for v in given)
    sources = modules if is_placed and not follows_input else given
    dimensions = not any(name in tensors.LOSS_LAYERS for name in builders) if is_torchs else None
    is_tensor = is_torchs or (defined is not None and not leaves_device(defined))
    kind = Kind.TENSOR if is_tensor else Kind.MAYBE
    return [Value(kind, value.device, dimensions) for value in sources]


def _only_moves_to_the_host(defined: Class) -> bool:
    calls = (call for run in method_runs(defined, r"\.(to|cuda)\(") for call in run.calls)
    moves = [call for call in calls if placement_at(call) and call.method in tensors.MOVES]
    return bool(moves) and all(map(moves_to_host, moves))


def _answers_on_the_cpu(defined: Class, values: Values) -> bool:
    forward = method_of(defined, "forward") if leaves_device(defined) else None
    results = forward.run.returns if forward else []
    return any(value.device.where is Where.CPU for term in results for value in values(term, 0))


def was_moved_in_passing(read: Term) -> bool:
    """Unlike a tensor, a network goes along when an expression has `net.cpu()` inside it."""
    return isinstance(read, Name | Attribute) and any(
        move.order < read.order and compatible(move.guards, read.guards)
        for move in _moves_in_expressions(read.run).get((path_of(read), read.value), ())
    )


@remembered
def _moves_in_expressions(run: Run) -> dict[tuple[str | None, Term | None], list[Call]]:
    """By the variable that is moved, and the value that it has there."""
    found: dict[tuple[str | None, Term | None], list[Call]] = {}
    for call in run.calls:
        held = call.receiver
        is_a_move = call.method in ("cpu", "cuda") or (call.method == "to" and placement_at(call))
        if is_a_move and not call.discarded and isinstance(held, Name | Attribute) and held.value:
            found.setdefault((path_of(held), held.value), []).append(call)
    return found
