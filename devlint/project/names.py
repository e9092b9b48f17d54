"""Name resolution: what a variable or an import refers to, without evaluating any call."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

from devlint.ir.definitions import Class, Function, Module
from devlint.ir.memo import remembered
from devlint.ir.searching import occurs
from devlint.ir.terms import (
    Attribute,
    Call,
    Changed,
    Const,
    Defined,
    Either,
    Imported,
    Item,
    Name,
    Run,
    Term,
    Unbound,
    branches,
)
from devlint.project.imports import find_below, find_module
from devlint.torch_api import parsers
from devlint.torch_api.frameworks import OPTIONAL_IMPORTS, PASSED_ON
from devlint.torch_api.words import Meaning, meaning_of

_MAX_REEXPORTS = 8
_MAX_STARS_OPENED = 64
_MAY_BE_VALUES = (None, Meaning.USE_CPU, Meaning.UNCLEAR)
_KEYED_FUNCTIONS = frozenset(name.rpartition(".")[2] for name in parsers.KEY_POSITIONS)
# Loops, notebooks and star imports leave these unbound in the text that we see.
_CONVENTIONAL = {"torch": "torch"}
_KNOWN_PACKAGES = frozenset({"torch", "numpy", "os", "multiprocessing", "concurrent", "accelerate"})
_SAME_API = (
    ("torch.distributed.distributed_c10d.", "torch.distributed."),
    ("torch.cuda.memory.", "torch.cuda."),
    ("torch.nn.parallel.data_parallel.", "torch.nn.parallel."),
)


def outer_value(name: Name, path: str | None = None) -> Term | None:
    """What the enclosing functions or the module leave in a variable, or at a `path` below it."""
    run = name.run
    function = run.function
    while function and function.outer:
        if name.id in function.home.final:
            return function.home.final.get(path or name.id)
        function = function.outer
    if run is not run.module.run and name.id in run.module.run.final:
        return run.module.run.final.get(path or name.id)
    return None if path else starred(run.module, name.id)


@remembered
def star_imports(module: Module) -> list[Imported]:
    return [term for term in module.run.terms if isinstance(term, Imported) and term.member == "*"]


@remembered
def starred(module: Module, name: str, budget: int = _MAX_REEXPORTS) -> Term | None:
    """What the module's star imports leave in a variable."""
    project, stars = module.project, star_imports(module)
    # Every module has its own `__name__` and the like.
    if not stars or not budget or name.startswith("__"):
        return None
    # Behind hundreds of stars lies a whole library, and one name is not worth parsing it.
    if len(stars) > _MAX_STARS_OPENED:
        budget = 1
    may_bind = rf"\b{name}\b(?<!\.{name})(?!\()|def +{name}\(|class +{name}\("
    for star in reversed(stars):
        path = source_path(star)
        if path is None:
            continue
        if project.code_has(path, may_bind) or (budget > 1 and project.has(path, r"import \*")):
            source = project.module(path, module)
            if found := source.run.final.get(name) or starred(source, name, budget - 1):
                return found
    return None


@remembered
def source_path(imported: Imported) -> Path | None:
    """The project's file for the module that an import reads from."""
    module = imported.run.module
    return find_module(module.project.files, imported.module, imported.level, module.folder)


def imported_paths(module: Module) -> list[tuple[Imported, Path]]:
    """The project's files that the module body imports."""
    return imported_paths_of(module.run)


@remembered
def imported_paths_of(run: Run) -> list[tuple[Imported, Path]]:
    module, files = run.module, run.module.project.files
    found = []
    for term in run.terms:
        if isinstance(term, Imported):
            below = f"{term.module}.{term.member}".lstrip(".")
            paths = (
                source_path(term),
                term.member and find_module(files, below, term.level, module.folder),
            )
            found += [(term, path) for path in paths if path and path != module.path]
    return found


def member_of(module: Module, name: str, asker: Module) -> Term | Module | None:
    """`module.name`: a variable of it, or a module below it."""
    project = module.project
    value = module.run.final.get(name)
    folder = str(module.folder if module.path.name == "__init__.py" else module.path)
    below = None if folder.endswith(".py") else find_below(project.files, folder, (name,))
    if below and (
        value is None or (isinstance(value, Imported) and source_path(value) == module.path)
    ):
        return project.module(below, asker)
    return value or starred(module, name)


@remembered
def referent(term: Term, budget: int = _MAX_REEXPORTS) -> Term | Module | str | None:
    """Follow names and imports to a term, a module of the project, or an outside dotted name."""
    module = term.run.module
    found: Term | Module | None
    if isinstance(term, Name):
        value = term.value
        if value is not None and (local := referent(value, budget)) is not None:
            return local
        found = outer_value(term)
        if found is None:
            return _CONVENTIONAL.get(term.id, f"builtins.{term.id}") if value is None else None
    elif isinstance(term, Imported):
        path = source_path(term)
        if path is None:
            return None if term.level else ".".join(filter(None, (term.module, term.member)))
        found = module.project.module(path, module)
        found = member_of(found, term.member, module) if term.member else found
    elif isinstance(term, Attribute):
        base = referent(term.base, budget)
        if isinstance(base, str):
            return f"{base}.{term.name}"
        found = member_of(base, term.name, module) if isinstance(base, Module) else None
        if found is None:
            return term
    elif isinstance(term, Changed):
        return referent(term.before, budget)
    elif isinstance(term, Either):
        return _only_binding(term, budget)
    else:
        return None if isinstance(term, Unbound) else _imported_by_call(term) or term
    if isinstance(found, Term):
        return referent(found, budget - 1) if budget else None
    return found


