"""What a function's inputs are, by their annotations and by how the body uses them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from devlint.devices.conditions import compatible
from devlint.devices.devices import Device, Where
from devlint.devices.loaders import batches, runs_in_a_loader
from devlint.devices.operations import operands_of
from devlint.devices.value import Kind, Value, container, unplaced
from devlint.ir.memo import remembered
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
    path_of,
    written_parts,
)
from devlint.ir.uses import users
from devlint.project.classes import is_module_class, self_class
from devlint.project.names import api, last_name, qualified
from devlint.project.resolve import inlined, is_none, leaves
from devlint.torch_api import tensors, word_set
from devlint.torch_api.frameworks import DATA_LOADERS
from devlint.torch_api.words import SCALAR_WORDS, words

_ARRAYS = word_set("numpy.ndarray numpy.typing.NDArray PIL.Image.Image")
_PLAIN_DATA = _ARRAYS | word_set("list tuple dict int float str torch.nn.utils.rnn.PackedSequence")
_NUMBERS = word_set("int float bool str")
_UNIONS = word_set("Optional Union")
_ALSO_ON_ARRAYS = word_set("shape dtype device")
_ALSO_ON_OTHER_TYPES = word_set("split sort add index select")
_ARITHMETIC = word_set("+ - * / @")


def parameter_value(param: Param) -> Value:
    run = param.run
    given = Value(Kind.MAYBE, Device(Where.SAME_AS, param), is_input=True)
    if defined := self_class(param):
        return replace(given, kind=Kind.MODULE) if is_module_class(defined) else given
    if param.name not in run.params:
        return replace(given, is_input=False, is_guess=True)  # `*args` or `**kwargs`.
    spelled = _alternatives(param.annotation)
    if spelled & DATA_LOADERS and spelled <= DATA_LOADERS:
        return container(param, [batches(param, Kind.MAYBE)])
    kind = declared_kind(param.annotation)
    if kind is Kind.MAYBE and isinstance(param.default, Const) and not is_none(param.default):
        kind = Kind.NUMBER
    if kind in (Kind.NUMBER, Kind.ARRAY):
        return unplaced(param, kind)
    if runs_in_a_loader(run):
        return Value(kind, Device(Where.CPU, param))
    return replace(given, kind=kind)


def declared_kind(annotation: Term | None) -> Kind:
    spelled = _alternatives(annotation)
    for kind, names in (
        (Kind.TENSOR, tensors.TENSOR_TYPES),
        (Kind.MODULE, tensors.MODULE),
        (Kind.NUMBER, _NUMBERS),
        (Kind.ARRAY, _ARRAYS),
    ):
        if spelled and spelled <= names:
            return kind
    return Kind.MAYBE


def holds_tensors(annotation: Term | None) -> bool:
    """Whether it is that of a list, a tuple or a dict of nothing but tensors."""
    if not isinstance(annotation, Item):
        return False
    inside = annotation.key
    listed = inside.items if isinstance(inside, Collection) else (inside,)
    if last_name(annotation.base) in _UNIONS:
        return all(holds_tensors(each) or is_none(each) for each in listed)
    kinds = [declared_kind(each) for each in listed if type(each) is not Term]
    is_mapping = last_name(annotation.base).lower() in ("dict", "mapping")
    return set(kinds[is_mapping:]) == {Kind.TENSOR}


def _alternatives(annotation: Term | None) -> set[str]:
    """The types that an annotation allows, but for None."""
    if annotation is None or is_none(annotation):
        return set()
    if isinstance(annotation, Operation):
        return {name for side in annotation.operands for name in _alternatives(side)}
    if not isinstance(annotation, Item):
        return {annotation.value if isinstance(annotation, Const) else qualified(annotation)}  # type: ignore[arg-type]
    inside = annotation.key
    listed = inside.items if isinstance(inside, Collection) else (inside,)
    if last_name(annotation.base) in _UNIONS:
        return {name for each in listed for name in _alternatives(each)}
    is_wrapper = qualified(annotation.base).startswith(("jaxtyping.", "typing.Annotated"))
    return _alternatives(listed[0] if is_wrapper and listed else annotation.base)


def is_used_as_a_tensor(term: Term) -> bool:
    """Whether the body does something with this value that only a tensor allows."""
    used = _used_as_tensors(term.run)
    return term in used or (isinstance(term, Attribute | Item) and path_of(term) in used)


def uses_as_a_tensor(term: Term) -> list[Term]:
    """The reads of this value at which the body does that."""
    used = _used_as_tensors(term.run)
    by_path = used.get(path_of(term), []) if isinstance(term, Attribute | Item) else []
    return used.get(term, []) + by_path


def is_a_tensor_only_elsewhere(value: Value, guards: Guards) -> bool:
    """Whether all that shows its input to be a tensor is on other paths, so it may be an array."""
    param = value.device.source
    if not isinstance(param, Param) or value.device.where is not Where.SAME_AS:
        return False
    uses = _used_as_tensors(param.run).get(param)
    if not uses or declared_kind(param.annotation) is Kind.TENSOR:
        return False
    return not any(compatible(use.guards, guards) for use in uses)


@remembered
def _used_as_tensors(run: Run) -> dict[object, list[Term]]:
    """The reads that show it, by the value and by its path."""
    in_step = is_network_step(run)
    inputs = list(run.params.values())[1:]
    arrays = {_whole(call.argument(0)) for call in run.calls if api(call).startswith("numpy.")}
    used: list[Term | None] = []
    for term in run.terms:
        if isinstance(term, Attribute):
            is_telling = in_step and term.name in _ALSO_ON_ARRAYS and _whole(term.base) in inputs
            if term.name in tensors.TENSOR_PROPERTIES or (
                is_telling and _whole(term.base) not in arrays.intersection(inputs[1:])
            ):
                used.append(term.base)
        elif isinstance(term, Operation) and in_step and term.operator in _ARITHMETIC:
            # A later input of `forward` may as well be a number.
            first = [each for each in inputs[:1] if words(last_name(each)).isdisjoint(SCALAR_WORDS)]
            used += [side for side in term.operands if _whole(side) in first]
        elif isinstance(term, Call):
            used += _tensor_arguments(term, in_step)
    found: dict[object, list[Term]] = {}
    for read in filter(None, used):
        whole = _whole(read)
        for key in filter(None, (whole, whole and not isinstance(whole, Name) and path_of(whole))):
            found.setdefault(key, []).append(read)
    return found


def _tensor_arguments(call: Call, in_step: bool) -> list[Term | None]:
    operands, method = operands_of(call), call.method
    found: list[Term | None] = []
    if operands and not operands.joins:
        found += [term for term in operands.terms if operands.must_be_tensor(term)]
    if api(call) in tensors.LIKE_FACTORIES:
        found.append(call.argument(0, "input"))
    dtype = call.argument(None, "dtype") if api(call).startswith("torch.") else None
    if isinstance(dtype, Attribute) and dtype.name == "dtype" and _is_measured(dtype.base):
        found.append(dtype.base)  # Torch refuses the dtype of an array.
    if api(call) or (method == "gather" and not operands):
        return found
    is_telling = method in tensors.TENSOR_ONLY - {"float"} or method == "size"
    is_reshape = method == "view" and len(call.arguments) > 1
    if is_telling or is_reshape or (in_step and operands and method not in _ALSO_ON_OTHER_TYPES):
        found.append(call.receiver)
    return found


def _is_measured(held: Term) -> bool:
    """A pretrained model has a dtype too, but no shape."""
    reads = (read for read in users(_whole(held) or held) for read in users(read))
    return any(isinstance(read, Attribute) and read.name in ("shape", "ndim") for read in reads)


def is_network_step(run: Run) -> bool:
    return run.function is not None and run.function.name in tensors.NETWORK_STEPS


def _whole(term: Term | None) -> Term | None:
    """The value that a variable holds, or that it is a slice of."""
    while True:
        if isinstance(term, Item) and isinstance(term.key, Collection):
            term = term.base
        elif isinstance(term, Name | Attribute | Item) and term.value is not None:
            term = term.value
        else:
            return term


def is_tested_as_no_tensor(held: Term, guards: Guards) -> bool:
    """Whether what a variable holds gets past the guards only if it is not a tensor."""
    return any(held in _no_tensors(test, holds) for test, holds, _ in guards)


@remembered
def _no_tensors(test: Term, holds: bool) -> frozenset[Term]:
    if isinstance(test, Name) and test.value:
        return _no_tensors(test.value, holds)
    if isinstance(test, Call) and (helper := inlined(test, 0)) and len(helper.returns) == 1:
        return _no_tensors(helper.returns[0], holds)
    if isinstance(test, Operation) and test.operator == "not":
        return _no_tensors(test.operands[0], not holds)
    if isinstance(test, Operation) and test.operator in ("and", "or"):
        first, second = (_no_tensors(side, holds) for side in test.operands)
        return first | second if (test.operator == "and") == holds else first & second
    is_denial = isinstance(test, Operation) and test.operator in ("!=", "is not")
    asked = (
        asked_for_a_tensor(test)
        if holds is is_denial
        else _asked_for_plain_data(test)
        if holds
        else None
    )
    held = getattr(asked, "value", None)
    while isinstance(held, Name) and held.run is not test.run and held.value:
        held = held.value  # The argument of a helper that makes the test.
    return frozenset({held, *leaves(held, 0)}) if isinstance(held, Term) else frozenset()


def _asked_for_plain_data(test: Term) -> Term | None:
    """The `x` of a test that holds only if `x` is a list, a number or an array."""
    return test.positional[0] if isinstance(test, Call) and _asks_for(test, _PLAIN_DATA) else None


def _asks_for(test: Call, classes: frozenset[str]) -> bool:
    if api(test) != "isinstance" or len(test.positional) != 2:
        return False
    kinds = test.positional[1]
    listed = kinds.items if isinstance(kinds, Collection) else (kinds,)
    return all(qualified(kind) in classes for kind in listed)


def asked_for_a_tensor(test: Term) -> Term | None:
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


def asked_to_be_arrays(test: Term, holds: bool) -> Iterator[Term]:
    """What that outcome of a test shows to be an array or an image, or at least no tensor."""
    if isinstance(test, Operation) and test.operator == "not":
        yield from asked_to_be_arrays(test.operands[0], not holds)
    elif isinstance(test, Operation) and test.operator == ("and" if holds else "or"):
        yield from (asked for side in test.operands for asked in asked_to_be_arrays(side, holds))
    elif isinstance(test, Call) and not holds:
        yield from filter(None, [asked_for_a_tensor(test)])
    elif isinstance(test, Call) and _asks_for(test, _ARRAYS):
        yield test.positional[0]
