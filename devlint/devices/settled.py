"""Parameters whose every argument is in sight, and the tests that those arguments decide."""

from __future__ import annotations

from collections.abc import Iterator

from devlint.devices.conditions import is_switched_off
from devlint.devices.constants import is_constant
from devlint.devices.dead_ends import follows_a_failing_call
from devlint.devices.flow import call_of, users
from devlint.devices.leftovers import (
    has_its_users_in_sight,
    is_left_over,
    is_offered,
    is_private,
    subclass_with_base,
)
from devlint.devices.mentions import mentions
from devlint.devices.options import declaration, option_at
from devlint.devices.signatures import is_misfit_call
from devlint.ir.definitions import Class, Function
from devlint.ir.terms import (
    Attribute,
    Call,
    Collection,
    Const,
    Either,
    Guards,
    Item,
    Name,
    Operation,
    Param,
    Term,
    path_of,
    remembered,
)
from devlint.project.classes import (
    attribute_stores,
    is_constructor,
    is_self,
    method_of,
    owner_of,
)
from devlint.project.logic import logical_truth
from devlint.project.names import api, definition_of, last_name
from devlint.project.resolve import constant, inlined, is_none, leaves, only
from devlint.torch_api.words import Meaning

_MAX_CALLS = 48
_CALLER_LEVELS = 3


def settled_arguments(param: Param) -> list[Term]:
    """All that a parameter is ever given, its default included; empty if that is not known."""
    function = param.run.function
    if function is None or param.run.caller or param.name not in param.run.params:
        return []
    function.module.project.note_search()
    is_bound = function.owner is not None and not function.is_decorated("staticmethod")
    position = list(param.run.params).index(param.name) - is_bound
    given = [call.argument(position, param.name) or param.default for call in _all_calls(function)]
    return [] if None in given or position < 0 else [term for term in given if term]


@remembered
def _all_calls(function: Function) -> list[Call]:
    is_internal = is_private(function.name)
    if function.outer or not (is_internal or has_its_users_in_sight(function.run)):
        return []
    target = function.owner if function.owner and function.name == "__init__" else function
    if (
        target.name.startswith("__")
        or target.name == "forward"
        or (is_offered(target) and (target.decorators or not is_internal))
    ):
        return []
    calls: list[Call] = []
    for term in mentions(target):
        if term is None or len(calls) > _MAX_CALLS:
            return []
        is_idle = is_switched_off(term) or is_misfit_call(term, target) or _is_only_a_type(term)
        if not is_idle and not is_left_over(term.run):
            call = _plain_call(term)
            if call is None:
                return []
            calls.append(call)
    return calls  # A lookup by a computed name may add more, but shows no arguments of its own.


def _is_only_a_type(term: Term) -> bool:
    """Whether a class is named in a way that builds no instance."""
    defined = definition_of(term)
    for user in users(term):
        if isinstance(user, Call) and api(user) in ("super", "isinstance"):
            return True
        if isinstance(user, Attribute) and isinstance(defined, Class):
            method = method_of(defined, user.name)
            return method is not None and method.is_decorated("staticmethod")
    return False


def _plain_call(mention: Term) -> Call | None:
    """The call, if its arguments are spelt out and line up with the parameters."""
    call = call_of(mention)
    if call is None or call.has_stars or subclass_with_base(mention):
        return None
    return None if isinstance(definition_of(call.receiver), Class) else call


def is_never_taken(term: Term, levels: int = _CALLER_LEVELS) -> bool:
    """Whether, here or before every call, a test always leads elsewhere or a call always fails."""
    if is_settled_against(term.guards) or follows_a_failing_call(term):
        return True
    function = term.run.function
    calls = _all_calls(function) if function and levels else []
    return bool(calls) and all(
        is_never_taken(call, levels - 1) or _is_ruled_out_by(call, term) for call in calls
    )


def _is_ruled_out_by(call: Call, term: Term) -> bool:
    """Each caller may fail a different one of the tests on the way."""
    body = inlined(call) if term.guards else None
    if body is None or body.function is not term.run.function:
        return False
    twins = [twin for twin in body.terms if twin.node is term.node]
    return bool(twins) and all(is_settled_against(twin.guards) for twin in twins)


def is_settled_against(guards: Guards) -> bool:
    return any(settled_truth(guard.test) is (not guard.holds) for guard in guards)


def settled_truth(test: Term) -> bool | None:
    """The outcome that the program's own arguments and constants give a test in every run."""
    return logical_truth(test, _settled_outcome)


