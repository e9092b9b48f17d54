"""What a body is for, by its callers and by its own, its class's and its file's name."""

from __future__ import annotations

from devlint.analysis.applications import is_in_application, runs_its_definitions
from devlint.analysis.callers import uses
from devlint.analysis.classes import is_module_class, outside_bases, owner_of
from devlint.analysis.definitions import Class, Module
from devlint.analysis.devices import MAY_BE_GPU, ON_HOST, Where
from devlint.analysis.effects import is_script_only
from devlint.analysis.mentions import mentions_nearby
from devlint.analysis.names import definition_of, last_name
from devlint.analysis.placements import placements
from devlint.analysis.tables import tensors
from devlint.analysis.tables.frameworks import WAYS_TO_A_GPU
from devlint.analysis.tables.words import GPU_WORDS, HOST_WORDS, SETUP_WORDS, words
from devlint.analysis.terms import Call, Run, Term, remembered, written_parts

_CALLER_LEVELS = 3
_TRAINING_WORDS = frozenset({"backward", "autograd"})
_FRAMEWORK_WORDS = frozenset({"trainer", "fabric"})
_PLACING_WORDS = GPU_WORDS | _FRAMEWORK_WORDS | {"device", "to"}
_EXAMPLE_WORDS = frozenset({"example", "examples", "tutorial", "tutorials", "demo", "demos"})
_HOLDS_HOST_LAYERS = frozenset({"test", "tests", "testing", "transforms", "onnx", "onnxexport"})
_TRACING_WORDS = frozenset({"fx", "tracing", "onnx"})
_RUNS_ON_HOST = frozenset({"export", "onnx", "trace", "dummy", "example", "flops", "serialize"})


@remembered
def is_named_for_host(run: Run) -> bool:
    """Whether it prepares or shows data, which is work for the CPU."""
    function, owner = run.function, owner_of(run)
    path, root = run.module.path, run.module.project.files.root
    inside = path.relative_to(root) if path.is_relative_to(root) else path
    said = frozenset().union(*map(words, (path.stem, *inside.parts[:-1])))
    if function and words(function.name) & _RUNS_ON_HOST:
        return True
    if owner and is_module_class(owner):
        is_step = function is not None and function.name in ("__init__", *tensors.NETWORK_STEPS)
        is_helper = (
            not is_step and "forward" not in owner.members and words(owner.name) & HOST_WORDS
        )
        return bool(said & _HOLDS_HOST_LAYERS or is_helper)
    if function:
        said = said.union(
            *map(words, (function.dotted_name, *(outside_bases(owner) if owner else ())))
        )
    return bool(said & HOST_WORDS) or (function is not None and function.name == "__getitem__")


def is_for_tracing(term: Term) -> bool:
    """Whether a test on the way says that the code is being traced or exported."""
    return any(
        guard.holds and words(last_name(part)) & _TRACING_WORDS
        for guard in term.guards
        if getattr(guard.test, "operator", "") != "not"
        for part in written_parts(guard.test)
    )


def is_gpu_by_name(run: Run) -> bool:
    """Whether it is for GPUs only."""
    named = [run.function.dotted_name] if run.function else []
    module = run.module
    # A script called `train_gpu.py` is no more bound to a GPU than any other.
    if module.project.files.find_module("", 1, module.path) != module.path.parent:
        named.append(module.path.stem)
    return any(words(name) & GPU_WORDS for name in named)


def is_host_code(run: Run, budget: int = _CALLER_LEVELS) -> bool:
    """Whether a body works on the CPU by design: it prepares data, or only such code calls it."""
    if is_named_for_host(run):
        return True
    function = run.function
    if function is None or function.name == "forward" or not budget:
        return False
    if function.owner and function.name == "__call__":
        return any(_is_a_transform(use.call) for use in uses(function.owner))
    found = uses(function)
    return bool(found) and all(
        any(given.keyword == "collate_fn" for given in use.call.arguments)
        or is_host_code(use.call.run, budget - 1)
        for use in found
    )


def _is_a_transform(built: Call) -> bool:
    """Whether a new object goes into an input pipeline."""
    return any(
        built in written_parts(given.value)
        for call in built.run.calls
        for given in call.arguments
        if last_name(call.function) == "Compose" or words(given.keyword or "") & HOST_WORDS
    )


@remembered
def is_cpu_script(module: Module) -> bool:
    """Whether a file is, or belongs to, a whole program that keeps to the CPU."""
    return (
        _trains_without_devices(module)
        or _is_an_example_on_the_cpu(module)
        or _is_in_a_cpu_application(module)
    )


def _is_in_a_cpu_application(module: Module) -> bool:
    """Whether no file of an application has any word for a way to a GPU."""
    project = module.project
    project.note_search()
    has_a_way = any(map(project.search.containing, WAYS_TO_A_GPU))
    return not has_a_way and is_in_application(module)


def is_in_an_unplaced_local_class(run: Run) -> bool:
    """Whether a function defines this class for its own use, and never places anything."""
    outer = run.function.outer if run.function and run.function.owner else None
    return outer is not None and not any(
        device.where in MAY_BE_GPU | {Where.UNKNOWN}
        for placement in placements(outer.run)
        for device in placement.devices
    )


def _is_an_example_on_the_cpu(module: Module) -> bool:
    """An example is run as it is, so its functions get no inputs but its own."""
    path, root = module.path, module.project.files.root
    folders = path.relative_to(root).parts[:-1] if path.is_relative_to(root) else ()
    if not any(words(folder) & _EXAMPLE_WORDS for folder in folders):
        return False
    runs = module.runs()
    return (
        runs_its_definitions(module)
        and not _said(module) & (GPU_WORDS | _FRAMEWORK_WORDS)
        and all(
            device.where in ON_HOST | {Where.SAME_AS}
            for run in runs
            for placement in placements(run)
            for device in placement.devices
        )
        and not module.project.search.importers(path)
    )


def _said(module: Module) -> set[str]:
    return {word for run in module.runs() for term in run.terms for word in words(last_name(term))}


def _trains_without_devices(module: Module) -> bool:
    if not module.may_mention(tuple(_TRAINING_WORDS)):
        return False
    bodies = module.runs() if any(map(is_script_only, module.run.calls)) else [module.run]
    built = (definition_of(call.function) for run in bodies for call in run.calls)
    if not any(isinstance(defined, Class) and is_module_class(defined) for defined in built):
        return False
    said = _said(module)
    is_plain = bool(said & _TRAINING_WORDS) and not said & _PLACING_WORDS
    return is_plain and not module.project.search.importers(module.path)


def is_set_up(run: Run, budget: int = 2) -> bool:
    """Whether a module's method runs while it is built, before anything can move it."""
    function = run.function
    if function is None or function.name == "forward":
        return False
    if function.name == "__init__" or (
        words(function.name) & SETUP_WORDS
        and not words(function.name) & {"hidden", "state", "states"}
    ):
        return True
    users = [t for t in mentions_nearby(function) if not t or t.run is not run] if budget else []
    return bool(users) and all(term and is_set_up(term.run, budget - 1) for term in users)
