"""Whether the result of a call has dimensions, as far as its arguments show."""

from __future__ import annotations

from typing import Literal

from devlint.devices.operations.arguments import Bound, overloads_at
from devlint.ir.terms import Attribute, Call, Changed, Collection, Const, Operation, Term
from devlint.project.names import api, last_name, qualified
from devlint.project.resolve import constant, leaves, only
from devlint.torch_api.signatures import libraries
from devlint.torch_api.tensors import TO_NUMPY

Shape = Literal["same", "dimensions", "scalar", "unknown"]
_FIXED: dict[str, Shape] = {
    "same": "same",
    "along": "dimensions",
    "dimensions": "dimensions",
    "scalar": "scalar",
}
_MAX_STEPS = 4


def factory_dimensions(call: Call) -> bool | None:
    """Whether what `torch.zeros`, `torch.tensor` or the like makes has dimensions, if known."""
    found = overloads_at(call)
    return {"dimensions": True, "scalar": False}.get(shape_of(found[0])) if found else None


def shape_of(bound: Bound, steps: int = _MAX_STEPS) -> Shape:
    match bound.signature.result:
        case "reduced" | "dropped":
            return _reduced(bound)
        case "sized":
            return _sized(bound, steps)
        case "tiled":
            counts = bound.get("dims", "repeats")
            return "same" if _size(counts, steps) == "scalar" else "dimensions"
        case "like":
            return "scalar" if _is_scalar(bound.get("other"), steps) else "dimensions"
        case "data":
            return _data(bound.get("data", "obj"), steps)
        case "array":
            return "scalar" if _data(bound.get("ndarray"), steps) == "scalar" else "dimensions"
        case "loss":
            return _loss(bound)
        case "pattern":
            return _pattern(bound)
    return _FIXED.get(bound.signature.result, "unknown")


def _reduced(bound: Bound) -> Shape:
    keeps, along = bound.get("keepdim"), bound.get("dim")
    if constant(keeps) is True:
        return "same"
    default = next((p.default for p in bound.signature.parameters if p.name == "dim"), None)
    if along is None and default is None:
        is_whole = bound.is_complete and (keeps is None or constant(keeps) is False)
        return "scalar" if is_whole and bound.signature.result == "reduced" else "unknown"
    listed = only(along)
    if isinstance(listed, Collection):
        dims = list(map(constant, listed.items)) if listed.exact else []
    else:
        dims = [constant(along) if along else default if bound.is_complete else None]
    ranks = [dim + 1 if dim >= 0 else -dim for dim in dims if type(dim) is int]
    return "dimensions" if max(ranks, default=0) > len(dims) else "unknown"


def _sized(bound: Bound, steps: int) -> Shape:
    """A size that is out of sight is taken not to be empty."""
    sizes = bound.given.get("size") or bound.given.get("shape") or []
    if len(sizes) != 1:
        return "dimensions" if sizes or not bound.is_complete else "unknown"
    if qualified(sizes[0]).startswith("torch.") or last_name(sizes[0]).endswith("dtype"):
        return "same"  # `view` also takes a dtype.
    return _size(sizes[0], steps)


def _size(size: Term | None, steps: int) -> Shape:
    empty = [_is_empty(leaf, steps) for leaf in leaves(size)]
    return "dimensions" if not any(empty) else "scalar" if all(empty) else "unknown"


def _is_empty(size: Term, steps: int) -> bool:
    if isinstance(size, Call) and api(size) in ("torch.Size", "tuple", "list"):
        given = size.argument(0)
        return not size.arguments or (steps > 0 and _size(given, steps - 1) == "scalar")
    read = size.function if isinstance(size, Call) and not size.arguments else size
    if isinstance(read, Attribute) and read.name in ("shape", "size"):
        return _is_scalar(read.base, steps)
    return isinstance(size, Collection) and size.exact and not size.items


def _is_scalar(tensor: Term | None, steps: int) -> bool:
    made = only(tensor) if steps else None
    found = overloads_at(made) if isinstance(made, Call) else []
    return bool(found) and shape_of(found[0], steps - 1) == "scalar"


def _data(data: Term | None, steps: int) -> Shape:
    found = {_datum(leaf, steps - 1) for leaf in leaves(data)} if steps else set()
    return found.pop() if len(found) == 1 else "unknown"


def _datum(data: Term, steps: int) -> Shape:
    if isinstance(data, Collection):
        return "dimensions"
    if isinstance(data, Changed):
        return "dimensions" if isinstance(data.change, Call) else _data(data.before, steps)
    if isinstance(data, Operation) and data.operator in ("+", "-", "*", "/", "//", "**"):
        sides = {_data(operand, steps) for operand in data.operands}
        if "dimensions" in sides:
            return "dimensions"
        return "scalar" if sides == {"scalar"} else "unknown"
    if not isinstance(data, Call):
        return "scalar" if isinstance(data, Const) else "unknown"
    name = api(data)
    if name in TO_NUMPY:
        return _data(data.argument(0), steps)
    if name in libraries.SIZED_ARRAYS:
        return _size(data.argument(0, "shape"), steps)
    if name in libraries.GIVE_A_NUMBER or (data.method == "item" and not name):
        return "scalar"
    return "dimensions" if name in libraries.GIVE_A_SEQUENCE else "unknown"


def _loss(bound: Bound) -> Shape:
    reduction = bound.get("reduction")
    if bound.get("reduce") or (reduction is None and not bound.is_complete):
        return "unknown"
    is_reduced = reduction is None or constant(reduction) in ("mean", "sum", "batchmean")
    return "scalar" if is_reduced else "unknown"


def _pattern(bound: Bound) -> Shape:
    _, arrow, result = str(constant(bound.get("equation", "pattern"))).partition("->")
    if not arrow or result.strip() == "...":
        return "unknown"
    return "dimensions" if result.strip() else "scalar"
