"""Whether anything keeps the tensors that a file is loaded into."""

from __future__ import annotations

from devlint.devices.flow import values
from devlint.devices.value import Kind
from devlint.fixes.proof.aliases import arguments, origins
from devlint.fixes.proof.networks import builders, built_classes
from devlint.fixes.proof.uses import other_readers
from devlint.ir.definitions import Class
from devlint.ir.terms import (
    Attribute,
    Call,
    Collection,
    Const,
    Either,
    Element,
    Item,
    Name,
    Operation,
    Param,
    Store,
    Term,
)
from devlint.ir.uses import call_of, users
from devlint.project.classes import is_module_class
from devlint.project.names import api, definition_of, last_name
from devlint.project.resolve import constant, leaves
from devlint.torch_api import cuda, tensors
from devlint.torch_api.frameworks import NETWORK_BUILDERS


def is_only_copied(load: Call) -> bool:
    """Whether all of it goes into torch's own `load_state_dict`, or is read as plain numbers."""
    run, parts = load.run, list[Term]([load])
    for part in parts:
        if part in run.returns or part in run.yields:
            return False
        for user in users(part):
            user = (call_of(user) if isinstance(user, Attribute) else None) or user
            if isinstance(user, Store):
                if other_readers(user) != []:
                    return False
            elif _is_saved_as_a_number(user):
                continue
            elif _is_a_part(user, part):
                parts += [user] * (user not in parts and user not in run.targets)
            elif not _copies(user, part):
                return False
    return len(parts) > 1 or bool(users(load))


def _is_saved_as_a_number(entry: Term) -> bool:
    """Whether the file's own checkpoints have this key, and only ever a plain number under it."""
    key = last_name(entry) if isinstance(entry, Item | Call) else ""
    saved = [
        item
        for call in (entry.run.module.calls(r"save\(") if key else ())
        if api(call) == "torch.save"
        for table in leaves(call.argument(0, "obj"))
        if isinstance(table, Collection) and table.kind == "dict"
        for name, item in zip(table.keys, table.items, strict=True)
        if constant(name) == key
    ]
    return bool(saved) and all(map(_is_a_number, saved))


def _is_a_number(term: Term) -> bool:
    """A literal, an `item()` or a count of a loop, with literals added to it."""
    found = list(origins(term))
    for origin in found:
        if isinstance(origin, Operation) and isinstance(origin.operands[-1], Const):
            found += [each for each in origins(origin.operands[0]) if each not in found]
        elif isinstance(origin, Element):
            if not (isinstance(origin.source, Call) and api(origin.source) == "range"):
                return False
        elif not (isinstance(origin, Param) and arguments(origin)) and any(
            value.kind is not Kind.NUMBER for value in values(origin)
        ):
            return False
    return True


def _is_a_part(user: Term, whole: Term) -> bool:
    if isinstance(user, Operation):
        is_counted_on = any(isinstance(operand, Const) for operand in user.operands)
        return user.operator in ("+", "-") and is_counted_on
    if isinstance(user, Call):
        return user.receiver is whole and user.method in ("get", "pop")
    return isinstance(user, Name | Either) or (isinstance(user, Item) and user.base is whole)


def _copies(user: Term, part: Term) -> bool:
    if isinstance(user, Operation):
        return user.operator in ("in", "not in", "is", "is not")
    if not isinstance(user, Call):
        return False
    if api(user) in cuda.RANDOM_STATE_SETTERS | {"int", "float", "range", "len", "isinstance"}:
        return True
    if user.receiver is part:
        return user.method in ("keys", "item", "tolist")
    return (
        user.method == "load_state_dict"
        and user.receiver is not None
        and not (user.argument(2, "assign") or user.has_stars)
        and all(map(_loads_like_torch, builders(user.receiver)))
    )


def _loads_like_torch(built: Term) -> bool:
    """A module from out of sight may have a loader of its own, even if it is an `nn.Module`."""
    if not isinstance(built, Call):
        return False
    name, classes = api(built), built_classes(built)
    if name.startswith("torch.optim."):
        # Learning rates are kept as they come.
        rates = (call.argument(None, "lr") for call in built.run.module.calls("lr"))
        return not any(value.is_tensor for rate in rates if rate for value in values(rate))
    defined = definition_of(built.function)
    is_a_module = name.startswith("torch.nn.") or bool(NETWORK_BUILDERS.fullmatch(name))
    is_a_module |= isinstance(defined, Class) and is_module_class(defined)
    texts = {each.module.syntax.code for each in classes}
    return is_a_module and not any(tensors.LOADING_HOOKS.search(text) for text in texts)
