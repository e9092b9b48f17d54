"""Files that a project loads and never writes. Nothing shows on which device others saved them."""

from __future__ import annotations

import re
from collections.abc import Iterator

from devlint.devices.applications import is_in_application
from devlint.devices.flow import local_dependants
from devlint.devices.options import declaration
from devlint.ir.definitions import Module
from devlint.ir.terms import (
    Call,
    Collection,
    Const,
    Format,
    Item,
    Operation,
    Param,
    Term,
    remembered,
    written_parts,
)
from devlint.project.names import api, last_name
from devlint.project.resolve import leaves
from devlint.torch_api.frameworks import SAVING_CALLS
from devlint.torch_api.words import PRETRAINED_WORDS, PUBLISHED_NETWORK, words

_MAX_FILES_READ = 16
_FILE_NAME = re.compile(r"([^/]+?)(\.(pth?|tar|ckpt|pkl|bin|t7))+")


def is_foreign_file(load: Call) -> bool:
    path, module = load.argument(0, "f"), load.run.module
    if any(map(_is_published, _texts(path, with_defaults=True))):
        return True
    is_application = is_in_application(module)
    if not is_application and not module.project.files.is_in_a_package(module.path):
        return False
    savers = _savers(module)
    if not savers or not is_application:
        return not savers
    if keys := set(_keys_read(load)):
        if not any(keys & _keys_written(saver) for saver in savers):
            return True
    elif words(last_name(path)) & PRETRAINED_WORDS:
        return True
    stems = [found[1] for text in _texts(path) if (found := _FILE_NAME.search(text))]
    said = {word for stem in stems for word in re.findall("[a-z]{2,}", stem.lower())}
    return bool(said) and bool(said.difference(*map(_words_near_saves, savers)))


def _texts(path: Term | None, *, with_defaults: bool = False, budget: int = 4) -> Iterator[str]:
    for leaf in leaves(path) if budget else ():
        inner: list[Term | None] = []
        if isinstance(leaf, Const) and isinstance(leaf.value, str):
            yield leaf.value
        elif isinstance(leaf, Operation) or (isinstance(leaf, Call) and "path" in api(leaf)):
            inner += leaf.positional if isinstance(leaf, Call) else leaf.operands
        elif with_defaults and isinstance(leaf, Param):
            inner.append(leaf.default)
        elif with_defaults and (flag := declaration(leaf)):
            inner.append(flag.argument(None, "default"))
        for part in inner:
            yield from _texts(part, with_defaults=with_defaults, budget=budget - 1)


def _is_published(text: str) -> bool:
    folder, _, name = text.rpartition("/")
    return bool(_FILE_NAME.fullmatch(name)) and (
        bool(words(folder) & PRETRAINED_WORDS) or any(map(PUBLISHED_NETWORK.fullmatch, words(name)))
    )


def _savers(module: Module) -> list[Module]:
    project = module.project
    # A helper may only write what its callers have put together and named.
    paths = {path for word in SAVING_CALLS for path in project.search.containing(word)}
    near = sorted(
        paths, key=lambda p: (p != module.path, len({*p.parents} ^ {*module.path.parents}), p)
    )
    return [project.module(path, module) for path in near[:_MAX_FILES_READ]]


def _keys_read(load: Call) -> Iterator[str]:
    for term in local_dependants(load):
        if isinstance(term, Item) and load in leaves(term.base, 0) and last_name(term):
            yield last_name(term)


@remembered
def _keys_written(module: Module) -> set[str]:
    found: set[object] = set()
    for run in module.runs():
        found.update(
            last_name(store.target) for store in run.stores if isinstance(store.target, Item)
        )
        found.update(given.keyword for call in run.calls for given in call.arguments)
        tables = (term for term in run.terms if isinstance(term, Collection))
        found.update(getattr(key, "value", None) for table in tables for key in table.keys)
    return {key for key in found if isinstance(key, str)}


@remembered
def _words_near_saves(module: Module) -> set[str]:
    """The words of the file's strings, but for those that only name something to load."""
    runs = module.runs()
    loads = (call for run in runs for call in run.calls if api(call) == "torch.load")
    saves = (
        call for run in runs for call in run.calls if "save" in words(last_name(call.function))
    )
    only_loaded = _written_in(loads) - _written_in(saves)
    texts = [
        piece
        for run in runs
        for term in (*run.terms, *(p.default for p in run.params.values() if isinstance(p, Param)))
        if term not in only_loaded
        for piece in (term.pieces if isinstance(term, Format) else (getattr(term, "value", None),))
        if isinstance(piece, str) and " " not in piece
    ]
    return {word for text in texts for word in re.findall("[a-z]{2,}", text.lower())}


def _written_in(calls: Iterator[Call]) -> set[Term]:
    parts = (part for call in calls for part in written_parts(call))
    return {inner for part in parts for leaf in leaves(part, 1) for inner in written_parts(leaf)}
