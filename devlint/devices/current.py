"""The state of the process at some line: its current GPU, its mask, and CUDA's start."""

from __future__ import annotations

import re
from collections.abc import Iterator

from devlint.devices.conditions import beyond, compatible
from devlint.devices.effects import (
    Does,
    Effect,
    effects,
    import_starts,
    in_device_block,
    is_script_only,
    own_effects,
)
from devlint.ir.definitions import Function, Module
from devlint.ir.memo import remembered
from devlint.ir.terms import Call, Run, Term
from devlint.project.callers import ancestry, entries, uses
from devlint.project.classes import is_constructor, method_runs, outside_bases, owner_of
from devlint.project.names import api, definition_of, imported_paths
from devlint.torch_api import cuda, frameworks

_BOTH = (Does.MAKE_CURRENT, Does.MASK)


def in_force(term: Term, *kinds: Does, ever: bool = False) -> Iterator[Effect]:
    """What may have made a GPU current, or set a mask, by the time `term` runs.

    With `ever`, what its body and the bodies that call it do afterwards counts too.
    """
    kinds = kinds or _BOTH
    yield from _in_body(term, kinds, ever)
    yield from _on_entry(term.run, kinds, ever)


def is_current_gpu_set(term: Term, *kinds: Does, ever: bool = False) -> bool:
    """Whether the current GPU may be the right one here, by a `set_device` or by a mask."""
    return next(in_force(term, *kinds, ever=ever), None) is not None


def is_masked(term: Term) -> bool:
    return is_current_gpu_set(term, Does.MASK, ever=True)


def _in_body(term: Term, kinds: tuple[Does, ...], ever: bool) -> Iterator[Effect]:
    if Does.MAKE_CURRENT in kinds and in_device_block(term):
        yield Effect(Does.MAKE_CURRENT, term.point.contexts[-1], term, term.guards)
    earlier = effects(term.run, *kinds, before=None if ever or term.point.loops else term)
    yield from (effect for effect in earlier if compatible(effect.guards, term.guards))


@remembered
def _on_entry(run: Run, kinds: tuple[Does, ...], ever: bool) -> list[Effect]:
    if is_thread_body(run):
        # A new thread starts on GPU 0 again, but it cannot see what a mask hid.
        kinds = tuple(kind for kind in kinds if kind is Does.MASK)
    found = list(_around(run, kinds))
    for use in ancestry(run):
        found += _in_body(use.call, kinds, ever)
        found += _around(use.call.run, kinds)
    if Does.MAKE_CURRENT in kinds and _is_promised(run):
        found.append(Effect(Does.MAKE_CURRENT, run.terms[0], run.terms[0], ()))
    return list(dict.fromkeys(found))


def _is_promised(run: Run) -> bool:
    """The setting speaks for entry points in other files. One in this file speaks for itself."""
    return run.module.project.settings.current_gpu_is_set and not is_run_by_its_file(run)


def is_run_by_its_file(run: Run) -> bool:
    """Whether the body is the file's top level, or is run or spawned from there."""
    return run.function is None or any(
        use.how == "spawn" or use.call.run.function is None for use in ancestry(run)
    )


@remembered
def _around(run: Run, kinds: tuple[Does, ...]) -> list[Effect]:
    """What the file's imports, its top level, the body's class and its decorators do."""
    found = [effect for effect in _imported(run.module) if effect.does in kinds]
    function, owner = run.function, owner_of(run)
    if function is None:
        return found
    for decorator in function.decorators:
        defined = definition_of(decorator.function if isinstance(decorator, Call) else decorator)
        for wrapper in defined.runs() if isinstance(defined, Function) else ():
            found += (effect for call in wrapper.calls for effect in _in_body(call, kinds, False))
    for method in method_runs(owner, _set_up_words(run.module)) if owner else ():
        # Another method may never run, so only what its own lines do counts.
        if method is not run and (is_constructor(method) or method.module is run.module):
            found += (effects if is_constructor(method) else own_effects)(method, *kinds)
    if does := _done_by_its_framework(function):
        found += [Effect(does, run.terms[0], run.terms[0], ())] * (does in kinds)
    if function.outer:
        found += effects(function.home, *kinds)
    return found + effects(run.module.run, *kinds)


def _done_by_its_framework(function: Function) -> Does | None:
    owner = owner_of(function.run)
    decorators = [*function.decorators, *(owner.decorators if owner else ())]
    remote = [each for each in decorators if isinstance(each, Call) and api(each) == "ray.remote"]
    if any(call.argument(None, "num_gpus") for call in remote):
        return Does.MASK  # Ray shows a task or an actor only the GPUs that it asks for.
    bases = outside_bases(owner) if owner else ()
    # Autograd has a thread for each GPU, in which that GPU is current.
    is_autograds = function.name == "backward" and not frameworks.AUTOGRAD_FUNCTIONS.isdisjoint(
        bases
    )
    is_driven = function.name != "__init__" and any(
        base.rpartition(".")[2] in frameworks.PINNING_BASES for base in bases
    )
    return Does.MAKE_CURRENT if is_autograds or is_driven else None


def _set_up_words(module: Module) -> str:
    configured = module.project.settings.pin_functions
    called = (
        name.rpartition(".")[2] for name in (*frameworks.PINNING_CALLS, *cuda.PINS, *configured)
    )
    return "|".join(
        ("def __init__", "cuda.device", cuda.VISIBLE_DEVICES, *map(re.escape, sorted(set(called))))
    )


@remembered
def _imported(module: Module) -> list[Effect]:
    """What runs when this module imports its neighbours."""
    project, words = module.project, _set_up_words(module).partition("|")[2]
    paths = (path for _, path in imported_paths(module) if project.has(path, words))
    bodies = (project.module(path, module).run for path in dict.fromkeys(paths))
    return [e for body in bodies for e in effects(body, *_BOTH) if not is_script_only(e.via)]


def is_thread_body(run: Run) -> bool:
    function = run.function
    if function and function.owner and function.name == "run":
        return not frameworks.THREADS.isdisjoint(outside_bases(function.owner))
    found = uses(function) if function else []
    return bool(found) and all(use.how == "thread" for use in found)


def earlier_starts(site: Term) -> Iterator[Effect]:
    """What has certainly started CUDA, and so fixed the visible GPUs, by the time `site` runs."""
    steps = [site]
    # Only a chain of calls without a fork in it shows what certainly ran before.
    while len(found := entries(steps[-1].run)) == 1 and found[0].how == "call":
        if found[0].call in steps:
            break
        steps.append(found[0].call)
    for step in steps:
        run = step.run
        if run.function:
            earlier = effects(run, Does.START, before=step)
            starts = (e for e in import_starts(run.module) if not is_script_only(e.via))
            earlier += [e for e in starts if e.via.order < _first_call_on_import(run)]
        else:
            earlier = [e for e in import_starts(run.module) if e.via.order < step.order]
        yield from (start for start in earlier if _certainly_ran(start, step))


def _first_call_on_import(run: Run) -> int:
    """Where the module's own body first leads to this function; its end if it never does."""
    body = run.module.run
    calls = (use.call.order for use in ancestry(run) if use.call.run is body)
    return min(calls, default=len(body.terms))


def _certainly_ran(start: Effect, step: Term) -> bool:
    extra = beyond(start.guards, step.guards)
    return compatible(start.guards, step.guards) and all(guard.by_exit for guard in extra)
