"""Which code certainly runs, and who runs it."""

from __future__ import annotations

from devlint.devices.conditions import beyond
from devlint.devices.effects import is_script_only
from devlint.ir.definitions import Class, Function, Module
from devlint.ir.memo import remembered
from devlint.ir.terms import Call, Collection, Const, Run, Term
from devlint.project.callers import Use, uses
from devlint.project.classes import method_of
from devlint.project.names import api, definition_of, last_name
from devlint.project.resolve import callee, constant, only
from devlint.torch_api.frameworks import CATCHING_CONTEXTS, EXPECTS_AN_ERROR, INERT_DECORATORS


def always_follows(start: Term, later: Term) -> bool:
    """Whether a run that passes `start` gets to `later`, and fails if that raises."""
    return not is_caught(later) and _is_reached(later, start)


def always_passes(start: Term, other: Term) -> bool:
    """Whether a run that passes `start` and works also gets through `other`, earlier or later."""
    if other.run is not start.run or other.point.in_try:
        return False
    if other.order > start.order and other.point.statement is not start.point.statement:
        return _is_on_the_way(other, start)
    heads = other.point.loop_heads
    return not beyond(other.guards, start.guards) and start.point.loop_heads[: len(heads)] == heads


def _is_reached(later: Term, start: Term) -> bool:
    if later.run is start.run:
        return _is_on_the_way(later, start)
    call = later.run.caller
    return call is not None and _is_on_the_way(later, None) and _is_reached(call, start)


def _is_on_the_way(later: Term, start: Term | None) -> bool:
    """Within one body, from `start` or else from its beginning."""
    guards, heads = (start.guards, start.point.loop_heads) if start else ((), ())
    first, around = start.order if start else -1, later.point.loop_heads
    return (
        all(guard.by_exit for guard in beyond(later.guards, guards))
        and around[: len(heads)] == heads
        and all(map(_is_never_empty, around[len(heads) :]))
        and not any(
            first < jump.order <= later.order and jump.loop_head in (None, *around)
            for jump in later.run.jumps
        )
        and not any(first < call.order < later.order for call in _may_exit(later.run))
    )


@remembered
def _may_exit(run: Run, depth: int = 3) -> list[Call]:
    """The calls that may end the program without an error."""
    return [
        call
        for call in run.calls
        if last_name(call.function) in ("exit", "quit", "_exit")
        or (depth and (target := callee(call)) and _may_exit(target.function.run, depth - 1))
    ]


def _is_never_empty(iterated: Term) -> bool:
    found = only(iterated, 0)
    if isinstance(found, Collection):
        return found.exact and bool(found.items)
    if not isinstance(found, Call) or not found.positional:
        return False
    if api(found) == "enumerate":
        return _is_never_empty(found.positional[0])
    bounds = [number for given in found.positional if isinstance(number := constant(given), int)]
    is_literal = len(bounds) == len(found.arguments) < 3
    return api(found) == "range" and is_literal and bool(range(*bounds))


def is_caught(term: Term) -> bool:
    """Whether the file may handle an error here, so that a run can fail at this place and work."""
    return _is_in_a_handled_block(term) or any(
        _is_in_a_handled_block(use.call) for use in callers_in_file(term.run)
    )


def is_meant_to_raise(term: Term) -> bool:
    """Whether a test expects an error here."""
    entered = (each.function for each in term.point.contexts if isinstance(each, Call))
    return any(EXPECTS_AN_ERROR.fullmatch(last_name(function)) for function in entered)


def _is_in_a_handled_block(term: Term) -> bool:
    """The project's own context managers and decorators may hold a `try`."""
    function = term.run.function
    around = (*term.point.contexts, *(function.decorators if function else ()))
    wrappers = [each.function if isinstance(each, Call) else each for each in around]
    return term.point.in_try or any(
        CATCHING_CONTEXTS.fullmatch(last_name(wrapper))
        or ((defined := definition_of(wrapper)) and _may_catch(defined))
        for wrapper in wrappers
    )


def _may_catch(wrapper: Function | Class | Module) -> bool:
    if isinstance(wrapper, Function):
        return any(call.point.in_try for run in wrapper.runs() for call in run.calls) or any(
            value.point.in_try for value in wrapper.run.yields
        )
    leaving = method_of(wrapper, "__exit__") if isinstance(wrapper, Class) else None
    return leaving is not None and any(
        not isinstance(result, Const) or result.value for result in leaving.run.returns
    )


@remembered
def callers_in_file(run: Run) -> list[Use]:
    """Every use of the body in its own file, every use of the bodies with those, and so on."""
    found = [Use(run.caller, "call")] if run.caller else _entries(run.function)
    seen = {run}
    for use in found:
        if (outer := use.call.run) not in seen:
            seen.add(outer)
            found += [Use(outer.caller, "call")] if outer.caller else _entries(outer.function)
    return found


def _entries(function: Function | None) -> list[Use]:
    """A method that nothing calls by name, such as `forward`, runs once its class is built."""
    if function is None:
        return []
    constructor = method_of(function.owner, "__init__") if function.owner else None
    return list(uses(function) or (uses(constructor) if constructor else ()))


def is_entry_point(run: Run) -> bool:
    """Whether the body is the file's top level, or is run or spawned from there."""
    return run.function is None or any(
        use.how == "spawn" or use.call.run.function is None for use in callers_in_file(run)
    )


@remembered
def runs_when_imported(module: Module) -> bool:
    """Whether importing the file would run its program, so that no other file uses its parts."""
    return any(
        call.discarded and not is_script_only(call) and (api(call) == "print" or _is_own(call))
        for call in module.run.calls
    )


def _is_own(call: Call) -> bool:
    target = callee(call)
    return target is not None and target.function.module is call.run.module


def is_undecorated(function: Function) -> bool:
    """Whether a call of it runs just its body, with just the arguments that are written."""
    return all(
        last_name(term.function if isinstance(term, Call) else term) in INERT_DECORATORS
        for term in function.decorators
    )
