"""Turns a notebook cell into plain Python with the same number of lines."""

from __future__ import annotations

import posixpath
import re
from dataclasses import dataclass
from typing import NamedTuple

from devlint.source.line_magics import with_stand_ins
from devlint.source.margins import first_code_line, without_margins
from devlint.source.syntax import parses

_CELL_MAGIC = re.compile(r"%%(\w[\w.-]*|!)(?![\w.?-])[ \t]*(.*)")
_PYTHON_BODIES = frozenset(
    {"capture", "debug", "local", "memit", "prun", "pyspark", "spark", "time", "timeit"}
)
_WRITES_A_SCRIPT = re.compile(
    r"""(?:writefile|file) (?:(-a|--append)\s+)?["']?(.*\.pyw?)["']?(?:\s+(-a|--append))?\s*"""
)
_RUNS_A_SCRIPT = re.compile(r"(?:script\s+)?(?:python3?|pypy)(?:\s.*)?")
# Databricks names the language of a cell with one percent sign.
_DATABRICKS_PYTHON = re.compile(r"%python(?:\s|$)")
_DATABRICKS_OTHER = re.compile(r"%(?:md|md-sandbox|scala|r|sh|fs|skip)(?:\s|$)|%(?:run|pip)\s*$")
# Jupyter's `%sql` is one line among Python. Synapse's `%%spark` is Scala, and sparkmagic's is not.
_MAY_BE_ANOTHER_LANGUAGE = re.compile(r"%sql(?:\s|$)|%%spark(?:\s|$)")


class Script(NamedTuple):
    """A program of its own, which a cell writes to a file or runs in another process."""

    name: str | None
    appends: bool = False


@dataclass(frozen=True)
class PlainCell:
    lines: tuple[str, ...]
    masked: frozenset[int]
    """Indices of the lines that stand in for IPython syntax."""
    margins: tuple[int, ...]
    """How many characters of each line are a prompt, or an indent that IPython removes."""
    header: int = 0
    """How many lines are taken by cell magics, which nothing may come before."""
    script: Script | None = None


def plain_python(source: str, *, is_python: bool = True) -> PlainCell | None:
    """Mask the IPython syntax in `source`. None if the cell is not Python, as under `%%bash`.

    `is_python` tells the language of a cell that names none.
    """
    written = source.split("\n")
    lines, header = list(written), 0
    script, is_in_doubt = None, False
    while script is None:
        lines[header:] = without_margins(lines[header:])
        # Colab lets comments, such as a form's title, come before a cell magic.
        index = first_code_line(lines[header:])
        if index is None:
            break
        first = lines[header + index]
        is_in_doubt |= bool(_MAY_BE_ANOTHER_LANGUAGE.match(first))
        if _DATABRICKS_OTHER.match(first):
            return None
        if magic := _CELL_MAGIC.match(first):
            script = _script(f"{magic[1]} {magic[2]}")
            if script is None and magic[1] not in _PYTHON_BODIES:
                return None
            is_python |= script is not None or magic[1] == "pyspark"
        else:
            is_python |= bool(_DATABRICKS_PYTHON.match(first))
            if first.rstrip() != "%python":
                break
        header += index + 1
    if not is_python:
        return None
    margins = tuple(len(whole) - len(end) for whole, end in zip(written, lines, strict=True))
    body, masked = (lines[header:], set()) if script else with_stand_ins(lines[header:])
    if is_in_doubt and not parses("\n".join(body)):
        return None
    hidden = frozenset({*range(header), *(header + index for index in masked)})
    return PlainCell(("",) * header + tuple(body), hidden, margins, header, script)


def _script(magic: str) -> Script | None:
    if writes := _WRITES_A_SCRIPT.fullmatch(magic):
        return Script(posixpath.normpath(writes[2]), appends=bool(writes[1] or writes[3]))
    return Script(None) if _RUNS_A_SCRIPT.fullmatch(magic) else None
