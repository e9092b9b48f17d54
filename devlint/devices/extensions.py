"""Programs that import compiled CUDA kernels, and so need a GPU whatever fallbacks they have."""

from __future__ import annotations

from pathlib import Path

from devlint.devices.conditions import Topic, guard_topics
from devlint.ir.definitions import Module
from devlint.ir.terms import Const, Imported, is_certain, remembered
from devlint.project.names import always_imported, api
from devlint.torch_api.frameworks import (
    COMPILES_EXTENSION,
    CUDA_EXTENSION,
    CUDA_ONLY_LIBRARIES,
)

_SIGNS_OF_CPU_CODE = ("CppExtension", "cpu")


@remembered
def imports_cuda_kernels(module: Module) -> bool:
    """Whether a file always imports them, itself or through a file that it always imports."""
    nearby = (module.project.module(path, module) for path in always_imported(module))
    return _imports_directly(module, module) or any(_imports_directly(m, module) for m in nearby)


def _compiles_kernels(module: Module) -> bool:
    """Whether importing the file builds `.cu` sources on the spot."""
    return ".cu" in module.syntax.text and any(
        api(call) == COMPILES_EXTENSION
        and is_certain(call)
        and any(
            isinstance(term, Const) and str(term.value).endswith(".cu")
            for term in module.run.terms
            if term.point.statement is call.point.statement
        )
        for call in module.run.calls
    )


def _imports_directly(module: Module, asker: Module) -> bool:
    imports_a_library = any(
        isinstance(term, Imported)
        and not term.level
        and term.module.partition(".")[0] in CUDA_ONLY_LIBRARIES
        and is_certain(term)
        for term in module.run.terms
    )
    if imports_a_library or _compiles_kernels(module):
        return True
    return any(
        _builds_only_for_cuda(path.with_name("setup.py"), asker)
        for path in always_imported(module)
        # The script at the top of a project builds an extension that most of its files never use.
        if path.suffix == ".py" and not module.path.is_relative_to(path.parent)
    )


def _builds_only_for_cuda(script: Path, asker: Module) -> bool:
    text = asker.project.text(script, asker)
    if "CUDAExtension" not in text or any(sign in text for sign in _SIGNS_OF_CPU_CODE):
        return False
    calls = asker.project.module(script, asker).run.calls
    return any(
        api(call) == CUDA_EXTENSION and not guard_topics(call.guards) & Topic.DEVICE
        for call in calls
    )
