"""Who calls a function, anywhere in the project. Asking makes findings depend on every file."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Literal, NamedTuple

from devlint.ir.definitions import Class, Function, Module
from devlint.ir.terms import Attribute, Call, Collection, Name, Param, Run, Term, remembered
from devlint.project.classes import inherited_method, is_self, method_of
from devlint.project.names import api, definition_of, last_name
from devlint.project.resolve import callee, class_of, only
from devlint.torch_api.frameworks import POOL_METHODS, RANK_SPAWNERS, THREAD_POOLS, THREADS

MAX_LEVELS = 4
_MAX_FILES_SCANNED = 400
_MAX_FILES_READ = 8
_MAX_USES = 24
_CALLED_BY_OTHERS = frozenset({"forward", "backward", "__call__", "__getitem__", "__iter__"})


class Use(NamedTuple):
    call: Call
    how: Literal["call", "thread", "spawn", "callback"]


def uses(target: Function | Class) -> list[Use]:
    """The calls that run a function or build a class, or that hand it to something that will."""
    if isinstance(target, Function) and target.owner and target.name in _CALLED_BY_OTHERS:
        return []
    target.module.project.note_search()
    return _uses(target)


def uses_nearby(target: Function) -> list[Use]:
    """The uses in the function's own file, which take no search of the project."""
    return [] if target.owner and target.name in _CALLED_BY_OTHERS else _uses(target, False)


@remembered
def _uses(target: Function | Class, anywhere: bool = True) -> list[Use]:
    owner = target.owner if isinstance(target, Function) else None
    name = target.name
    if owner and name == "__init__":
        return _uses(owner, anywhere)
    if isinstance(target, Function) and (target.outer or name == "<lambda>"):
        runs = target.outer.runs() if target.outer else [target.home]
    else:
        modules = [target.module]
        if anywhere and not (owner and name.startswith("_")):
            modules = modules_naming(target.module, name, owner.name if owner else name)
        pattern = rf"{'[.]' * bool(owner)}{re.escape(name)}\b(?<!def {re.escape(name)})"
        runs = [run for module in modules for run in module.runs(pattern)]
    found = (use for run in runs for call in run.calls if (use := _use(call, target)))
    return list(islice(found, _MAX_USES))


def modules_naming(module: Module, name: str, imported: str | None = None) -> list[Module]:
    """The module, and the nearest that can import `imported` from it and mention `name`."""
    project, search = module.project, module.project.search
    imported = imported or name

    # A file that has a definition of its own by that name, and no other use, is not a caller.
    mention = re.compile(
        rf"{re.escape(name)}\b(?<!def {re.escape(name)})(?<!class {re.escape(name)})"
    )
    nearest = islice(search.users_of_name(module.path, imported), _MAX_FILES_SCANNED)
    paths = (
        path
        for path in nearest
        if not search.has(path, f"\ndef {imported}(")
        if mention.search(project.text(path, module))
    )
    return [module, *(project.module(path, module) for path in islice(paths, _MAX_FILES_READ))]


def _use(call: Call, target: Function | Class) -> Use | None:
    if call.method in (None, target.name) and _names(call.function, target):
        return Use(call, "call")
    if not any(_names(given.value, target) for given in call.arguments):
        return None
    if api(call) in ("isinstance", "issubclass", "super"):
        return None
    pool = only(call.receiver) if call.method in POOL_METHODS else None
    if api(call) in THREADS or (isinstance(pool, Call) and api(pool) in THREAD_POOLS):
        return Use(call, "thread")
    return Use(call, "spawn" if api(call) in RANK_SPAWNERS else "callback")


@remembered
def _renamed(module: Module) -> set[tuple[str, str]]:
    lines = (line for line in module.syntax.text.split("\n") if " as " in line)
    return {pair for line in lines for pair in re.findall(r"\b(\w+) as (\w+)", line)}


