"""Which arguments of an operation are its tensor operands, and how they may mix."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace

from devlint.devices.operations.arguments import Bound, fitting, overloads_at
from devlint.devices.operations.dimensions import Shape, shape_of
from devlint.ir.memo import remembered
from devlint.ir.terms import Call, Changed, Collection, Const, Operation, Term
from devlint.project.names import api
from devlint.project.resolve import constant, is_none, only
from devlint.torch_api import signatures, tensors
from devlint.torch_api.signatures import layers, operators
from devlint.torch_api.signatures.notation import Parameter

_NONE: frozenset[Term] = frozenset()


@dataclass(frozen=True)
class Operands:
    terms: tuple[Term, ...]
    """They must share a device, and the result is there too. The receiver or input is first."""
    shape: Shape
    only_tensors: bool = False
    """The result is certainly a tensor: NumPy and Python have no such operation."""
    strict: bool = False
    """Even a CPU tensor without dimensions is refused, unless `takes_scalar` says otherwise."""
    joins: bool = False
    """The one term is a list of the operands, and what is said of it holds for its items."""
    in_place: bool = False
    """The first operand is written to."""
    gives_several: bool = False
    """The result is a tuple of tensors."""
    lenient: frozenset[Term] = _NONE
    """The terms that may be CPU tensors without dimensions."""
    written: frozenset[Term] = _NONE
    tensors: frozenset[Term] = _NONE
    """The terms that can be nothing else."""

    def result_dimensions(self, given: list[bool | None]) -> bool | None:
        """Whether the result has dimensions, from whether each operand has."""
        if self.shape == "same":
            return True if True in given else None if None in given else False
        return {"dimensions": True, "scalar": False, "unknown": None}[self.shape]

    def takes_scalar(self, term: Term) -> bool | None:
        """Whether it may be a CPU tensor without dimensions. None leaves that to `strict`."""
        return False if term in self.written else term in self.lenient or None

    def must_be_tensor(self, term: Term) -> bool:
        """Whether torch refuses a plain number or an array in its place."""
        return term in self.tensors


@remembered
def operands_of(term: Term) -> Operands | None:
    if isinstance(term, Operation):
        return _operator(term) if term.operator in operators.OPERATORS else None
    if not isinstance(term, Call):
        return None
    found = overloads_at(term)
    return _call(term, found) if found else None if api(term) else _layer(term)


def is_anothers_method(call: Call) -> bool:
    """A tensor's `gather` takes a dimension and an index, unlike that of a group of processes."""
    return call.method == "gather" and not api(call) and not overloads_at(call)


def _operator(term: Operation) -> Operands:
    is_product = term.operator == "@"
    return Operands(
        term.operands,
        "unknown" if is_product else "same",
        strict=is_product,
        in_place=term.in_place,
        written=frozenset(term.operands[:1]) if term.in_place else _NONE,
    )


def _call(call: Call, found: list[Bound]) -> Operands | None:
    bound, name = found[0], api(call)
    if not bound.operands or _may_name_a_device(call, bound):
        return None
    is_torch = name.startswith("torch.") if name else _is_only_on_tensors(call)
    operands = _declared(bound, name, is_torch=is_torch)
    # Where overloads differ in whether an argument is a tensor, only what all of them say holds.
    for other in found[1:]:
        kept = {term for _, term in other.operands}
        doubtful = {term for term in operands.terms if term not in kept and not _is_tensor(term)}
        if doubtful:
            operands = replace(
                operands,
                shape=operands.shape if shape_of(other) == operands.shape else "unknown",
                lenient=operands.lenient | doubtful,
                tensors=operands.tensors - doubtful,
            )
    if (name or call.method or "").endswith("_"):
        operands = replace(operands, in_place=True, written=frozenset(operands.terms[:1]))
    if out := bound.get("out"):
        operands = _with_outputs(operands, _items(out))
    if bound.signature.result == "none" or name in layers.GIVE_A_PACKED_SEQUENCE:
        operands = replace(operands, only_tensors=False)
    return operands if bound.signature.result != "none" or operands.terms[1:] else None


