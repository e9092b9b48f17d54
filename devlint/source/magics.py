"""Turns a notebook cell into plain Python with the same number of lines."""

from __future__ import annotations

import re
from dataclasses import dataclass

from devlint.source.lexical import end_of_logical_line
from devlint.source.syntax import parses

_UNKNOWN = "get_ipython()"
_PYTHON_BODIES = frozenset({"capture", "debug", "memit", "prun", "time", "timeit"})
_CELL_MAGIC = re.compile(r"\s*%%(\w*)")
_ESCAPE = re.compile(r"(?P<target>[\w.,*()\[\] \t]+=[ \t]*)?[%!]|[?/,;]|[\w.*\[\]]+\?\??[ \t]*$")
_AUTOMAGIC = re.compile(
    r"(?:autoreload|cat|cd|conda|cp|env|load_ext|ls|mamba|matplotlib|mkdir|mv|pip|reload_ext|rm"
    r"|rmdir|run|set_env|time|timeit|uv)[ \t]+(?![=(\[,.:+*|&]\s|[=(\[])\S"
)
_ENVIRONMENT = re.compile(r"%?(?:set_)?env[ \t]+(\w+)(?:[ \t]*=|[ \t])(.*)")
_TIMED = re.compile(r"(%?time(?:it)?[ \t]+)(\S.*)")


@dataclass(frozen=True)
class PlainCell:
    lines: tuple[str, ...]
    masked: frozenset[int]
    """Indices of the lines that stand in for IPython syntax."""
    header: int = 0
    """How many lines are taken by cell magics, which nothing may come before."""


def plain_python(source: str) -> PlainCell | None:
    """Mask the IPython syntax in `source`. None if the cell is not Python, as under `%%bash`."""
    lines = source.split("\n")
    masked = set()
    index = offset = header = 0
    while magic := _CELL_MAGIC.match(source, offset):
        if magic[1] not in _PYTHON_BODIES:
            return None
        header = source.count("\n", 0, magic.end()) + 1
        while index < header:
            offset += len(lines[index]) + 1
            lines[index] = ""
            masked.add(index)
            index += 1
    while index < len(lines):
        stand_in = _stand_in(lines[index])
        if stand_in is None:
            # Inside a bracket or a string, a leading `%` or `!` is Python.
            end = end_of_logical_line(source, offset)
            index += source.count("\n", offset, end) + (not source.endswith("\n", offset, end))
            offset = end
            continue
        continues = True
        while continues and index < len(lines):
            continues = lines[index].endswith("\\")
            offset += len(lines[index]) + 1
            lines[index], stand_in = stand_in, ""
            masked.add(index)
            index += 1
    return PlainCell(tuple(lines), frozenset(masked), header)


def _stand_in(line: str) -> str | None:
    """Python that does what this line of IPython does, or None if the line is Python already."""
    code = line.lstrip()
    indent = line[: len(line) - len(code)]
    escape = _ESCAPE.match(code)
    if not escape and not (_AUTOMAGIC.match(code) and not parses(code)):
        return None
    if escape and escape["target"]:
        return indent + escape["target"] + _UNKNOWN
    if assignment := _ENVIRONMENT.fullmatch(code):
        name, value = assignment[1], assignment[2].strip()
        # IPython expands `$name` and `{name}`, so such a value is not known here.
        literal = _UNKNOWN if re.search(r"[${\\]", value) else _quoted(value)
        return f'{indent}__import__("os").environ["{name}"] = {literal}'
    if timed := _TIMED.fullmatch(code):
        # The timed statement runs, so keep it, in its columns.
        statement = "0;".ljust(len(timed[1])) + timed[2]
        if parses(statement):
            return indent + statement
    return indent + _UNKNOWN


def _quoted(value: str) -> str:
    return '"' + value.replace('"', '\\"') + '"'