def _settled_outcome(test: Term) -> bool | None:
    if isinstance(test, Call) and api(test) == "hasattr":
        return _is_set_by_the_constructor(test) or None
    held = only(test, 0) if isinstance(test, Attribute) else None
    if isinstance(held, Operation) and held.operator in ("not", "and", "or"):
        return settled_truth(held)
    if held and (option := option_at(held)) and option.meaning is Meaning.USE_CPU:
        return option.starts_on_for_good or None
    outcomes: set[bool | None]
    if isinstance(test, Operation) and test.operator in ("is", "is not", "==", "!="):
        left, right = test.operands
        if not isinstance(right, Const):
            return None
        is_equality = test.operator in ("is", "==")
        if _is_beyond_its_flag(left, right) or (is_none(right) and _is_always_given(left)):
            return not is_equality
        outcomes = {(c.value == right.value) == is_equality if c else None for c in _literals(left)}
    else:
        outcomes = {bool(literal.value) if literal else None for literal in _literals(test)}
    return outcomes.pop() if len(outcomes) == 1 else None


def _is_beyond_its_flag(read: Term, wanted: Const) -> bool:
    held = only(read, 0) if isinstance(read, Name) else read
    is_lowered = isinstance(held, Call) and held.method == "lower"
    held = held.receiver if isinstance(held, Call) and is_lowered else held
    flag = declaration(held) if isinstance(held, Attribute) and held.value is None else None
    return flag is not None and (_is_no_choice(flag, wanted) or _is_never_true(flag, wanted))


def _is_no_choice(flag: Call, wanted: Const) -> bool:
    """Whether a flag lists its values, and this is not one of them."""
    listed = only(flag.argument(None, "choices"))
    if not isinstance(listed, Collection) or wanted.value is None:
        return False
    offered = [
        only(item) for item in (*listed.items, *filter(None, [flag.argument(None, "default")]))
    ]
    return all(
        isinstance(item, Const) and wanted.value not in (item.value, str(item.value).lower())
        for item in offered
    )


def _is_never_true(flag: Call, wanted: Const) -> bool:
    """A flag without a type or an action is its default or a string, which never equals True."""
    if wanted.value is not True or flag.has_stars:
        return False
    is_plain = {given.keyword for given in flag.arguments} <= {None, "default", "help"}
    return is_plain and constant(flag.argument(None, "default")) is False


def _is_always_given(term: Term) -> bool:
    """Whether it is a parameter that every caller fills with something other than None."""
    param = only(term, 0)
    given = settled_arguments(param) if isinstance(param, Param) else []
    return bool(given) and all(map(_is_never_none, given))


@remembered
def _is_never_none(term: Term) -> bool:
    """A new tensor, a part of something, or a value that was given one in place of None."""
    value = term.value if isinstance(term, Name) else term
    if not isinstance(value, Either):
        is_a_part = isinstance(value, Item) and not value.unpacked and not last_name(value)
        return is_a_part or (isinstance(value, Call) and api(value).startswith("torch."))
    test = value.test
    is_filled = isinstance(test, Operation) and test.operator == "is" and is_none(test.operands[1])
    return (
        is_filled
        and test is not None
        and set(leaves(value.no)) <= set(leaves(test.parts[0]))
        and _is_never_none(value.yes)
    )


def _is_set_by_the_constructor(test: Call) -> bool:
    owner, name = owner_of(test.run), constant(test.argument(1))
    if not owner or not isinstance(name, str) or not is_self(test.argument(0)):
        return False
    return not is_constructor(test.run) and any(
        is_constructor(store.run) and not store.guards for store in attribute_stores(owner, name)
    )


def _literals(term: Term, levels: int = _CALLER_LEVELS) -> Iterator[Const | None]:
    """What a value is, with None for anything but a literal that no later code replaces."""
    is_given = levels < _CALLER_LEVELS
    for leaf in leaves(term):
        is_argument = (is_given and leaf is term) or _is_bound_to(term, leaf)
        if isinstance(leaf, Const) and (is_argument or is_constant(term, leaf)):
            yield leaf
        elif levels and (given := _from_callers(leaf)):
            yield from (found for each in given for found in _literals(each, levels - 1))
        else:
            yield None


def _is_bound_to(read: Term, value: Term) -> bool:
    """Whether it is a parameter in a body that is run for one call, which gives it this value."""
    return isinstance(read, Name) and read.value is value is read.run.params.get(read.id)


def _from_callers(leaf: Term) -> list[Term]:
    if isinstance(leaf, Param):
        return settled_arguments(leaf)
    return _set_by_every_caller(leaf) if isinstance(leaf, Attribute) else []


def _set_by_every_caller(read: Attribute) -> list[Term]:
    """What `args.name` is, where each call comes after an assignment to it."""
    holder = only(read.base, 0)
    given = settled_arguments(holder) if isinstance(holder, Param) else []
    stored = [term.point.lookup(f"{path_of(term)}.{read.name}") for term in given]
    return [] if None in stored else [term for term in stored if term]
