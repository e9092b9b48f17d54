"""What a term may be: through variables, branches, attributes, containers and calls."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from devlint.ir.definitions import Class, Function, Module
from devlint.ir.memo import remembered
from devlint.ir.terms import (
    Attribute,
    Call,
    Changed,
    Collection,
    Const,
    Defined,
    Either,
    Element,
    Guard,
    Guards,
    Imported,
    Item,
    Name,
    Operation,
    Param,
    Run,
    Store,
    Term,
    Unbound,
    branches,
    path_of,
    root_of,
    written_parts,
)
from devlint.project.classes import (
    attribute_values,
    class_member,
    inherited_method,
    is_module_class,
    is_self,
    lineage,
    method_of,
    owner_of,
    self_class,
)
from devlint.project.logic import literal_truth, logical_truth
from devlint.project.names import (
    api,
    definition_of,
    last_name,
    member_of,
    outer_value,
    qualified,
    referent,
    source_path,
)
from devlint.torch_api.tensors import GROWS, MOVES, RETURNS_THE_MODULE
from devlint.torch_api.words import CONFIG_WORDS, DEVICE_WORDS, meaning_of, words

HOPS = 3
"""How many times a query may jump to what another body stored in an attribute or a global."""
MAX_CALL_DEPTH = 3
MAX_ALTERNATIVES = 16
SAME_ITEMS = frozenset(
    {"list", "tuple", "sorted", "reversed", "iter", "tqdm.tqdm", "tqdm.auto.tqdm"}
)
_HARMLESS_DECORATORS = re.compile(
    r"staticmethod|classmethod|(cached_)?property|no_grad|inference_mode|enable_grad|script\w*"
    r"|(lru_)?cache|override|autocast|wraps|compile|export|unused|ignore"
)


class Alternative(NamedTuple):
    term: Term
    guards: Guards
    """What holds whenever the value is this one."""
    hops: int
    """The jumps left for further queries on `term`. Passing it on is what ends every cycle."""


def merge_guards(first: Guards, second: Guards) -> Guards:
    if not first or first is second:
        return second
    return tuple(dict.fromkeys(first + second)) if second else first


@remembered
def alternatives(term: Term, hops: int = HOPS) -> tuple[Alternative, ...]:
    """The terms that `term` stands for, each as far as it can be followed."""
    itself = (Alternative(term, term.guards, hops),)
    sources = _sources(term, hops) if hops >= 0 else None
    found: dict[Term, Alternative] = {}
    for source in sources or ():
        if any(map(is_ruled_out, source.guards)):
            continue
        for leaf, inner, left in (
            itself if source.term is term else alternatives(source.term, source.hops)
        ):
            guards = merge_guards(source.guards, inner)
            if known := found.get(leaf):
                guards, left = tuple(g for g in known.guards if g in guards), min(left, known.hops)
            found[leaf] = Alternative(leaf, guards, left)
    return tuple(found.values()) if 0 < len(found) <= MAX_ALTERNATIVES else itself


def bound(term: Term | None, hops: int = HOPS) -> list[Alternative]:
    """The alternatives on the paths where the term is bound."""
    found = alternatives(term, hops) if term else ()
    return [option for option in found if not isinstance(option.term, Unbound)]


def leaves(term: Term | None, hops: int = HOPS) -> list[Term]:
    return [option.term for option in bound(term, hops)]


def only(term: Term | None, hops: int = HOPS) -> Term | None:
    found = leaves(term, hops)
    return found[0] if len(found) == 1 else None


def constant(term: Term | None) -> str | int | float | bool | None:
    """The one literal that the term is; None if it is not, too."""
    found = only(term)
    return found.value if isinstance(found, Const) else None


def is_none(term: Term | None) -> bool:
    return isinstance(term, Const) and term.value is None


def _sources(term: Term, hops: int) -> list[Alternative] | None:
    """One step back from `term`: where its value comes from. None at a leaf."""
    if isinstance(term, Name | Attribute | Item):
        return _stored_or_outer(term, hops)
    if isinstance(term, Either):
        sides = (term.yes, True), (term.no, False)
        return [
            Alternative(side, (Guard(term.test, on),) if term.test else (), hops)
            for side, on in sides
        ]
    if isinstance(term, Operation) and term.operator == "or":
        left = term.operands[0]
        return [Alternative(side, (Guard(left, side is left),), hops) for side in term.operands]
    if isinstance(term, Element):
        return elements(term.source, hops)
    if isinstance(term, Imported):
        return _module_variable(term, hops)
    return _returned(term, hops) if isinstance(term, Call) else None


def _plain(terms: Iterable[Term], hops: int) -> list[Alternative]:
    return [Alternative(term, (), hops) for term in terms]


def _stored_or_outer(term: Name | Attribute | Item, hops: int) -> list[Alternative] | None:
    if term.value is None:
        return _not_stored(term, hops)
    sources = []
    for found in alternatives(term.value, hops):
        if not isinstance(found.term, Unbound):
            sources.append(found)
            continue
        missing = found.term if isinstance(term, Name) else term
        for source, more, left in _not_stored(term, hops) or _plain([missing], hops):
            sources.append(Alternative(source, merge_guards(found.guards, more), left))
    return sources


def _not_stored(term: Name | Attribute | Item, hops: int) -> list[Alternative] | None:
    if isinstance(term, Name):
        outer = outer_value(term)
        rebound = _global_stores(term.run.module, term.id)
        return _plain([outer, *rebound] if outer else rebound, hops - 1)
    root, path = root_of(term), path_of(term)
    if (
        path
        and isinstance(root, Name)
        and root.value is None
        and (outer := outer_value(root, path))
    ):
        return [
            found._replace(term=term) if isinstance(found.term, Unbound) else found
            for found in alternatives(outer, hops - 1)
        ]
    return _attribute(term, hops) if isinstance(term, Attribute) else _item(term, hops)


def outer_sources(term: Name | Attribute | Item | Imported) -> list[Term]:
    """What an enclosing function, the module or an imported file leaves in a variable."""
    if isinstance(term, Imported):
        return [found.term for found in _module_variable(term, HOPS) or ()]
    if isinstance(term, Name):
        return [*filter(None, [outer_value(term)]), *_global_stores(term.run.module, term.id)]
    root, path = root_of(term), path_of(term)
    if not path or not isinstance(root, Name):
        return []
    stored = outer_value(root, path) if root.value is None else None
    if stored and not any(isinstance(side, Unbound) for side in branches(stored)):
        return [stored]
    holder = referent(term.base) if isinstance(term, Attribute) else None
    found = member_of(holder, term.name, term.run.module) if isinstance(holder, Module) else None  # type: ignore[union-attr]
    return [found] if isinstance(found, Term) else []


def _global_stores(module: Module, name: str) -> list[Term]:
    runs = _with_globals(module)
    return [run.final[name] for run in runs if name in run.globals and name in run.final]


@remembered
def _with_globals(module: Module) -> list[Run]:
    return [run for run in module.runs(r"\bglobal[ \t\\]") if run.globals]


def _module_variable(term: Imported, hops: int) -> list[Alternative] | None:
    path, module = source_path(term), term.run.module
    if path is None or not term.member:
        return None
    found = member_of(module.project.module(path, module), term.member, module)
    return _plain([found], hops - 1) if isinstance(found, Term) else None


def _attribute(term: Attribute, hops: int) -> list[Alternative] | None:
    if words(last_name(term.base)) & CONFIG_WORDS and not words(term.name) & DEVICE_WORDS:
        return None  # A setting is whatever the user makes it.
    base = referent(term.base)
    if isinstance(base, str):
        return None
    if isinstance(base, Module):
        found = member_of(base, term.name, term.run.module)
        return _plain([found], hops - 1) if isinstance(found, Term) else None
    defined = class_of(term.base, hops)
    if defined is None or not hops or _follows_a_move(term, defined, hops):
        return None
    member = class_member(defined, term.name) if term.name in defined.members else None
    stored = [] if isinstance(member, Defined) else attribute_values(defined, term.name)
    member = member or (None if stored else class_member(defined, term.name))
    getter = definition_of(member)
    if isinstance(getter, Function):
        is_property = getter.is_decorated("property", "cached_property")
        return _plain(getter.run.returns, hops - 1) if is_property else None
    is_field = any(term.name in current.fields for current in lineage(defined)) if member else False
    if is_field or (member and meaning_of(term.name) and not term.name.isupper()):
        return _plain([term, *stored], hops - 1)
    return [found for value in (member, *stored) for found in bound(value, hops - 1)]


def _follows_a_move(term: Attribute, defined: Class, hops: int) -> bool:
    """Whether it is the `device` of a moved object, whose class keeps that up to date."""
    if term.name != "device" or not (method_of(defined, "to") or method_of(defined, "_apply")):
        return False
    for leaf in leaves(term.base, hops):
        while isinstance(leaf, Changed) and getattr(leaf.change, "method", None) not in MOVES:
            leaf = only(leaf.before, 0) or leaf.before
        if getattr(leaf.change if isinstance(leaf, Changed) else leaf, "method", None) in MOVES:
            return True
    return False


def _item(term: Item, hops: int) -> list[Alternative] | None:
    key = term.key.value if isinstance(term.key, Const) else None
    if isinstance(key, str) and meaning_of(key):
        return None  # An entry such as config["device"] is an option, whatever its default.
    if isinstance(term.key, Collection) and term.key.kind == "slice":
        return None
    bases = leaves(term.base, hops)
    if any(map(_is_rewritten, bases)):
        return None
    if meaning_of(last_name(term.key)) and any(getattr(b, "kind", "") == "dict" for b in bases):
        return None  # An option picks the entry, so none of them is the program's own choice.
    return [
        item._replace(guards=merge_guards(guards, item.guards))
        for base, guards, left in bound(term.base, hops)
        for item in _pick(base, key, left) or _plain([term], hops)
    ]


def _pick(base: Term, key: object, hops: int) -> list[Alternative] | None:
    if isinstance(base, Element) and isinstance(key, int):
        return _pick_from_pairs(base, key, hops)
    if not isinstance(base, Collection) or not base.exact or key is None:
        return None if isinstance(key, str) else contents(base, hops)
    if base.kind != "dict":
        size = len(base.items)
        return (
            _plain([base.items[key]], hops)
            if isinstance(key, int) and -size <= key < size
            else None
        )
    for name, item in zip(reversed(base.keys), reversed(base.items), strict=True):
        if not isinstance(name, Const) or name.value == key:
            return _plain([item], hops) if isinstance(name, Const) else None
    return None


def _pick_from_pairs(element: Element, index: int, hops: int) -> list[Alternative] | None:
    """One target of `for a, b in zip(...)` or `enumerate(...)`."""
    source = element.source
    if not isinstance(source, Call) or source.has_stars:
        return None
    position = {"zip": index, "enumerate": index - 1}.get(api(source), -1)
    iterated = source.argument(position) if position >= 0 else None
    return _plain([_element_of(iterated)], hops) if iterated else None


@remembered
def _element_of(source: Term) -> Element:
    element = Element(source.node, source.point, source)
    # The run did not evaluate this, and must not look different for having been asked.
    source.run.asides.append(source.run.terms.pop())
    element.order = source.order
    return element


def elements(source: Term, hops: int = HOPS) -> list[Alternative] | None:
    """Samples of what iterating gives; None if that is not known."""
    found: list[Alternative] = []
    for leaf, _, left in bound(source, hops):
        if isinstance(leaf, Call) and api(leaf) in SAME_ITEMS and leaf.positional:
            found += _plain([_element_of(leaf.positional[0])], left)
        elif isinstance(leaf, Call) and (held := _dict_values(leaf, left)) is not None:
            found += held
        elif isinstance(leaf, Call) and (run := inlined(leaf, left)) and run.yields:
            found += _plain(run.yields, left)
        elif getattr(leaf, "kind", "") != "dict" and (held := contents(leaf, left)) is not None:
            found += held
        else:
            return None
    return found


def _dict_values(call: Call, hops: int) -> list[Alternative] | None:
    table = only(call.receiver, 0) if call.method == "values" else None
    return contents(table, hops) if table and getattr(table, "kind", "") == "dict" else None


@remembered
def contents(container: Term, hops: int = HOPS) -> list[Alternative] | None:
    """The items of a list, or the values of a dict, with all that was added to it."""
    if isinstance(container, Collection):
        return None if None in container.keys else _plain(container.items, hops)
    if isinstance(container, Call) and not container.arguments:
        return [] if api(container) in ("list", "dict", "collections.OrderedDict") else None
    if isinstance(container, Operation) and container.operator in ("+", "*"):
        sides = container.operands if container.operator == "+" else container.operands[:1]
        added: list[Term] = []
    elif isinstance(container, Changed):
        sides, change = (container.before,), container.change
        if isinstance(change, Store):
            if _rewrites_an_item(change):
                return None
            added = [change.value] * isinstance(change.target, Item)
        elif change.method in GROWS - {"update"} and change.positional:
            last = change.positional[-1]
            added = [_element_of(last) if change.method == "extend" else last]
        else:
            return None
    else:
        return None
    held = [contents(leaf, left) for side in sides for leaf, _, left in bound(side, hops)]
    if not held or None in held:
        return None
    found = list(
        dict.fromkeys([item for items in held for item in items or ()] + _plain(added, hops))
    )
    return found if len(found) <= 4 * MAX_ALTERNATIVES else None


def _is_rewritten(container: Term) -> bool:
    change = container.change if isinstance(container, Changed) else None
    return isinstance(change, Store) and _rewrites_an_item(change)


def _rewrites_an_item(store: Store) -> bool:
    """After `x[i] = f(x[i])`, or the same in a loop over `x.items()`, some old item is gone."""
    target = store.target
    holder = path_of(target.base) if isinstance(target, Item) else None
    if holder is None or not isinstance(target, Item):
        return False
    key = target.key.value if isinstance(target.key, Name) else None
    is_own_key = key is not None and holder in map(path_of, written_parts(key))
    return (is_own_key and isinstance(key, Element | Item)) or any(
        isinstance(part, Item) and path_of(part.base) == holder
        for part in written_parts(store.value)
    )


def _returned(call: Call, hops: int) -> list[Alternative] | None:
    if (
        api(call)
        or call.method in MOVES
        or (
            last_name(call.function)[:1].isupper()
            and isinstance(definition_of(call.function), Class)
        )
    ):
        return None
    target = callee(call, hops)
    if target is None or target.constructs or target.function.name == "forward":
        return None
    run = inlined(call, hops)
    if run and run.yields and target.function.is_decorated("contextmanager"):
        return [Alternative(value, value.guards, hops) for value in run.yields]
    if run is None or run.yields or not all(map(keeps_result, target.function.decorators)):
        return None
    return [Alternative(value, value.guards, hops) for value in run.returns]


def keeps_result(decorator: Term) -> bool:
    name = last_name(decorator.function if isinstance(decorator, Call) else decorator)
    return bool(_HARMLESS_DECORATORS.fullmatch(name))


def is_ruled_out(guard: Guard) -> bool:
    """Whether the arguments of an inlined call decide a test the other way."""
    return guard.test.run.caller is not None and truth(guard.test) is (not guard.holds)


def is_reachable(term: Term) -> bool:
    return not any(map(is_ruled_out, term.guards))


@remembered
def truth(test: Term) -> bool | None:
    """The outcome of a test on literals."""
    return logical_truth(test, lambda part: literal_truth(part, _literal))


def _literal(term: Term | None) -> Term | None:
    """A global that starts as None is set later, perhaps by another file."""
    found = only(term, 0)
    is_a_slot = found and term and is_none(found) and found.run is found.run.module.run
    return None if is_a_slot and isinstance(term, Name) and term.value is None else found


@remembered
def class_of(term: Term, hops: int = HOPS) -> Class | None:
    """The project's class that `term` is, or is certainly an instance of."""
    found = set(_classes(term, hops))
    return found.pop() if len(found) == 1 else None


