"""What a function's own code shows of the devices that it is written for."""

from __future__ import annotations

from devlint.devices.arguments import Arguments
from devlint.devices.choices import body_choices
from devlint.devices.devices import Device, Where
from devlint.devices.flow import values
from devlint.devices.inputs import is_network_step
from devlint.devices.layers import builds_its_object
from devlint.devices.meetings import Need
from devlint.devices.placements import PLACES_DATA, Role, placements
from devlint.devices.requirements import own_encounters
from devlint.devices.value import Kind, Value, contents
from devlint.ir.definitions import Function
from devlint.ir.memo import remembered
from devlint.ir.terms import Attribute, Call, Param, Run, Term
from devlint.project.callers import uses
from devlint.project.classes import is_module_class, is_self, owner_of
from devlint.project.names import api, is_private
from devlint.project.recursion import is_recursive
from devlint.project.resolve import HOPS, callee
from devlint.torch_api.frameworks import ARRAY_LIBRARIES


@remembered
def serves_a_device(run: Run) -> bool:
    """Whether it is a layer's work, takes or chooses a device, or follows a value's."""
    if is_a_layers_work(run) or any(choice.gpu or choice.cpu for choice in body_choices(run)):
        return True
    placed = (p for p in placements(run) if p.role in PLACES_DATA)
    if any(device.may_be_gpu for placement in placed for device in placement.devices):
        return True
    return bool(run.function and run.function.outer) and serves_a_device(run.function.home)  # type: ignore[union-attr]


@remembered
def is_a_layers_work(run: Run) -> bool:
    """Whether it is a `forward`, or another method of a module that computes with its parts."""
    owner, function = owner_of(run), run.function
    if owner is None or function is None:
        return False
    if not is_module_class(owner):
        return is_network_step(run) and bool(owner.bases)
    return is_network_step(run) or (
        not builds_its_object(run)
        and any(
            value.kind in (Kind.MODULE, Kind.PARAMETER, Kind.TENSOR) and _is_own(value.device)
            for term in run.terms
            if (isinstance(term, Attribute) and is_self(term.base))
            or (isinstance(term, Call) and is_self(term.function))
            for value in values(term.function if isinstance(term, Call) else term)
        )
    )


def _is_own(device: Device) -> bool:
    return device.where is Where.SAME_AS and getattr(device.source, "name", "") == "self"


def is_internal(function: Function | None) -> bool:
    """Whether its callers are all in its own file, so that they are its interface."""
    return function is not None and (function.outer is not None or is_private(function.name))


def is_only_given_cpu_data(value: Value, seen: frozenset[object] = frozenset()) -> bool:
    """Whether the file's calls show an input to be on the CPU, or no tensor.

    They speak for a private function, and for an input that is not itself declared a tensor.
    """
    param = value.device.source
    function = param.run.function
    if function is None or not (is_internal(function) or value.device.path):
        return False
    found = uses(function)
    if not found or any(use.how != "call" for use in found):
        return False
    given = [each for use in found for each in _given(use.call, function, value)]
    # A call within the class gives a method's `**kwargs` back as they are.
    seen |= {value.device.key}
    given = [each for each in given if each.device.key not in seen]
    return bool(given) and all(
        not each.has_device
        or each.is_on_host
        or (each.device.where is Where.SAME_AS and is_only_given_cpu_data(each, seen))
        or (_is_own(each.device) and builds_its_object(each.device.source.run))
        for each in given
    )


def _given(call: Call, function: Function, value: Value) -> list[Value]:
    target = callee(call)
    if target is None or is_recursive(call, function):
        return []
    bare = Value(
        Kind.MAYBE,
        Device(Where.SAME_AS, value.device.source, path=value.device.path),
        is_input=True,
    )
    return list(contents(Arguments.of_call(call, target, HOPS, values).put_into([bare])))


@remembered
def inputs_read_by_numpy(run: Run) -> set[object]:
    """The devices of the inputs that the body needs on the CPU."""
    met = (each for each in own_encounters(run) if each.meeting.need is not Need.ONE_DEVICE)
    held = [value for each in met for value in each.others]
    for call in run.calls:
        if call.positional and api(call).partition(".")[0] in ARRAY_LIBRARIES:
            held += values(call.positional[0])
    return {value.device.key for value in held if value.device.where is Where.SAME_AS}


@remembered
def inputs_that_it_uploads(run: Run) -> set[Term]:
    """The inputs that the body itself sends to a GPU, and so expects elsewhere."""
    return {
        value.device.source
        for placement in placements(run)
        if placement.role is Role.MOVE and placement.subject
        if any(device.may_be_gpu for device in placement.devices)
        for value in contents(values(placement.subject))
        if isinstance(value.device.source, Param) and value.device.where is Where.SAME_AS
        if not _is_own(value.device)
    }
