"""The outcomes of tests whose operands are known."""

from __future__ import annotations

from collections.abc import Callable

from devlint.ir.terms import Call, Collection, Const, Operation, Term
from devlint.project.names import api, qualified

_LITERAL_TYPES = {kind.__name__: kind for kind in (bool, int, float, str, list, tuple, dict)}


def logical_truth(test: Term, simple_truth: Callable[[Term], bool | None]) -> bool | None:
    """The outcome of `not`, `and` and `or`, from what is known of the tests they join."""
    if not isinstance(test, Operation) or test.operator not in ("not", "and", "or"):
        return simple_truth(test)
    sides = [logical_truth(operand, simple_truth) for operand in test.operands]
    if test.operator == "not":
        return None if sides[0] is None else not sides[0]
    decisive = test.operator == "or"
    return decisive if decisive in sides else None if None in sides else not decisive


def literal_truth(test: Term, value_of: Callable[[Term | None], Term | None]) -> bool | None:
    """The outcome of one comparison or type test, where `value_of` gives its operands."""
    if isinstance(test, Operation) and test.operator in ("is", "is not", "==", "!="):
        left, right = map(value_of, test.operands)
        if isinstance(left, Const) and isinstance(right, Const):
            return (left.value == right.value) == (test.operator in ("is", "=="))
        is_against_none = isinstance(right, Const) and right.value is None
        if is_against_none and isinstance(left, Call) and api(left).startswith("torch."):
            return test.operator in ("is not", "!=")
        return None
    if isinstance(test, Call) and api(test) == "isinstance":
        return _is_an_instance(value_of(test.argument(0)), test.argument(1))
    value = value_of(test)
    return bool(value.value) if isinstance(value, Const) else None


def _is_an_instance(value: Term | None, kinds: Term | None) -> bool | None:
    if not isinstance(value, Const) or kinds is None:
        return None
    names = [
        qualified(kind) for kind in (kinds.items if isinstance(kinds, Collection) else [kinds])
    ]
    if any(isinstance(value.value, _LITERAL_TYPES.get(name, ())) for name in names):
        return True
    is_known = all(name in _LITERAL_TYPES or name.startswith("torch.") for name in names)
    return False if is_known else None
