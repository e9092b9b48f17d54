"""Files that cannot be imported, since they ask their own project for something that it lacks."""

from __future__ import annotations

import re
from pathlib import Path

from devlint.devices.applications import is_in_application
from devlint.ir.definitions import Module
from devlint.ir.terms import Imported, is_certain, remembered
from devlint.project.files import NEVER_IN_PROJECT
from devlint.project.names import always_imported, member_of, source_path, star_imports
from devlint.torch_api.words import (
    COMMON_FOLDERS,
    GENERATED_MODULE,
    OWN_MODULE_WORDS,
    PLAINLY_NAMED_PACKAGES,
    words,
)

_IMPORT_LEVELS = 3
_BINDS_BY_NAME = re.compile(
    r"\b(?:globals\(|exec\(|(?:locals|vars)\(\)[.[]|sys\.modules|__path__)|^(?:def )?__getattr__",
    re.MULTILINE,
)


def fails_to_import(module: Module) -> bool:
    """Whether it, or a file that it always imports, always asks for such a module or name.

    In a library only its own imports count, since a file that the build adds must not cost every
    other file its errors. An absolute name may be that of another package, so it counts only in a
    file that nothing imports, and only if it starts with the name of that file's package.
    """
    if is_in_application(module):
        return _fails_to_import(module, _IMPORT_LEVELS)
    own = (each for each in _certain_imports(module) if each.level or _is_a_tools_own(each))
    return any(_is_a_lost_module(each) or _is_a_lost_name(each) for each in own)


def _is_a_tools_own(imported: Imported) -> bool:
    module = imported.run.module
    top = module.project.files.root / imported.module.partition(".")[0]
    return top in module.path.parents and not module.project.search.importers(module.path)


@remembered
def _fails_to_import(module: Module, levels: int) -> bool:
    if imports_a_lost_module(module) or any(map(_is_a_lost_name, _certain_imports(module))):
        return True
    paths = always_imported(module) if levels else []
    return any(_fails_to_import(module.project.module(path, module), levels - 1) for path in paths)


def imports_a_lost_module(module: Module) -> bool:
    return any(map(_is_a_lost_module, _certain_imports(module)))


def _certain_imports(module: Module) -> list[Imported]:
    return [term for term in module.run.terms if isinstance(term, Imported) and is_certain(term)]


def _is_a_lost_module(imported: Imported) -> bool:
    module, parts = imported.run.module, imported.module.split(".")
    files = module.project.files
    if not imported.module or source_path(imported):
        return False
    for size in reversed(range(not imported.level, len(parts))):
        home = files.find_module(".".join(parts[:size]), imported.level, module.path)
        if home:
            is_lacking = _lacks(home, parts[size], module)
            return is_lacking and (bool(imported.level) or not _namesakes(module, parts))
    return not imported.level and any(
        is_lost(parts, module) for is_lost in (_was_left_behind, _was_renamed, _was_left_out)
    )


def _was_left_out(parts: list[str], asker: Module) -> bool:
    """Whether no file has a name which, like `train_utils`, only a project would give its own."""
    said = words(parts[0])
    if not said or not said <= OWN_MODULE_WORDS or parts[0] in PLAINLY_NAMED_PACKAGES:
        return False
    extends_the_path = asker.project.search.has(asker.path, "sys.path")
    return not extends_the_path and not _namesakes(asker, parts[:1])


def _was_renamed(parts: list[str], asker: Module) -> bool:
    """Whether `old.cars.files` is imported from within `new/cars`, which has that module."""
    files = asker.project.files
    if len(parts) < 3 or parts[0] in NEVER_IN_PROJECT:
        return False
    if parts[1] in COMMON_FOLDERS:
        return False  # Any installed package may have such a folder too.
    inside = (folder for folder in asker.path.parents if files.root in folder.parents)
    return any(
        asker.path.is_relative_to(folder / parts[1])
        and files.find_below(folder, parts[1:], asker.path)
        for folder in inside
    ) and not _namesakes(asker, parts)


def _was_left_behind(parts: list[str], asker: Module) -> bool:
    """Whether a file was copied from another folder, without the neighbour that it imports."""
    files, folder = asker.project.files, asker.path.parent
    if parts[0] in NEVER_IN_PROJECT or not files.is_import_root(folder):
        return False
    return any(files.find_below(home, parts, asker.path) for home in _other_homes(asker))


@remembered
def _other_homes(module: Module) -> list[Path]:
    """The folders with a file of the same name, unless its own may add them to `sys.path`."""
    files, path = module.project.files, module.path
    extending = module.project.search.containing("sys.path")
    if any(other.is_relative_to(path.parent) for other in extending):
        return []
    homes = (other.parent for other in files.paths if other.name == path.name)
    return [home for home in homes if home not in path.parents and files.is_import_root(home)]


def _lacks(home: Path, name: str, asker: Module) -> bool:
    """Whether a folder of the project's code has no module of that name, and will build none."""
    files = asker.project.files
    folder = home.parent if home.name == "__init__.py" else home
    # A folder without code may hold data, and lose against an installed package of its name.
    has_code = any(path.parent == folder for path in files.paths)
    return (
        has_code
        and not GENERATED_MODULE.fullmatch(name)
        and not files.has_compiled_module(folder, name, asker.path)
        and not _binds_by_name(asker.project.module(home, asker))
    )


def _namesakes(asker: Module, parts: list[str]) -> list[Path]:
    """The files that some `sys.path` would give that dotted name, or whose folder it would."""
    return [
        path
        for path in asker.project.files.paths
        if parts in (list(p.parts[-len(parts) :]) for p in (path.with_suffix(""), path.parent))
    ]


def _is_a_lost_name(imported: Imported) -> bool:
    module, name, path = imported.run.module, imported.member, source_path(imported)
    if not name or name == "*" or name.startswith("__") or not path or path.suffix != ".py":
        return False
    project = module.project
    if path == module.path or may_define(project.module(path, module), name):
        return False
    if path.name == "__init__.py" and not _lacks(path, name, module):
        return False
    # The same dotted name may mean another file or folder, with `sys.path` as the script has it.
    return bool(imported.level) or all(
        other == path or (path.name == "__init__.py" and other.parent == path.parent)
        for other in _namesakes(module, imported.module.split("."))
    )


def may_define(module: Module, name: str, levels: int = _IMPORT_LEVELS) -> bool:
    """False only if nothing in the file, or behind its star imports, binds that global."""
    is_unreadable = not module.syntax.text and module.project.files.data(module.path)
    if is_unreadable or _binds_by_name(module) or member_of(module, name, module):
        return True
    if re.search(rf"\bglobal\b.*\b{re.escape(name)}\b", module.syntax.text):
        return True
    return any(
        not (levels and path) or may_define(module.project.module(path, module), name, levels - 1)
        for path in map(source_path, star_imports(module))
    )


def _binds_by_name(module: Module) -> bool:
    return bool(_BINDS_BY_NAME.search(module.syntax.code))
