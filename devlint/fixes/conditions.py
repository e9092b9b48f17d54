"""Fixes for tests that always come out the same."""

from __future__ import annotations

from devlint.devices.options import option_at
from devlint.findings import Fix
from devlint.fixes.edits import after, append, before, outer_span, replace, source, span
from devlint.fixes.forms import make_fix
from devlint.ir.terms import Name, Operation, Store, Term
from devlint.ir.uses import users
from devlint.project.resolve import is_none, leaves, only


def compare_its_type(comparison: Operation, device: Term, texts: list[str]) -> Fix | None:
    if any(text.startswith("gpu") for text in texts):
        return None  # No device has that type either.
    if any(":" in text for text in texts):
        return make_fix("compare its text", (before(device, "str("), after(device, ")")))
    # A device that may be None has no `.type`.
    if any(map(is_none, leaves(device))):
        return None
    return make_fix("compare its `.type`", append(device, ".type"))


def compare_with_none(test: Term, fallback: Term | None) -> Fix | None:
    text, user = source(test), next(iter(users(test)), None)
    if fallback is not None and user is not None:
        is_whole = all(isinstance(outer, Store | Name) for outer in users(user))
        spelled = f"{source(fallback)} if {text} is None else {text}"
        change = replace(
            user, spelled if is_whole or outer_span(user) != span(user) else f"({spelled})"
        )
        # The option is read twice, and `pop` gives it only once.
        return (
            None if getattr(test, "method", "") == "pop" else make_fix("test for None", (change,))
        )
    leaf = only(test)
    option = option_at(leaf) if leaf else None
    # If 0 is the default, it may well be this program's word for the CPU.
    if not (option.optional if option else is_none(getattr(leaf, "default", None))):
        return None
    if isinstance(user, Operation) and user.operator == "not":
        return make_fix("test for None", (replace(user, f"{text} is None"),))
    return make_fix("test for None", (after(test, " is not None"),))


def compare_with_cuda(device: Term) -> Fix:
    return make_fix("test its `.type`", (after(device, '.type == "cuda"'),))


def call_it(function: Term) -> Fix:
    return make_fix("call it", append(function, "()"))
