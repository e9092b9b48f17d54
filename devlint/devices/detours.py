"""Values that visit a GPU on their own, and so may visit any."""

from __future__ import annotations

from devlint.devices.flow import users
from devlint.devices.operations import operands_of
from devlint.ir.terms import Attribute, Call, Either, Item, Name, Store, Term

_MAX_STEPS = 40


def is_only_a_detour(move: Call) -> bool:
    """Whether all that is made of a moved value comes back to the CPU without meeting another."""
    pending: list[Term] = [move]
    returns = False
    for term in pending:
        if len(pending) > _MAX_STEPS or term in term.run.returns or term in term.run.yields:
            return False
        for user in users(term):
            if isinstance(user, Call) and user.method == "cpu":
                returns = True
            elif not _keeps_to_itself(user, term):
                return False
            elif user not in pending:
                pending.append(user)
    return returns


def _keeps_to_itself(user: Term, used: Term) -> bool:
    if isinstance(user, Store):
        return isinstance(user.target, Name) and user.run.function is not None
    if isinstance(user, Item):
        return user.base is used
    if isinstance(user, Call):
        operands = operands_of(user)
        return operands is not None and len(operands.terms) == 1 and not operands.joins
    return isinstance(user, Name | Attribute | Either)