def _only_binding(either: Either, budget: int) -> Term | Module | str | None:
    """An optional import is bound on one path only, or to None on the other."""
    sides = [referent(side, budget) for side in (either.yes, either.no)]
    real = [s for s in sides if s is not None and not (isinstance(s, Const) and s.value is None)]
    if not real:
        return None
    is_static = isinstance(real[0], str | Module | Defined)
    return real[0] if is_static and real[0] == real[-1] else either


def _imported_by_call(term: Term) -> str | None:
    index = 0
    if isinstance(term, Item) and isinstance(term.key, Const) and isinstance(term.key.value, int):
        index, term = term.key.value, term.base
    if not isinstance(term, Call):
        return None
    name = last_name(term.function)
    if name in OPTIONAL_IMPORTS:
        modules = OPTIONAL_IMPORTS[name]
        return modules[index] if 0 <= index < len(modules) else None
    wanted = term.argument(0)
    if name in ("__import__", "import_module", "importorskip") and isinstance(wanted, Const):
        return str(wanted.value)
    return None


def qualified(term: Term | None) -> str:
    """The dotted name of something from outside the project, such as `torch.cuda`; else ""."""
    return _qualified(term) if term else ""


@remembered
def _qualified(term: Term) -> str:
    if _is_defined_in_project(term):
        return ""
    found = referent(term)
    if not isinstance(found, str):
        return ""
    for private, public in _SAME_API:
        found = found.replace(private, public)
    return found.removeprefix("builtins.")


def _is_defined_in_project(term: Term) -> bool:
    """Whether a name comes from a module of the project, and is none that torch is passed on by."""
    while isinstance(term, Attribute):
        term = term.base
    if not isinstance(term, Name):
        return False
    value = term.value or outer_value(term)
    while isinstance(value, Either):
        value = value.no if isinstance(value.yes, Unbound) else value.yes
    if not isinstance(value, Imported) or PASSED_ON.fullmatch(value.member or ""):
        return False
    return bool(value.level) or source_path(value) is not None


def api(call: Call) -> str:
    """The outside function that a call names, or ""."""
    return _qualified(call.function)


def last_name(term: Term | None) -> str:
    """`b` for `b`, `a.b`, `a["b"]`, `a.get("b")` and `getattr(a, "b")`; else ""."""
    key: Term | None = None
    if isinstance(term, Item):
        key = term.key
    elif isinstance(term, Call) and term.arguments and (setting := setting_key(term)):
        return re.split("[./~]", _text_of(setting))[-1]
    elif isinstance(term, Call) and term.method in ("get", "pop", "getenv", "setdefault"):
        key = term.argument(0)
    elif isinstance(term, Call) and isinstance(term.function, Name):
        key = term.argument({"getattr": 1, "getenv": 0}.get(term.function.id))
    elif not isinstance(term, Call):
        return str(getattr(term, "id", None) or getattr(term, "name", ""))
    return _text_of(key)


def setting_key(call: Call) -> Term | None:
    """The key in `ini.getboolean("train", "use_gpu")`, and in others that a dict has no form of."""
    method = call.method
    if method in parsers.TAKE_A_SECTION:
        second = call.argument(1, "option")
        name = _text_of(second)
        is_parsers = method != "get" or call.argument(None, "fallback") is not None
        # In a dict's `get` the second is the default, which may well be "cpu" or "cuda".
        is_no_value = name != "cuda" and meaning_of(name) not in _MAY_BE_VALUES
        if name and (is_parsers or is_no_value):
            return second
    if method in parsers.TYPED_GETTERS:
        return call.argument(0)
    is_keyed = (method or getattr(call.function, "id", "")) in _KEYED_FUNCTIONS
    position = parsers.KEY_POSITIONS.get(api(call)) if is_keyed else None
    return None if position is None else call.argument(position)


def _text_of(key: Term | None) -> str:
    if isinstance(key, Name) and isinstance(constant := referent(key), Const):
        key = constant
    return key.value if isinstance(key, Const) and isinstance(key.value, str) else ""


def definition_of(term: Term | None) -> Function | Class | Module | None:
    found = referent(term) if term else None
    if isinstance(found, Defined):
        return found.definition
    return found if isinstance(found, Module) else None


@remembered
def torch_aliases(module: Module) -> dict[str, str]:
    """The module's own short names for outside things, which a text search has to know."""
    aliases = {}
    for name, value in module.run.final.items():
        if "." in name or isinstance(value, Defined):
            continue
        if isinstance(value, Imported) and (
            value.level or value.module.partition(".")[0] not in _KNOWN_PACKAGES
        ):
            continue
        if isinstance(value, Imported):
            spelled = f"{value.module}.{value.member}" if value.member else value.module
        else:
            spelled = " ".join(last_name(part) for part in _operands(value))
        if spelled != name:
            aliases[name] = spelled
    return aliases


def _operands(value: Term) -> Iterator[Term]:
    for side in branches(value):
        yield side
        if isinstance(side, Attribute):
            yield from _operands(side.base)


def with_aliases(module: Module, pattern: str) -> str:
    """`pattern`, or any of the module's names for something that it matches."""
    extra = [
        rf"\b{name}\b"
        for name, spelled in torch_aliases(module).items()
        if occurs(pattern, f".{spelled}(") and not occurs(pattern, f"{name}(")
    ]
    return "|".join([pattern, *extra])


def is_private(name: str) -> bool:
    return name.startswith("_") and not name.endswith("__")
