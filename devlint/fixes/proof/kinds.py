"""Whether a value is certainly a tensor, or certainly a device."""

from __future__ import annotations

from devlint.devices.conditions import beyond
from devlint.devices.effects import is_script_only
from devlint.devices.flow import is_made_as_a_tensor, is_tensor, values
from devlint.devices.inputs import is_a_tensor_only_elsewhere, uses_as_a_tensor
from devlint.devices.operations import operands_of
from devlint.devices.options import holder_of, is_configuration, option_at
from devlint.devices.placements import is_moved
from devlint.devices.value import Kind
from devlint.fixes.device_text import describe_spec
from devlint.fixes.operand_device import may_be_none
from devlint.fixes.proof.aliases import arguments, identity, origins, sources
from devlint.fixes.proof.control import always_passes
from devlint.ir.memo import remembered
from devlint.ir.terms import (
    Attribute,
    Call,
    Collection,
    Const,
    Element,
    Item,
    Name,
    Operation,
    Param,
    Run,
    Term,
    Unbound,
    branches,
    path_of,
    written_parts,
)
from devlint.ir.uses import users
from devlint.project.classes import is_module_class, is_self, owner_of, self_attribute
from devlint.project.names import api, last_name, outer_value, qualified
from devlint.project.resolve import callee, class_of, constant, is_none, leaves
from devlint.torch_api import tensors


def is_a_tensor(term: Term) -> bool:
    """Whether it is one wherever it is not None, by its making or its function's interface."""
    found = [value for value in values(term) if not is_none(value.device.source)]
    is_shown = is_moved(term) or all(
        value.is_tensor and not is_a_tensor_only_elsewhere(value, term.guards) for value in found
    )
    return bool(found) and is_shown and not any(map(_may_be_other_data, origins(term)))


def is_always_a_tensor(term: Term) -> bool:
    is_a_gradient = any(last_name(origin) == "grad" for origin in origins(term))
    is_there = not is_a_gradient and not may_be_none(term, term)
    return is_there and _is_shown_in_every_run(term, term, set())


def _is_shown_in_every_run(term: Term, at: Term, asked: set[Term]) -> bool:
    """The model takes one use as a tensor for all paths. A run that skips it may have an array."""
    held = term.value if isinstance(term, Name) and term.value else term
    return is_a_tensor(term) and (
        _is_always_used_as_one(held, at)
        or all(_is_shown(origin, at, asked) for origin in origins(term) if origin.run is at.run)
    )


def _is_always_used_as_one(held: Term, at: Term) -> bool:
    uses = uses_as_a_tensor(held)
    return any(always_passes(at, use) and not _may_be_of_a_frame(use) for use in uses)


def _is_shown(origin: Term, at: Term, asked: set[Term]) -> bool:
    if origin in asked or is_none(origin):
        return True  # What a loop makes of a tensor is one too.
    if _is_always_used_as_one(origin, at):
        return True
    if inputs := _takes_its_type_from(origin):
        asked.add(origin)
        is_shown = any(_is_shown_in_every_run(given, at, asked) for given in inputs)
        if not is_shown:
            asked.discard(origin)
        return is_shown
    return not uses_as_a_tensor(origin) or is_made_as_a_tensor(origin)


def _takes_its_type_from(made: Term) -> list[Term]:
    """The operands of what arrays and numbers can do too."""
    if isinstance(made, Operation):
        return list(made.operands)
    if isinstance(made, Call):
        operands = operands_of(made)
        return list(operands.terms[:1]) if operands and not operands.only_tensors else []
    is_part = isinstance(made, Item | Element) or last_name(made) in tensors.TENSOR_VIEWS
    return [whole for whole in made.parts[:1] if is_part and is_tensor(whole)]


def _may_be_of_a_frame(read: Term) -> bool:
    is_shared = any(last_name(user) in tensors.ALSO_ON_FRAMES for user in users(read))
    return is_shared and read.run.module.code_has("pandas")


def _may_be_other_data(origin: Term) -> bool:
    if class_of(origin):
        return True  # Its `to` and its operators are its own.
    if isinstance(origin, Param):
        has_plain_default = isinstance(origin.default, Const | Collection)
        return origin in _asked_for_their_type(origin.run) or (
            has_plain_default and not is_none(origin.default)
        )
    if self_attribute(origin):
        # Another file may assign it, unless torch guards it as a parameter or a buffer.
        owner = owner_of(origin.run)
        return owner is None or not is_module_class(owner)
    if isinstance(origin, Call):
        is_plain = api(origin).startswith("numpy.") or origin.method in ("numpy", "item", "tolist")
        # Python's `sum` of no tensors is 0.
        return is_plain or api(origin) == "sum" or _may_give_several(origin)
    if isinstance(origin, Item) and isinstance(whole := identity(origin.base), Call):
        # An LSTM's state is a pair.
        return _is_recurrent(whole) and constant(origin.key) != 0
    return isinstance(origin, Collection | Const) and not is_none(origin)


def _may_give_several(call: Call) -> bool:
    name = api(call).rpartition(".")[2] or call.method
    if name in tensors.GIVE_SEVERAL_ALONG_A_DIMENSION:
        along = call.argument(1 if api(call) else 0, "dim")
        return along is not None and not is_tensor(along)
    target = callee(call) if not api(call) else None
    results = target.function.run.returns if target and not target.constructs else []
    is_packed = any(isinstance(leaf, Collection) for result in results for leaf in leaves(result))
    return name in tensors.GIVE_SEVERAL or is_packed or _is_recurrent(call)


