"""Libraries that leave the choice of device to their users."""

from __future__ import annotations

from devlint.devices.applications import is_among_scripts
from devlint.ir.definitions import Module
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
