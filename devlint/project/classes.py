"""Classes across files: bases, members, and what their methods store on `self`."""

from __future__ import annotations

import re

from devlint.ir.definitions import Class, Function
from devlint.ir.memo import remembered
from devlint.ir.terms import Attribute, Call, Item, Name, Param, Run, Store, Term
from devlint.project.names import definition_of, last_name, qualified
from devlint.torch_api.tensors import MODULE_BASES


@remembered
def lineage(defined: Class) -> tuple[Class, ...]:
    """The class and its bases in the project, nearest first."""
    found = [defined]
    for current in found:
        for base in current.bases:
            parent = definition_of(base.base if isinstance(base, Item) else base)
            if isinstance(parent, Class) and parent not in found:
                found.append(parent)
    return tuple(found)


@remembered
def outside_bases(defined: Class) -> tuple[str, ...]:
    """The names of the bases whose source is out of sight."""
    return tuple(
        qualified(base) or last_name(base)
        for current in lineage(defined)
        for base in (b.base if isinstance(b, Item) else b for b in current.bases)
        if not isinstance(definition_of(base), Class)
    )


@remembered
def is_module_class(defined: Class) -> bool:
    """Whether the class is a `torch.nn.Module`."""
    # The direct bases usually settle it, with no need to read other files.
    if any(
        last_name(base).endswith(("PreTrainedModel", "LightningModule")) for base in defined.bases
    ):
        return True
    if any(qualified(base).startswith("torch.nn.") for base in defined.bases):
        return not any("Parameter" in qualified(base) for base in defined.bases)
    return any(
        (name.startswith("torch.nn.") and "Parameter" not in name)
        or ("." in name and name.rpartition(".")[2] in MODULE_BASES - {"Module"})
        for name in outside_bases(defined)
    )


def class_member(defined: Class, name: str, *, skip_own: bool = False) -> Term | None:
    if not skip_own and name in defined.members:
        return defined.members[name]
    return next((c.members[name] for c in lineage(defined)[1:] if name in c.members), None)


def method_of(defined: Class, name: str, *, skip_own: bool = False) -> Function | None:
    found = definition_of(class_member(defined, name, skip_own=skip_own))
    return found if isinstance(found, Function) else None


def inherited_method(proxy: Call, name: str) -> Function | None:
    """What `super(...).name` is. The search starts after the class that `super` is given."""
    named = definition_of(proxy.argument(0))
    start = named if isinstance(named, Class) else owner_of(proxy.run)
    return method_of(start, name, skip_own=True) if start else None


def owner_of(run: Run) -> Class | None:
    """The class of the method that `run` is, or is nested in."""
    function = run.function
    while function and not function.owner:
        function = function.outer
    return function.owner if function else None


def method_runs(defined: Class, pattern: str, *, inherited: bool = True) -> list[Run]:
    return [
        run
        for current in (lineage(defined) if inherited else (defined,))
        for method in current.methods
        for run in method.runs(pattern)
    ]


def self_class(term: Term) -> Class | None:
    """The class, if `term` is the symbolic first parameter of one of its methods."""
    function = term.run.function
    if not isinstance(term, Param) or not function or function.is_decorated("staticmethod"):
        return None
    return function.owner if next(iter(term.run.params), None) == term.name else None


def is_self(term: Term | None) -> bool:
    """Whether `term` is a use of the first parameter of the enclosing method."""
    if not isinstance(term, Name):
        return False
    function = term.run.function
    while function and not function.owner:
        function = function.outer
    if function is None or function.is_decorated("staticmethod"):
        return False
    return next(iter(function.run.params), None) == term.id


def self_attribute(term: Term | None) -> str | None:
    """`x` for `self.x`."""
    return term.name if isinstance(term, Attribute) and is_self(term.base) else None


def _using(name: str) -> str:
    return rf"\.{re.escape(name)}\b"


@remembered
def attribute_stores(defined: Class, name: str) -> list[Store]:
    """The assignments to `self.name`, with those of the bases unless its constructor has one."""
    pattern = _using(name) + r"[\])]? *(?:,[^\n(=]*|:[^\n=]*|[-+*/|&@]?)=(?!=)"
    for inherited in (False, True):
        stores = [
            store
            for run in method_runs(defined, pattern, inherited=inherited)
            for store in run.stores
            if self_attribute(store.target) == name
        ]
        if any(is_constructor(store.run) for store in stores):
            break
    return stores


@remembered
def attribute_values(defined: Class, name: str) -> list[Term]:
    """What each method that assigns `self.name` leaves there."""
    values: list[Term] = []
    for store in attribute_stores(defined, name):
        assert isinstance(store.target, Attribute) and isinstance(store.target.base, Name)
        last = store.run.final.get(f"{store.target.base.id}.{name}")
        values.append(last or store.value)
    return list(dict.fromkeys(values))


@remembered
def attribute_reads(defined: Class, name: str) -> list[Attribute]:
    return [
        term
        for run in method_runs(defined, _using(name), inherited=False)
        for term in run.terms
        if isinstance(term, Attribute) and term.name == name
        if is_self(term.base) and term not in run.targets
    ]


def is_constructor(run: Run) -> bool:
    return run.function is not None and run.function.name == "__init__"
