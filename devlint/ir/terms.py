"""Symbolic values. The interpreter turns each expression into a term that says how it was made.

Terms know nothing of torch: the queries in the neighbouring modules give them their meaning.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    import libcst as cst

    from devlint.ir.definitions import Class, Function, Module
    from devlint.ir.syntax import Fragment


class Guard(NamedTuple):
    """A test, and the outcome that it has on this path."""

    test: Term
    holds: bool
    by_exit: bool = False
    """The other outcome returned or raised."""


Guards = tuple[Guard, ...]


@dataclass(eq=False, repr=False, slots=True)
class Binding:
    """The newest entry in the history of a run's variables."""

    path: str
    value: Term
    earlier: Binding | None
    shadowed: Term | None


@dataclass(eq=False, slots=True)
class Point:
    """Where in a run a term was made."""

    run: Run
    guards: Guards = ()
    contexts: tuple[Term, ...] = ()
    """The values of the enclosing `with` items."""
    bindings: Binding | None = None
    statement: cst.CSTNode | None = None
    """The enclosing statement, if a line can be put before or after it."""
    loop_heads: tuple[Term, ...] = ()
    """For each enclosing loop, outermost first: what it iterates over, or its test."""
    in_try: bool = False
    in_handler: bool = False

    @property
    def loops(self) -> int:
        return len(self.loop_heads)

    def lookup(self, path: str) -> Term | None:
        binding, listed = self.bindings, self.run.listed
        if binding is listed[0]:
            return listed[1].get(path)
        while binding is not None and binding.path != path:
            binding = binding.earlier
        return binding.value if binding else None

    def variables(self) -> Iterator[tuple[str, Term]]:
        """What is bound here, most recent first."""
        binding = self.bindings
        if binding is not self.run.listed[0]:
            found: dict[str, Term] = {}
            while binding is not None:
                found.setdefault(binding.path, binding.value)
                binding = binding.earlier
            self.run.listed = self.bindings, found
        return iter(self.run.listed[1].items())


@dataclass(eq=False, repr=False, slots=True)
class Term:
    """A value. The base class itself stands for one of which nothing is known."""

    node: cst.CSTNode
    point: Point
    order: int = field(init=False)
    memo: dict[Any, Any] = field(init=False)

    def __post_init__(self) -> None:
        terms = self.point.run.terms
        self.order = len(terms)
        self.memo = {}
        terms.append(self)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.text[:60]}>"

    @property
    def run(self) -> Run:
        return self.point.run

    @property
    def guards(self) -> Guards:
        return self.point.guards

    @property
    def text(self) -> str:
        """The source of the term, on one line."""
        return " ".join(self.run.fragment.code(self.node).split())

    @property
    def parts(self) -> tuple[Term, ...]:
        """The terms that this one was made from."""
        return ()


@dataclass(eq=False, repr=False, slots=True)
class Unbound(Term):
    """A variable on a path that does not assign it."""


@dataclass(eq=False, repr=False, slots=True)
class Const(Term):
    value: str | int | float | bool | None


@dataclass(eq=False, repr=False, slots=True)
class Imported(Term):
    module: str
    level: int
    member: str | None


@dataclass(eq=False, repr=False, slots=True)
class Defined(Term):
    definition: Function | Class | Module


@dataclass(eq=False, repr=False, slots=True)
class Param(Term):
    name: str
    default: Term | None
    annotation: Term | None


@dataclass(eq=False, repr=False, slots=True)
class Name(Term):
    """A use of a variable. `value` is None when it belongs to an outer scope."""

    id: str
    value: Term | None

    @property
    def parts(self) -> tuple[Term, ...]:
        return (self.value,) if self.value else ()


@dataclass(eq=False, repr=False, slots=True)
class Attribute(Term):
    """`base.name`. `value` is what this run stored there, if anything."""

    base: Term
    name: str
    value: Term | None = None

    @property
    def parts(self) -> tuple[Term, ...]:
        return (self.base, self.value) if self.value else (self.base,)


@dataclass(eq=False, repr=False, slots=True)
class Item(Term):
    """`base[key]`, or one target of an unpacking."""

    base: Term
    key: Term
    value: Term | None = None
    unpacked: bool = False

    @property
    def parts(self) -> tuple[Term, ...]:
        return (self.base, self.key, self.value) if self.value else (self.base, self.key)


@dataclass(eq=False, repr=False, slots=True)
class Element(Term):
    """Any one thing that iterating over `source` gives."""

    source: Term

    @property
    def parts(self) -> tuple[Term, ...]:
        return (self.source,)


class Argument(NamedTuple):
    value: Term
    keyword: str | None
    star: str
    node: cst.Arg


@dataclass(eq=False, repr=False, slots=True)
class Call(Term):
    function: Term
    arguments: tuple[Argument, ...]
    discarded: bool = False
    """The call is a statement of its own."""

    @property
    def parts(self) -> tuple[Term, ...]:
        return (self.function, *(argument.value for argument in self.arguments))

    @property
    def method(self) -> str | None:
        return self.function.name if isinstance(self.function, Attribute) else None

    @property
    def receiver(self) -> Term | None:
        return self.function.base if isinstance(self.function, Attribute) else None

    @property
    def positional(self) -> list[Term]:
        return [given.value for given in self.arguments if not given.keyword and not given.star]

    @property
    def has_stars(self) -> bool:
        return any(given.star for given in self.arguments)

    def argument(self, position: int | None, keyword: str | None = None) -> Term | None:
        """The argument given at `position` or as `keyword`."""
        for index, given in enumerate(self.arguments):
            if given.star:
                position = None
            elif given.keyword == keyword if given.keyword else index == position:
                return given.value
        return None


