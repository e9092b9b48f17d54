"""Whether a GPU may have been made current, or the others hidden, by the time a term runs."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

from devlint.devices.conditions import compatible
from devlint.devices.effects import (
    Does,
    Effect,
    effects,
    in_device_block,
    is_script_only,
    own_effects,
)
from devlint.devices.libraries import is_in_a_library, serves_any_device
from devlint.ir.definitions import Function, Module
from devlint.ir.terms import Call, Run, Term, remembered
from devlint.project.callers import ancestry, entries, uses
from devlint.project.classes import lineage, method_runs, outside_bases, owner_of
from devlint.project.names import api, definition_of, imported_paths, last_name
from devlint.project.resolve import constant
from devlint.torch_api import cuda
from devlint.torch_api.frameworks import AUTOGRAD_FUNCTIONS, PINNING_BASES, STEERING_WORDS

STEERS = (Does.PIN, Does.MASK)
_STEERING = "|".join(map(re.escape, STEERING_WORDS))
_MAX_PROGRAM_FILES = 24
_MAX_FILES_SCANNED = 300


def steering(term: Term, *kinds: Does) -> Iterator[Effect]:
    """The pins and masks that may be in force: of the body, its class, its module and callers."""
    kinds = kinds or STEERS
    run = term.run
    yield from _in_body(term, kinds)
    if is_thread_body(run):
        # A new thread starts on GPU 0 again, but it cannot see what a mask hid.
        kinds = tuple(kind for kind in kinds if kind is Does.MASK)
    yield from _around(run, kinds)
    for use in ancestry(run):
        yield from _in_body(use.call, kinds)
        yield from _around(use.call.run, kinds)


def _in_body(term: Term, kinds: tuple[Does, ...]) -> Iterator[Effect]:
    if Does.PIN in kinds and in_device_block(term):
        yield Effect(Does.PIN, term.point.contexts[-1], term, term.guards)
    yield from (e for e in effects(term.run, *kinds) if compatible(e.guards, term.guards))


def _around(run: Run, kinds: tuple[Does, ...]) -> Iterator[Effect]:
    function = run.function
    if function is None:
        yield from (effect for effect in _imported(run.module) if effect.does in kinds)
        return
    framework = [d.function if isinstance(d, Call) else d for d in function.decorators]
    for decorator in map(definition_of, framework):
        for wrapper in decorator.runs(_STEERING) if isinstance(decorator, Function) else ():
            yield from effects(wrapper, *kinds)
            held = [call for call in wrapper.calls if in_device_block(call)] * (Does.PIN in kinds)
            yield from (Effect(Does.PIN, call, call, ()) for call in held[:1])
    if owner := owner_of(run):
        framework += [base for current in lineage(owner) for base in current.bases]
        for method in method_runs(owner, _steering_pattern(run.module)):
            yield from effects(method, *kinds) if method is not run else ()
    for term in framework if Does.PIN in kinds else ():
        if last_name(term) in PINNING_BASES | {"remote"}:
            yield Effect(Does.PIN, term, term, ())
    if Does.PIN in kinds and _is_run_by_autograd(function):
        yield Effect(Does.PIN, run.terms[0], run.terms[0], ())
    if function.outer:
        yield from effects(function.home, *kinds)
    yield from effects(run.module.run, *kinds)
    yield from (effect for effect in _imported(run.module) if effect.does in kinds)


def _is_run_by_autograd(function: Function) -> bool:
    """Autograd has a thread for each GPU, in which that GPU is current."""
    owner = function.owner if function.name == "backward" else None
    return owner is not None and not AUTOGRAD_FUNCTIONS.isdisjoint(outside_bases(owner))


def _steering_pattern(module: Module) -> str:
    return "|".join((_STEERING, *_configured_pins(module)))


def _configured_pins(module: Module) -> list[str]:
    return [name.rpartition(".")[2] for name in module.project.settings.pin_functions]


def _direct_steering(module: Module) -> tuple[str, ...]:
    """The words of a pin or mask that a file makes itself, and not through a framework."""
    return "set_device", cuda.VISIBLE_DEVICES, *_configured_pins(module)


@remembered
def _imported(module: Module) -> list[Effect]:
    """The pins and masks that run when this module imports its neighbours."""
    project = module.project
    found = []
    for _, path in imported_paths(module):
        text = project.text(path, module)
        if any(word in text for word in _direct_steering(module)):
            body = project.module(path, module).run
            found += [e for e in own_effects(body, *STEERS) if not is_script_only(e.via)]
    return found


def is_steered(term: Term, *kinds: Does) -> bool:
    return next(steering(term, *kinds), None) is not None


def is_thread_body(run: Run) -> bool:
    found = uses(run.function) if run.function else []
    return bool(found) and all(use.how == "thread" for use in found)


def program_steers(run: Run, *kinds: Does) -> bool:
    """Whether a program that may run this body pins or masks, where no chain of calls shows it."""
    module = run.module
    if is_thread_body(run):
        return False
    if kinds == (Does.MASK,) and not module.project.search.containing(cuda.VISIBLE_DEVICES):
        return False
    module.project.note_search()
    if _is_entry(run):
        return False
    return bool(_program_effects(module).intersection(kinds or STEERS))


def libraries_steer(run: Run) -> bool:
    """Whether a program that may run this body also imports code that pins or masks.

    A class that nothing builds by name comes from a registry, and so may run in any program.
    """
    module, owner = run.module, owner_of(run)
    module.project.note_search()
    if is_thread_body(run):
        return False
    if _extends_the_path(module):
        return _shares_a_program(module, True)
    return not _is_entry(run) and _shares_a_program(module, owner is not None and not uses(owner))


def _extends_the_path(module: Module) -> bool:
    """Whether the file may import parts of the project that we cannot tell."""
    return any(api(call) in ("sys.path.insert", "sys.path.append") for call in module.run.calls)


@remembered
def _shares_a_program(module: Module, is_plug_in: bool) -> bool:
    project, search = module.project, module.project.search
    programs = {module.path, *islice(search.dependants(module.path), _MAX_FILES_SCANNED)}
    steerers = {path for word in _direct_steering(module) for path in search.containing(word)}
    return any(
        (is_plug_in or not programs.isdisjoint(islice(search.dependants(path), _MAX_FILES_SCANNED)))
        and _module_steering(project.module(path, module))
        for path in sorted(steerers)[:_MAX_PROGRAM_FILES]
    )


def _is_entry(run: Run) -> bool:
    """Whether every way into the body is known, as it is for a script's own functions."""
    if any(run.module.project.search.importers(run.module.path)):
        return False
    found = entries(run)
    return run.function is None or (
        bool(found) and not owner_of(run) and all(use.how != "callback" for use in found)
    )


