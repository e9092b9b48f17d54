"""The device of the other operand of a meeting, as it can be written where a fix goes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from devlint.devices.conditions import beyond
from devlint.devices.devices import Where
from devlint.devices.flow import values
from devlint.devices.meetings import Encounter, Side, has_weights, meeting_at
from devlint.devices.value import Kind, Value
from devlint.fixes.device_text import DeviceText
from devlint.fixes.edits import source, visible_value
from devlint.fixes.scope import held_beside, is_bound, means_the_same
from devlint.ir.definitions import Class
from devlint.ir.memo import remembered
from devlint.ir.terms import Attribute, Call, Guard, Name, Param, Run, Term, path_of, written_parts
from devlint.project.callers import is_set_from_outside
from devlint.project.classes import (
    is_constructor,
    lineage,
    outside_bases,
    owner_of,
    self_attribute,
    self_class,
)
from devlint.project.names import api, last_name
from devlint.project.resolve import alternatives, is_none, leaves, only
from devlint.torch_api import tensors
from devlint.torch_api.frameworks import KEEPS_A_DEVICE


def _same_place(first: Value, second: Value) -> bool:
    a, b = first.device, second.device
    return a.where is b.where and (
        (a.source.node is b.source.node and a.path == b.path)
        or (a.option is not None and a.option is b.option)
    )


def from_operand(found: Encounter, at: Term) -> DeviceText | None:
    """`x.device`, for a tensor that is bound beside `at` and is where the other operand is."""
    wanted = found.others
    other = found.other.term
    if not wanted:
        return None
    candidates: list[tuple[str, Term]] = [
        (path, part)
        for part in sorted(written_parts(other), key=lambda part: part is not other)
        if other.run is at.run
        and (path := path_of(part))
        and isinstance(part, Name | Attribute)
        and getattr(part, "name", "") not in ("T", "mT", "H")
        and means_the_same(part, at)
    ]
    candidates += [
        (path, value)
        for path, value in reversed(list(at.point.variables()))
        if "." not in path and is_bound(value)
    ]
    inputs = list(_layer_inputs(wanted, at))
    for place in (wanted, *(side.values for side, _ in inputs)):
        for text, term in candidates:
            held = values(term)
            if (
                _same_places(held, place)
                and all(value.is_tensor for value in held)
                and not may_be_none(term, at)
            ):
                return DeviceText(f"{text}.device", certain=True)
    for side, is_tensor in inputs:
        if is_tensor and isinstance(side.term, Name) and means_the_same(side.term, at):
            return DeviceText(f"{side.term.id}.device", certain=True)
    return _from_framework(wanted, at) or _from_weights(found, at) or _from_input(found, at)


def _from_framework(wanted: list[Value], at: Term) -> DeviceText | None:
    """`accelerator.device` for what that prepared, and `self.device` where a base class has one."""
    owner, sources = owner_of(at.run), {value.device.source for value in wanted}
    if all(value.device.is_current for value in wanted):
        for path, held in _held_around(at):
            if held and is_bound(held) and {only(held)} == sources:
                return DeviceText(f"{path}.device", certain=False)
    is_own = all(self_class(source) for source in sources) and not is_constructor(at.run)
    if is_own and owner and inherits_a_device(owner) and visible_value(at, "self"):
        return DeviceText("self.device", certain=False)
    return None


def _held_around(at: Term) -> Iterator[tuple[str, Term | None]]:
    yield from at.point.variables()
    yield from ((name, held_beside(at, name)) for name in at.run.module.run.final)


def inherits_a_device(defined: Class) -> bool:
    return any(
        base.endswith(tuple(KEEPS_A_DEVICE)) and not base.startswith("ignite.")
        for base in outside_bases(defined)
    )


def _from_input(found: Encounter, at: Term) -> DeviceText | None:
    """The device of a parameter that only its callers show to be a tensor."""
    other = found.other.term
    if not isinstance(other, Name) or not isinstance(other.value, Param):
        return None
    is_usable = means_the_same(other, at) and not may_be_none(other, at)
    is_data = all(value.kind is Kind.MAYBE for value in found.others) and not found.meeting.strict
    return DeviceText(f"{other.id}.device", certain=False) if is_usable and is_data else None


def _same_places(first: Sequence[Value], second: Sequence[Value]) -> bool:
    return all(any(_same_place(a, b) for b in second) for a in first) and all(
        any(_same_place(a, b) for a in first) for b in second
    )


def _layer_inputs(wanted: list[Value], at: Term) -> Iterator[tuple[Side, bool]]:
    """The inputs that this body always gives to a layer at `wanted`, so that they are there too.

    With each comes whether the layer takes only tensors; a recurrent one also takes sequences.
    """
    for call, layer, first in _given_an_input(at.run):
        if not beyond(call.guards, at.guards) and _same_places(layer.values, wanted):
            builders = {value.made_by and api(value.made_by) for value in layer.values}
            yield first, builders <= tensors.WEIGHTED_LAYERS - tensors.RECURRENT_LAYERS


@remembered
def _given_an_input(run: Run) -> list[tuple[Call, Side, Side]]:
    found = []
    for call in run.calls:
        meeting = meeting_at(call)
        if meeting is None or len(meeting.sides) < 2 or meeting.sides[0].term is not call.function:
            continue
        layer, first = meeting.sides[:2]
        if all(value.device.where is Where.SAME_AS for value in first.values):
            found.append((call, layer, first))
    return found


def _from_weights(found: Encounter, at: Term) -> DeviceText | None:
    """The device of the weights of the module that is the other operand.

    Never certain: a replica lists no parameters, nor does TorchScript, and a quantized layer's
    `weight` is a method.
    """
    wanted, other, function = found.others, found.other.term, at.run.function
    if function and function.name == "__init__":
        return None
    path = source(other) if path_of(other) and means_the_same(other, at) else None
    held = at.point.lookup(path) if path else None
    if held is not None and not _same_places(values(held), found.other.values):
        return None  # The module is moved between here and the meeting.
    path = None if _may_be_replaced(other) else path
    builders = {value.made_by and api(value.made_by) for value in wanted}
    if path and builders <= tensors.ONE_WEIGHT_LAYERS and self_attribute(other):
        return DeviceText(f"{path}.weight.device", certain=False)
    if path and all(value.kind is Kind.MODULE and has_weights(value) for value in wanted):
        return DeviceText(f"next({path}.parameters()).device", certain=False)
    is_own = all(
        w.device.where is Where.SAME_AS and last_name(w.device.source) == "self" for w in wanted
    )
    has_weights_at_hand = any(w.kind in (Kind.MODULE, Kind.PARAMETER) for w in wanted)
    if is_own and function and visible_value(at, "self") and has_weights_at_hand:
        return DeviceText("next(self.parameters()).device", certain=False)
    return None


def _may_be_replaced(layer: Term) -> bool:
    """Whether other code puts a layer of its own in the attribute, as for a new head."""
    owner, name = owner_of(layer.run), self_attribute(layer)
    if owner is None or name is None:
        return False
    return is_set_from_outside(owner, name) or any(
        self_attribute(store.target) == name and owner in lineage(subclass)[1:]
        for run in owner.module.runs(rf"\.{name}\s*=")
        if (subclass := owner_of(run))
        for store in run.stores
    )


def may_be_none(term: Term, at: Term) -> bool:
    """Whether a variable may be None, unless a test on the way to `at` looks at it."""
    optional = [
        leaf
        for leaf in leaves(term)
        if is_none(leaf)
        or (isinstance(leaf, Param) and (is_none(leaf.default) or _says_optional(leaf.annotation)))
    ]
    tested = {
        leaf
        for found in alternatives(term)
        for guard in (*found.guards, *at.guards)
        if _excludes_none(guard)
        for part in written_parts(guard.test)
        for leaf in leaves(part)
    }
    return any(leaf not in tested for leaf in optional)


def _says_optional(annotation: Term | None) -> bool:
    return annotation is not None and any(
        is_none(part) or last_name(part) == "Optional" for part in written_parts(annotation)
    )


def _excludes_none(guard: Guard) -> bool:
    return getattr(guard.test, "operator", "") == ("is not" if guard.holds else "is")
