"""The calls that need a tensor on the CPU, or that give something other than a tensor."""

from __future__ import annotations

from devlint.devices.operations.arguments import Bound, fitting, overloads_at
from devlint.ir.memo import remembered
from devlint.ir.terms import Attribute, Call, Element, Item, Param, Term
from devlint.project.names import api, qualified
from devlint.project.resolve import constant, only
from devlint.torch_api.signatures import libraries

_MAX_STEPS = 6


@remembered
def numpy_inputs(term: Term) -> list[Term]:
    """What a call converts to NumPy arrays."""
    if not isinstance(term, Call):
        return []
    is_plot = term.method in libraries.AXES_METHODS and _is_axes(term.receiver)
    found = fitting(libraries.AXES_METHODS[term.method or ""], term, None) if is_plot else None
    found = found or overloads_at(term)
    if term.method == "numpy" and found:
        force = found[0].get("force")
        if term.has_stars or (force and constant(force) is not False):
            return []
    converted = _needing("numpy", found)
    if api(term) in libraries.SAVE_THEIR_KEYWORDS:
        converted += [a.value for a in term.arguments if a.keyword not in (None, "file")]
    return converted


def cpu_inputs(term: Term) -> list[Term]:
    """The other arguments that torch refuses on a GPU."""
    return _needing("cpu", overloads_at(term)) if isinstance(term, Call) else []


def gives_no_tensor(call: Call) -> bool:
    name = api(call)
    if name.startswith(libraries.GIVE_NUMBERS):
        return name != "math.prod"
    return any(bound.signature.result == "none" for bound in overloads_at(call))


def _needing(place: str, found: list[Bound]) -> list[Term]:
    return [
        given
        for bound in found[:1]
        for parameter in bound.signature.parameters
        if parameter.needs == place
        for given in bound.given.get(parameter.name, ())
        if constant(given) is None
    ]


def _is_axes(term: Term | None) -> bool:
    """Whether it is declared as Matplotlib's axes, or is taken from what makes them."""
    for _ in range(_MAX_STEPS):
        term = only(term)
        if isinstance(term, Param):
            return qualified(term.annotation) in libraries.AXES_CLASSES
        if isinstance(term, Call) and (api(term) or term.method in libraries.FIGURE_METHODS):
            return not api(term) or api(term) in libraries.GIVE_AXES
        if isinstance(term, Call) and term.method in ("flatten", "ravel", "reshape"):
            term = term.receiver
        elif isinstance(term, Item | Element) or (
            isinstance(term, Attribute) and term.name == "flat"
        ):
            term = term.parts[0]
        else:
            return False
    return False
