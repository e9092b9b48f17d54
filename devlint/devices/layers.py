"""What the project's own `nn.Module` classes hold and do with their input."""

from __future__ import annotations

from devlint.devices.conditions import compatible
from devlint.devices.operations import operands_of
from devlint.devices.placements import Role, holds_no_tensor, is_a_move, moves_to_host, placement_at
from devlint.ir.definitions import Class
from devlint.ir.memo import remembered
from devlint.ir.terms import Attribute, Call, Name, Param, Run, Term, path_of
from devlint.project.callers import mentions
from devlint.project.classes import (
    attribute_values,
    is_constructor,
    is_module_class,
    is_self,
    method_of,
    method_runs,
    outside_bases,
    self_attribute,
)
from devlint.project.names import api, definition_of, last_name
from devlint.project.resolve import constant, contents, leaves, only
from devlint.torch_api import tensors
from devlint.torch_api.frameworks import NETWORK_BUILDERS
from devlint.torch_api.words import CRITERION_WORDS, INITIALISERS, NETWORK_WORDS, words

_NESTING = 3
_REGISTERING_METHODS = ("register_buffer", "register_parameter")


@remembered
def builds_weights(call: Call, budget: int = _NESTING) -> bool:
    """Whether a call certainly builds a module with parameters."""
    name = api(call)
    if name in tensors.WEIGHTED_LAYERS | tensors.PARAMETERS:
        switches = (call.argument(None, key) for key in ("affine", "elementwise_affine"))
        return not any(switches)
    if NETWORK_BUILDERS.fullmatch(name):
        return True
    if not budget:
        return False
    defined = definition_of(call.function)
    held: list[Term] = []
    if name in tensors.MODULE_CONTAINERS:
        for given in call.arguments:
            held += leaves(given.value)
            held += [item.term for leaf in leaves(given.value) for item in contents(leaf) or ()]
    elif (
        isinstance(defined, Class)
        and is_module_class(defined)
        and (init := method_of(defined, "__init__"))
    ):
        held = [s.value for s in init.run.stores if self_attribute(s.target) and not s.guards]
    return any(
        isinstance(leaf, Call) and builds_weights(leaf, budget - 1)
        for t in held
        for leaf in leaves(t)
    )


@remembered
def feeds_first_input_to_weights(defined: Class) -> bool:
    """Whether `forward` gives its first input, unmoved, to a layer with parameters."""
    forward = method_of(defined, "forward")
    if forward is None or len(forward.run.params) < 2:
        return False
    run = forward.run
    first = list(run.params.values())[1]
    moved = (call.receiver for call in run.calls if call.method in tensors.MOVES)
    if any(is_self(term) or self_attribute(term) for term in moved):
        return False
    return any(
        isinstance(call.function, Attribute)
        and self_attribute(call.function)
        and not call.guards
        and _derives_from(call.argument(0), first)
        and (
            built := [
                leaf
                for value in attribute_values(defined, call.function.name)
                for leaf in leaves(value)
            ]
        )
        and all(isinstance(leaf, Call) and builds_weights(leaf) for leaf in built)
        for call in run.calls
    )


def _derives_from(term: Term | None, origin: Term) -> bool:
    while term is not None and term is not origin:
        operands = operands_of(term)
        term = term.value if isinstance(term, Name) else operands.terms[0] if operands else None
    return term is origin


def builds_no_tensor(built: Term | None) -> bool:
    """Whether a call builds a module of the project's that has nothing to move."""
    defined = definition_of(built.function) if isinstance(built, Call) else None
    if not isinstance(defined, Class) or not set(outside_bases(defined)) <= tensors.MODULE:
        return False
    inits = [run for run in method_runs(defined, "__init__") if is_constructor(run)]
    kept = (leaf for run in inits for store in run.stores for leaf in leaves(store.value, 0))
    made = (call for run in inits for call in run.calls if call.method != "__init__")
    return (
        is_module_class(defined)
        and all(
            not isinstance(leaf, Param) or not words(leaf.name) & NETWORK_WORDS for leaf in kept
        )
        and all(
            api(call) in tensors.STATELESS_LAYERS | tensors.FACTORIES | {"super"}
            or (api(call) in tensors.LOSS_LAYERS and not call.arguments)
            or (api(call).startswith("torch.nn.InstanceNorm") and not _tracks_anything(call))
            for call in made
        )
    )