@dataclass(eq=False, repr=False, slots=True)
class Operation(Term):
    """Arithmetic, a comparison, `and`, `or` or `not`, named by its Python operator."""

    operator: str
    operands: tuple[Term, ...]
    in_place: bool = False

    @property
    def parts(self) -> tuple[Term, ...]:
        return self.operands


@dataclass(eq=False, repr=False, slots=True)
class Format(Term):
    """An f-string."""

    pieces: tuple[str | Term, ...]

    @property
    def parts(self) -> tuple[Term, ...]:
        return tuple(piece for piece in self.pieces if isinstance(piece, Term))


@dataclass(eq=False, repr=False, slots=True)
class Collection(Term):
    """A list, tuple, set, dict or slice. If not `exact`, `items` are samples of what it holds."""

    kind: str
    items: tuple[Term, ...]
    keys: tuple[Term | None, ...] = ()
    """For a dict: the key of each item, or None for a `**` item."""
    exact: bool = True

    @property
    def parts(self) -> tuple[Term, ...]:
        return self.items


@dataclass(eq=False, repr=False, slots=True)
class Either(Term):
    """`yes` if `test` held, else `no`. With no test, either of them."""

    test: Term | None
    yes: Term
    no: Term

    @property
    def parts(self) -> tuple[Term, ...]:
        return (self.yes, self.no, self.test) if self.test else (self.yes, self.no)


@dataclass(eq=False, repr=False, slots=True)
class Changed(Term):
    """A variable's object after a statement that moved it, added to it or set an item."""

    before: Term
    change: Call | Store

    @property
    def parts(self) -> tuple[Term, ...]:
        return (self.before, self.change)


@dataclass(eq=False, repr=False, slots=True)
class Store(Term):
    """An assignment to one target."""

    target: Name | Attribute | Item
    value: Term

    @property
    def parts(self) -> tuple[Term, ...]:
        return (self.value,)


class Jump(NamedTuple):
    """A place where control may leave without an error, and skip what follows."""

    order: int
    loop_head: Term | None = None
    """For `break` and `continue`, which skip only the rest of that loop."""


@dataclass(eq=False, repr=False)
class Run:
    """One abstract execution of a body, and everything that it evaluated, in order."""

    module: Module
    function: Function | None
    fragment: Fragment
    caller: Call | None = None
    """The call whose arguments the parameters are bound to; None if they are symbolic."""
    terms: list[Term] = field(default_factory=list)
    asides: list[Term] = field(default_factory=list)
    """The terms that queries made, and that the body did not evaluate."""
    calls: list[Call] = field(default_factory=list)
    stores: list[Store] = field(default_factory=list)
    targets: set[Term] = field(default_factory=set)
    """The names, attributes and items that are written, not read."""
    defaults: set[Term] = field(default_factory=set)
    """The terms of signatures and class bodies, whose values a user can override."""
    returns: list[Term] = field(default_factory=list)
    yields: list[Term] = field(default_factory=list)
    jumps: list[Jump] = field(default_factory=list)
    tests: list[Term] = field(default_factory=list)
    """Every expression whose truth is taken."""
    params: dict[str, Term] = field(default_factory=dict)
    final: dict[str, Term] = field(default_factory=dict)
    """The variables at the end."""
    raising: set[Guard] = field(default_factory=set)
    """The outcomes of tests that lead straight to an exception or an exit."""
    globals: set[str] = field(default_factory=set)
    nested: list[Function] = field(default_factory=list)
    listed: tuple[Binding | None, dict[str, Term]] = (None, {})
    """The variables of the point that listed them last, which is then asked for each of them."""
    memo: dict[Any, Any] = field(default_factory=dict)

    @property
    def depth(self) -> int:
        return self.caller.run.depth + 1 if self.caller else 0

    @property
    def keeper(self) -> Module:
        """The module that it is freed with: for an inlined call, that of the first caller."""
        return self.caller.run.keeper if self.caller else self.module


def path_of(term: Term) -> str | None:
    """`a.b` for `a.b` and `a["b"]`; None for anything but such a chain."""
    if isinstance(term, Name):
        return term.id
    if isinstance(term, Attribute):
        key: object = term.name
    elif isinstance(term, Item) and isinstance(term.key, Const) and not term.unpacked:
        key = term.key.value
    else:
        return None
    base = path_of(term.base) if isinstance(key, str) else None
    return base and f"{base}.{key}"


def root_of(term: Term) -> Term:
    """`a` for `a.b[c].d`."""
    while isinstance(term, Attribute | Item):
        term = term.base
    return term


def is_certain(term: Term) -> bool:
    """Whether a body always gets to it, and nothing catches its failure."""
    return not (term.guards or term.point.in_try or term.point.in_handler)


def branches(value: Term) -> Iterator[Term]:
    """The sides of nested `Either`s, each once: an old value is on many ways through `if`s."""
    seen, pending = set(), [value]
    while pending:
        if (current := pending.pop()) not in seen:
            seen.add(current)
            if isinstance(current, Either):
                pending += (current.no, current.yes)
            else:
                yield current


def written_parts(term: Term) -> Iterator[Term]:
    """The term and those written inside it, without following variables."""
    pending = [term]
    while pending:
        current = pending.pop()
        yield current
        if not isinstance(current, Name):
            stored = current.value if isinstance(current, Attribute | Item) else None
            pending += [part for part in current.parts if part is not stored]


def shorten(code: str, width: int = 40) -> str:
    """A piece of code that fits in a message."""
    return code if len(code) <= width else code[: width - 3] + "..."
