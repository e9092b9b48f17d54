"""Whether all the users of a file are in its project, as they are not for a library."""

from __future__ import annotations

import re
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING

from devlint.devices.effects import is_script_only
from devlint.ir.definitions import Module
from devlint.ir.terms import Call, Name, remembered
from devlint.project.names import api, definition_of, imported_paths
from devlint.torch_api.words import BESIDE_A_LIBRARY, NO_LIBRARY_NAMES, words

if TYPE_CHECKING:
    from devlint.project.project import Project

_MAX_SCRIPTS_READ = 12
_MAX_FILES_READ = 24
_MAX_FILES_SCANNED = 100
_PACKAGING_TABLE = re.compile(rb"^\[(project|build-system|tool\.poetry|metadata)\]", re.MULTILINE)


def is_in_application(module: Module) -> bool:
    """Whether the file belongs to scripts that are run as they are, and to nothing installable.

    A file on its own shows too little to tell, and a notebook's cells are run in any order.
    """
    return is_among_scripts(module) and not _stands_apart(module)


def is_among_scripts(module: Module) -> bool:
    """The same, but also for a file that none of those scripts has a tie to."""
    project, path = module.project, module.path
    project.note_search()
    if path.suffix != ".py" or project.search.is_test(path):
        return False
    is_installable = project.files.is_in_a_package(path) and _is_packaged(project)
    return not is_installable and _has_a_program(project)


@remembered
def _stands_apart(module: Module) -> bool:
    """Whether no script has any tie to the file or its folder, so that it may serve others."""
    search, root = module.project.search, module.project.files.root
    if is_script(module) or search.importers(module.path):
        return False
    if module.path.parent == root or not module.path.is_relative_to(root):
        return True
    top = root / module.path.relative_to(root).parts[0]
    beside = (path for path in module.project.files.paths if path.is_relative_to(top))
    return not any(map(search.importers, islice(beside, _MAX_FILES_SCANNED)))


@remembered
def _is_packaged(project: Project) -> bool:
    files = project.files
    return bool(files.data(files.root / "setup.py")) or any(
        _PACKAGING_TABLE.search(files.data(path)) for path in files.manifests
    )


@remembered
def _has_a_program(project: Project) -> bool:
    """Whether some script imports another file of the project.

    Where there are only packages with names of their own, their scripts are a library's tools.
    """
    files = project.files
    paths = [
        path
        for path in project.search.containing("import ")
        if not any(words(part) & BESIDE_A_LIBRARY for part in path.relative_to(files.root).parts)
    ]
    loose = [path for path in paths if not files.is_in_a_package(path)]
    tops = {path.relative_to(files.root).parts[0] for path in paths}
    is_checkout = (loose or tops & NO_LIBRARY_NAMES) and not _is_packaged(project)
    may_run = paths if is_checkout else loose
    likeliest = sorted(may_run, key=_likeliest_scripts_first)[:_MAX_SCRIPTS_READ]
    modules = (project.module(path, None) for path in likeliest)
    return any(is_script(module) and imported_paths(module) for module in modules)


def _likeliest_scripts_first(path: Path) -> tuple[bool, int]:
    return not words(path.stem) & {"main", "train", "run"}, len(path.parts)


def is_script(module: Module) -> bool:
    """Whether running the file does some work, beyond defining things."""
    return runs_its_definitions(module) or any(map(_does_work, module.run.calls))


def _does_work(call: Call) -> bool:
    """A bare call of some library, as of `sys.path.append`, only sets things up."""
    is_always_made = call.discarded and all(guard.by_exit for guard in call.guards)
    return (
        is_script_only(call)
        or bool(call.point.loops)
        or (is_always_made and api(call) in ("", "print", "torch.save"))
    )


def program_files(module: Module) -> list[Module]:
    """The file and the nearest of those that import it, or, for a plug-in, that might."""
    project, search = module.project, module.project.search
    starts = [module.path]
    if not search.importers(module.path) and not is_script(module):
        starts += search.containing("import_module(") + search.containing("__import__(")
    paths = (path for start in starts for path in chain([start], search.dependants(start)))
    return [project.module(path, module) for path in dict.fromkeys(islice(paths, _MAX_FILES_READ))]


def neighbours(module: Module) -> list[Module]:
    """The file, those that it imports, and the nearest that import it."""
    imported = (module.project.module(path, module) for _, path in imported_paths(module))
    return list(dict.fromkeys((*program_files(module), *imported)))


def runs_its_definitions(module: Module) -> bool:
    return any(
        isinstance(term, Name)
        and term not in module.run.targets
        and (is_script_only(term) or _is_called_or_handed_on(term))
        and getattr(definition_of(term), "module", None) is module
        for term in module.run.terms
    )


def _is_called_or_handed_on(name: Name) -> bool:
    return any(name in call.parts for call in name.run.calls)