def _declared(bound: Bound, name: str, *, is_torch: bool) -> Operands:
    given = bound.operands
    first, whole = given[0]
    joins = len(given) == 1 and _is_a_list(first, whole, bound)
    if name in layers.FOLLOW_THE_FIRST_ITEM and (head := _items(whole)[0]) is not whole:
        given, joins = [(first._replace(is_list=False), head)], False
    elif not joins:
        given = [(p, item) for p, term in given for item in (_items(term) if p.is_list else [term])]
    lenient = {term for p, term in given if p.takes_scalar or _has_only_scalars(bound)}
    exact = (term for p, term in given if joins or not (p.is_list or p.name in bound.unpacked))
    numbers = {term for p, term in given if p.takes_number}
    asked = (constant(bound.get(keyword)) for keyword in operators.ASK_FOR_SEVERAL)
    return Operands(
        tuple(term for _, term in given),
        shape_of(bound),
        only_tensors=is_torch,
        strict=(joins or len(given) > 1) and any(term not in lenient for _, term in given),
        joins=joins,
        gives_several=bound.signature.gives_several or any(asked),
        lenient=frozenset(lenient),
        tensors=frozenset(exact) - numbers if is_torch else _NONE,
    )


def _is_a_list(parameter: Parameter, given: Term, bound: Bound) -> bool:
    """One argument for `*tensors` is a list of them, but an equation may have one operand."""
    if not parameter.is_variadic or parameter.name in bound.unpacked:
        return parameter.is_list or parameter.is_variadic
    return bound.signature.result != "pattern" or isinstance(only(given), Collection | Changed)


def _has_only_scalars(bound: Bound) -> bool:
    """Among tensors without dimensions, `einsum` only multiplies."""
    equation = constant(bound.get("equation", "pattern"))
    return isinstance(equation, str) and re.fullmatch(r"[, ]*(->)? *", equation) is not None


def _items(listed: Term) -> list[Term]:
    is_written = isinstance(listed, Collection) and listed.exact and listed.items
    return list(listed.parts) if is_written else [listed]


def _with_outputs(operands: Operands, outputs: list[Term]) -> Operands:
    inputs = _items(operands.terms[0]) if operands.joins else list(operands.terms)
    if operands.joins and inputs[0] is operands.terms[0]:
        return operands
    return replace(
        operands,
        terms=(*inputs, *outputs),
        joins=False,
        written=operands.written.union(outputs),
        tensors=operands.tensors.union(inputs if operands.joins else ()),
    )


def _may_name_a_device(call: Call, bound: Bound) -> bool:
    name = api(call)
    is_new = name in tensors.LIKE_FACTORIES if name else call.method in tensors.NEW_METHODS
    has_keywords = any(given.star == "**" for given in call.arguments)
    return is_new and (has_keywords or bound.get("device") is not None)


def _is_only_on_tensors(call: Call) -> bool:
    name, first = call.method or "", call.argument(0)
    if name in operators.ALSO_SUBMODULES and first and not isinstance(first, Const):
        return False
    return name in operators.ONLY_ON_TENSORS or (
        name.endswith("_") and name not in tensors.RETURNS_THE_MODULE
    )


def _is_tensor(term: Term) -> bool:
    """Whether the call that made it shows that."""
    made = only(term)
    if not isinstance(made, Call):
        return False
    if not api(made).startswith("torch."):
        return made.method in tensors.MOVES or made.method in operators.ONLY_ON_TENSORS
    found = [bound.signature for bound in overloads_at(made)]
    return bool(found) and not any(each.gives_several or each.result == "none" for each in found)


def _layer(call: Call) -> Operands | None:
    """A call of a loss layer, as that of its function. One that keeps weights may be a network."""
    made = only(call.function)
    built = _unmoved(made)
    if not isinstance(built, Call) or api(built) not in layers.LAYERS:
        return None
    function, positional = layers.LAYERS[api(built)]
    settings = dict(zip(positional, built.positional, strict=False))
    settings |= {given.keyword: given.value for given in built.arguments if given.keyword}
    weights = [settings.get(name) for name in ("weight", "pos_weight")]
    if any(weight and not is_none(weight) for weight in weights) and (
        built is not made or built.run not in (call.run, call.run.module.run) or call.method
    ):
        return None
    found = fitting(signatures.FUNCTIONS[function], call, None)
    if not found or not found[0].operands:
        return None
    kept = {name: [value] for name, value in settings.items() if not is_none(value)}
    is_complete = found[0].is_complete and not built.has_stars
    bound = found[0]._replace(given=kept | found[0].given, is_complete=is_complete)
    return _declared(bound, function, is_torch=True)


def _unmoved(layer: Term | None) -> Term | None:
    seen = set()
    while layer not in seen:
        seen.add(layer)
        if isinstance(layer, Changed):
            layer = only(layer.before)
        elif isinstance(layer, Call) and layer.method in tensors.MOVES:
            layer = only(layer.receiver)
    return layer
