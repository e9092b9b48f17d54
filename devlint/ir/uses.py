"""What a body makes from a value."""

from __future__ import annotations

from devlint.ir.memo import remembered
from devlint.ir.terms import Call, Either, Name, Operation, Run, Store, Term


@remembered
def _users(run: Run) -> dict[Term, list[Term]]:
    users: dict[Term, list[Term]] = {}
    for term in run.terms:
        for part in term.parts:
            users.setdefault(part, []).append(term)
    return users


def users(term: Term) -> list[Term]:
    """The terms of the same body that are made directly from this one."""
    return _users(term.run).get(term, [])


def stored_in(term: Term) -> list[Term]:
    """The variables, attributes and items that it is assigned to directly."""
    return [user.target for user in users(term) if isinstance(user, Store)]


def call_of(mention: Term) -> Call | None:
    """The call that has this term as its function."""
    return next((u for u in users(mention) if isinstance(u, Call) and u.function is mention), None)


def dependants(term: Term, nearest: int | None = None) -> list[Term]:
    """The term, and all that its body makes from it, nearest first."""
    table, seen, found = _users(term.run), {term}, [term]
    for current in found:
        for user in table.get(current, ()):
            if user not in seen:
                seen.add(user)
                found.append(user)
        if nearest is not None and len(found) >= nearest:
            return found[:nearest]
    return found


def is_never_read(term: Term) -> bool:
    """Whether a function only keeps it, or a sum made from it, in a variable that it never uses."""
    run = term.run
    if not run.function or run.nested or run.globals or not (later := dependants(term)[1:]):
        return False
    return all(
        isinstance(user, Either | Operation)
        or (isinstance(user, Store) and isinstance(user.target, Name))
        for user in later
    ) and set(later).isdisjoint((*run.returns, *run.yields, *run.tests))