def _classes(term: Term, hops: int) -> Iterator[Class | None]:
    for leaf, _, left in bound(term, hops):
        defined: object = None
        if isinstance(leaf, Changed):
            defined = class_of(leaf.before, left)
        elif isinstance(leaf, Param):
            defined = self_class(leaf) or definition_of(leaf.annotation)
        elif isinstance(leaf, Call) and leaf.receiver and leaf.method in MOVES | RETURNS_THE_MODULE:
            defined = class_of(leaf.receiver, left)
        elif isinstance(leaf, Call | Defined):
            defined = definition_of(leaf.function if isinstance(leaf, Call) else leaf)
        if not is_none(leaf):
            yield defined if isinstance(defined, Class) else None


class Callee(NamedTuple):
    function: Function
    instance: Term | None = None
    constructs: Class | None = None


@remembered
def callee(call: Call, hops: int = HOPS) -> Callee | None:
    """The project's function that a call certainly runs."""
    if api(call) or hops < 0:
        return None
    target = definition_of(call.function)
    if isinstance(target, Function):
        return Callee(target)
    if isinstance(target, Class):
        constructor = method_of(target, "__init__")
        return Callee(constructor, call, target) if constructor else None
    owner, function = owner_of(call.run), call.run.function
    if owner and function and function.is_decorated("classmethod") and is_self(call.function):
        constructor = method_of(owner, "__init__")
        return Callee(constructor, call, owner) if constructor else None
    receiver, name = call.receiver, call.method or ""
    method: Function | None = None
    if isinstance(receiver, Call) and api(receiver) == "super":
        method = inherited_method(receiver, name)
        receiver = next(iter(call.run.params.values()), None)
    elif receiver and (defined := class_of(receiver, hops)):
        method = method_of(defined, name)
        if (
            isinstance(definition_of(receiver), Class)
            and method
            and not method.is_decorated("classmethod")
        ):
            receiver = None
    if method and not method.is_decorated("property", "cached_property"):
        return Callee(method, None if method.is_decorated("staticmethod") else receiver)
    if defined := class_of(call.function, hops):
        method = method_of(defined, "forward" if is_module_class(defined) else "__call__")
        return Callee(method, call.function) if method else None
    return None


