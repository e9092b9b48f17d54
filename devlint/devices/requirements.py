"""What a function needs from its callers, and what comes of that at each call.

A requirement is an encounter in which one side is an input, or on a device that a parameter names.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace

from devlint.devices.arguments import Arguments
from devlint.devices.devices import ON_HOST, Where, devices
from devlint.devices.flow import values
from devlint.devices.meetings import Encounter, Need, encounters_at
from devlint.devices.value import Kind, Value, contents
from devlint.ir.definitions import Function, Module
from devlint.ir.memo import remembered, remembered_in_cycles
from devlint.ir.terms import Attribute, Call, Item, Operation, Param, Run, Store, Term
from devlint.project.names import last_name
from devlint.project.recursion import is_recursive
from devlint.project.resolve import HOPS, Callee, callee
from devlint.project.unparsed import imported_callees, words_in
from devlint.torch_api.triage import IN_A_FILE

_FIXED = ON_HOST | {Where.CURRENT, Where.INDEX}


@remembered
def own_encounters(run: Run) -> list[Encounter]:
    operations = (term for term in run.terms if isinstance(term, Call | Operation | Item | Store))
    return [found for term in operations for found in encounters_at(term)]


@remembered
def fixed_encounters(run: Run) -> list[Encounter]:
    """Those of the body and its callees in which the value is on a device that no caller picks."""
    found = [each for each in own_encounters(run) if each.value.device.where in _FIXED]
    for call, target, arguments in _calls(run):
        needs = [
            need
            for param in target.function.run.params.values()
            if _may_be_fixed(arguments.term_for(param), param)
            for need in _needs_beside(target.function, param)
        ]
        if _gives_a_gpu_tensor(call, target):
            needs += _needs_at_a_fixed_device(target.function)
        found += [
            each for each in _at_call(call, arguments, needs) if each.value.device.where in _FIXED
        ]
    return found


@remembered
def encounters_by_cause(module: Module) -> dict[object, list[Encounter]]:
    """Those of a file, by the node of the call or the literal that placed the value."""
    bodies = _bodies(module)
    found: dict[object, list[Encounter]] = {}
    # In the order of the file, whichever bodies triage let through first.
    order: dict[Function | None, int] = {
        function: at for at, function in enumerate(module.functions)
    }
    for run in sorted(bodies, key=lambda run: order.get(_outermost(run.function), -1)):
        for each in fixed_encounters(run):
            found.setdefault(each.value.device.source.node, []).append(each)
    return found


def _outermost(function: Function | None) -> Function | None:
    return _outermost(function.outer) if function and function.outer else function


def _bodies(module: Module) -> list[Run]:
    """Those that triage lets through, and those that a placed value may get to from elsewhere."""
    bodies = dict.fromkeys(module.bodies)
    taken = {run.function for run in bodies}
    idle = [function for function in module.functions if function not in taken]
    words = words_in(idle, module)
    for function in idle:
        if any(map(_hands_out_a_device, imported_callees(function))):
            bodies.update(dict.fromkeys(function.runs()))
    pending = list(bodies)
    for run in pending:
        for name in _carriers(run, words):
            fresh = [each for each in module.runs(rf"\b{name}\b") if each not in bodies]
            bodies.update(dict.fromkeys(fresh))
            pending += fresh
            words.discard(name)
    return pending


def _carriers(run: Run, wanted: set[str]) -> Iterator[str]:
    """The names through which other bodies get what this one places, or give it what it needs."""
    function = run.function
    for store in run.stores:
        is_kept = not function or isinstance(store.target, Attribute)
        if is_kept and (name := last_name(store.target)) in wanted and _is_placed(store.value):
            yield name
    if function:
        name = "def" if function.name in ("forward", "__call__") else function.name.strip("<>")
        if name in wanted and _hands_out_a_device(function):
            yield name


@remembered
def _hands_out_a_device(function: Function) -> bool:
    if not function.module.code_has(f"{IN_A_FILE}|numpy"):
        return False
    results = (*function.run.returns, *function.run.yields)
    return any(map(_is_placed, results)) or bool(_needs_at_a_fixed_device(function))


def _is_placed(term: Term) -> bool:
    return any(
        value.device.may_be_gpu
        or (value.is_on_host and value.kind not in (Kind.MODULE, Kind.PARAMETER))
        for value in contents(values(term))
    )


def encounters_from(cause: Term) -> list[Encounter]:
    return encounters_by_cause(cause.run.module).get(cause.node, [])


@remembered
def _calls(run: Run) -> list[tuple[Call, Callee, Arguments]]:
    return [
        (call, target, Arguments.of_call(call, target, HOPS, values))
        for call in run.calls
        if call.arguments and _has_data(call)
        if (target := callee(call)) and not is_recursive(call, target.function)
    ]


def _has_data(call: Call) -> bool:
    return any(
        _is_known(value) for each in call.arguments for value in contents(values(each.value))
    )


def _is_known(value: Value) -> bool:
    return value.has_device and value.device.where is not Where.UNKNOWN


def _may_be_fixed(given: Term | None, param: Term) -> bool:
    if given is None:
        return isinstance(param, Param) and param.default is not None and "device" in param.name
    return any(value.device.where in _FIXED for value in contents(values(given)))


def _gives_a_gpu_tensor(call: Call, target: Callee) -> bool:
    is_near = target.function.module is call.run.module
    return is_near or any(
        value.device.may_be_gpu or (value.is_tensor and value.device.where is Where.SAME_AS)
        for each in call.arguments
        for value in contents(values(each.value))
    )


@remembered_in_cycles
def _needs_beside(function: Function, param: Term) -> list[Encounter]:
    """Where what a parameter holds, or places, meets something else."""
    run = function.run
    found = [each for each in own_encounters(run) if each.value.device.source is param]
    for call, target, arguments in _calls(run):
        needs = [
            need
            for inner in target.function.run.params.values()
            if _comes_from(arguments.term_for(inner), param)
            for need in _needs_beside(target.function, inner)
        ]
        found += [
            each for each in _at_call(call, arguments, needs) if each.value.device.source is param
        ]
    return _distinct(each for each in found if any(_is_apart(each, v) for v in each.others))


def _comes_from(given: Term | None, param: Term) -> bool:
    held = [value.device for value in contents(values(given))] if given else []
    named = devices(given) if given and "device" in given.text else ()
    return any(device.source is param for device in (*held, *named))


def _is_apart(found: Encounter, other: Value) -> bool:
    return other.device.where is not Where.UNKNOWN and other.device.key != found.value.device.key


@remembered_in_cycles
def _needs_at_a_fixed_device(function: Function) -> list[Encounter]:
    """Where an input meets a value that is on the CPU, or on a literal GPU, whatever is given."""
    return _distinct(
        each
        for each in fixed_encounters(function.run)
        if any(isinstance(other.device.source, Param) and _is_known(other) for other in each.others)
    )


def _distinct(found: Iterable[Encounter]) -> list[Encounter]:
    """One for each pair of devices, or a summary would double with each level of calls."""
    kept: dict[object, Encounter] = {}
    for each in found:
        value, meeting = each.value, each.meeting
        others = frozenset((other.device.key, other.kind) for other in each.others)
        how = meeting.strict, meeting.first_decides, meeting.is_with_a_network, each.is_first
        what = value.device.key, value.kind, value.has_dimensions, value.is_input
        kept.setdefault((what, how, others, bool(each.guards)), each)
    return list(kept.values())


def _at_call(call: Call, arguments: Arguments, needs: Iterable[Encounter]) -> Iterator[Encounter]:
    for need in needs:
        if not arguments.allow(need.guards):
            continue
        is_numpy = need.meeting.need is not Need.ONE_DEVICE
        others = arguments.put_into(need.others if is_numpy else need.other.values)
        other = replace(need.other, values=tuple(contents(others)))
        side = replace(need.side, values=arguments.put_into(need.side.values))
        for value in [need.value] if is_numpy else arguments.put_into([need.value]):
            calls = (call, *need.calls)
            yield Encounter(need.meeting, side, value, other, calls, need.declared or need)


@remembered
def encounters_by_omission(module: Module) -> dict[Call, list[Encounter]]:
    """Those in which a device is a parameter's default, by the call that left the parameter out."""
    found: dict[Call, list[Encounter]] = {}
    for each in (each for met in encounters_by_cause(module).values() for each in met):
        if each.value.device.omitted:
            found.setdefault(each.value.device.omitted[0], []).append(each)
    return found
