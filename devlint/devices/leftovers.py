"""Code that nothing in its project can reach, and in which no scenario can therefore fail."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator

from devlint.devices.applications import is_among_scripts, is_in_application, is_script
from devlint.devices.broken_imports import fails_to_import, imports_a_lost_module
from devlint.devices.conditions import is_switched_off
from devlint.devices.lookups import may_be_looked_up
from devlint.devices.mentions import Definition, mentions
from devlint.devices.signatures import is_misfit_call
from devlint.ir.definitions import Class, Function, Module
from devlint.ir.terms import Call, Defined, Run, Term, remembered
from devlint.project.classes import is_module_class, method_of, outside_bases, owner_of
from devlint.project.names import last_name
from devlint.torch_api.frameworks import ENTRY_FILES, INERT_DECORATORS, NETWORK_HOOK
from devlint.torch_api.tensors import MODULE, MODULE_HOOKS, NETWORK_STEPS, PLAIN_BASES
from devlint.torch_api.words import LEFTOVER_WORDS, words

_DEFINITION = re.compile(r"^(?:def|class) \w+", re.MULTILINE)
_MAX_DEFINITIONS_VISITED = 60


def is_left_over(run: Run) -> bool:
    function = _outermost(run)
    if fails_to_import(run.module):
        return True
    return _is_abandoned(run.module) if function is None else not _is_reached(function, True)


def _outermost(run: Run) -> Function | None:
    function = run.function
    while function and function.outer:
        function = function.outer
    return function


@remembered
def _is_reached(start: Definition, needs_instances: bool) -> bool:
    """Search back through the mentions, for code that runs or that others are invited to call."""
    seen, pending = {start}, [_users(start, needs_instances)]
    while pending and len(seen) <= _MAX_DEFINITIONS_VISITED:
        for user in pending[-1]:
            if user is None:
                return True
            if user not in seen:
                seen.add(user)
                pending.append(_users(user, needs_instances))
                break
        else:
            pending.pop()
    return bool(pending)


def _users(target: Definition, needs_instances: bool) -> Iterator[Definition | None]:
    """The definitions that may lead to this one. None stands for a way in from outside."""
    if _is_abandoned(target.module):
        return
    if is_offered(target):
        yield None
        return
    if isinstance(target, Function) and (owner := target.owner):
        if _is_a_hook(target, owner):
            yield owner
            return
        # That search leaves this test out, or the two would wait for each other.
        if needs_instances and not _is_reached(owner, False):
            return
    for term in mentions(target):
        if term is None:
            yield None
        elif owner_of(term.run) is target:
            continue  # What a class says of itself counts only once something else uses it.
        elif not (is_switched_off(term) or is_misfit_call(term, target) or _never_runs(term)):
            yield _outermost(term.run) or subclass_with_base(term)
    if not getattr(target, "owner", None) and may_be_looked_up(target):
        yield None


def _never_runs(mention: Term) -> bool:
    module = mention.run.module
    return is_in_application(module) and fails_to_import(module)


def subclass_with_base(term: Term) -> Class | None:
    defined = (t.definition for t in term.run.terms if isinstance(t, Defined))
    return next((c for c in defined if isinstance(c, Class) and term in c.bases), None)


def is_offered(target: Definition) -> bool:
    """Whether code out of sight may use it: a registry, a tool, or the users of a library."""
    module, name = target.module, target.name
    owner = target.owner if isinstance(target, Function) else None
    if name in ("main", "<lambda>") or module.path.name in ENTRY_FILES:
        return True
    if owner is None and _is_registered(target):
        return True
    if is_in_application(module) or (owner and is_among_scripts(module)):
        return False
    if is_private(name) and module.project.files.is_in_a_package(module.path):
        return is_exported(name, module) and not owner
    if owner and _is_internal(target, owner):
        return False
    if module.path.name == "__init__.py":
        return True
    if not module.project.search.importers(module.path):
        return not _is_forgotten(owner or target) or is_exported((owner or target).name, module)
    is_loose = not module.project.files.is_in_a_package(module.path.parent)
    is_inviting = isinstance(target, Class) and (target.is_documented or is_loose)
    return is_inviting or is_exported((owner or target).name, module)


def has_its_users_in_sight(run: Run) -> bool:
    """Whether only the project itself is meant to run this code."""
    return is_in_application(run.module) or is_internal_to_a_library(run)


def is_internal_to_a_library(run: Run) -> bool:
    """Whether a package uses this code itself, and does not export it."""
    module, function = run.module, _outermost(run)
    if function is None or not module.project.files.is_in_a_package(module.path):
        return False
    defined = function.owner or function
    is_public = module.path.name == "__init__.py" or is_exported(defined.name, module)
    return bool(module.project.search.importers(module.path)) and not is_public


def is_private(name: str) -> bool:
    return name.startswith("_") and not name.endswith("__")


def _is_internal(method: Definition, owner: Class) -> bool:
    """A library's layer is there to be called, so its other methods need docs to invite users."""
    is_in_a_package = owner.module.project.files.is_in_a_package(owner.module.path)
    is_a_network = is_module_class(owner) or bool(owner.bases and method_of(owner, "forward"))
    return is_in_a_package and is_a_network and not method.is_documented


