"""The keys of a YAML file, read with PyYAML's safe composer: no object is ever built."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from devlint.findings import UnreadableSource

MAX_BYTES = 256 * 1024
MAX_DEPTH = 50
MAX_ALIASES = 1_000
_STANDARD = "tag:yaml.org,2002:"


class Entry(NamedTuple):
    """A key, or an item of a list."""

    path: tuple[str | int, ...]
    kind: str
    """YAML's name for the value's type, such as `bool`, `str`, `seq` or `map`; or its own tag."""
    text: str
    """The value, if it is a scalar."""
    line: int
    column: int


def entries(data: bytes) -> list[Entry]:
    """In the order of the file. Raises UnreadableSource."""
    import yaml

    if len(data) > MAX_BYTES:
        raise UnreadableSource(f"it has {len(data):,} bytes; the limit is {MAX_BYTES:,}")
    try:
        _check_limits(yaml.parse(data, yaml.SafeLoader))
        documents = list(yaml.compose_all(data, yaml.SafeLoader))
    except yaml.MarkedYAMLError as problem:
        place = _position(problem.problem_mark) if problem.problem_mark else (1, 1)
        raise UnreadableSource(f"it is not valid YAML: {problem.problem}", *place) from None
    except (yaml.YAMLError, ValueError, OverflowError):  # An escape may name no character.
        raise UnreadableSource("it is not YAML text in UTF-8 or UTF-16") from None
    return [entry for document in documents for entry in _below(document, (), set())]


def _position(mark: Any) -> tuple[int, int]:
    return mark.line + 1, mark.column + 1


def _check_limits(events: Iterator[Any]) -> None:
    import yaml

    depth = aliases = 0
    for event in events:
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        aliases += isinstance(event, yaml.AliasEvent)
        if depth > MAX_DEPTH:
            problem = f"it nests more than {MAX_DEPTH} levels deep"
            raise UnreadableSource(problem, *_position(event.start_mark))
        if aliases > MAX_ALIASES:
            problem = f"it has more than {MAX_ALIASES:,} aliases"
            raise UnreadableSource(problem, *_position(event.start_mark))


def _below(node: Any, path: tuple[str | int, ...], seen: set[int]) -> Iterator[Entry]:
    """A node is entered once, where its anchor is, however many aliases lead to it."""
    if node.id == "scalar" or id(node) in seen:
        return
    seen.add(id(node))
    for position, item in enumerate(node.value):
        key, value = item if node.id == "mapping" else (None, item)
        if key is not None and key.id != "scalar":
            continue
        if key is not None and key.tag == f"{_STANDARD}merge":
            yield from _below(value, path, seen)
            continue
        inner = (*path, position if key is None else key.value)
        text = value.value if value.id == "scalar" else ""
        start = _position((key or value).start_mark)
        yield Entry(inner, value.tag.removeprefix(_STANDARD), text, *start)
        yield from _below(value, inner, seen)