def _is_recurrent(call: Call) -> bool:
    layers = (value.made_by for value in values(call.function))
    return any(built and api(built) in tensors.RECURRENT_LAYERS for built in layers)


@remembered
def _asked_for_their_type(run: Run) -> set[Term]:
    asked = (
        call
        for call in run.calls
        if api(call) in tensors.TYPE_TESTS
        if not any(call in written_parts(guard.test) for guard in run.raising)
    )
    return {leaf for call in asked for leaf in leaves(call.argument(0), 0)}


def may_have_no_dimensions(term: Term) -> bool:
    """Whether anything in sight shows a number or a 0-dim tensor, which may stay on the CPU."""
    found = (term, *(origins(term) if isinstance(term, Name) else ()))
    return any(map(_is_shaped_like_a_scalar, found)) or any(
        value.has_dimensions is False
        or (value.kind is Kind.NUMBER and not is_none(value.device.source))
        for each in found
        for value in values(each)
    )


def _is_shaped_like_a_scalar(made: Term) -> bool:
    """As `torch.as_tensor(number)` and `torch.ones(scalar.shape)` are, also once they are moved."""
    while isinstance(made, Call) and made.receiver and made.method in tensors.MOVES:
        made = made.receiver
    first = made.argument(0) if isinstance(made, Call) else None
    if first is None or not isinstance(made, Call):
        return False
    if api(made) in tensors.SHAPED_FACTORIES and last_name(first) == "shape" and first.parts:
        first = first.parts[0]
    elif api(made) not in tensors.DATA_FACTORIES:
        return False
    return any(
        isinstance(each, Const) or any(value.has_dimensions is False for value in values(each))
        for each in origins(first)
    )


def is_a_device(written: Term) -> bool:
    """Whether an expression that a fix would write cannot raise, and cannot be None."""
    if not all(_is_in_scope(part) for part in written_parts(written) if isinstance(part, Name)):
        return False
    if isinstance(written, Call) and api(written) == "torch.device" and len(written.parts) == 2:
        return is_a_device(written.parts[1])
    if isinstance(written, Attribute) and written.name == "device":
        holder = written.base
        if not (self_attribute(written) or written.value or is_configuration(holder)):
            if isinstance(holder, Call) or (
                last_name(holder) == "weight" and not _is_operand(holder)
            ):
                # These fail in replicas, in TorchScript and once a layer is quantized.
                return False
            return is_always_a_tensor(holder) or any(
                _is_read_alike(written, t) for t in written.run.terms
            )
    if not all(map(_is_present, written_parts(written))):
        return False
    is_optional = describe_spec(written, "").may_be_none
    return not is_optional and not any(map(_may_be_left_open, origins(written)))


def _is_present(field: Term) -> bool:
    """Whether an attribute or a key of some settings is there, whoever calls and with what."""
    if not isinstance(field, Attribute | Item) or qualified(field) or sources(field):
        return True
    if is_self(field.base) or any(_is_read_alike(field, term) for term in field.run.terms):
        return True
    is_declared = not field.run.module.code_has("add_subparsers")
    return is_declared and not any(
        isinstance(origin, Param) and not arguments(origin) for origin in origins(field.base)
    )


def _is_operand(holder: Term) -> bool:
    """Whether the same statement already computes with it."""
    return any(
        path_of(operand) == path_of(holder)
        for term in holder.run.terms
        if term.point.statement is holder.point.statement and term.guards == holder.guards
        if (operands := operands_of(term))
        for operand in operands.terms
    )


def _is_read_alike(written: Attribute | Item, other: Term) -> bool:
    """Whether the body reads the same field of the same object whenever it gets here."""
    return (
        isinstance(other, Attribute | Item)
        and path_of(other) == path_of(written)
        and other not in other.run.targets
        and not beyond(other.guards, written.guards)
        and identity(other.base) == identity(written.base)
    )


def _may_be_left_open(origin: Term) -> bool:
    """A device that the file passes as None, or reads with no fallback."""
    if isinstance(origin, Call) and holder_of(origin) and option_at(origin):
        return len(origin.arguments) < (2 if origin.method else 3)
    if not isinstance(origin, Param) or is_none(origin.default):
        return False  # `describe_spec` knows whether a test rules out the default.
    return any(
        given is not None and describe_spec(given, "").may_be_none
        for _, given in arguments(origin) or ()
    )


def _is_in_scope(name: Name) -> bool:
    """A global that is new to a function may be unbound for importers, and does not script."""
    run, function = name.run, name.run.function
    outer = outer_value(name) if name.value is None else None
    if function is None or outer is None or outer.run.function or qualified(name):
        return True
    if any(isinstance(term, Name) and term.id == name.id for term in run.terms):
        return True
    owner = owner_of(run)
    may_be_scripted = (owner and is_module_class(owner)) or run.module.code_has("jit")
    sides = list(branches(outer))
    return not may_be_scripted and not any(
        isinstance(side, Unbound) or is_script_only(side) for side in sides
    )
