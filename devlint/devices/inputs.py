"""Which parameters of a function are tensors, by their annotations and their uses."""

from __future__ import annotations

from devlint.devices.devices import Device, Where
from devlint.devices.operations import is_anothers_method, operands_of
from devlint.devices.value import Kind, Value, unplaced
from devlint.ir.terms import (
    Attribute,
    Call,
    Collection,
    Const,
    Guards,
    Item,
    Name,
    Operation,
    Param,
    Run,
    Term,
    remembered,
    written_parts,
)
from devlint.project.classes import is_module_class, self_class
from devlint.project.names import api, last_name, qualified
from devlint.project.resolve import leaves
from devlint.torch_api import tensors, word_set
from devlint.torch_api.words import SCALAR_WORDS, words

_ALSO_ON_OTHER_TYPES = word_set("split sort add index select")
_PLAIN_DATA = word_set("list tuple dict int float str numpy.ndarray")
_ALSO_ON_ARRAYS = word_set("shape dtype")


def parameter_value(param: Param) -> Value:
    device = Device(Where.SAME_AS, param)
    if defined := self_class(param):
        return Value(Kind.MODULE, device) if is_module_class(defined) else unplaced(param)
    spelled = (
        [qualified(part) for part in written_parts(param.annotation)] if param.annotation else []
    )
    containers = any(
        name.lower().rpartition(".")[2]
        in ("list", "dict", "tuple", "sequence", "callable", "ndarray", "int", "float")
        for name in spelled
    )
    if not containers and any(name in tensors.TENSOR_TYPES for name in spelled):
        return Value(Kind.TENSOR, device)
    if any(name in tensors.MODULE for name in spelled) and not containers:
        return Value(Kind.MODULE, device)
    named = {name.rpartition(".")[2] for name in spelled} - {"", "Optional", "Union"}
    if param.name not in param.run.params:
        return unplaced(param)  # `*args` or `**kwargs`.
    if (named and named <= {"int", "float", "bool", "str"}) or (
        isinstance(param.default, Const) and param.default.value is not None
    ):
        return unplaced(param, Kind.NUMBER)
    return Value(
        Kind.TENSOR if param in used_as_tensors(param.run) and not containers else Kind.MAYBE,
        device,
    )


@remembered
def used_as_tensors(run: Run) -> set[Term]:
    """The values on which the body does something that only a tensor allows."""
    in_step = is_network_step(run)
    telling = tensors.TENSOR_ONLY - {"float"} | {"size"}
    properties = tensors.TENSOR_PROPERTIES | (_ALSO_ON_ARRAYS | {"device"} if in_step else set())
    arrays = _later_inputs_of_numpy(run) if in_step else set()
    used: list[Term | None] = [
        t.base
        for t in run.terms
        if isinstance(t, Attribute) and t.name in properties
        if t.name != "device" or isinstance(_whole_of(t.base), Param)
        if t.name not in _ALSO_ON_ARRAYS or _whole_of(t.base) not in arrays
    ]
    for call in run.calls:
        if is_anothers_method(call):
            continue
        name, operands = api(call), operands_of(call)
        is_operation = operands is not None and call.method not in _ALSO_ON_OTHER_TYPES
        is_reshape = call.method == "view" and len(call.arguments) > 1
        if not name and (call.method in telling or is_reshape or (in_step and is_operation)):
            used.append(call.receiver)
        if name in tensors.LIKE_FACTORIES:
            used.append(call.argument(0, "input"))
        if not operands or not operands.only_tensors or operands.joins:
            continue
        if name and name.rpartition(".")[2] not in tensors.NUMBER_FIRST:
            used += operands.terms[:1]
        if operands.strict and (call.method or "") not in ("scatter", "scatter_", "einsum"):
            used += [t for t in operands.terms if not words(last_name(t)) & SCALAR_WORDS - {"t"}]
    found = {root for term in used if (root := _whole_of(term))}
    if in_step and len(run.params) > 1:
        found |= _forward_inputs(run)
    return found


