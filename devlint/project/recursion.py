"""Which calls may lead back to the function that makes them."""

from __future__ import annotations

import re
from pathlib import Path

from devlint.ir.definitions import Function, Module
from devlint.ir.memo import remembered
from devlint.ir.terms import Call, Defined, Term, branches
from devlint.project.resolve import callee


def is_recursive(call: Call, target: Function) -> bool:
    """Whether the callee may lead back to the caller. Such a call has no summary to go by."""
    caller = call.run.function
    if caller is None:
        return False
    is_near = target.module is caller.module or target.module.code_has(_names(caller.module))
    return is_near and caller in _reachable(target, caller.module.path)


@remembered
def _names(module: Module) -> str:
    """The words by which another file can get into this one."""
    defined = (name for name, value in module.run.final.items() if _is_defined(value))
    own = module.folder.name if module.path.stem == "__init__" else module.path.stem
    return "|".join(rf"\b{re.escape(name)}\b" for name in (own, *defined))


def _is_defined(value: Term) -> bool:
    return any(isinstance(side, Defined) for side in branches(value))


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
