"""The calls that may fork, and the bodies that their children run."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from devlint.ir.definitions import Class, Function
from devlint.ir.terms import Attribute, Call, Run, Term
from devlint.ir.uses import dependants
from devlint.project.callers import ancestry
from devlint.project.classes import method_of, outside_bases
from devlint.project.names import api, definition_of, last_name
from devlint.project.resolve import class_of, constant, only
from devlint.torch_api import frameworks


@dataclass(frozen=True)
class Fork:
    call: Call
    children: list[Run]
    is_explicit: bool
    """The code asks for `fork`, and does not just take the platform's default."""


def forks(run: Run) -> Iterator[Fork]:
    for call in run.calls:
        targets, method = _started(call)
        children = [function.run for target in targets if (function := _function(target))]
        if api(call) in frameworks.DATA_LOADERS and targets:
            dataset = class_of(targets[0])
            hooks = (method_of(dataset, name) for name in ("__getitem__", "__iter__") if dataset)
            children += [hook.run for hook in hooks if hook]
        if body := _process_body(call):
            children.append(body.run)
        if children and (method := method or _global_start_method(run)) in ("fork", ""):
            yield Fork(call, children, method == "fork")


def _process_body(call: Call) -> Function | None:
    """The `run` of a subclass of `Process` that the call builds."""
    defined = definition_of(call.function) if not api(call) else None
    if not isinstance(defined, Class):
        return None
    bases = {f"{package}.Process" for package in frameworks.PROCESS_MODULES}
    return method_of(defined, "run") if bases.intersection(outside_bases(defined)) else None


def _started(call: Call) -> tuple[list[Term], str]:
    """What a call gives its children to run, and the start method that it asks for, if any."""
    name = api(call)
    package, _, kind = name.rpartition(".")
    method = ""
    if (
        not name
        and call.method in ("Pool", "Process")
        and (method := _method(call.receiver)) != "unknown"
    ):
        package, kind = frameworks.PROCESS_MODULES[0], call.method
    given: list[Term | None] = []
    if package in frameworks.PROCESS_MODULES and kind == "Process":
        given = [call.argument(1, "target")]
    elif (
        package in frameworks.PROCESS_MODULES and kind == "Pool"
    ) or name == frameworks.PROCESS_POOL:
        jobs = (
            t
            for t in dependants(call)
            if isinstance(t, Call) and t.method in frameworks.POOL_METHODS
        )
        given = [call.argument(None, "initializer"), *(job.argument(0) for job in jobs)]
        method = method or _method(call.argument(None, "mp_context"))
    elif name in frameworks.RANK_SPAWNERS:
        given, method = (
            [call.argument(0, "fn")],
            _method(call.argument(None, "start_method")) or "spawn",
        )
    elif (
        name in frameworks.DATA_LOADERS
        and call.argument(None, "num_workers")
        and constant(call.argument(None, "num_workers")) != 0
    ):
        given = [call.argument(0, "dataset"), call.argument(None, "collate_fn")]
        method = _method(call.argument(None, "multiprocessing_context"))
    return [term for term in given if term], "unknown" if call.has_stars else method


def _method(context: Term | None) -> str:
    found = only(context)
    if isinstance(found, Call) and last_name(found.function) == "get_context":
        return _method(found.argument(0, "method"))
    return "" if context is None else str(constant(found) or "unknown")


def _function(term: Term) -> Function | None:
    if isinstance(term, Call) and api(term) == "functools.partial" and term.positional:
        return _function(term.positional[0])
    found = definition_of(term)
    if found is None and isinstance(term, Attribute) and (owner := class_of(term.base)):
        found = method_of(owner, term.name)
    return found if isinstance(found, Function) else None


def _global_start_method(run: Run) -> str:
    modules = dict.fromkeys([run.module, *(use.call.run.module for use in ancestry(run))])
    asked = [
        _method(call.argument(0, "method"))
        for module in modules
        for body in module.runs("set_start_method")
        for call in body.calls
        if last_name(call.function) == "set_start_method"
    ]
    return asked[0] if asked else ""
