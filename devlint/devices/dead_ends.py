"""Calls that always raise, for a reason of their own, so that no run gets past them."""

from __future__ import annotations

import builtins
from argparse import ArgumentParser

from devlint.devices.applications import is_in_application
from devlint.devices.broken_imports import may_define
from devlint.devices.conditions import beyond
from devlint.devices.signatures import is_misfit_call
from devlint.ir.definitions import Class, Function
from devlint.ir.terms import Call, Name, Run, Term, is_certain, remembered
from devlint.project.classes import inherited_method, lineage, owner_of
from devlint.project.names import api, definition_of, last_name, outer_value, qualified
from devlint.torch_api.words import OTHER_BUILTINS


def follows_a_failing_call(term: Term) -> bool:
    """Whether its body, or its file on import, always makes such a call on the way to the term."""
    module = term.run.module
    module.project.note_search()
    if term.run.function and _always_misspells_a_method(module.run):
        return True
    return any(
        call.order < term.order and not beyond(call.guards, term.guards)
        for call in _failing_calls(term.run)
    )


@remembered
def _failing_calls(run: Run) -> list[Call]:
    return [
        call
        for call in run.calls
        if not (call.point.in_try or call.point.in_handler or call.point.loops)
        if _is_misfit(call) or _is_undefined(call.function) or _is_no_method(call)
    ]


@remembered
def _always_misspells_a_method(run: Run) -> bool:
    return any(_is_no_method(call) for call in run.calls if is_certain(call))


def _is_misfit(call: Call) -> bool:
    proxy = call.receiver
    if isinstance(proxy, Call) and api(proxy) == "super":
        owner = owner_of(call.run)
        # With several bases, the method that is in sight need not be the next one.
        is_plain = owner is not None and all(len(each.bases) < 2 for each in lineage(owner))
        method = inherited_method(proxy, call.method or "") if is_plain else None
        return method is not None and is_misfit_call(call.function, method)
    target = definition_of(call.function)
    if not isinstance(target, Function | Class) or getattr(target, "owner", None):
        return False
    return is_misfit_call(call.function, target)


def _is_undefined(name: Term) -> bool:
    """A file on its own may be an excerpt, so only an application shows that a name is missing."""
    if not isinstance(name, Name) or name.value or outer_value(name) or name.id in name.run.final:
        return False
    module = name.run.module
    is_built_in = hasattr(builtins, name.id) or name.id in OTHER_BUILTINS
    return not is_built_in and not may_define(module, name.id) and is_in_application(module)


def _is_no_method(call: Call) -> bool:
    """Whether it misspells a method of one of the objects that a script is set up with."""
    if call.method is None or call.receiver is None:
        return False
    if qualified(call.receiver) == "sys.path":
        return not hasattr(list, call.method)
    made = call.receiver.value if isinstance(call.receiver, Name) else None
    is_a_parser = isinstance(made, Call) and api(made) == "argparse.ArgumentParser"
    if not is_a_parser or hasattr(ArgumentParser(), call.method):
        return False
    return all(last_name(target) != call.method for target in call.run.targets)