def _names(term: Term, target: Function | Class) -> bool:
    spelled = last_name(term)
    if spelled != target.name and (target.name, spelled) not in _renamed(term.run.module):
        return getattr(term, "definition", None) is target
    if isinstance(target, Class) or not target.owner:
        return definition_of(term) is target
    if not isinstance(term, Attribute):
        return False
    if isinstance(term.base, Call) and api(term.base) == "super":
        return inherited_method(term.base, spelled) is target
    defined = class_of(term.base)
    return defined is not None and method_of(defined, spelled) is target


def entries(run: Run) -> list[Use]:
    """How control gets into a body. A method that nobody calls by name is entered via its class."""
    function = run.function
    if function is None:
        return []
    found = uses(function)
    return uses(function.owner) if not found and function.owner else found


def ancestry(run: Run, follows: Callable[[Call], bool] = bool) -> Iterator[Use]:
    """The uses of a body, then of the bodies that those are in, nearest first."""
    seen, level = {run}, [run]
    for _ in range(MAX_LEVELS):
        found = [use for current in level for use in entries(current) if follows(use.call)][
            :_MAX_USES
        ]
        yield from found
        level = [r for r in dict.fromkeys(use.call.run for use in found) if r not in seen]
        seen.update(level)


def near_ancestry(run: Run) -> Iterator[Use]:
    """The ancestry within the body's own file, and one step out of it.

    Further away, too little is known of the path for a caller's device to be evidence.
    """
    inside = [
        run,
        *(use.call.run for use in ancestry(run, lambda call: call.run.module is run.module)),
    ]
    return iter(dict.fromkeys(use for body in inside for use in entries(body)))


def arguments_for(param: Param, *, nearby: bool = False) -> list[Term]:
    """What the known callers pass for a parameter."""
    function = param.run.function
    if function is None or param.name not in param.run.params:
        return []
    position = list(param.run.params).index(param.name)
    given: list[Term | None] = []
    for call, how in uses_nearby(function) if nearby else uses(function):
        if how == "call":
            target = callee(call)
            given.append(call.argument(position - bool(target and target.instance), param.name))
        elif isinstance(packed := call.argument(None, "args"), Collection) and packed.exact:
            index = position - (how == "spawn") - bool(function.owner)
            given += packed.items[index : index + 1] if index >= 0 else ()
    return [term for term in given if term and not is_self(term)]


def is_left_at_its_default(param: Param) -> bool:
    """Whether a function has known callers, and none of them gives this parameter."""
    found = uses(param.run.function) if param.run.function and param.default else []
    is_plain = all(use.how == "call" and not use.call.has_stars for use in found)
    return bool(found) and is_plain and not arguments_for(param)


def is_imposed(function: Function) -> bool:
    """Whether a base class, a sibling or a callback's user may dictate the signature."""
    owner = function.owner
    if (
        owner
        and function.name != "__init__"
        and (owner.bases or function.module.syntax.text.count(f"def {function.name}(") > 1)
    ):
        return True
    called = sum(use.how == "call" for use in uses(function))
    mentioned = sum(
        last_name(term) == function.name and term not in run.targets
        for module in modules_naming(function.module, function.name)
        for run in module.runs(function.name)
        for term in run.terms
        if isinstance(term, Attribute | Name)
    )
    return mentioned > called


def is_set_from_outside(owner: Class, attribute: str) -> bool:
    """Whether code that knows the class assigns this attribute of some other object."""
    return any(
        isinstance(store.target, Attribute)
        and store.target.name == attribute
        and not is_self(store.target.base)
        for module in modules_naming(owner.module, attribute, owner.name)
        for run in module.runs(rf"\.{attribute}\s*=")
        for store in run.stores
    )


def reads_of(function: Function) -> list[Term]:
    """The names and attributes in the function's own file that may mean it."""
    return [
        term
        for run in function.module.runs(re.escape(function.name))
        for term in run.terms
        if isinstance(term, Attribute | Name) and last_name(term) == function.name
        if term not in run.targets and not _is_another_member(term, function)
    ]


def _is_another_member(read: Term, function: Function) -> bool:
    holder = class_of(read.base) if isinstance(read, Attribute) else None
    return holder is not None and method_of(holder, function.name) is not function
