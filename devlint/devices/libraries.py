"""Libraries that leave the choice of device to their users."""

from __future__ import annotations

import re

from devlint.devices.applications import is_among_scripts, is_in_application
from devlint.ir.definitions import Function, Module
from devlint.ir.terms import Run
from devlint.torch_api.words import BESIDE_A_LIBRARY, COMMON_FOLDERS, OWN_MODULE_WORDS, words

_FILES_THAT_FOLLOW = 3


def is_in_a_library(module: Module) -> bool:
    project, path = module.project, module.path
    if not project.files.is_in_a_package(path) or project.search.is_test(path):
        return False
    folders = path.relative_to(project.files.root).parts[:-1]
    is_beside = any(words(folder) & BESIDE_A_LIBRARY for folder in folders)
    # No library would go by such names alone.
    is_unnamed = all(words(folder) <= COMMON_FOLDERS | OWN_MODULE_WORDS for folder in folders)
    return not is_beside and not is_unnamed and not is_among_scripts(module)


def serves_any_device(module: Module) -> bool:
    """Whether its library has the habit of making tensors where its inputs are."""
    if not is_in_a_library(module):
        return False
    search = module.project.search
    following = {path for end in "),\r\n" for path in search.containing(f".device{end}")}
    return len(following) >= _FILES_THAT_FOLLOW


def serves_the_cpu(module: Module) -> bool:
    """Whether its library has a fallback for hosts without a GPU."""
    return is_in_a_library(module) and bool(module.project.search.containing("is_available() else"))


def has_its_users_in_sight(run: Run) -> bool:
    """Whether only the project itself is meant to run this code."""
    return is_in_application(run.module) or _is_internal_to_a_library(run)


def _is_internal_to_a_library(run: Run) -> bool:
    """Whether a package uses this code itself, and does not export it."""
    module, function = run.module, _outermost(run)
    if function is None or not module.project.files.is_in_a_package(module.path):
        return False
    defined = function.owner or function
    is_public = module.path.name == "__init__.py" or is_exported(defined.name, module)
    return bool(module.project.search.importers(module.path)) and not is_public


def _outermost(run: Run) -> Function | None:
    function = run.function
    while function and function.outer:
        function = function.outer
    return function


def is_exported(name: str, module: Module) -> bool:
    search = module.project.search
    listed = re.search(rf"""__all__[^\])]*["']{re.escape(name)}["']""", module.syntax.text)
    return bool(listed) or any(
        importer.name == "__init__.py" and search.has(importer, name, "import *")
        for importer in search.importers(module.path)
    )
