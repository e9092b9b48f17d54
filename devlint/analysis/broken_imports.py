"""Files that cannot be imported, since they ask their own project for something that it lacks."""

from __future__ import annotations

import re
from pathlib import Path

from devlint.analysis.definitions import Module
from devlint.analysis.names import imported_paths, member_of, source_path
from devlint.analysis.tables.words import GENERATED_MODULE
from devlint.analysis.terms import Imported, Term, remembered

_IMPORT_LEVELS = 3
_BINDS_BY_NAME = re.compile(
    r"\b(?:globals\(|exec\(|(?:locals|vars)\(\)[.[]|sys\.modules|__path__)|^(?:def )?__getattr__",
    re.MULTILINE,
)


def fails_to_import(module: Module, levels: int = _IMPORT_LEVELS) -> bool:
    """Whether it, or a file that it always imports, always asks for such a module or name."""
    module.project.note_search()
    return _fails_to_import(module, levels)


@remembered
def _fails_to_import(module: Module, levels: int) -> bool:
    if imports_a_lost_module(module) or any(map(_is_a_lost_name, _certain_imports(module))):
        return True
    paths = (path for term, path in imported_paths(module) if levels and is_certain(term))
    return any(_fails_to_import(module.project.module(path, module), levels - 1) for path in paths)


def imports_a_lost_module(module: Module) -> bool:
    return any(map(_is_a_lost_module, _certain_imports(module)))


def is_certain(term: Term) -> bool:
    """Whether a body always gets to it, and nothing catches its failure."""
    return not (term.guards or term.point.in_try or term.point.in_handler)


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
            is_elsewhere = not imported.level and _has_a_namesake(module, parts)
            return _lacks(home, parts[size], module) and not is_elsewhere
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


def _has_a_namesake(asker: Module, parts: list[str]) -> bool:
    """Whether some change to `sys.path` would find that module in the project."""
    return any(_is_named(path, parts) for path in asker.project.files.paths)


def _is_named(path: Path, parts: list[str]) -> bool:
    """Whether the file, or its folder, may be imported under that dotted name."""
    place = path.with_suffix("")
    return any(list(each.parts[-len(parts) :]) == parts for each in (place, path.parent))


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
    others = (p for p in project.files.paths if _is_named(p, imported.module.split(".")))
    return bool(imported.level) or all(
        other == path or (path.name == "__init__.py" and other.parent == path.parent)
        for other in others
    )


def may_define(module: Module, name: str, levels: int = _IMPORT_LEVELS) -> bool:
    """False only if nothing in the file, or behind its star imports, binds that global."""
    is_unreadable = not module.syntax.text and module.project.files.data(module.path)
    if is_unreadable or _binds_by_name(module) or member_of(module, name, module):
        return True
    if re.search(rf"\bglobal\b.*\b{re.escape(name)}\b", module.syntax.text):
        return True
    stars = [t for t in module.run.terms if isinstance(t, Imported) and t.member == "*"]
    return any(
        not (levels and path) or may_define(module.project.module(path, module), name, levels - 1)
        for path in map(source_path, stars)
    )


def _binds_by_name(module: Module) -> bool:
    return bool(_BINDS_BY_NAME.search(module.syntax.code))
