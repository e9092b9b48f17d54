"""Fixes that pass a device on."""

from __future__ import annotations

from devlint.devices.options import Option
from devlint.findings import Fix
from devlint.fixes import safe
from devlint.fixes.edits import add_argument, source
from devlint.fixes.forms import make_fix
from devlint.fixes.moves import place_on
from devlint.fixes.scope import is_bound, means_the_same
from devlint.ir.terms import Call, Param, Term
from devlint.project.classes import self_class


def pass_device(call: Call, option: Option, mine: Term) -> Fix | None:
    if self_class(mine):
        return None
    if isinstance(mine, Param):
        text = mine.name if is_bound(call.point.lookup(mine.name)) else None
    else:
        text = source(mine) if means_the_same(mine, call) else None
    if text is None:
        return None
    return make_fix(
        f"pass `{option.name}={text}`",
        add_argument(call, f"{option.name}={text}"),
        safe.forwarded_device(call, option.name, text),
    )


def use_device_parameter(made: list[Term]) -> Fix | None:
    placed = [place_on(call, "device") if isinstance(call, Call) else None for call in made]
    edits = (change for each in placed for change in each or ())
    return make_fix("use `device`", edits) if all(placed) else None