def inlined(call: Call, hops: int = HOPS) -> Run | None:
    """The callee's body, run on the arguments of this call."""
    return _inlined(call, target) if (target := callee(call, hops)) else None


@remembered
def _inlined(call: Call, target: Callee) -> Run | None:
    run: Run | None = call.run
    while run:
        if run.function is target.function:
            return None
        run = run.caller.run if run.caller else None
    if call.run.depth >= MAX_CALL_DEPTH:
        return None
    return target.function.run_for(call, target.instance)


def apis(term: Term) -> list[Alternative]:
    """The outside names that a variable may hold, as in `Tensor = A if cuda else B`."""
    if qualified(term):
        return [Alternative(term, term.guards, HOPS)]
    if not isinstance(referent(term), Either):
        return []
    return [found for found in alternatives(term) if qualified(found.term)]


def is_part_of(term: Term | None, whole_value: Call, budget: int = 12) -> bool:
    """Whether it is taken out of that value, and not computed by something it went into."""
    for leaf in leaves(term, 0) if budget else ():
        whole = leaf.receiver if isinstance(leaf, Call) else None
        if isinstance(leaf, Attribute | Item | Element):
            whole = leaf.parts[0]
        if leaf is whole_value or (whole and is_part_of(whole, whole_value, budget - 1)):
            return True
    return False