def may_have_nothing_to_move(module: Term | None) -> bool:
    """Few losses have weights, so one that a helper picks is not taken to have any."""
    built = leaves(module)
    if holds_no_tensor(module) or (built and all(map(builds_no_tensor, built))):
        return True
    return bool(words(last_name(module)) & CRITERION_WORDS) and not any(
        isinstance(leaf, Call)
        and (builds_weights(leaf) or (api(leaf) in tensors.LOSS_LAYERS and leaf.arguments))
        for leaf in leaves(module)
    )


def _tracks_anything(norm: Call) -> bool:
    return any(constant(given.value) is not False for given in norm.arguments[1:])


@remembered
def mentions_devices(defined: Class) -> bool:
    return any(
        ((placement := placement_at(call)) is not None and placement.role is not Role.NAME)
        or (call.has_stars and call.method != "__init__" and not api(call))
        for run in method_runs(defined, r"cuda|device|\.to\(|\*\*")
        for call in run.calls
        if (run.function and run.function.name != "forward") or _moves_a_submodule(call)
    )


def _moves_a_submodule(call: Call) -> bool:
    held = call.receiver
    return call.discarded and is_a_move(call) and bool(is_self(held) or self_attribute(held))


@remembered
def registered_names(defined: Class) -> set[object]:
    """Of buffers and parameters, also where a method of the class hands the name on."""
    helpers = {
        run.function.name
        for run in method_runs(defined, "|".join(_REGISTERING_METHODS))
        if run.function and not is_constructor(run)
        for call in run.calls
        if call.method in _REGISTERING_METHODS
        if only(call.argument(0, "name"), 0) in list(run.params.values())[1:2]
    }
    methods = sorted({*_REGISTERING_METHODS, *helpers})
    runs = method_runs(defined, "|".join(methods), inherited=False)
    calls = (call for run in runs for call in run.calls if call.method in methods)
    return {constant(call.argument(0, "name")) for call in calls}


def moves_its_own_tensors(defined: Class) -> bool:
    """By a method of its own, or by listing them for a framework, as fastai's transforms do."""
    is_listed = "parameters" in defined.members and not method_of(defined, "parameters")
    return is_listed or any(method_of(defined, hook) for hook in ("to", "_apply", "cuda"))


def was_moved_in_passing(read: Term) -> bool:
    """Whether a move has taken a module along in passing, as in `net.cpu().state_dict()`."""
    held = getattr(read, "value", None)
    moves = _moves_in_passing(read.run).get((path_of(read), held), ())
    earlier = [m for m in moves if m.order < read.order and compatible(m.guards, read.guards)]
    return bool(earlier) and (moves_to_host(earlier[-1]) or not is_self(read))


@remembered
def _moves_in_passing(run: Run) -> dict[tuple[str | None, Term | None], list[Call]]:
    found: dict[tuple[str | None, Term | None], list[Call]] = {}
    for call in run.calls:
        held = call.receiver
        if (
            isinstance(held, Name | Attribute)
            and is_a_move(call)
            and (is_self(held) or not call.discarded)
        ):
            found.setdefault((path_of(held), held.value), []).append(call)
    return found


def builds_its_object(run: Run, seen: frozenset[Run] = frozenset()) -> bool:
    """Whether it is a constructor, torch's hook for initialising, or only ever used by those."""
    function = run.function
    if function is None or function.name in tensors.NETWORK_STEPS:
        return False
    if is_constructor(run) or function.name in INITIALISERS:
        return True
    users = {read.run for read in mentions(function)} - {run, *seen}
    return bool(users) and all(builds_its_object(user, seen | {run}) for user in users)
