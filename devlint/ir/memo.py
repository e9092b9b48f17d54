"""Keeping a query's results, together with the record of what they rest on."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import wraps
from inspect import CO_VARARGS
from typing import Any, Concatenate, ParamSpec, Protocol, TypeVar

from devlint.ir.reads import CLOCK, LOG, UNFINISHED, record, recorded_since


class _HasMemo(Protocol):
    @property
    def memo(self) -> dict[Any, Any]: ...


_Owner = TypeVar("_Owner", bound=_HasMemo)
_Rest = ParamSpec("_Rest")
_Result = TypeVar("_Result")


def remembered(
    query: Callable[Concatenate[_Owner, _Rest], _Result],
) -> Callable[Concatenate[_Owner, _Rest], _Result]:
    """Keep a query's results on its first argument, so that they are freed with it.

    Recursive queries carry their remaining budget as an argument, so a result never depends on
    what was asked before it. No other way of keeping a result tells the cache what it rests on.
    """
    untyped: Any = query

    def ask(owner: _Owner, /, *rest: Any, **named: Any) -> Any:
        key = (query, *rest, *named.items()) if named else (query, *rest)
        if known := owner.memo.get(key):
            result, reads = known
            if reads is None:
                return result
            if reads.held_at == CLOCK[0] or reads.holds():
                record(reads)
                return result
        start = len(LOG)
        result = query(owner, *rest, **named)
        owner.memo[key] = result, recorded_since(start) if len(LOG) > start else None
        return result

    # Most queries have no other argument, and Python is much quicker to make a plain call.
    def ask_plainly(owner: _Owner) -> Any:
        if known := owner.memo.get(query):
            result, reads = known
            if reads is None:
                return result
            if reads.held_at == CLOCK[0] or reads.holds():
                record(reads)
                return result
        start = len(LOG)
        result = untyped(owner)
        owner.memo[query] = result, recorded_since(start) if len(LOG) > start else None
        return result

    code = query.__code__
    is_plain = code.co_argcount + code.co_kwonlyargcount == 1 and not code.co_flags & CO_VARARGS
    chosen: Any = ask_plainly if is_plain else ask
    return wraps(query)(chosen)


def remembered_in_cycles(
    query: Callable[Concatenate[_Owner, _Rest], Sequence[_Result]],
) -> Callable[Concatenate[_Owner, _Rest], Sequence[_Result]]:
    """For a summary that may be asked for while it is being made. Until then it is empty."""

    @wraps(query)
    def guarded(owner: _Owner, /, *rest: _Rest.args, **named: _Rest.kwargs) -> Sequence[_Result]:
        key = UNFINISHED, query, *rest, *named.items()
        if key in owner.memo:
            record(UNFINISHED)
            return ()
        owner.memo[key] = None
        try:
            return query(owner, *rest, **named)
        finally:
            del owner.memo[key]

    return remembered(guarded)
