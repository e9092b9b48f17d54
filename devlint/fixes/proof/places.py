"""Where a value certainly is. Two terms that share a place are on one device."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator

from devlint.devices.conditions import beyond
from devlint.devices.devices import PER_RANK, devices, index_inside
from devlint.devices.effects import Does, own_effects
from devlint.devices.flow import is_tensor
from devlint.devices.operations import operands_of
from devlint.devices.options import is_configuration
from devlint.devices.placements import Role, placement_at
from devlint.fixes.proof.aliases import (
    Field,
    arguments,
    from_last_round,
    identity,
    items_of,
    origins,
    sources,
)
from devlint.fixes.proof.control import runs_when_imported
from devlint.fixes.proof.kinds import may_have_no_dimensions
from devlint.fixes.proof.networks import (
    Input,
    called_network,
    disturbances,
    is_a_device_move,
    treatment_of_input,
)
from devlint.ir.memo import remembered
from devlint.ir.terms import Attribute, Call, Changed, Const, Element, Item, Param, Store, Term
from devlint.project.classes import is_self
from devlint.project.names import api
from devlint.torch_api import cuda, tensors

Places = frozenset[Hashable]
CURRENT_GPU = "cuda"


def _in_all(found: Iterable[Places]) -> Places:
    each = list(found)
    return each[0].intersection(*each[1:]) if each else frozenset()


def _resolved(term: Term, ask: Callable[[Term], Places], step: Callable[[], Places]) -> Places:
    """The places that `ask` gives for every source of a term, or else those of `step`."""
    # A cycle, through a loop or through recursion, proves only what holds without it.
    if term.memo.get(ask):
        return frozenset()
    term.memo[ask] = True
    try:
        found = _in_all(map(ask, sources(term))) if sources(term) else step()
        if later := from_last_round(term):
            found = found if all(_keeps(value, term) for value in later) else frozenset()
        return found | {identity(term)}
    finally:
        del term.memo[ask]


def _keeps(value: Term, read: Term) -> bool:
    """Whether a loop gives a variable a value that is on the device of its last one."""
    pending = [value]
    for term in pending:
        if identity(term) == identity(read):
            return True
        onward = sources(term) if len(sources(term)) == 1 else beside(term)
        pending += [each for each in onward if each not in pending and each.run is read.run]
    return False


@remembered
def named_by(spec: Term) -> Places:
    """The places of a device argument."""
    return _resolved(spec, named_by, lambda: _spelt(spec))


def _spelt(spec: Term) -> Places:
    if isinstance(spec, Const):
        return frozenset({f"cuda:{spec.value}" if isinstance(spec.value, int) else spec.value})
    if isinstance(spec, Attribute) and spec.name == "device":
        is_a_setting = is_self(spec.base) or is_configuration(spec.base)
        return frozenset() if is_a_setting else places(spec.base)
    if (index := index_inside(spec)) is not None:
        # As text, a number names that GPU only behind "cuda:".
        return named_by(index) if _is_a_number(index) else frozenset({("cuda:", identity(index))})
    if isinstance(spec, Call) and api(spec) == "torch.device" and len(spec.arguments) == 1:
        return named_by(spec.arguments[0].value)
    return _passed(spec, named_by) if isinstance(spec, Param) else frozenset()


def _is_a_number(index: Term) -> bool:
    return all(
        device.index is not None
        or (device.option is not None and device.option.type == "int")
        or (device.where in PER_RANK and not isinstance(device.source, Item))
        for device in devices(index)
    ) or (isinstance(made := identity(index), Call) and api(made) == "int")


@remembered
def places(tensor: Term) -> Places:
    """The places of a tensor."""
    return _resolved(tensor, places, lambda: _made(tensor, places))


def network_places(network: Term) -> Places:
    """The places of a network, which any code that gets hold of it can move."""
    found = _network_places(network)
    for call, move in disturbances(network) if found - {identity(network)} else ():
        is_over = call.run is network.run and call.order > network.order
        if not is_over or set(call.point.loop_heads) & set(network.point.loop_heads):
            # In a callee that is run for one call, the same move has that call's arguments.
            as_written = next((m for m in _moves_of(network) if move and m.node is move.node), move)
            found &= destination(as_written) if as_written else frozenset()
    return found


def _moves_of(network: Term) -> Iterator[Call]:
    return (made for made in origins(network) if isinstance(made, Call) and is_a_device_move(made))


@remembered
def _network_places(network: Term) -> Places:
    return _resolved(network, _network_places, lambda: _made(network, _network_places))


def _made(term: Term, ask: Callable[[Term], Places]) -> Places:
    if isinstance(term, Param):
        return _passed(term, ask)
    if isinstance(term, Changed):
        change = term.change
        if isinstance(change, Store):
            return ask(change.value if isinstance(change.target, Attribute) else term.before)
        # As a statement, a move changes a network and leaves a tensor as it is.
        return ask(change if ask is _network_places else term.before)
    if not isinstance(term, Call):
        return frozenset().union(*map(ask, beside(term)))
    placement = placement_at(term)
    if is_a_device_move(term) or (placement and placement.role is Role.CREATE):
        return destination(term)
    found = frozenset().union(*map(ask, beside(term)))
    if _answers_beside_its_weights(term):
        network = called_network(term)
        found |= network_places(network) - {identity(network)}
    return found


def destination(call: Call) -> Places:
    """Where a move or a factory puts its result."""
    placement, first = placement_at(call), call.argument(0)
    if placement and placement.spec:
        return named_by(placement.spec)
    if placement and call.method == "cuda":
        return frozenset({CURRENT_GPU}) | _made_current(call)
    if call.method in ("to", "type_as") and first:
        return places(first) | named_by(first)
    return frozenset({"cpu"} if call.method == "cpu" else ())


def _made_current(call: Call) -> Places:
    pins = own_effects(call.run, Does.MAKE_CURRENT)
    if len(pins) != 1 or pins[0].value is None or call.point.contexts:
        return frozenset()
    is_earlier = pins[0].site.order < call.order and not beyond(pins[0].guards, call.guards)
    return named_by(pins[0].value) if is_earlier else frozenset()


def _passed(param: Param, ask: Callable[[Term], Places]) -> Places:
    """Where every call in the file has an argument: on the device of another, or on a global's."""
    calls = arguments(param) or []
    given = [ask(term) if term else frozenset() for _, term in calls]
    function = param.run.function
    is_private = function is not None and (
        bool(function.outer) or (function.name[0] == "_" and not function.name.endswith("__"))
    )
    found = _in_all(given) if is_private or runs_when_imported(param.run.module) else frozenset()
    for other in param.run.params.values() if calls and ask is not named_by else ():
        beside_it = arguments(other) if isinstance(other, Param) and other is not param else None
        if beside_it and all(
            term and mine & named_by(term) and _is_named_device(other)
            for mine, (_, term) in zip(given, beside_it, strict=True)
        ):
            found |= {other}
        if beside_it:
            # A device that is a field of another argument, such as `args.device`.
            fields = (
                frozenset(
                    key.name
                    for key in mine
                    if isinstance(key, Field)
                    if term and key == Field(identity(term), key.name)
                )
                for mine, (_, term) in zip(given, beside_it, strict=True)
            )
            found |= {Field(other, name) for name in _in_all(fields)}
    return found


