"""The shape of a torch operation: which arguments are its tensor operands, and how they may mix."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Literal

from devlint.ir.terms import Call, Collection, Const, Operation, Term, remembered
from devlint.project.names import api, qualified
from devlint.torch_api import tensors, word_set

_TENSOR_KEYWORDS = word_set(
    "input other mask index src source target weight bias mat2 condition "
    "attn_mask pos_weight tensors"
)
_UNARY = (
    tensors.SAME_SHAPE
    | tensors.ADDS_DIMENSIONS
    | tensors.REDUCTIONS
    | tensors.MAY_DROP_DIMENSIONS
    | tensors.SPLITS
)


@dataclass(frozen=True)
class Operands:
    terms: tuple[Term, ...]
    shape: Literal["same", "dimensions", "scalar", "unknown"]
    only_tensors: bool = False
    """The result is certainly a tensor: NumPy and Python have no such operation."""
    strict: bool = False
    """Even a CPU tensor without dimensions is refused beside GPU operands."""
    joins: bool = False
    """The one term is a list of the operands."""
    in_place: bool = False

    def result_dimensions(self, given: list[bool | None]) -> bool | None:
        if self.shape == "same":
            return True if True in given else None if None in given else False
        return {"dimensions": True, "scalar": False, "unknown": None}[self.shape]


@remembered
def operands_of(term: Term) -> Operands | None:
    if isinstance(term, Operation):
        if term.operator not in tensors.OPERATORS:
            return None
        is_product = term.operator == "@"
        return Operands(
            term.operands,
            "unknown" if is_product else "same",
            strict=is_product,
            in_place=term.in_place,
        )
    if not isinstance(term, Call):
        return None
    package, _, name = api(term).rpartition(".")
    given = [
        argument.value
        for argument in term.arguments
        if not argument.star and (not argument.keyword or argument.keyword in _TENSOR_KEYWORDS)
    ]
    if package == "torch.nn.functional":
        found = _functional(name, given)
        # This one only multiplies, so it may be a CPU tensor without dimensions.
        return (
            replace(found, strict=False) if found and term.argument(None, "pos_weight") else found
        )
    if api(term) == "torch.autograd.grad":
        slots = ((0, "outputs"), (2, "grad_outputs"))
        whole = (term.argument(position, keyword) for position, keyword in slots)
        parts = (p for t in whole if t for p in (t.items if isinstance(t, Collection) else (t,)))
        return Operands(held, "unknown", True, strict=True) if (held := tuple(parts)) else None
    if api(term) in tensors.WINDOWED and given:
        window = filter(None, [term.argument(4, "window")])
        return Operands((given[0], *window), "dimensions", True, strict=True)
    if package == "torch":
        found = _operation(name, given, only_tensors=True)
    elif term.receiver and term.method and not package and not is_anothers_method(term):
        name, given = term.method, [term.receiver, *given]
        found = _operation(name, given, only_tensors=name in tensors.TENSOR_ONLY)
    else:
        return None
    if found and name == "view" and len(given) == 2 and qualified(given[1]).startswith("torch."):
        return replace(found, shape="same")  # It is given a dtype, and not a shape.
    if found and found.shape == "unknown" and _keeps_a_dimension(name, term, given):
        return replace(found, terms=found.terms[:1], shape="dimensions")
    return found


def is_anothers_method(call: Call) -> bool:
    """A tensor's `gather` takes a dimension and an index, unlike that of a group of processes."""
    return call.method == "gather" and len(call.arguments) < 2 and not call.has_stars


def _keeps_a_dimension(name: str, call: Call, given: list[Term]) -> bool:
    """A reduction along a second or later dimension leaves the first."""
    if name not in tensors.REDUCTIONS | tensors.MAY_DROP_DIMENSIONS:
        return name in ("topk", "sort", "chunk", "split")
    along = call.argument(None, "dim") or call.argument(None, "axis")
    if along is None and name not in ("norm", "std", "var") and len(given) > 1:
        along = given[1]
    is_later = isinstance(along, Const) and isinstance(along.value, int) and along.value > 0
    return is_later or getattr(call.argument(None, "keepdim"), "value", None) is True


def _functional(name: str, given: list[Term]) -> Operands | None:
    shape: Literal["unknown", "dimensions"] = (
        "unknown" if "loss" in name or "entropy" in name else "dimensions"
    )
    if name in tensors.FUNCTIONAL_STRICT | tensors.FUNCTIONAL_ELEMENTWISE:
        return Operands(tuple(given), shape, True, strict=name in tensors.FUNCTIONAL_STRICT)
    return (
        Operands(tuple(given[:1]), "same", True) if name in tensors.FUNCTIONAL_SAME_DEVICE else None
    )


def _operation(spelled: str, given: list[Term], *, only_tensors: bool) -> Operands | None:
    name = spelled if spelled in _UNARY else spelled.removesuffix("_")
    in_place = name != spelled
    if not given:
        return None
    if name == "meshgrid" and only_tensors:
        return Operands(tuple(given), "dimensions", True, joins=len(given) == 1)
    if name in tensors.JOINS:
        return (
            Operands(tuple(given[:1]), "dimensions", True, strict=True, joins=True)
            if only_tensors
            else None
        )
    if name in tensors.ELEMENTWISE or (name in ("max", "min") and len(given) == 2 and only_tensors):
        return Operands(
            tuple(given),
            "same" if name in tensors.ELEMENTWISE else "unknown",
            only_tensors,
            in_place=in_place,
        )
    if name in tensors.STRICT:
        terms = tuple(term for at, term in enumerate(given) if at != tensors.FILL_VALUES.get(name))
        return Operands(
            terms,
            "unknown" if name in tensors.MAY_GIVE_A_SCALAR else "dimensions",
            only_tensors,
            strict=True,
        )
    if name in tensors.SAME_SHAPE:
        return Operands((given[0],), "same", only_tensors)
    if name in tensors.ADDS_DIMENSIONS:
        return Operands((given[0],), "dimensions", only_tensors)
    return Operands((given[0],), "unknown", only_tensors) if name in _UNARY else None