def _later_inputs_of_numpy(run: Run) -> set[Term | None]:
    """After its first input, `forward` may be given arrays, which have a shape as well."""
    given = {_whole_of(call.argument(0)) for call in run.calls if api(call).startswith("numpy.")}
    return given.intersection(list(run.params.values())[2:])


@remembered
def counts(run: Run) -> set[Term | None]:
    """The results of the project's helpers that the body counts up to, and so takes for numbers."""
    limits = (call.argument(0) for call in run.calls if api(call) in ("torch.arange", "range"))
    held = (limit.value for limit in limits if isinstance(limit, Name))
    return {call for call in held if isinstance(call, Call) and not (api(call) or call.receiver)}


def is_network_step(run: Run) -> bool:
    return run.function is not None and run.function.name in tensors.NETWORK_STEPS


def _whole_of(term: Term | None) -> Term | None:
    """The value that a variable holds, or that it is a slice of."""
    while isinstance(term, Name | Item):
        is_slice = isinstance(term, Item) and not isinstance(term.key, Const)
        if isinstance(term, Item) and term.unpacked and term.value is None:
            break
        term = term.base if isinstance(term, Item) and is_slice else term.value
    return term


def _forward_inputs(run: Run) -> set[Term]:
    """The first input of `forward` is a tensor if it is used in arithmetic, as is an index."""
    first = list(run.params.values())[1]
    in_arithmetic = any(
        _whole_of(operand) is first
        for term in run.terms
        if isinstance(term, Operation) and term.operator in ("+", "-", "*", "/", "@")
        for operand in term.operands
    )
    per_sample = {
        key
        for term in run.terms
        if isinstance(term, Attribute)
        and term.name in ("unsqueeze", "view", "reshape")
        and isinstance(term.base, Item)
        if (key := _whole_of(term.base.key)) and isinstance(key, Param)
    }
    return per_sample | (
        {first} if in_arithmetic and not words(last_name(first)) & SCALAR_WORDS else set()
    )


def is_tested_as_no_tensor(leaf: Term, guards: Guards) -> bool:
    """Whether a value gets past the guards only if it is not a tensor."""
    for test, holds, _ in guards:
        while isinstance(test, Operation) and test.operator == "not":
            test, holds = test.operands[0], not holds
        is_denial = isinstance(test, Operation) and test.operator in ("!=", "is not")
        if holds is is_denial and leaf in leaves(_asked_for_a_tensor(test)):
            return True
        if holds and all(_asks_for_plain_data(side, leaf) for side in leaves(test, 0) or [test]):
            return True
    return False


def _asks_for_plain_data(test: Term, leaf: Term) -> bool:
    """Whether a test holds only if the value is a list, a number or an array."""
    if not isinstance(test, Call) or api(test) != "isinstance" or len(test.positional) != 2:
        return False
    asked, kinds = test.positional
    listed = kinds.items if isinstance(kinds, Collection) else (kinds,)
    return leaf in leaves(asked) and all(qualified(kind) in _PLAIN_DATA for kind in listed)


def _asked_for_a_tensor(test: Term) -> Term | None:
    """The `x` of `isinstance(x, Tensor)`, `is_tensor(x)` or a comparison of `type(x)`."""
    if isinstance(test, Operation) and test.operator in ("==", "is", "!=", "is not"):
        asked, kind = test.operands
        is_of_type = isinstance(asked, Call) and api(asked) == "type"
        return asked.parts[-1] if is_of_type and qualified(kind) == "torch.Tensor" else None
    if not isinstance(test, Call) or not test.positional:
        return None
    kinds = {qualified(part) for part in written_parts(test.positional[-1])}
    is_of_class = api(test) == "isinstance" and kinds & tensors.CLASSES_OF_EVERY_TENSOR
    return test.positional[0] if is_of_class or api(test) == "torch.is_tensor" else None
