"""Whether a variable or an expression can be written at another place, and keep its value."""

from __future__ import annotations

from devlint.devices.conditions import beyond
from devlint.fixes.edits import source, visible_value
from devlint.ir.memo import remembered
from devlint.ir.terms import (
    Call,
    Changed,
    Either,
    Imported,
    Name,
    Param,
    Term,
    Unbound,
    branches,
    path_of,
    written_parts,
)
from devlint.project.callers import ancestry, uses
from devlint.project.classes import attribute_stores, class_member, owner_of, self_attribute
from devlint.project.names import api, definition_of

_PURE = frozenset({"torch.device", "int", "str", "next", "os.environ.get", "os.getenv"})


def is_bound(value: Term | None) -> bool:
    if not isinstance(value, Either):
        return value is not None and not isinstance(value, Unbound)
    return _is_bound_on_each_side(value)


@remembered
def _is_bound_on_each_side(value: Either) -> bool:
    return not any(isinstance(side, Unbound) for side in branches(value))


def unchanged(value: Term | None) -> Term | None:
    return value and _unchanged(value)


@remembered
def _unchanged(value: Term) -> Term:
    if not isinstance(value, Changed | Either):
        return value
    if isinstance(value, Either) and _unchanged(value.yes) is not _unchanged(value.no):
        return value
    earlier = value.before if isinstance(value, Changed) else value.yes
    return _unchanged(earlier.value if isinstance(earlier, Name) and earlier.value else earlier)


def means_the_same(term: Term, at: Term) -> bool:
    """Whether the text of `term`, written beside `at`, is safe to evaluate and has its value."""
    if term.run.module is not at.run.module or "\n" in source(term):
        return False
    for part in written_parts(term):
        if (
            isinstance(part, Call)
            and api(part) not in _PURE
            and part.method not in ("format", "parameters", "get")
        ):
            return False
        if isinstance(part, Name) and not _same_variable(part, at):
            return False
        attribute = self_attribute(part)
        if attribute and not attribute_is_ready(attribute, part, at):
            return False
        path = path_of(part)
        is_local_path = not attribute and not isinstance(part, Name) and part.run is at.run
        stored = unchanged(getattr(part, "value", None)) if path else None
        if path and is_local_path and unchanged(at.point.lookup(path)) is not stored:
            return False
    return True


def _same_variable(name: Name, at: Term) -> bool:
    here, there = held_beside(at, name.id), held_beside(name, name.id)
    if there is None:
        return here is None and name.id not in at.run.final  # A builtin.
    if name.id == "self" and owner_of(at.run) is not None:
        return here is not None
    if not is_bound(here) or unchanged(here) is not unchanged(there):
        return False
    return here is None or here.run is at.run or bound_before_any_call(here, at)


def bound_before_any_call(value: Term, at: Term) -> bool:
    """An outer variable is of use only if the outer body cannot get here before binding it."""
    outer = value.run
    if isinstance(value, Imported | Param):
        return True
    branches = tuple(guard for guard in value.guards if not guard.by_exit)
    starts = _script_calls(at) if branches and outer.function is None else []
    if branches and (not starts or any(beyond(branches, call.guards) for call in starts)):
        return False
    earlier = (call for call in outer.calls if call.order < value.order)
    return not any(
        (defined := definition_of(part)) is not None
        and getattr(defined, "module", None) is outer.module
        and _may_reach(defined, at)
        for call in earlier
        for part in (call.function, *call.positional)
    )


def _script_calls(at: Term) -> list[Call]:
    """The top-level calls that lead to `at`, where only plain calls do."""
    module = at.run.module
    if at.run.function is None:
        return []
    found = list(ancestry(at.run))
    # A spawned process imports the file anew, and skips the main block.
    if any(use.how != "call" for use in found):
        return []
    return [use.call for use in found if use.call.run is module.run]


def held_beside(at: Term, name: str) -> Term | None:
    """What a variable holds beside `at`, also if only the script's main block binds it."""
    value = visible_value(at, name)
    if value is None or is_bound(value) or value.run is not at.run.module.run:
        return value
    at_calls = {call.point.lookup(name) for call in _script_calls(at)}
    held = at_calls.pop() if len(at_calls) == 1 else None
    return held if is_bound(held) else value


def _may_reach(defined: object, at: Term, budget: int = 3) -> bool:
    function = at.run.function
    if function is None:
        return False
    if defined is function or defined is function.owner or defined is function.outer:
        return True
    return not budget or any(_may_reach(defined, use.call, budget - 1) for use in uses(function))


def attribute_is_ready(name: str, read: Term, at: Term) -> bool:
    owner, function = owner_of(at.run), at.run.function
    if owner is None or function is None:
        return False
    local = at.point.lookup(f"self.{name}")
    if local is not None or f"self.{name}" in at.run.final:
        return is_bound(local) and (
            read.run is not at.run or unchanged(local) is unchanged(getattr(read, "value", None))
        )
    if (
        not any(
            use.call.run.function and use.call.run.function.name == "__init__"
            for use in uses(function)
        )
        and function.name != "__init__"
    ):
        return True
    # While the object is being built, only what was certainly set earlier will do.
    stores = attribute_stores(owner, name)
    if function.name == "__init__":
        calls_base = any(
            call.method == "__init__" and call.order < at.order for call in at.run.calls
        )
        return (
            calls_base
            and class_member(owner, name) is None
            and all(store.run is not at.run for store in stores)
        )
    early = [
        use.call
        for use in uses(function)
        if use.call.run.function and use.call.run.function.name == "__init__"
    ]
    return all(is_bound(call.point.lookup(f"self.{name}")) for call in early)