def _is_forgotten(target: Definition) -> bool:
    """Deep in a package, in a file that nothing imports, only its docs would lead a user to it."""
    project, path = target.module.project, target.module.path
    if project.search.is_test(path) or not project.files.is_in_a_package(path.parent):
        return False
    is_hidden = any(map(is_private, path.relative_to(project.files.root).with_suffix("").parts))
    is_inviting = target.is_documented and not is_hidden
    return not (is_inviting or project.search.is_imported_by_tests(path))


def _is_registered(target: Definition) -> bool:
    spelled = (last_name(t.function if isinstance(t, Call) else t) for t in target.decorators)
    return not INERT_DECORATORS.issuperset(spelled)


def _is_a_hook(method: Function, owner: Class) -> bool:
    """Whether Python, a decorator or a base class out of sight may call it on any instance."""
    if method.name.startswith("__") or method.name in MODULE_HOOKS | NETWORK_STEPS:
        return True
    if _is_registered(method):
        return True
    if set(outside_bases(owner)) <= PLAIN_BASES | MODULE:
        return False
    return not method_of(owner, "forward") or bool(NETWORK_HOOK.fullmatch(method.name))


@remembered
def _is_abandoned(module: Module) -> bool:
    """Whether nothing imports a file, and it is a draft, a copy of one in use, or broken.

    Without the second sign it may be new, or loaded by a name in some configuration.
    """
    project, path = module.project, module.path
    root = project.files.root
    if path.name == "__init__.py" or not path.is_relative_to(root):
        return False
    if project.search.importers(path):
        return False
    *folders, stem = path.relative_to(root).with_suffix("").parts
    is_set_aside = any(words(folder) & LEFTOVER_WORDS for folder in folders) or (
        not is_script(module)
        and (words(stem) & LEFTOVER_WORDS or _is_a_copy(module) or imports_a_lost_module(module))
    )
    return bool(is_set_aside) and not project.search.is_imported_by_tests(path)


def _is_a_copy(module: Module) -> bool:
    """Whether an imported file defines most of the same names."""
    search = module.project.search
    heads = set(_DEFINITION.findall(module.syntax.code))
    shared = Counter(path for head in heads for path in search.containing(f"\n{head}("))
    return any(
        path != module.path and count > max(len(heads) / 2, 1) and search.importers(path)
        for path, count in shared.items()
    )


def is_exported(name: str, module: Module) -> bool:
    search = module.project.search
    listed = re.search(rf"""__all__[^\])]*["']{re.escape(name)}["']""", module.syntax.text)
    return bool(listed) or any(
        importer.name == "__init__.py" and search.has(importer, name, "import *")
        for importer in search.importers(module.path)
    )
