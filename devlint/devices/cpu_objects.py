"""Objects whose class allows for a GPU, while the code at hand keeps them on the CPU."""

from __future__ import annotations

from collections.abc import Iterator

from devlint.devices.conditions import beyond
from devlint.devices.devices import Device, Where
from devlint.devices.effects import is_script_only
from devlint.devices.origins import may_be_on_gpu
from devlint.devices.placements import is_a_move, moves_to_host, names_the_cpu
from devlint.devices.tensors import values
from devlint.ir.terms import Call, Collection, Param, Term
from devlint.project.callers import arguments_for
from devlint.project.classes import is_module_class, lineage, owner_of, self_class
from devlint.project.names import last_name
from devlint.project.resolve import class_of, constant, leaves


def is_kept_on_the_cpu(met: Device, made: Term, meeting: Term) -> bool:
    """Whether the device that a CPU tensor meets is the CPU too, on the way to this meeting."""
    steps = list(_way_to(meeting))
    return (
        _is_given_on_host_here(met, meeting)
        or any(_is_brought_back_before(met, step) for step in steps)
        or any(_is_a_call_on_a_cpu_object(met, step) for step in steps[1:])
        or _is_a_self_test_on_the_cpu(met, made)
    )


def _way_to(term: Term) -> Iterator[Term]:
    """The term, and the calls that its body was run for."""
    yield term
    if term.run.caller:
        yield from _way_to(term.run.caller)


def _is_given_on_host_here(met: Device, meeting: Term) -> bool:
    """What an object keeps of an input is what this body gave it, whatever others give theirs."""
    param = met.source
    if met.where is not Where.SAME_AS or not isinstance(param, Param) or param.run is meeting.run:
        return False
    if owner_of(param.run) in (None, owner_of(meeting.run)):
        return False
    given = [term for term in arguments_for(param) if term.run is meeting.run]
    return bool(given) and not any(may_be_on_gpu(v) for term in given for v in values(term))


def _is_brought_back_before(met: Device, step: Term) -> bool:
    """Whether it is where a module or a class's own `to` went, and the last move was to the CPU."""
    method = met.source.run.function
    if method is None or method.owner is None:
        return False
    is_the_module = met.where is Where.SAME_AS and self_class(met.source) is not None
    moves = [
        call
        for call in step.run.calls
        if call.order < step.order and is_a_move(call)
        if (moved := class_of(call.receiver) if call.receiver else None)
        if (
            is_module_class(moved)
            if is_the_module
            else method.name == "to" and moved is method.owner
        )
    ]
    return bool(moves) and moves_to_host(moves[-1]) and not beyond(moves[-1].guards, step.guards)


def _is_a_call_on_a_cpu_object(met: Device, step: Term) -> bool:
    """Whether it is a setting of the class, and this object was made with `device="cpu"`."""
    owner = owner_of(met.source.run)
    if met.where is not Where.OPTION or owner is None or not isinstance(step, Call):
        return False
    held = step.receiver and class_of(step.receiver)
    builders = leaves(step.receiver)
    return bool(held and builders and owner in lineage(held)) and all(
        isinstance(call, Call) and names_the_cpu(call.argument(None, "device")) for call in builders
    )


def _is_a_self_test_on_the_cpu(met: Device, made: Term) -> bool:
    """The block at the end of a file is run as it is, with the settings that it spells out."""
    if met.where is not Where.OPTION or not is_script_only(made):
        return False
    return any(
        constant(name) == last_name(met.source) and names_the_cpu(item)
        for table in made.run.terms
        if isinstance(table, Collection) and is_script_only(table)
        for name, item in zip(table.keys, table.items, strict=False)
    )
