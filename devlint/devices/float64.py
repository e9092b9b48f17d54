"""Which tensors and arrays are float64, and what made them so."""

from __future__ import annotations

from collections.abc import Iterator

from devlint.devices.conditions import Proof, Topic, beyond, proves, topics
from devlint.ir.definitions import Class
from devlint.ir.memo import remembered
from devlint.ir.terms import (
    Attribute,
    Call,
    Changed,
    Collection,
    Const,
    Guard,
    Guards,
    Item,
    Operation,
    Param,
    Term,
    written_parts,
)
from devlint.project.callers import arguments_for
from devlint.project.classes import is_module_class, method_runs
from devlint.project.names import api, definition_of, last_name, qualified
from devlint.project.resolve import bound, constant, contents, leaves, only
from devlint.torch_api import cuda, precision, tensors
from devlint.torch_api.words import DTYPE_WORDS, words

_MAX_STEPS = 10
_ARITHMETIC = ("+", "-", "*", "/", "**", "@")


def may_rule_out_mps(guards: Guards) -> bool:
    """Whether a test on the way asks for the kind of device, or for a dtype."""
    return any(map(_may_rule_out_mps, guards))


def _may_rule_out_mps(guard: Guard) -> bool:
    test = guard.test
    if isinstance(test, Call) and api(test) in cuda.MPS_AVAILABLE:
        return not guard.holds
    if isinstance(test, Call) and api(test) in cuda.AVAILABLE:
        return guard.holds and api(test).startswith("torch.cuda.")
    spelled = [part for leaf in (test, *leaves(test)) for part in written_parts(leaf)]
    is_named = any(words(last_name(part)) & {"mps", "dtype"} for part in spelled)
    is_typed = any(qualified(part).endswith(".float64") for part in spelled)
    return (
        is_named or is_typed or bool(topics(test) & Topic.PLACEMENT) or proves((guard,), Proof.GPU)
    )


def possible(term: Term | None) -> list[Term]:
    """What a term may be where the device is MPS."""
    known = term.guards if term else ()
    return [way.term for way in bound(term) if not may_rule_out_mps(beyond(way.guards, known))]


def dtype_argument(call: Call) -> Term | None:
    if given := call.argument(None, "dtype"):
        return given
    for given in call.positional[:2] if call.method in ("to", "type", "astype") else ():
        is_spelt = any(qualified(leaf).startswith("torch.") for leaf in leaves(given))
        if is_spelt or call.method != "to" or words(last_name(given)) & DTYPE_WORDS:
            return given
    return None


def asks_for_float64(call: Call) -> bool:
    if (call.method == "double" and not api(call)) or api(call) == "torch.DoubleTensor":
        return True
    is_numpys = call.method == "astype" or api(call).startswith("numpy.")
    wanted = precision.NUMPY_FLOAT64 if is_numpys else precision.FLOAT64
    return any(
        (qualified(leaf) or constant(leaf)) in wanted for leaf in possible(dtype_argument(call))
    )


@remembered
def float64_origin(term: Term, steps: int = _MAX_STEPS) -> Call | None:
    """The call that makes a tensor, an array or a module's weights float64, on some path."""
    found = (origin for leaf in possible(term) for origin in _origins(leaf, steps - 1))
    return next(filter(None, found), None) if steps > 0 else None


def _origins(leaf: Term, steps: int) -> Iterator[Call | None]:
    parts: tuple[Term | None, ...] = ()
    if isinstance(leaf, Operation) and leaf.operator in _ARITHMETIC:
        yield _counted_then_scaled(leaf)
        # A float64 number leaves a float32 tensor as it is.
        sides = leaf.operands[:1] if leaf.in_place else leaf.operands
        parts = tuple(side for side in sides if not any(map(_may_be_a_number, leaves(side))))
    elif isinstance(leaf, Item) and not leaf.unpacked and not last_name(leaf):
        parts = (leaf.base,)
    elif isinstance(leaf, Param):
        parts = tuple(given for given in arguments_for(leaf) if not may_rule_out_mps(given.guards))
    elif isinstance(leaf, Attribute) and leaf.name in ("T", "data"):
        parts = (leaf.base,)
    elif isinstance(leaf, Changed):
        is_moved = getattr(leaf.change, "method", None) in tensors.MOVES
        parts = (leaf.change if is_moved else leaf.before,)
    elif isinstance(leaf, Call):
        yield _call_origin(leaf, steps)
    yield from (float64_origin(part, steps) for part in parts if part)


def _may_be_a_number(leaf: Term) -> bool:
    if isinstance(leaf, Item):
        return not any(getattr(part, "kind", "") == "slice" for part in written_parts(leaf.key))
    return isinstance(leaf, Call) and leaf.method in precision.REDUCTIONS


def _counted_then_scaled(product: Operation) -> Call | None:
    """NumPy's integers become float64 by a division, or beside a float."""
    sides = [only(side, 0) for side in product.operands]
    counted = next((s for s in sides if isinstance(s, Call) and api(s) == "numpy.arange"), None)
    is_scaled = product.operator == "/" or any(map(_has_a_float, product.operands))
    return counted if counted and is_scaled and not dtype_argument(counted) else None


def _call_origin(call: Call, steps: int) -> Call | None:
    name, first = api(call), call.argument(0)
    if asks_for_float64(call):
        return call
    position = {**precision.FLOAT64_ARRAYS, **precision.ARRAYS_OF_NUMBERS}.get(name)
    if dtype_argument(call) or call.argument(position, "dtype") or call.has_stars:
        return None
    if name in precision.FLOAT64_ARRAYS:
        is_one_number = ".random." in name and not _is_given_a_size(call)
        return None if is_one_number else call
    if name in precision.ARRAYS_OF_NUMBERS and any(map(_has_a_float, call.positional)):
        return call
    if name in precision.TAKE_AN_ARRAY | precision.PASS_FLOAT64_ON and first:
        held = [way.term for leaf in leaves(first) for way in contents(leaf) or ()]
        return next(filter(None, (float64_origin(each, steps) for each in (first, *held))), None)
    if call.receiver and call.method in precision.SAME_DTYPE and not name:
        return float64_origin(call.receiver, steps)
    return _float64_weight(call, steps)


def _is_given_a_size(draw: Call) -> bool:
    position = 2 if draw.method in ("normal", "uniform") else 0
    return draw.argument(position, "size") is not None


def _has_a_float(given: Term) -> bool:
    return any(
        isinstance(leaf.value, float)
        if isinstance(leaf, Const)
        else isinstance(leaf, Collection) and any(map(_has_a_float, leaf.items))
        for leaf in leaves(given, 0)
    )


def _float64_weight(built: Call, steps: int) -> Call | None:
    """For a module of the project: a buffer or a parameter, which a move takes along."""
    defined = definition_of(built.function)
    if not isinstance(defined, Class) or not is_module_class(defined):
        return None
    for run in method_runs(defined, "register_buffer|Parameter"):
        for call in run.calls:
            kept = call.argument(1, "tensor") if call.method == "register_buffer" else None
            kept = call.argument(0, "data") if api(call) in tensors.PARAMETERS else kept
            if (
                kept
                and not may_rule_out_mps(call.guards)
                and (found := float64_origin(kept, steps))
            ):
                return found
    return None
