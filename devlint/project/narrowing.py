"""What a test of a value's class says of the calls under it."""

from __future__ import annotations

from devlint.ir.definitions import Class
from devlint.ir.terms import Call, Name
from devlint.project.classes import method_of
from devlint.project.names import api, definition_of
from devlint.project.resolve import Callee


def tested_callee(call: Call) -> Callee | None:
    """The method that `x.step()` runs under `if isinstance(x, Kind):`."""
    held = call.receiver
    for test, holds, _ in call.guards if isinstance(held, Name) else ():
        if not (holds and isinstance(test, Call) and api(test) == "isinstance"):
            continue
        asked, defined = test.argument(0), definition_of(test.argument(1))
        is_same = isinstance(asked, Name) and asked.parts == (held.parts if held else None)
        method = method_of(defined, call.method or "") if isinstance(defined, Class) else None
        if is_same and asked and asked.parts and method and not method.decorators:
            return Callee(method, held)
    return None
