"""Calls whose arguments do not fit a definition, and which therefore never run its body."""

from __future__ import annotations

from devlint.devices.flow import call_of
from devlint.ir.definitions import Class, Function
from devlint.ir.terms import Attribute, Call, Run, Term
from devlint.project.classes import is_self, method_of, outside_bases
from devlint.project.names import definition_of
from devlint.torch_api.tensors import MODULE, PLAIN_BASES


def is_misfit_call(mention: Term, target: Function | Class) -> bool:
    """Whether the mention is called, and would raise a TypeError if it meant `target`."""
    call = call_of(mention)
    if call is None or call.has_stars or target.decorators:
        return False
    if isinstance(target, Class):
        # A base out of sight may have a metaclass that takes some arguments for itself.
        is_plain = set(outside_bases(target)) <= PLAIN_BASES | MODULE
        constructor = method_of(target, "__init__") if is_plain else None
        return bool(constructor and not constructor.decorators and not _fits(call, constructor, 1))
    if target.owner is None:
        return not _fits(call, target, 0)
    holder = mention.base if isinstance(mention, Attribute) else None
    is_instance = is_self(holder) or not (holder is None or definition_of(holder))
    # `base.step(self)` goes through a class, whether or not that is in sight.
    gives_instance = any(map(is_self, call.positional[:1]))
    return is_instance and not gives_instance and not _fits(call, target, 1)


def is_run_for_a_misfit(run: Run) -> bool:
    """Whether a body was followed from such a call."""
    return bool(run.caller and run.function and is_misfit_call(run.caller.function, run.function))


def _fits(call: Call, function: Function, implied: int) -> bool:
    import libcst as cst  # Not at the top: a cached run does without it.

    params = function.parse()[1].params
    ordered = [*params.posonly_params, *params.params]
    count = len(call.positional) + implied
    if count > len(ordered) and not isinstance(params.star_arg, cst.Param):
        return False
    rest = [*ordered[count:], *params.kwonly_params]
    given = {argument.keyword for argument in call.arguments if argument.keyword}
    required = {param.name.value for param in rest if param.default is None}
    is_known = params.star_kwarg is not None or given <= {param.name.value for param in rest}
    return is_known and required <= given
