"""Which calls may lead back to the function that makes them."""

from __future__ import annotations

from pathlib import Path

from devlint.ir.definitions import Function
from devlint.ir.terms import Call, remembered
from devlint.project.resolve import callee


def is_recursive(call: Call, target: Function) -> bool:
    """Whether the callee may lead back to the caller. Such a call has no summary to go by."""
    caller = call.run.function
    return caller is not None and caller in _reachable(target, caller.module.path)


@remembered
def _reachable(start: Function, other_file: Path) -> set[Function]:
    found, pending = {start}, [start]
    for function in pending:
        for call in function.run.calls:
            target = callee(call, 1)
            if target is None or target.function in found:
                continue
            if target.function.module.path in (start.module.path, other_file):
                found.add(target.function)
                pending.append(target.function)
    return found
