"""Programs, and parts of them, that give their tensors no way to a GPU."""

from __future__ import annotations

from devlint.devices.applications import is_in_application, runs_its_definitions
from devlint.devices.devices import MAY_BE_GPU, ON_HOST, Where
from devlint.devices.effects import is_script_only
from devlint.devices.placements import placements
from devlint.ir.definitions import Class, Module
from devlint.ir.terms import Run, remembered
from devlint.project.classes import is_module_class
from devlint.project.names import definition_of, last_name
from devlint.torch_api.frameworks import WAYS_TO_A_GPU
from devlint.torch_api.words import GPU_WORDS, words

_TRAINING_WORDS = frozenset({"backward", "autograd"})
_FRAMEWORK_WORDS = frozenset({"trainer", "fabric"})
_PLACING_WORDS = GPU_WORDS | _FRAMEWORK_WORDS | {"device", "to"}
_EXAMPLE_WORDS = frozenset({"example", "examples", "tutorial", "tutorials", "demo", "demos"})


@remembered
def is_cpu_script(module: Module) -> bool:
    """Whether a file is, or belongs to, a whole program that keeps to the CPU."""
    return (
        _trains_without_devices(module)
        or _is_an_example_on_the_cpu(module)
        or _is_in_a_cpu_application(module)
        or _is_in_a_cpu_back_end(module)
    )


def _is_in_a_cpu_back_end(module: Module) -> bool:
    """Whether it lies in a folder `cpu`, or in a stand-in for torch that has no native core."""
    project, folders = module.project, _folders(module)
    if folders[:1] != ("torch",) or project.files.is_import_root(project.files.root / "torch"):
        return "cpu" in folders
    return not project.search.containing("torch._C")


def _is_in_a_cpu_application(module: Module) -> bool:
    """Whether no file of an application has any word for a way to a GPU."""
    has_a_way = any(map(module.project.search.containing, WAYS_TO_A_GPU))
    return not has_a_way and is_in_application(module)


def has_inputs_on_the_cpu(run: Run) -> bool:
    """Whether all the code that can feed a body is in sight, and none of it places anything."""
    function = run.function
    return bool(
        function and function.owner and function.outer and _places_nothing(function.outer.run)
    )


def _places_nothing(run: Run) -> bool:
    return not any(
        device.where in MAY_BE_GPU | {Where.UNKNOWN}
        for placement in placements(run)
        for device in placement.devices
    )


def _is_an_example_on_the_cpu(module: Module) -> bool:
    """An example is run as it is, so its functions get no inputs but its own."""
    if not any(words(folder) & _EXAMPLE_WORDS for folder in _folders(module)):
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
        and not module.project.search.importers(module.path)
    )


def _folders(module: Module) -> tuple[str, ...]:
    path, root = module.path, module.project.files.root
    return path.relative_to(root).parts[:-1] if path.is_relative_to(root) else ()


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
