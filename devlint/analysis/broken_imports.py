"""Files that cannot be imported, since they ask their own project for something that it lacks."""

from __future__ import annotations

import re
from pathlib import Path

from devlint.analysis.definitions import Module
from devlint.analysis.names import always_imported, member_of, source_path, star_imports
from devlint.analysis.tables.words import GENERATED_MODULE
from devlint.analysis.terms import Imported, is_certain, remembered

_IMPORT_LEVELS = 3
_BINDS_BY_NAME = re.compile(
    r"\b(?:globals\(|exec\(|(?:locals|vars)\(\)[.[]|sys\.modules|__path__)|^(?:def )?__getattr__",
    re.MULTILINE,
)


def fails_to_import(module: Module) -> bool:
    """Whether it, or a file that it always imports, always asks for such a module or name."""
    module.project.note_search()
    return _fails_to_import(module, _IMPORT_LEVELS)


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
    return False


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
