"""The texts that name CUDA or NCCL, and whether the code uses them to choose or only to compare."""

from __future__ import annotations

import re
from collections.abc import Iterator

from devlint.devices.devices import index_inside
from devlint.devices.placements import Role, placement_at
from devlint.devices.targets import all_placements
from devlint.devices.without_cuda import cuda_proofs, is_the_helper
from devlint.ir.definitions import Module
from devlint.ir.memo import remembered
from devlint.ir.terms import (
    Attribute,
    Call,
    Collection,
    Const,
    Either,
    Guard,
    Name,
    Operation,
    Param,
    Run,
    Store,
    Term,
    written_parts,
)
from devlint.ir.uses import users
from devlint.project.names import api, definition_of, last_name, qualified
from devlint.project.resolve import callee, constant
from devlint.torch_api import cuda, portability
from devlint.torch_api.words import words

_CUDA = re.compile(r"cuda(:\d+)?")
_NCCL = re.compile(r"(?i)(cpu:gloo,)?(cuda:)?nccl(,cpu:gloo)?")
_DEVICE_NAMES = frozenset({"device", "devices", "dev"})


def names_cuda(term: Term | None) -> bool:
    """`"cuda"`, `"cuda:1"`, `f"cuda:{rank}"`, or a `torch.device` that is written with one."""
    if isinstance(term, Call) and api(term) == "torch.device":
        return names_cuda(term.argument(0, "type") or term.argument(None, "device"))
    if isinstance(term, Const):
        return bool(_CUDA.fullmatch(str(term.value)))
    if isinstance(term, Call) and term.method == "format" and names_cuda(term.receiver):
        return True  # `"cuda".format(gpu)`, with no field for the number.
    return term is not None and index_inside(term) is not None


def written_around(term: Term) -> Term | None:
    """The expression or the assignment in whose text the term stands."""
    for user in users(term):
        is_a_read = isinstance(user, Name) or (
            getattr(user, "value", None) is term and not isinstance(user, Store)
        )
        is_a_join = isinstance(user, Either) and type(user.node).__name__ != "IfExp"
        if not (is_a_read or is_a_join):
            return user
    return None


def whole_choice(term: Term) -> Term:
    """The conditional expression or the `or` whose result the term may be; else the term."""
    around = written_around(term)
    is_a_side = isinstance(around, Either) and around.test is not term
    if around and (is_a_side or (isinstance(around, Operation) and around.operator == "or")):
        return whole_choice(around)
    return term


def literals(run: Run) -> Iterator[tuple[Term, str]]:
    """Each term that may be such a text, with the name of the parameter that it is a default of."""
    yield from ((term, "") for term in run.terms if not _is_in_a_signature(term))
    for param in run.params.values():
        if isinstance(param, Param) and param.default:
            yield from ((part, param.name) for part in written_parts(param.default))


def _is_in_a_signature(term: Term) -> bool:
    """The body that defines a function evaluates its defaults too, unless triage cut them."""
    return term in term.run.defaults and written_around(whole_choice(term)) is None


def chooses_cuda(term: Term, parameter: str) -> bool:
    around = written_around(term)
    if not names_cuda(term) or (names_cuda(around) and isinstance(around, Call | Operation)):
        return False
    if _is_replaced_without_cuda(term):
        return False
    whole = whole_choice(term)
    around = written_around(whole)
    if isinstance(around, Call) and _is_judged_whole(around):
        return False
    if isinstance(around, Operation | Attribute):
        return False
    if isinstance(term, Call) and api(term) == "torch.device":
        return not (isinstance(around, Collection) and _is_only_compared(around))
    if isinstance(around, Call) and api(around) in portability.TAKES_A_DEVICE_FIRST:
        return True
    if isinstance(around, Collection) and any(map(names_cuda, around.keys)):
        return True  # A `map_location` table.
    if whole in term.run.returns or (index_inside(term) and isinstance(around, Store)):
        return True
    said = {word for name in (parameter, *_names_for(whole)) for word in words(name)}
    if "type" in said and not _is_placed_with(term):
        return False
    is_named = said & _DEVICE_NAMES or said & portability.DEVICE_KEYWORDS
    return bool(is_named) or is_a_device_argument(term) or _is_placed_with(term)


def chooses_nccl(term: Term, parameter: str) -> bool:
    is_a_text = isinstance(term, Const) and _NCCL.fullmatch(str(term.value))
    is_a_member = isinstance(term, Attribute) and term.name == "NCCL"
    if not (is_a_text or (is_a_member and qualified(term) == portability.NCCL)):
        return False
    whole = whole_choice(term)
    around = written_around(whole)
    if isinstance(around, Operation) or _is_replaced_without_cuda(term):
        return False
    is_given = isinstance(around, Call) and api(around) in (cuda.JOIN_GROUP, cuda.NEW_GROUP)
    return is_given or any("backend" in words(name) for name in (parameter, *_names_for(whole)))


def is_a_device_argument(term: Term) -> bool:
    """Whether torch gets it where it stands, and so takes a `torch.device` just as well."""
    whole = whole_choice(term)
    call = written_around(whole)
    placement = placement_at(call) if isinstance(call, Call) else None
    if placement is None or placement.role is Role.HAND_ON:
        return False
    return placement.spec is whole or placement.role is Role.NAME


def _is_judged_whole(call: Call) -> bool:
    name = api(call)
    if is_the_helper(definition_of(call.function)):
        return True
    is_parallel = name in cuda.PARALLEL_KEYWORDS
    return is_parallel or name.startswith("torch.cuda.") or name in portability.ENABLED_AT


def _is_only_compared(listed: Collection) -> bool:
    return isinstance(written_around(listed), Operation)


def _is_replaced_without_cuda(term: Term) -> bool:
    """As in `device = "cuda"`, followed by `if not is_available(): device = "cpu"`."""
    later = [user for user in users(term) if not isinstance(user, Store)]
    later = [user for user in later if user not in term.run.targets]
    return bool(later) and all(
        isinstance(join, Either)
        and join.test is not None
        and type(join.node).__name__ != "IfExp"
        and bool(cuda_proofs((Guard(join.test, join.yes is term),)))
        for join in later
    )


def _names_for(value: Term) -> Iterator[str]:
    """The variable, key, flag or parameter that gets the value."""
    around = written_around(value)
    if isinstance(around, Store):
        yield last_name(around.target)
    elif isinstance(around, Collection) and around.kind == "dict":
        keys = zip(around.keys, around.items, strict=True)
        yield from (str(constant(key)) for key, item in keys if item is value)
    elif isinstance(around, Call):
        keyword = next((given.keyword for given in around.arguments if given.value is value), None)
        is_last = len(around.positional) > 1 and around.positional[-1] is value
        if keyword == "default" or (is_last and last_name(around)):
            yield from (str(constant(given)) for given in around.positional if given is not value)
            yield from _names_for(around)
        elif keyword:
            yield keyword
        elif value in around.positional and (target := callee(around)):
            names = [name for name in target.function.run.params if name not in ("self", "cls")]
            yield from names[around.positional.index(value) :][:1]


def _is_placed_with(term: Term) -> bool:
    return term.node in _placed_with(term.run.module)


@remembered
def _placed_with(module: Module) -> set[object]:
    placing = (each for each in all_placements(module) if each.role is not Role.HAND_ON)
    named = (device for placement in placing for device in placement.devices)
    return {device.source.node for device in named if not cuda_proofs(device.guards)}