@remembered
def _program_effects(module: Module) -> frozenset[Does]:
    project, search = module.project, module.project.search
    words = (*STEERING_WORDS, *_configured_pins(module))
    nearest = islice(search.dependants(module.path), _MAX_FILES_SCANNED)
    related = (path for path in chain(nearest, _loaders(module)) if search.has(path, *words))
    found = _module_steering(module)
    for path in islice(related, _MAX_PROGRAM_FILES):
        if Does.PIN in found and not search.has(path, cuda.VISIBLE_DEVICES):
            continue
        found |= _module_steering(project.module(path, module))
    return found


def _loaders(module: Module) -> Iterator[Path]:
    """The files that import, by a name in a string, this module or one that depends on it."""
    project, search = module.project, module.project.search
    words = _direct_steering(module)
    loaders = [path for path in search.containing("import_module(") if search.has(path, *words)]
    if not loaders:
        return
    program = {module.path, *islice(search.dependants(module.path), _MAX_FILES_SCANNED)}
    for path in loaders[:_MAX_PROGRAM_FILES]:
        names = (
            constant(call.argument(0, "name"))
            for call in project.module(path, module).calls("import_module")
            if api(call) == "importlib.import_module"
        )
        if any(
            isinstance(name, str) and search.may_name((name, 0), path, part)
            for name in names
            for part in program
        ):
            yield path


@remembered
def _module_steering(module: Module) -> frozenset[Does]:
    runs = module.runs(_steering_pattern(module))
    return frozenset(effect.does for run in runs for effect in effects(run, *STEERS))


def sets_default_device(module: Module) -> bool:
    """Whether the module shares a program with code that makes new tensors start on a GPU."""
    project, search = module.project, module.project.search
    setters = {
        path
        for word in ("set_default_device(", "set_default_tensor_type(")
        for path in search.containing(word)
        if _sets_default_device(project.module(path, module))
    }
    if serves_any_device(module):  # What one of its examples sets does not bind its other users.
        setters = {path for path in setters if is_in_a_library(project.module(path, module))}
    setters.discard(module.path)  # There, the order of its statements decides.
    programs = {user for path in setters for user in (path, *search.dependants(path))}
    return bool(programs) and not programs.isdisjoint(
        (module.path, *search.dependants(module.path))
    )


@remembered
def _sets_default_device(module: Module) -> bool:
    return any(
        api(call) in cuda.DEFAULT_DEVICE_SETTERS and constant(call.argument(0)) != "cpu"
        for call in module.calls("set_default_(device|tensor)")
    )