def _is_named_device(param: Term) -> bool:
    return any(device.option or device.where in PER_RANK for device in devices(param))


def _answers_beside_its_weights(call: Call) -> bool:
    if api(call) or operands_of(call) or not call.arguments:
        return False
    treatment = treatment_of_input(called_network(call))
    return treatment in (Input.MEETS_WEIGHTS, Input.IS_MOVED_IN, Input.IS_NOT_SEEN)


@remembered
def beside(term: Term) -> tuple[Term, ...]:
    """The operands whose device a result has."""
    if isinstance(term, Attribute):
        is_part = term.name in tensors.TENSOR_VIEWS | tensors.RESULT_FIELDS
        return (term.base,) if is_part and _is_on_one_device(term.base) else ()
    if isinstance(term, Item | Element):
        return term.parts[:1] if _is_on_one_device(term.parts[0]) else ()
    if operands := operands_of(term):
        given = items_of(operands.terms[0]) if operands.joins else operands.terms
        variable = [each for each in given if not isinstance(each, Const)]
        if operands.strict or len(variable) == 1:
            return tuple(variable)
        return tuple(each for each in variable if not may_have_no_dimensions(each))
    if not isinstance(term, Call) or is_a_device_move(term) or term.argument(None, "device"):
        return ()
    name = api(term)
    if name in tensors.KEEP_THE_DEVICE | (cuda.REPLICATORS - cuda.DATA_PARALLEL):
        return tuple(term.positional[:1])
    if term.receiver and term.method in tensors.KEEP_THEIR_DEVICE:
        return (term.receiver,)
    if name or not term.positional:
        return ()
    treatment = treatment_of_input(term.function)
    keeps = treatment in (Input.MEETS_WEIGHTS, Input.PASSES_THROUGH, Input.MEETS_THE_OTHERS)
    return (term.positional[0],) if keeps else ()


def _is_on_one_device(whole: Term) -> bool:
    """A tensor, or what a move or a layer gives. A batch from outside may be on several."""
    made = identity(whole)
    if isinstance(made, Call) and (is_a_device_move(made) or beside(made)):
        return True
    return is_tensor(whole)
