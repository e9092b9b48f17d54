"""Follows a value forwards, to see whether it does more than get printed."""

from __future__ import annotations

import re
from collections.abc import Iterator

from devlint.ir.terms import (
    Attribute,
    Call,
    Changed,
    Either,
    Format,
    Item,
    Name,
    Operation,
    Param,
    Run,
    Store,
    Term,
    Unbound,
    branches,
)
from devlint.ir.uses import call_of, users
from devlint.project.callers import uses
from devlint.project.classes import method_runs, outside_bases, owner_of, self_attribute
from devlint.project.names import api, last_name, outer_value
from devlint.project.resolve import callee, only
from devlint.torch_api import cuda, parsers


def reads_of(value: Term) -> list[Term]:
    """The value, and each use of a variable that holds it, also in the functions of its scope."""
    found = [value]
    for term in found:
        for user in users(term):
            is_kept = isinstance(user, Name | Changed) or (
                isinstance(user, Either) and user.test is not term
            )
            later = [user] * is_kept
            if isinstance(user, Store) and isinstance(user.target, Name):
                later += _outer_reads(
                    user.run.module.runs(re.escape(user.target.id)), user, user.target.id
                )
            found += (each for each in later if each not in found and each not in each.run.targets)
        if isinstance(term, Param) and term.run.function:
            found += _outer_reads(term.run.function.runs(), term, term.name)
    return found


def _outer_reads(runs: list[Run], bound: Term, name: str) -> Iterator[Term]:
    is_global = name in bound.run.globals
    for run in runs:
        for term in run.terms if run is not bound.run else ():
            if isinstance(term, Name) and term.id == name and _may_be_outer(term):
                held = outer_value(term)
                yield from [term] * (is_global or (held is not None and held.run is bound.run))


def _may_be_outer(name: Name) -> bool:
    return name.value is None or any(isinstance(side, Unbound) for side in branches(name.value))


def _places_nothing(call: Call) -> bool:
    name = api(call) or call.method or ""
    return bool(parsers.SHOWS.fullmatch(name)) or name in cuda.GPU_SEEDERS


def _is_parsed_here(options: Term) -> bool:
    made = only(options)
    return isinstance(made, Call) and made.method in parsers.PARSES


def _converts(call: Call) -> bool:
    return api(call) in parsers.CONVERTS or call.method == "format"


class Trail:
    """For the option of that name. Whatever cannot be followed counts as a use."""

    def __init__(self, name: str) -> None:
        self._name = name
        self.further_options: set[str] = set()
        """Those that are worked out from it, as `args.cuda` from `args.no_cuda`."""
        self._seen: set[tuple[Term, bool]] = set()

    def _unseen(self, value: Term, is_whole: bool) -> list[Term]:
        fresh = [term for term in reads_of(value) if (term, is_whole) not in self._seen]
        self._seen.update((term, is_whole) for term in fresh)
        return fresh

    def has_effect(self, value: Term) -> bool:
        """For the option's value, or something made from it."""
        for term in self._unseen(value, False):
            run = term.run
            if term in run.returns or term in run.yields or self._decides_something(term):
                return True
            if any(term is head for each in run.terms for head in each.point.loop_heads):
                return True
            if any(self._is_effective(user) for user in users(term)):
                return True
        return False

    def _decides_something(self, test: Term) -> bool:
        run = test.run
        if test not in run.tests:
            return False
        under = [term for term in run.terms if any(guard.test is test for guard in term.guards)]
        return any(guard.test is test for guard in run.raising) or any(
            (
                isinstance(term, Call)
                and not _places_nothing(term)
                and not _converts(term)
                and not api(term).endswith(".is_available")
            )
            or (isinstance(term, Store) and not isinstance(term.target, Name))
            or term in run.returns
            for term in under
        )

    def _is_effective(self, user: Term) -> bool:
        if isinstance(user, Store):
            target = user.target
            if isinstance(target, Attribute) and _is_parsed_here(target.base):
                self.further_options.add(target.name)
                return False
            return not isinstance(target, Name)
        if isinstance(user, Call):
            return self.has_effect(user) if _converts(user) else not _places_nothing(user)
        return self.has_effect(user)

    def hands_on(self, options: Term) -> bool:
        """For the object that has all the options: whether code out of sight may get it."""
        for term in self._unseen(options, True):
            function = term.run.function
            if term in term.run.yields:
                return True
            if function and term in term.run.returns:
                found = uses(function) if function.module is options.run.module else []
                if not found or any(how != "call" or self.hands_on(call) for call, how in found):
                    return True
            if any(self._passes(term, user) for user in users(term)):
                return True
        return False

    def _passes(self, options: Term, user: Term) -> bool:
        if isinstance(user, Attribute | Item) and user.base is options:
            if isinstance(user, Item) and isinstance(getattr(user.key, "value", None), int):
                return self.hands_on(user)  # A parser may give several objects.
            if last_name(user) == self._name:
                return user not in user.run.targets and self.has_effect(user)
            is_a_method = isinstance(user, Attribute) and call_of(user) is not None
            return is_a_method or last_name(user) in ("", "__dict__")
        if isinstance(user, Store):
            return not isinstance(user.target, Name) and self._is_shared(user)
        if isinstance(user, Call):
            return self._is_given_away(options, user)
        if isinstance(user, Format | Operation):
            return isinstance(user, Operation) and user.operator not in ("%", "is", "is not")
        return not isinstance(user, Name | Changed | Either | Attribute)

    def _is_given_away(self, options: Term, call: Call) -> bool:
        if _places_nothing(call) or api(call) in ("str", "repr") or call.method == "format":
            return False
        if api(call) == "vars":
            return self.hands_on(call)
        target = callee(call)
        if target is None or call.has_stars or target.function.decorators:
            return True
        params = list(target.function.run.params.items())[bool(target.instance) :]
        taken = [p for at, (name, p) in enumerate(params) if call.argument(at, name) is options]
        return not taken or any(map(self.hands_on, taken))

    def _is_shared(self, store: Store) -> bool:
        """An object keeps the options to itself, unless a base or other code may read them."""
        owner, name = owner_of(store.run), self_attribute(store.target)
        if owner is None or name is None or set(outside_bases(owner)) - parsers.PLAIN_BASES:
            return True
        runs = [*method_runs(owner, re.escape(name)), *owner.module.runs(re.escape(name))]
        reads = (
            t for run in runs for t in run.terms if isinstance(t, Attribute) and t.name == name
        )
        return any(self.hands_on(read) for read in reads if read not in read.run.targets)
