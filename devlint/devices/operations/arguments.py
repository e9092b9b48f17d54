"""Matches the arguments of a call with the parameters of a signature."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from devlint.ir.memo import remembered
from devlint.ir.terms import Call, Name, Term
from devlint.project.names import api, definition_of
from devlint.project.resolve import constant, is_none
from devlint.torch_api.signatures import FUNCTIONS, METHODS
from devlint.torch_api.signatures.notation import Parameter, Signature
from devlint.torch_api.signatures.operators import KEYWORD_ALIASES


class Bound(NamedTuple):
    signature: Signature
    given: dict[str, list[Term]]
    """By parameter or keyword. An argument that is None counts as left out."""
    unpacked: frozenset[str]
    """The variadic parameters that get a `*list`, which stands for them in `given`."""
    is_complete: bool
    """No `*` or `**` may hold further arguments."""

    def get(self, *names: str) -> Term | None:
        return next((self.given[name][0] for name in names if self.given.get(name)), None)

    @property
    def operands(self) -> list[tuple[Parameter, Term]]:
        wanted = (each for each in self.signature.parameters if each.is_operand)
        return [(each, term) for each in wanted for term in self.given.get(each.name, ())]


@remembered
def overloads_at(call: Call) -> list[Bound]:
    """The signatures in the table that a call may mean. A method's receiver may be no tensor."""
    if name := api(call):
        overloads = FUNCTIONS.get(name) or FUNCTIONS.get(name.removesuffix("_"))
        return fitting(overloads, call, None) if overloads else []
    name, receiver = call.method or "", call.receiver
    overloads = METHODS.get(name) or METHODS.get(name.removesuffix("_"))
    if not overloads or receiver is None or _has_methods_of_its_own(receiver):
        return []
    return fitting(overloads, call, receiver)


def _has_methods_of_its_own(receiver: Term) -> bool:
    """As in `self.norm(x)`, `super().split(x)` and `utils.softmax(x)`."""
    if isinstance(receiver, Call):
        return api(receiver) == "super"
    is_self = isinstance(receiver, Name) and receiver.id in ("self", "cls")
    return is_self or definition_of(receiver) is not None


def fitting(overloads: Sequence[Signature], call: Call, receiver: Term | None) -> list[Bound]:
    """The overloads that the call may mean, in their order."""
    known = {each.name for signature in overloads for each in signature.parameters}
    found = (_bind(signature, call, receiver) for signature in overloads)
    return [bound for bound in found if bound and _fits(bound, known)]


def _bind(signature: Signature, call: Call, receiver: Term | None) -> Bound | None:
    slots = [each for each in signature.parameters if not each.is_keyword_only]
    values = [(receiver, "")] if receiver else []
    values += [(a.value, a.star) for a in call.arguments if not a.keyword and a.star != "**"]
    given: dict[str, list[Term]] = {}
    unpacked: set[str] = set()
    for position, slot in enumerate(slots):
        taken = max(len(values) - len(slots[position + 1 :]), 0) if slot.is_variadic else 1
        own, values = values[:taken], values[taken:]
        if any(star for _, star in own):
            if not slot.is_variadic:
                values = []  # Nothing shows which positions the rest are in.
                break
            unpacked.add(slot.name)
        if own:
            given[slot.name] = [value for value, _ in own]
    if not signature.takes_more and not all(star for _, star in values):
        return None
    for argument in call.arguments:
        if argument.keyword:
            name = KEYWORD_ALIASES.get(argument.keyword, argument.keyword.lower())
            if name in given and any(slot.name == name for slot in slots):
                return None
            given[name] = [argument.value]
    given = {name: [t for t in terms if not is_none(t)] for name, terms in given.items()}
    return Bound(signature, given, frozenset(unpacked), not call.has_stars)


def _fits(bound: Bound, known: set[str]) -> bool:
    parameters = bound.signature.parameters
    if not known.intersection(bound.given) <= {each.name for each in parameters}:
        return False  # The keyword is another overload's.
    required = (each.name for each in parameters if each.is_operand and not each.is_optional)
    if bound.is_complete and not all(map(bound.given.get, required)):
        return False
    return all(each.takes_number or constant(term) is None for each, term in bound.operands)
