"""The files that an expression names: by a literal, by a default, or from `__file__`."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import islice, product
from pathlib import Path

from devlint.ir.terms import Attribute, Call, Const, Item, Name, Operation, Param, Term
from devlint.project.callers import arguments_for
from devlint.project.names import api, last_name
from devlint.project.resolve import constant, is_none, leaves
from devlint.torch_api import config_files

_MAX_STEPS = 12
_MAX_PATHS = 8

Default = Callable[[Term], Term | None]
"""Gives the default of the option that a term reads."""


def named_paths(term: Term | None, default: Default, steps: int = _MAX_STEPS) -> list[Path | None]:
    """Each path that a term, or the file opened by it, may have. None is one that is not known."""
    found = leaves(term) if steps else []
    paths = (path for leaf in found if not is_none(leaf) for path in _paths(leaf, default, steps))
    return list(islice(paths, _MAX_PATHS)) or [None]


def _paths(leaf: Term, default: Default, steps: int) -> Iterator[Path | None]:
    def of(term: Term | None) -> list[Path | None]:
        return named_paths(term, default, steps - 1)

    def joined(parts: Sequence[Term]) -> Iterator[Path | None]:
        for pieces in product(*map(of, parts)):
            yield None if None in pieces else Path(*filter(None, pieces))

    called = api(leaf) if isinstance(leaf, Call) else ""
    if isinstance(leaf, Const):
        text = str(leaf.value).replace("\\\\", "/")
        # An absolute path is a fact about one machine, and not about the project.
        yield None if "\0" in text or Path(text).is_absolute() else Path(text)
    elif isinstance(leaf, Name) and leaf.id == "__file__":
        yield leaf.run.module.path
    elif isinstance(leaf, Operation) and leaf.operator == "/":
        yield from joined(leaf.operands)
    elif isinstance(leaf, Call) and called in config_files.JOINS_PATHS and not leaf.has_stars:
        yield from joined(leaf.positional)
    elif isinstance(leaf, Call) and called in config_files.OPENERS | config_files.SAME_PATH:
        yield from of(leaf.argument(0, "file"))
    elif isinstance(leaf, Call) and called == config_files.PARENT_FOLDER:
        yield from (path and path.parent for path in of(leaf.argument(0)))
    elif isinstance(leaf, Call) and leaf.method in config_files.SAME_PATH_METHODS:
        yield from of(leaf.receiver)
    elif isinstance(leaf, Call) and leaf.method == "with_name":
        for path, name in product(of(leaf.receiver), of(leaf.argument(0))):
            yield path and name and path.parent / name
    elif isinstance(leaf, Attribute) and leaf.name == "parent":
        yield from (path and path.parent for path in of(leaf.base))
    elif isinstance(leaf, Item) and last_name(leaf.base) == "parents":
        up = constant(leaf.key)
        for path in of(getattr(leaf.base, "base", None)):
            yield dict[object, Path](enumerate(path.parents)).get(up) if path else None
    elif declared := default(leaf):
        yield from of(declared)
    elif isinstance(leaf, Param):
        given = [*arguments_for(leaf), *filter(None, [leaf.default])]
        yield from [path for each in given for path in of(each)] or [None]
    elif isinstance(leaf, Call) and called in ("os.getenv", "os.environ.get"):
        yield from of(leaf.argument(1, "default"))
    else:
        yield None
